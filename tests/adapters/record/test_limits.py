"""Recordings that are too large, and disks that are too small."""

import os
import struct

import pytest
import zstandard

from caps import capped, cost
from disk import on_small_disk
from harness import EXAMPLES, FIXTURES, YOKE

MAGIC, CDR, LIMIT = b"\x89MCAP0\r\n", b"\0\1\0\0", 256 << 20
MESSAGE, CHUNK, ATTACHMENT = 5, 6, 9


def sized(data):
    return struct.pack("<I", len(data)) + data


def record(opcode, content):
    return struct.pack("<BQ", opcode, len(content)) + content


def chunk(records, zeros=0, size=None):
    packer = zstandard.ZstdCompressor(1).compressobj()
    packed = packer.compress(records)
    packed += b"".join(packer.compress(bytes(1 << 20)) for _ in range(zeros >> 20)) + packer.flush()
    head = struct.pack("<3QI", 0, 0, size or len(records) + zeros, 0) + sized(b"zstd")
    return record(CHUNK, head + struct.pack("<Q", len(packed)) + packed)


def attachment(name):
    return record(ATTACHMENT, bytes(16) + sized(name) + sized(b"") + bytes(12))


def signals(body, more=0):
    """Of one message on /yoke/signals, all but its last `more` bytes."""
    channel = record(4, struct.pack("<2H", 1, 0) + sized(b"/yoke/signals"))
    message = struct.pack("<H20x", 1) + CDR + body
    return channel + struct.pack("<BQ", MESSAGE, len(message) + more) + message


METADATA = record(12, sized(b"yoke") + sized(sized(b"format") + sized(b"1")))
EXCESSES = {
    "record": (lambda: struct.pack("<BQ", MESSAGE, LIMIT + 1), "its size is above 256 MiB"),
    "chunk": (lambda: chunk(b"x", size=LIMIT + 1), "or above 256 MiB"),
    "more than it lists": (lambda: chunk(b"", 2 * LIMIT, size=1000), "buffer is too small"),
    "chunks of nothing": (lambda: chunk(b"", LIMIT) * 1000, "what cannot be in one"),
    "packed attachment": (lambda: chunk(attachment(b"/a")), "what cannot be in one"),
    "signals": (
        lambda: chunk(signals(struct.pack("<I", (1 << 22) + 1), 64 << 20), 64 << 20),
        "4,194,304 items",
    ),
    "list of signals": (lambda: chunk(signals(bytes(4), 200 << 20), 200 << 20), "above 128 MiB"),
}


@pytest.mark.parametrize("excess", EXCESSES)
def test_a_recording_past_a_limit_is_refused_within_the_caps(yoke, excess):
    make, words = EXCESSES[excess]
    file = yoke.write("large.mcap", MAGIC + METADATA + make())
    assert words in capped(yoke, YOKE, "dump", "--file", file, "--csv").stderr


def test_a_replay_unpacks_only_so_many_files_and_leaves_none(yoke):
    names = (b"/%d" % index + b"/a" * 99 for index in range(700))
    file = yoke.write("many.mcap", MAGIC + METADATA + b"".join(map(attachment, names)))
    yoke.environment["TMPDIR"] = str(yoke.folder)
    assert "more than 65536 files" in capped(yoke, YOKE, "replay", file).stderr
    assert os.listdir(yoke.folder) == ["many.mcap"]


def test_a_header_is_not_held_in_memory(yoke):
    """A small file can name 100 MB of columns."""
    count = 100_000
    texts = struct.pack("<I", count) + (sized(b"\0") + bytes(3)) * count
    body = struct.pack("<I", 1) + sized(b"a" * 999 + b"\0") + texts + texts
    file = yoke.write("wide.mcap", MAGIC + METADATA + chunk(signals(body)))
    with open(os.devnull, "w") as sink:
        done = cost(yoke, YOKE, "dump", "--file", file, "--csv", status=2, stdout=sink)
    assert "before its first frame" in done.stderr
    assert done.megabytes < 60


def test_reading_takes_no_more_memory_for_a_recording_ten_times_as_long(yoke, recording):
    def read(steps):
        recording.path.unlink(missing_ok=True)
        recording.record_arm(steps)
        done = cost(yoke, YOKE, "dump", "--file", recording.path, "--csv", "--only", "arm/pose")
        assert done.stdout.count("\n") == steps + 2
        return done.megabytes

    assert read(10_000) < read(1000) + 4


def record_on_small_disk(yoke, folder, kilobytes):
    scene = FIXTURES.joinpath("arm.yaml").read_text().replace("arm.urdf", f"{FIXTURES}/arm.urdf")
    scene = yoke.scene(scene + "\nadapters: {record: {file: run.mcap, overwrite: true}}")
    command = YOKE, "run", scene, "--steps", 100_000, "--", EXAMPLES / "joint_controller"
    return yoke.execute(*on_small_disk(folder, kilobytes), *command, status=None)


def test_a_disk_that_fills_ends_the_run_aloud_and_the_recording_so_far_replays(yoke, recording):
    recording.path = yoke.write("disk/run.mcap", "earlier")
    done = record_on_small_disk(yoke, recording.path.parent, 1500)
    assert "No space left on device; it reads up to its last whole chunk" in done.stderr
    assert (done.returncode, "so the recording is cut short" in done.stderr) == (1, True)
    assert "every frame is identical" in recording.replay()


def test_a_disk_that_is_full_costs_no_earlier_recording(yoke):
    earlier = yoke.write("disk/run.mcap", earlier_bytes := os.urandom(64 << 10))
    done = record_on_small_disk(yoke, earlier.parent, 64)
    assert "No space left on device; nothing was recorded or replaced" in done.stderr
    assert done.returncode == 1
    assert (os.listdir(earlier.parent), earlier.read_bytes()) == (["run.mcap"], earlier_bytes)


@pytest.mark.parametrize("form", ["--csv", "--json"])
def test_an_export_to_a_full_disk_fails_aloud(yoke, recording, form):
    recording.record_arm(20)
    with open("/dev/full", "w") as full:
        done = yoke("dump", "--file", recording.path, form, status=1, stdout=full)
    assert "No space left on device" in done.stderr
