"""A recording runs again to the same bits, or says where it does not."""

import json
import os
import shutil
import struct

import pytest
from mcap import records

from harness import FIXTURES, YOKE, values, wait_until
from puppet import FAULTED, LINK, WELDED, WORLD, Physics, Puppet
from robots import cube, wheel


def test_a_run_replays_with_no_controller_and_no_other_file(yoke, engine, recording):
    models = yoke.folder / "models"
    yoke.write("models/kit/meshes/tree.obj", (FIXTURES / "uav/tree.obj").read_text())
    mesh = '<geometry><mesh filename="package://kit/meshes/tree.obj"/></geometry>'
    yoke.write(
        "tree.urdf", f'<robot name="t"><link name="l"><collision>{mesh}</collision></link></robot>'
    )
    scene = wheel(yoke, sensors={"imu": {"type": "imu", "noise": {"acceleration": 0.1}}})
    scene["objects"]["tree"] = {"model": "tree.urdf", "position": [20, 0, 0]}
    scene["channels"] = {"drive": {"labels": ["voltage"]}}
    run = yoke.start(scene, "--path", models, "--record", recording.path)
    robot, drive = Puppet(yoke, "robot", period=0.002), Puppet(yoke, "drive", period=0.002)
    for turn in range(20):
        robot("draft", turn % 3)
        drive("draft", -turn)
        robot.send("step")
        drive("step")
        robot.receive()
    robot("stop")
    assert run.wait(60) == 0
    shutil.rmtree(models)
    for name in ("scene.yaml", "robot.urdf", "tree.urdf"):
        (yoke.folder / name).unlink()
    scratch = yoke.write("scratch/kept", "").parent
    yoke.environment["TMPDIR"] = str(scratch)
    assert "every frame is identical: 41 frames" in recording.replay()
    assert os.listdir(scratch) == ["kept"]


@pytest.mark.parametrize(
    "uri", ["package://kit/meshes/tree.obj", "../../meshes/tree.obj", "meshes/tree.obj"]
)
def test_a_model_that_was_reached_through_a_symbolic_link_replays(yoke, recording, uri):
    yoke.write("src/kit/meshes/tree.obj", (FIXTURES / "uav/tree.obj").read_text())
    mesh = f'<collision><geometry><mesh filename="{uri}"/></geometry></collision>'
    yoke.write(
        "src/kit/robots/urdf/t.urdf", f'<robot name="t"><link name="l">{mesh}</link></robot>'
    )
    (yoke.folder / "robots").symlink_to("src/kit/robots")
    yoke(
        "run",
        "robots/urdf/t.urdf",
        "--mode=lockstep",
        "--record",
        recording.path,
        "--",
        YOKE,
        "ctl",
        "step",
        5,
    )
    shutil.rmtree(yoke.folder / "src")
    assert "every frame is identical: 6 frames" in recording.replay()


def test_a_scene_that_was_reached_through_a_symbolic_link_replays(yoke, recording):
    yoke.write("src/arm.urdf", (FIXTURES / "arm.urdf").read_text())
    yoke.write("src/scenes/s.yaml", {"objects": {"arm": {"model": "../arm.urdf", "controls": {}}}})
    (yoke.folder / "scenes").symlink_to("src/scenes")
    yoke("run", "scenes/s.yaml", "--record", recording.path, "--", YOKE, "ctl", "step", 5)
    shutil.rmtree(yoke.folder / "src")
    assert "every frame is identical: 6 frames" in recording.replay()


def test_commands_replay_at_their_steps(yoke, engine, recording):
    scene = wheel(yoke) | {"ground": True}
    scene["objects"]["box"] = cube(position=[2, 0, 0.5])
    run = yoke.start(scene, "--record", recording.path)
    sim = Physics(yoke, "robot")
    commands = [
        lambda: sim.add_wrench("box", LINK, None, [4, 0, 0, 0, 0, 0], 0.25),
        lambda: sim.set_pose("box", LINK, [2, 0, 1, 1, 0, 0, 0], WELDED),
        lambda: sim.snapshot("world.snapshot"),
        lambda: sim.create("crate", cube(position=[3, 0, 0.1])),
        lambda: sim.create("swing", {"model": str(FIXTURES / "pendulum.urdf")}),
        lambda: sim.watch("robot"),
        lambda: sim.remove("box"),
        lambda: sim.restore("world.snapshot"),
        lambda: sim("reset", 7, "box/mass=3"),
        lambda: sim.add_wrench("box", WORLD, None, [0, 9, 0, 0, 0, 0], 0),
    ]
    for index, command in enumerate(commands):
        command()
        sim("draft", index)
        sim("step", 5)
    sim("stop")
    assert run.wait(60) == 0
    frames = recording.read("/yoke/frames")
    assert [frame.number for frame in frames] == list(range(1, len(frames) + 1))
    assert (frames[-1].epoch, frames[-1].step) == (2, 10)
    assert f"every frame is identical: {len(frames)} frames, 9 commands" in recording.replay()


