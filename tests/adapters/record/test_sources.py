"""A recording holds the bytes that the kernel read, whatever has become of the files."""

import json
import os
import resource
import shutil

import pytest
from mcap.reader import make_reader

from harness import FIXTURES, wait_until
from puppet import Physics
from robots import cube


def tetrahedron(size):
    corners = f"v 0 0 0\nv {size} 0 0\nv 0 {size} 0\nv 0 0 {size}\n"
    return f"mtllib part.mtl\nusemtl red\n{corners}f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def write_models(yoke, size, padding=0):
    """A URDF, an SDF and an MJCF model, which all get their shape from files that they name."""
    yoke.write("kit/meshes/part.obj", tetrahedron(size) + "# padding\n" * (padding // 10))
    yoke.write("kit/meshes/part.mtl", f"newmtl red\nKd {size} 0 0\n")
    shape = '<geometry><mesh filename="package://kit/meshes/part.obj"/></geometry>'
    link = f'<link name="l"><collision>{shape}</collision><visual>{shape}</visual></link>'
    yoke.write("kit/urdf/part.urdf", f'<robot name="r">{link}</robot>')
    sdf_shape = shape.replace(' filename="', "><uri>").replace('"/>', "</uri></mesh>")
    inner = f'<link name="l"><collision name="c">{sdf_shape}</collision></link>'
    yoke.write("kit/inner/model.sdf", f'<sdf version="1.9"><model name="i">{inner}</model></sdf>')
    include = f"<include><uri>model://kit/inner</uri><pose>0 {size} 0 0 0 0</pose></include>"
    yoke.write("kit/part.sdf", f'<sdf version="1.9"><model name="m">{include}</model></sdf>')
    yoke.write("kit/assets.xml", '<mujoco><asset><mesh file="meshes/part.obj"/></asset></mujoco>')
    body = '<body><freejoint/><geom type="mesh" mesh="part"/></body>'
    yoke.write(
        "kit/part.xml",
        f'<mujoco><include file="assets.xml"/><worldbody>{body}</worldbody></mujoco>',
    )


def part(x, file="urdf/part.urdf"):
    """It tumbles about its centre of mass, so its frames show which mesh it has."""
    motion = {} if file.endswith(".xml") else {"base": "free", "twist": [0, 0, 0, 1, 2, 3]}
    return {"model": f"kit/{file}", "position": [x, 0, 0.001]} | motion


def attachments(recording, ending):
    with recording.path.open("rb") as file:
        return [x.data for x in make_reader(file).iter_attachments() if x.name.endswith(ending)]


def test_files_that_are_rewritten_and_removed_at_once_replay(yoke, recording):
    write_models(yoke, 0.1)
    run = yoke.start({"ground": True, "objects": {"first": part(-1)}}, "--record", recording.path)
    sim = Physics(yoke, role="observer")
    for index, file in enumerate(["urdf/part.urdf", "part.sdf", "part.xml", "urdf/part.urdf"]):
        write_models(yoke, 0.2 + index / 10)
        sim.create(f"part{index}", part(index, file))
        shutil.rmtree(yoke.folder / "kit")
        sim("advance", 3)
    sim.snapshot("all.snapshot")
    for size, command in (0.7, ["restore", "all.snapshot"]), (0.8, ["load"]):
        write_models(yoke, size)
        yoke("ctl", *command)
        shutil.rmtree(yoke.folder / "kit")
        sim("advance", 3)
    yoke("ctl", "stop")
    assert run.wait(60) == 0
    (yoke.folder / "scene.yaml").unlink()
    assert "every frame is identical: 25 frames, 6 commands" in recording.replay()
    sizes = 0.1, 0.2, 0.2 + 0.1, 0.4, 0.5, 0.1, 0.7, 0.8  # a restore also keeps the scene's
    assert attachments(recording, "part.obj") == [tetrahedron(x).encode() for x in sizes]
    assert attachments(recording, "part.mtl")[-1] == b"newmtl red\nKd 0.8 0 0\n"


def test_a_recorder_that_lags_gets_them_after_the_kernel_has_ended(yoke, recording):
    write_models(yoke, 0.1)
    run = yoke.start({"objects": {"box": cube()}}, "--mode=realtime")
    yoke("ctl", "pause")
    recorder = recording.start()
    with yoke.stopped(recorder.pid):
        yoke("ctl", "create", "part", json.dumps(part(1)))
        shutil.rmtree(yoke.folder / "kit")
        yoke("ctl", "step", 3)
        yoke("ctl", "stop")
        assert run.wait(60) == 0
    assert recorder.wait(60) == 0
    assert "every frame is identical: 5 frames, 1 commands" in recording.replay()


def test_a_late_recorder_gets_each_version_of_a_file_that_is_in_the_world(yoke, recording):
    write_models(yoke, 0.1)
    yoke.start({"objects": {"first": part(-1)}})
    sim = Physics(yoke)
    for index, size in enumerate([0.2, 0.1, 0.3, 0.3]):
        write_models(yoke, size)
        sim.create(f"part{index}", part(index))
    shutil.rmtree(yoke.folder / "kit")
    recorder = recording.start()
    sim("step", 10)
    long = f'<robot name="r"><link name="l"/><!--{" " * 600_000}--></robot>'
    yoke("ctl", "create", "long", "-", stdin=yoke.write("long.urdf", long).open())
    sim("step", 10)
    sim("stop")
    assert recorder.wait(60) == 0
    assert "every frame is identical: 22 frames" in recording.replay()
    assert len(attachments(recording, "part.obj")) == 3


def test_a_replay_goes_on_after_a_gap_in_which_another_scene_was_loaded(yoke, recording):
    yoke.start(FIXTURES / "pendulum.urdf", "--mode=realtime", "--base=free")
    yoke("ctl", "pause")
    recorder = recording.start()
    with yoke.stopped(recorder.pid):
        yoke("ctl", "load", yoke.scene({"objects": {"box": cube()}}))
        yoke("ctl", "step", 500)
    wait_until(lambda: "box/pose" in yoke("dump", "--file", recording.path).stdout)
    yoke("ctl", "step", 5)
    yoke("ctl", "stop")
    assert recorder.wait(60) == 1
    assert "7 frames are identical" in recording.replay()


def test_a_replays_warnings_name_the_files_as_they_were_recorded(yoke, recording):
    robot = yoke.write("odd.urdf", '<robot name="odd"><link name="a"><odd/></link></robot>')
    flags = "--quiet", "--mode=realtime", "--steps=1", "--record", recording.path
    first = yoke("run", robot, *flags).stderr
    assert f"{robot}:1: warning" in first
    assert yoke("replay", recording.path).stderr == first


def test_the_room_of_files_that_left_the_world_and_its_history_is_used_again(yoke, recording):
    scene = {"objects": {"box": cube()}, "limits": {"history": 1}}
    run = yoke.start(scene, "--record", recording.path)
    sim, sizes = Physics(yoke), []
    for episode in range(12):
        write_models(yoke, 0.1 + episode / 100, padding=100_000)
        sim("reset", "-")
        sim.create("part", part(1))
        sim("step", 2)
        sizes.append(yoke.segment.stat().st_size)
    sim("stop")
    assert run.wait(60) == 0
    assert max(sizes) - sizes[0] < 350_000
    assert "every frame is identical" in recording.replay()


def test_without_room_for_a_copy_the_file_on_disk_serves_or_the_recorder_fails(yoke, recording):
    write_models(yoke, 0.1, padding=100_000)
    run = yoke.start({"objects": {"box": cube()}})
    limit = yoke.segment.stat().st_size + 50_000
    resource.prlimit(yoke.dump()["pid"], resource.RLIMIT_FSIZE, (limit, limit))
    sim = Physics(yoke)
    sim.create("part", part(1))
    recorder = recording.start()
    recorder.terminate()
    assert recorder.wait(60) == 0
    assert "every frame is identical" in recording.replay()
    write_models(yoke, 0.2)
    refused = yoke("record", "again.mcap", status=1)
    assert "part.obj' has changed since the kernel read it" in refused.stderr
    assert (run.poll(), (yoke.folder / "again.mcap").exists()) == (None, False)


@pytest.mark.parametrize("uri", ["package://kit/meshes/part.obj", "../meshes/part.obj"])
def test_a_model_that_is_a_symbolic_link_finds_its_meshes_and_replays(yoke, recording, uri):
    write_models(yoke, 0.1)
    model = yoke.folder / "kit/urdf/part.urdf"
    model.write_text(model.read_text().replace("package://kit/meshes/part.obj", uri))
    far = yoke.write("far/away/kept", "").parent / "kit"
    shutil.move(yoke.folder / "kit", far)
    (yoke.folder / "link.urdf").symlink_to(far / "urdf/part.urdf")
    done = yoke("run", "link.urdf", "--record", recording.path, "--mode=realtime", "--steps=5")
    assert "cannot find" not in done.stderr
    shutil.rmtree(far)
    assert "every frame is identical: 6 frames" in recording.replay()


def test_a_file_that_was_cut_short_gets_its_index_back(yoke, recording):
    recording.record_arm(1000)
    whole, frames = recording.path.read_bytes(), recording.read("/yoke/frames")
    assert "has its index already" in yoke("record", "--reindex", recording.path).stdout
    assert recording.path.read_bytes() == whole
    for size in len(whole) - 20, len(whole) * 2 // 3:
        recording.path.write_bytes(whole[:size])
        said = yoke("record", "--reindex", recording.path).stdout
        kept = recording.read("/yoke/frames")
        assert f"again: {len(kept)} frames" in said
        assert [list(x.values) for x in kept] == [list(x.values) for x in frames[: len(kept)]]
        assert (len(kept) == 1001) == (size == len(whole) - 20)
    assert recording.read("/arm/joint_states")
    assert attachments(recording, "arm.urdf") == [(FIXTURES / "arm.urdf").read_bytes()]
    assert recording.replay() == f"every frame is identical: {len(kept)} frames, 0 commands\n"
    for content in whole[:200], b"precious":
        recording.path.write_bytes(content)
        yoke("record", "--reindex", recording.path, status=2)
        assert (os.listdir(yoke.folder), recording.path.read_bytes()) == (["run.mcap"], content)


def test_a_file_that_is_being_recorded_is_not_reindexed(yoke, recording):
    yoke.start(FIXTURES / "box.yaml")
    recording.start()
    inode = recording.path.stat().st_ino
    yoke("record", "--reindex", recording.path, status=2)
    assert recording.path.stat().st_ino == inode
