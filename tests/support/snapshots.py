"""Snapshot files made by hand."""

import functools
import struct


def item(text, numbers=b""):
    """As shm/layout/order.h lays it out. The numbers are a list, or bytes."""
    if not isinstance(numbers, bytes):
        numbers = struct.pack(f"<{len(numbers)}d", *numbers)
    padded = text.encode() + b"\0" * (8 - len(text) % 8)
    return struct.pack("<II", len(numbers) // 8, len(padded)) + numbers + padded


def snapshot_file(order, version):
    checksum = functools.reduce(
        lambda total, byte: (total ^ byte) * 0x100000001B3 % 2**64, order, 0xCBF29CE484222325
    )
    return b"YOKESNAP" + struct.pack("<QQQ", version, len(order), checksum) + order