def test_another_scene_that_was_loaded_replays(yoke, recording):
    run = yoke.start({"objects": {"box": cube()}}, "--record", recording.path)
    yoke.until(lambda state: any(one["address"] == "" for one in state["participants"]))
    yoke("ctl", "step", 5)
    yoke("ctl", "load", FIXTURES / "arm.yaml")
    yoke("ctl", "step", 5)
    yoke("ctl", "stop")
    assert run.wait(60) == 0
    assert "every frame is identical: 12 frames" in recording.replay()


def test_a_tools_command_between_a_commit_and_its_step_replays(yoke, engine, recording):
    scene = wheel(yoke)
    scene["objects"]["box"] = cube(position=[2, 0, 0.5])
    run = yoke.start(scene, "--record", recording.path)
    robot, tool = Puppet(yoke, "robot"), Physics(yoke, role="observer")
    robot("step", 3)
    tool("pause")
    robot("draft", 5)
    robot("commit")
    tool.set_pose("box", LINK, [2, 0, 1, 1, 0, 0, 0], WELDED)
    tool("resume")
    robot("wait", 30)
    robot("stop")
    assert run.wait(60) == 0
    assert "every frame is identical: 6 frames" in recording.replay()


def test_a_recording_that_starts_in_mid_run_replays(yoke, engine, recording):
    scene = wheel(yoke) | {"ground": True}
    scene["objects"]["box"] = cube(position=[2, 0, 0.11], rpy=[0.1, 0, 0])
    yoke.start(scene)
    sim = Physics(yoke, "robot")
    sim.create("swing", {"model": str(FIXTURES / "pendulum.urdf"), "position": [5, 0, 3]})
    sim("draft", 1)
    sim("step", 100)
    recorder = recording.start()
    sim("step", 200)
    recorder.terminate()
    assert recorder.wait(60) == 0
    assert [frame.step for frame in recording.read("/yoke/frames")] == list(range(100, 301))
    assert "every frame is identical: 201 frames" in recording.replay()


def test_a_faulted_world_can_be_joined_and_replays_from_its_reset(yoke, recording):
    yoke.start(wheel(yoke, 0.001))
    sim = Puppet(yoke, "robot")
    sim("step", 10)
    sim("draft", 1e15)
    sim("step", expect=FAULTED)
    recorder = recording.start()
    sim("reset", "-")
    wait_until(lambda: "2 frames" in yoke("dump", "--file", recording.path).stdout)
    sim("draft", 1)
    sim("step", 5)
    sim("stop")
    assert recorder.communicate(timeout=60)[1] == ""
    frames = [(frame.epoch, frame.step) for frame in recording.read("/yoke/frames")]
    assert frames == [(0, 10)] + [(1, step) for step in range(6)]
    assert "6 frames are identical; 0 were lost" in recording.replay()


def test_paths_and_names_may_have_accents_and_spaces(yoke, recording):
    folder = "Mes scènes (2)/材"
    yoke.write(f"{folder}/bras à 100%.urdf", (FIXTURES / "pendulum.urdf").read_text())
    arm = {"model": "bras à 100%.urdf", "initial": {"hinge": 1}}
    scene = yoke.write(f"{folder}/scène 1.yaml", {"objects": {"bras é": arm}})
    recording.path = yoke.folder / "prise n° 1.mcap"
    run = yoke.start(scene, "--record", recording.path)
    sim = Puppet(yoke, "bras é")
    sim("step", 20)
    sim("stop")
    assert run.wait(60) == 0
    shutil.rmtree(scene.parent)
    yoke.environment["TMPDIR"] = str(yoke.write("dépôt 1/kept", "").parent)
    assert "every frame is identical: 21 frames" in recording.replay()
    table = yoke(
        "dump", "--file", recording.path, "--csv", "--only", "bras é/joints/position"
    ).stdout
    assert table.startswith("step,time,bras é/joints/position[hinge]\n0,0,1\n")
    assert recording.read("/bras___/joint_states")[0].position == [1]


