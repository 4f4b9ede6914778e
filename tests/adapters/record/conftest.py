"""A recording, seen through the mcap and rosbags packages."""

import dataclasses

import pytest
from mcap import records
from mcap.reader import make_reader
from mcap.stream_reader import StreamReader
from mcap.writer import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from harness import EXAMPLES, FIXTURES, YOKE, wait_until


class Recording:
    def __init__(self, yoke):
        self.yoke = yoke
        self.path = yoke.folder / "run.mcap"
        self.types = get_typestore(Stores.ROS2_JAZZY)

    def record_arm(self, steps=300):
        controller = EXAMPLES / "joint_controller"
        scene = FIXTURES / "arm.yaml"
        self.yoke(
            "run", scene, "--record", self.path, "--steps", steps, "--with", f"{controller} || true"
        )

    def start(self, *flags, **options):
        """Starts `yoke record`, and waits until its first frame is in the file."""
        process = self.yoke.spawn(YOKE, "record", self.path, *flags, **options)
        wait_until(lambda: self.yoke("dump", "--file", self.path, status=None).returncode == 0)
        return process

    def replay(self, *flags, status=0):
        done = self.yoke("replay", self.path, *flags, status=status)
        return done.stdout + done.stderr

    def read(self, topic):
        """Its messages, found through the index. Standard ones are read by ROS's own types."""
        with self.path.open("rb") as file:
            found = list(make_reader(file, validate_crcs=True).iter_messages(topics=[topic]))
        if found and (schema := found[0][0]).name not in self.types.types:
            self.types.register(get_types_from_msg(schema.data.decode(), schema.name))
        return [self.types.deserialize_cdr(m.data, schema.name) for schema, _, m in found]

    def offset(self, path):
        """Where a signal lies among a frame's values."""
        signals = self.read("/yoke/signals")[0].signals
        before = signals[: [signal.path for signal in signals].index(path)]
        return sum(len(signal.labels) for signal in before)

    def rewrite(self, change):
        """Passes every record through `change`, and writes the file anew with mcap's writer."""
        with self.path.open("rb") as file:
            old = list(StreamReader(file).records)
        schemas, channels = {}, {}
        with self.path.open("wb") as file:
            writer = Writer(file)
            writer.start("ros2")
            for record in map(change, old[: [type(x) for x in old].index(records.DataEnd)]):
                fields = dataclasses.asdict(record)
                if isinstance(record, records.Schema):
                    schemas[fields.pop("id")] = writer.register_schema(
                        record.name, record.encoding, record.data
                    )
                elif isinstance(record, records.Channel):
                    channels[record.id] = writer.register_channel(
                        record.topic, record.message_encoding, schemas[record.schema_id]
                    )
                elif isinstance(record, records.Message):
                    writer.add_message(**fields | {"channel_id": channels[record.channel_id]})
                elif isinstance(record, records.Attachment):
                    writer.add_attachment(**fields)
                elif isinstance(record, records.Metadata):
                    writer.add_metadata(record.name, record.metadata)
            writer.finish()


@pytest.fixture
def recording(yoke):
    return Recording(yoke)
