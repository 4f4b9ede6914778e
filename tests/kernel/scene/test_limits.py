"""However little text asks for too much, the refusal names the limit, within 1 GB and 5 s."""

import os

import pytest

from caps import capped
from harness import YOKE
from robots import ball, joint, link

BALL = "shape: {sphere: 1}"


def entries(count, value, name="k{}"):
    """A map whose values are all aliases of the first."""
    anchor = f"a{len(value)}"
    rest = "".join(f",\n'{name.format(i)}': *{anchor}" for i in range(1, count))
    return f"{{'{name.format(0)}': &{anchor} {value}{rest}}}"


def items(count):
    return f"[{', '.join(f'u{i}' for i in range(count))}]"


def objects(count, keys):
    return f"objects: {entries(count, f'{{{keys}}}')}"


def doubling(count, form):
    steps = "".join(f"a{i + 1}: &a{i + 1} {form.format(f'*a{i}')}\n" for i in range(count))
    return f"a0: &a0 {{x: y}}\n{steps}"


TOO_MUCH = {
    "file": (lambda: "#" * (17 << 20), "too large for a scene; keep it under 16 MB"),
    "items": (lambda: f"paths: [{'a,' * 2_000_000}]", "keep it under 16 MB"),
    "value": (lambda: f"seed: {'0' * 5000}", "at most 4096 bytes"),
    "lists in lists": (lambda: "[" * 1_000_000, "at most 32 levels"),
    "blocks in blocks": (lambda: "- " * 1_000_000, "at most 32 levels"),
    "aliases": (lambda: doubling(100, "[{0}, {0}]"), "aliases written out"),
    "merges": (lambda: doubling(100, "{{<<: [{0}, {0}]}}"), "aliases written out"),
    "objects": (lambda: objects(10_001, BALL), "10001 objects; a scene holds at most 10000"),
    "links": (lambda: objects(10_000, "model: limbs.urdf"), "links; a scene holds at most 200000"),
    "shapes": (lambda: objects(10_000, "model: pile.urdf"), "shapes; a scene holds at most 500000"),
    "patterns": (
        lambda: objects(100, f"model: limbs.urdf, links: {entries(999, '{mass: 1}', 'l[!{}]*')}"),
        "trials of a pattern",
    ),
    "sensors of one": (
        lambda: objects(1, f"{BALL}, sensors: {entries(1001, '{type: imu}')}"),
        "too many sensors; keep to 1000",
    ),
    "sensors": (
        lambda: objects(150, f"{BALL}, sensors: {entries(1000, '{type: contact}')}"),
        "sensors; a scene holds at most 100000",
    ),
    "readings": (
        lambda: objects(1, f"model: limbs.urdf, sensors: {entries(1000, '{type: dynamics}')}"),
        "numbers from sensors in a frame; a scene holds at most 1000000",
    ),
    "cameras": (
        lambda: objects(257, f"{BALL}, sensors: {{eye: {{type: camera}}}}"),
        "257 cameras and lidars; a scene holds at most 256",
    ),
    "pixels": (
        lambda: objects(
            1, f"{BALL}, sensors: {{eye: {{type: camera, width: 8192, height: 8192}}}}"
        ),
        "keep to 16777216",
    ),
    "rays": (
        lambda: objects(1, f"{BALL}, sensors: {{eye: {{type: lidar, columns: 1e9}}}}"),
        "from 1 to 16384",
    ),
    "channels": (lambda: f"channels: {entries(10_001, '{labels: u}')}", "at most 10000"),
    "labels": (
        lambda: f"channels: {entries(500, f'{{labels: {items(1000)}}}')}",
        "controls and values of channels; a scene holds at most 200000",
    ),
    "adapters": (lambda: f"adapters: {entries(257, 'true')}", "at most 256"),
    "settings": (lambda: f"adapters: {{a: {{b: {items(2001)}}}}}", "keep to 2000"),
    "fmus": (lambda: f"fmus: {entries(257, '{}')}", "at most 256"),
    "paths": (lambda: f"paths: {items(1001)}", "at most 1000"),
    "participants": (lambda: "limits: {participants: 1025}", "from 2 to 1024"),
    "spare values": (lambda: "limits: {values: 1e12}", "from 0 to 4194304"),
    "spare geometry": (lambda: "limits: {geometry: 1025}", "from 0 to 1024"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_too_much_is_refused_at_once(yoke, name):
    make, cause = TOO_MUCH[name]
    limbs = "".join(
        link(f"l{i}", 1) + joint(f"j{i}", "continuous", "base", f"l{i}") for i in range(500)
    )
    yoke.write("limbs.urdf", f"<robot name='r'>{link('base')}{limbs}</robot>")
    yoke.write("pile.urdf", f"<robot name='r'>{link('base', 1, extra=ball(1) * 1000)}</robot>")
    said = capped(yoke, YOKE, "check", yoke.scene(make())).stderr
    assert "scene.yaml:" in said
    assert cause in said


def test_a_huge_file_is_not_even_read(yoke):
    os.truncate(yoke.write("huge.yaml", ""), 1 << 36)
    assert "too large" in capped(yoke, YOKE, "check", "huge.yaml").stderr


def test_a_segment_that_the_machine_has_no_room_for_is_refused_with_its_size(yoke):
    eye = "{type: camera, width: 4096, height: 4096}"
    scene = objects(256, f"{BALL}, base: fixed, sensors: {{e: {eye}}}")
    room = os.statvfs("/dev/shm")
    if room.f_bavail * room.f_frsize > 30e9:
        pytest.skip("this machine has the room")
    said = capped(yoke, YOKE, "run", yoke.scene(scene), "--steps=0").stderr
    assert "MB of /dev/shm" in said
    assert not yoke.segment.exists()


@pytest.mark.parametrize(("file", "kind"), [("/dev/zero", "device"), ("pipe", "pipe"), (".", "")])
def test_only_regular_files_are_read(yoke, file, kind):
    os.mkfifo(yoke.folder / "pipe")
    uses = [
        f"world: {file}",
        f"ground: {{texture: {file}}}",
        objects(1, f"model: {file}"),
        objects(1, f"shape: {{mesh: {file}}}"),
        objects(1, f"shape: {{heightmap: {file}, size: [1, 1, 1]}}"),
        f"fmus: {{f: {{file: {file}, outputs: {{y: []}}}}}}",
    ]
    for scene in [file] + [yoke.write(f"{i}.yaml", use) for i, use in enumerate(uses)]:
        assert (kind or "folder") in capped(yoke, YOKE, "check", scene).stderr.split(": ", 1)[1]
