"""A real recording, and short ones made of its records with no compression to get in the way."""

import shutil
import struct

from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.stream_reader import StreamReader

from harness import wait_until
from puppet import Puppet

MAGIC = b"\x89MCAP0\r\n"
SCENE = {"channels": {"=a": {"labels": ['b,"c"'], "units": ["V"]}}}


def packed(*items):
    builder = RecordBuilder()
    for item in items:
        item.write(builder)
    return builder.end()


def chunk(*items):
    data = packed(*items)
    return records.Chunk("", data, 0, 0, 0, len(data))


def message(channel, data):
    return records.Message(channel, 0, data, 0, 0)


def seeds(yoke):
    recording = yoke.folder / "run.mcap"
    run = yoke.start(SCENE, "--record", recording)
    sim = Puppet(yoke, "=a")
    wait_until(lambda: len(yoke.dump()["participants"]) == 2)
    shutil.copy(yoke.segment, yoke.folder / "segment")
    sim("step", 2)
    sim("reset", "-")
    sim("stop")
    assert run.wait(60) == 0
    yield recording.read_bytes()

    with recording.open("rb") as file:
        found = list(StreamReader(file).records)
    found = found[: [type(record) for record in found].index(records.DataEnd)]
    (metadata,) = (record for record in found if isinstance(record, records.Metadata))
    messages = [each for each in found if isinstance(each, records.Channel | records.Message)]
    command = [each for each in messages if isinstance(each, records.Message)][-2]
    gap = [
        records.Channel(50, "/yoke/gaps", "cdr", {}, 0),
        records.Channel(51, "/yoke/snapshots", "cdr", {}, 0),
        message(50, struct.pack("<4B2Q", 0, 1, 0, 0, 2, 5)),
        message(51, command.data),
    ]
    words = "--engine=mujoco", "--base=free", "--path=/a/./b", "/a/b/../scene.yaml"
    metadata.metadata |= {f"argument.{index:04}": word for index, word in enumerate(words)}
    files = [records.Attachment(0, 0, name, "", b"{}") for name in ("/a/b/../c", "/a/c", "other")]
    yield MAGIC + packed(metadata, *files, *messages, records.DataEnd(0))
    yield MAGIC + packed(metadata, chunk(*messages), chunk(*gap, messages[-1]))