def test_a_gap_in_realtime_is_marked_and_the_replay_goes_on_after_it(yoke, recording):
    yoke.start(FIXTURES / "pendulum.yaml", "--mode", "realtime")
    recorder = recording.start()
    with yoke.stopped(recorder.pid):
        step = yoke.dump()["step"]
        yoke.until(lambda state: state["step"] > step + 1000)
    yoke("ctl", "pause")

    def last_step():
        return yoke("dump", "--file", recording.path, "--csv").stdout.splitlines()[-1].split(",")[0]

    wait_until(lambda: int(last_step()) == yoke.dump()["step"])
    for _ in range(5):
        yoke("ctl", "step", 1)
    wait_until(lambda: int(last_step()) == yoke.dump()["step"])
    yoke("ctl", "step", 1)
    recorder.terminate()
    said = recorder.communicate(timeout=60)[1]
    assert "fell behind" in said and "--mode lockstep" in said and recorder.returncode == 1
    numbers = [frame.number for frame in recording.read("/yoke/frames")]
    gaps = recording.read("/yoke/gaps")
    lost = {gap.first + i for gap in gaps for i in range(gap.count)}
    assert len(lost) > 500
    assert lost == set(range(numbers[0], numbers[-1] + 1)) - set(numbers)
    assert recording.read("/yoke/snapshots")[-1].after > max(lost)
    assert f"frames are identical; {len(lost)} were lost in {len(gaps)} gaps" in recording.replay()
    assert (
        f"{len(lost)} frames are missing" in yoke("dump", "--file", recording.path, "--csv").stderr
    )


@pytest.mark.parametrize(("steps_missed", "status"), [(200, 0), (2500, 1)])
def test_a_realtime_run_outlasts_a_stalled_recorder_or_fails(yoke, recording, steps_missed, status):
    flags = "--mode=realtime", "--record", recording.path
    run = yoke.start(FIXTURES / "pendulum.yaml", *flags)
    step = yoke.until(lambda state: state["step"] > 0)["step"]
    yoke("ctl", "pause")
    (recorder,) = (x for x in yoke.dump()["participants"] if x["name"] == "record")
    with yoke.stopped(recorder["pid"]):
        yoke("ctl", "step", steps_missed)
    yoke("ctl", "stop")
    said = run.communicate(timeout=60)[1]
    assert (run.returncode, "fell behind" in said) == (status, bool(status))
    assert recording.read("/yoke/frames")[-1].step >= step + steps_missed


def test_a_tampered_control_fails_at_its_step(yoke, recording):
    recording.record_arm()
    at = 44 + 8 * recording.offset("arm/control")
    head = struct.pack("<4B3Q", 0, 1, 0, 0, 124, 0, 123)

    def tamper(record):
        if isinstance(record, records.Message) and record.data.startswith(head):
            record.data = record.data[:at] + struct.pack("<d", 1.25) + record.data[at + 8 :]
        return record

    recording.rewrite(lambda record: record)
    assert "every frame is identical: 301 frames" in recording.replay()
    recording.rewrite(tamper)
    assert "step 123 (0.123 s): arm/joints/position[joint1] differs" in recording.replay(status=1)


def test_where_the_physics_has_changed_a_replay_shows_what_was_recorded(yoke, engine, recording):
    pendulum = {"model": str(FIXTURES / "pendulum.urdf"), "initial": {"hinge": 0.5}}
    pendulum["joints"] = {"hinge": {"lower": -2.125, "upper": 3}}
    box = cube(position=[5, 0, 0], sensors={"imu": {"type": "imu"}})
    scene = {"engine": engine, "gravity": [0, 0, -7.75], "objects": {"arm": pendulum, "box": box}}
    steps = "--", YOKE, "ctl", "step", 200
    yoke("run", yoke.write("scene.yaml", scene), "--record", recording.path, *steps)
    lines = yoke("dump", "--file", recording.path, "--json").stdout.splitlines()
    recorded = [json.loads(line)["signals"] for line in lines]

    def weaken_gravity_and_narrow_the_hinge(record):
        if isinstance(record, records.Attachment):
            record.data = record.data.replace(b"-7.75", b"-2.00").replace(b"-2.125", b"0.4750")
        return record

    def shows(step):
        signals = yoke.dump()["signals"]
        return all(signals[path]["values"] == x["values"] for path, x in recorded[step].items())

    recording.rewrite(weaken_gravity_and_narrow_the_hinge)
    replay = yoke.spawn(YOKE, "replay", recording.path, "--stay", "--name", yoke.name)
    assert any("is paused" in line for line in replay.stderr)
    for command, step in ("seek 0.15", 150), ("step 3", 153), ("rewind 0.1", 53), ("reset", 0):
        yoke("ctl", *command.split())
        assert shows(step), command
    yoke("ctl", "resume")
    yoke.until(lambda state: state["step"] == 200 and state["state"] == "paused")
    assert shows(200)
    yoke("ctl", "stop")
    assert replay.stderr.read().count("shows the recorded values") == 1
    assert replay.wait(30) == 1

    # It has fallen for 0.15 s under the recorded gravity, and then for 0.01 s under the new one.
    go_on = f"{YOKE} ctl step 10 && {YOKE} dump --json"
    state = json.loads(
        yoke("replay", recording.path, "--from", 0.15, "--live", "--", "sh", "-c", go_on).stdout
    )
    assert values(state, "box/twist")[2] == pytest.approx(-7.75 * 0.15 - 2 * 0.01)
    assert values(state, "arm/joints/position") == pytest.approx([0.475], abs=0.005)


def with_metadata(changes):
    def change(record):
        if isinstance(record, records.Metadata):
            record.metadata |= changes
        return record

    return change


@pytest.mark.parametrize(
    ("changes", "status", "said"),
    [
        ({"engine_version": "0.0.1"}, 0, "recorded with mujoco 0.0.1"),
        ({"engine": "other"}, 2, "the engine 'other', which is not installed"),
        ({"format": "3"}, 2, "it has format '3'"),
        (
            {"argument.0000": "--with=touch ran"},
            2,
            "expected --engine, --base, --controls, --keyframe, --autopilot or --path",
        ),
    ],
)
def test_a_recording_from_elsewhere_gets_a_clear_message(yoke, recording, changes, status, said):
    recording.record_arm(5)
    recording.rewrite(with_metadata(changes))
    assert said in recording.replay(status=status)
    assert not (yoke.folder / "ran").exists()


def test_an_attachment_cannot_leave_the_temporary_root(yoke, recording):
    def rename(record):
        if isinstance(record, records.Attachment):
            record.name = "/a/../../escaped"
        return record

    recording.record_arm(5)
    recording.rewrite(rename)
    yoke.environment["TMPDIR"] = str(yoke.folder)
    assert "stays below /" in recording.replay(status=2)
    assert os.listdir(yoke.folder) == ["run.mcap"]


def test_a_replay_can_be_watched_by_name_and_interrupted(yoke, recording):
    recording.record_arm()
    replay = yoke.spawn(YOKE, "replay", recording.path, "--name", yoke.name, "--rtf", 0.002)
    wait_until(lambda: yoke("dump", status=None).returncode == 0)
    yoke.until(lambda state: state["step"] > 0)
    assert "running already" in recording.replay("--name", yoke.name, status=2)
    replay.terminate()
    assert replay.wait(60) == 1
    assert not yoke.segment.exists()


def test_a_recording_of_0_1_0_replays_at_the_step_and_gravity_of_its_time(yoke, recording):
    def as_of_0_1_0(record):
        if isinstance(record, records.Metadata):
            known = record.metadata | {"format": "1"}
            record.metadata = {
                k: v.replace("--old-defaults", "--copies=0") for k, v in known.items()
            }
        return record

    ball = '<worldbody><body><freejoint/><geom size="0.1"/></body></worldbody>'
    yoke.write("a.xml", f'<mujoco><option timestep="0.004"/>{ball}</mujoco>')
    yoke.write("w.sdf", "<sdf version='1.9'><world name='w'/></sdf>")
    scene = yoke.scene({"world": "w.sdf", "objects": {"a": {"model": "a.xml"}}})
    yoke("run", scene, "--old-defaults", "--record", recording.path, "--", YOKE, "ctl", "step", 5)
    last = yoke("dump", "--file", recording.path, "--csv", "--only", "a/twist").stdout.split()[-1]
    assert float(last.split(",")[-4]) == pytest.approx(5 * 0.001 * -9.81)
    recording.rewrite(as_of_0_1_0)
    assert "every frame is identical: 6 frames" in recording.replay()


def test_a_tool_that_is_quicker_than_the_recorder_waits_for_it(yoke):
    os.mkfifo(pipe := yoke.folder / "pipe")  # the recorder cannot start until this has a reader
    run = yoke.start(FIXTURES / "box.yaml", "--mode", "lockstep", "--record", pipe)
    tool = yoke.spawn("sh", "-c", f"{YOKE} ctl set box/mass=3 && {YOKE} ctl step 5")
    yoke.until(lambda state: state["participants"][1:])
    assert yoke.dump()["step"] == 0 and tool.poll() is None
    reader = yoke.spawn("sh", "-c", "cat pipe >run.mcap")
    assert tool.wait(60) == 0
    yoke("ctl", "stop")
    assert run.wait(60) == reader.wait(60) == 0
    assert "identical: 7 frames, 1 commands" in yoke("replay", "run.mcap").stdout
