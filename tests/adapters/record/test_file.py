"""What is in the file, as other tools read it, and what happens when it cannot be written."""

import csv
import io
import json
import os
import random
import resource
import signal
import subprocess

import numpy as np
import pytest
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from harness import FIXTURES, YOKE, G, wait_until
from puppet import Puppet
from robots import cube, wheel


def spin_wheel(yoke, recording, resets=0):
    """1 Nm on an inertia of 1, and a box in free fall, for 0.1 s."""
    scene = wheel(yoke)
    scene["objects"]["box-1"] = cube(position=[2, 0, 0])
    run = yoke.start(scene, "--record", recording.path)
    robot = Puppet(yoke, "robot")
    for epoch in range(resets + 1):
        if epoch:
            robot("reset", "-")
        robot("draft", 1)
        robot("step", 100)
    robot("stop")
    assert run.wait(60) == 0


def seconds(header):
    return header.stamp.sec + header.stamp.nanosec / 1e9


def test_joint_states_and_transforms_follow_the_motion(yoke, recording):
    spin_wheel(yoke, recording)
    states = recording.read("/robot/joint_states")
    assert [seconds(state.header) for state in states] == pytest.approx(np.arange(6) * 0.02)
    assert states[-1].name == ["hinge"]
    assert states[-1].velocity == pytest.approx([0.1])
    edges = {edge.child_frame_id: edge for edge in recording.read("/tf")[-1].transforms}
    assert edges["robot/wheel"].header.frame_id == "robot/base"
    assert edges["robot/wheel"].transform.rotation.z == pytest.approx(0.1**2 / 4, rel=0.02)
    (box,) = (edge for name, edge in edges.items() if name.startswith("box-1/"))
    assert box.header.frame_id == "world"
    assert box.transform.translation.z == pytest.approx(-G * 0.1**2 / 2, rel=0.02)


def test_the_summary_indexes_every_chunk_and_file(yoke, recording):
    recording.record_arm(1000)
    with recording.path.open("rb") as file:
        reader = make_reader(file)
        summary = reader.get_summary()
        assert len(summary.chunk_indexes) == summary.statistics.chunk_count > 1
        assert {chunk.compression for chunk in summary.chunk_indexes} == {"zstd"}
        files = {attachment.name: attachment.data for attachment in reader.iter_attachments()}
        assert files[str(FIXTURES / "arm.urdf")] == (FIXTURES / "arm.urdf").read_bytes()
        assert next(reader.iter_metadata()).metadata["format"] == "2"
        late = reader.iter_messages(["/yoke/frames"], starting_at=900_000_000)
        assert len(list(late)) == 101


def test_rosbags_reads_every_message_and_time_runs_on_through_a_reset(yoke, recording):
    spin_wheel(yoke, recording, resets=1)
    with AnyReader([recording.path]) as bag:
        read = [(c.topic, t, bag.deserialize(data, c.msgtype)) for c, t, data in bag.messages()]
        assert len(read) == bag.message_count
    frames = [(time, m.epoch, m.step) for topic, time, m in read if topic == "/yoke/frames"]
    assert frames == [(i * 1_000_000, i // 101, i % 101) for i in range(202)]
    assert [m.verb for topic, _, m in read if topic == "/yoke/commands"] == ["reset"]


def test_lockstep_loses_no_image_or_cloud(yoke, recording):
    sensors = {
        "eye": {"type": "camera", "width": 33, "height": 25, "fov": 1, "rate": 200},
        "scan": {"type": "lidar", "preset": "vlp16", "rate": 20},
    }
    scene = {
        "objects": {
            "rig": cube(0.01, base="fixed", sensors=sensors),
            "wall": {"shape": {"box": [1, 50, 50]}, "base": "fixed", "position": [3.5, 0, 0]},
        },
        "adapters": {"record": {"depth": True}},
    }
    run = yoke.start(scene, "--record", recording.path)
    sim = Puppet(yoke)
    sim("step", 200)
    sim("stop")
    assert run.wait(60) == 0
    images = recording.read("/rig/eye/image_raw")
    assert [seconds(image.header) for image in images] == pytest.approx(np.arange(41) * 0.005)
    assert (images[0].encoding, len(images[0].data)) == ("rgb8", 33 * 25 * 3)
    assert recording.read("/rig/eye/depth")[-1].data.view("<f4") == pytest.approx(3, abs=1e-3)
    assert recording.read("/rig/eye/camera_info")[0].k[0] == pytest.approx(16.5 / np.tan(0.5))
    clouds = recording.read("/rig/scan/points")
    assert [seconds(cloud.header) for cloud in clouds] == pytest.approx([0, 0.05, 0.1, 0.15])
    assert clouds[0].data[:4].view("<f4") == pytest.approx([3], abs=0.2)
    assert "every frame is identical" in recording.replay()


def test_a_copy_s_depth_camera_is_recorded_once_whatever_the_others_do(yoke, recording):
    eye = {"type": "camera", "width": 9, "height": 7, "rate": 200, "depth_only": True}
    wall = {"shape": {"box": [1, 50, 50]}, "base": "fixed", "position": [3.5, 0, 0]}
    scene = {"objects": {"rig": cube(0.01, base="fixed", sensors={"eye": eye}), "wall": wall}}
    steps = "yoke ctl step 5 && yoke ctl reset --copy 0 && yoke ctl step 5".replace("yoke", '"$0"')
    flags = "--mode", "lockstep", "--copies", 2, "--record", recording.path, "--copy", 1
    yoke("run", yoke.scene(scene), *flags, "--", "sh", "-c", steps, YOKE)
    images = recording.read("/rig/eye/depth")
    assert [seconds(image.header) for image in images] == pytest.approx([0, 0.005, 0.01])
    assert images[-1].data.view("<f4") == pytest.approx([3] * 63, abs=1e-3)


def start_recording_a_camera(yoke, recording):
    """Returns the renderer, the recorder, and a controller."""
    eye = {"type": "camera", "width": 4, "height": 3, "rate": 200}
    yoke.start({"objects": {"rig": cube(base="fixed", sensors={"eye": eye})}}, "--no-adapters")
    renderer = yoke.spawn(YOKE, "optics")
    yoke.until(lambda state: any(one["address"] == "" for one in state["participants"]))
    recorder = recording.start()
    yoke.until(lambda state: "optics/frames" in [one["name"] for one in state["participants"]])
    return renderer, recorder, Puppet(yoke)


def test_the_last_images_of_a_slow_renderer_are_waited_for(yoke, recording):
    renderer, recorder, sim = start_recording_a_camera(yoke, recording)
    with yoke.stopped(renderer.pid):
        sim("step", 10)
        sim("stop")
        with pytest.raises(subprocess.TimeoutExpired):
            recorder.wait(2.5)
    assert recorder.communicate(timeout=30)[1] == ""
    images = recording.read("/rig/eye/image_raw")
    assert [seconds(image.header) for image in images] == pytest.approx([0, 0.005, 0.01])


def test_those_of_a_dead_renderer_are_not_and_the_recorder_fails(yoke, recording):
    renderer, recorder, sim = start_recording_a_camera(yoke, recording)
    with yoke.stopped(renderer.pid):
        sim("step", 10)
        sim("stop")
        renderer.kill()
    assert "2 images or clouds" in recorder.communicate(timeout=30)[1]
    assert recorder.returncode == 1
    assert len(recording.read("/yoke/frames")) == 11


def test_csv_and_json_have_the_form_and_the_bits_of_a_live_dump(yoke, recording):
    scene = wheel(yoke)
    scene["channels"] = {"odd": {"labels": ['a,"b"']}}
    run = yoke.start(scene, "--record", recording.path)
    robot = Puppet(yoke, "odd", "robot")
    robot("draft", 1 / 3)
    robot("step", 50)
    only = "--only", "robot/joints", "--only", "odd/*"
    live_csv, live = yoke("dump", "--csv", *only).stdout.splitlines(), yoke.dump(*only)
    robot("stop")
    assert run.wait(60) == 0
    text = yoke("dump", "--file", recording.path, "--csv", *only).stdout
    assert [text.splitlines()[i] for i in (0, -1)] == live_csv
    assert [int(row["step"]) for row in csv.DictReader(io.StringIO(text))] == list(range(51))
    last = json.loads(
        yoke("dump", "--file", recording.path, "--json", *only).stdout.splitlines()[-1]
    )
    assert last == {key: live[key] for key in last}
    assert "51 frames" in yoke("dump", "--file", recording.path).stdout
    wrong = yoke("dump", "--file", recording.path, "--csv", "--only", "robot/poze", status=2)
    assert (wrong.stdout, "did you mean 'robot/pose'" in wrong.stderr) == ("", True)


def test_an_existing_file_is_only_replaced_when_asked(yoke, recording):
    recording.path.write_text("precious")
    refused = yoke("run", FIXTURES / "arm.yaml", "--record", recording.path, status=2)
    assert "exists already" in refused.stderr
    assert recording.path.read_text() == "precious"
    yoke.start(FIXTURES / "arm.yaml")
    recording.path.chmod(0o640)
    recording.start("--overwrite")
    assert (os.listdir(yoke.folder), recording.path.stat().st_mode & 0o777) == (["run.mcap"], 0o640)


def test_yoke_run_can_ask_that_too(yoke, recording):
    recording.path.write_text("stale")
    run = "run", FIXTURES / "box.yaml", "--mode", "realtime", "--steps", 5, "--overwrite"
    assert "add --record" in yoke(*run, status=2).stderr
    yoke(*run, "--record", recording.path)
    assert "6 frames" in yoke("dump", "--file", recording.path).stdout
    assert (
        "printed whole" in yoke("dump", "--file", recording.path, "--history", 2, status=2).stderr
    )


def test_a_killed_recorder_leaves_a_file_that_replays(yoke, recording):
    yoke.start(FIXTURES / "arm.yaml")
    recorder = recording.start()
    yoke("ctl", "step", 1000)
    recorder.kill()
    recorder.wait()
    said = recording.replay()
    assert "cut short" in said
    assert "every frame is identical" in said


def test_a_file_that_cannot_grow_is_reported_and_reads_up_to_its_last_whole_chunk(yoke, recording):
    yoke.start(FIXTURES / "arm.yaml")
    limit = 1_000_000
    recorder = recording.start(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit,) * 2)
    )
    yoke("ctl", "step", 3000)
    assert "cannot write it" in recorder.communicate(timeout=60)[1]
    assert recorder.returncode == 1
    assert recording.path.stat().st_size == limit
    assert "every frame is identical" in recording.replay()


def test_a_damaged_file_is_refused_or_read_right_and_never_crashes_the_reader(yoke, recording):
    recording.record_arm(20)
    whole, chance = recording.path.read_bytes(), random.Random(1)
    command = YOKE, "record", "--dump", "--file", recording.path, "--csv"
    expected = yoke.execute(*command).stdout
    for turn in range(60):
        at = chance.randrange(len(whole))
        rest = bytes([whole[at] ^ 0xFF]) + whole[at + 1 :] if turn % 2 else b""
        recording.path.write_bytes(whole[:at] + rest)
        done = yoke.execute(*command, status=None)
        assert done.returncode in (0, 2), done.stderr
        assert expected.startswith(done.stdout)


def test_a_run_whose_recorder_dies_fails_and_keeps_the_file(yoke, recording):
    scene = wheel(yoke) | {"adapters": {"record": {"overwrite": True}}}
    run = yoke.start(scene, "--record", recording.path)
    wait_until(lambda: yoke("dump", "--file", recording.path, status=None).returncode == 0)
    (recorder,) = yoke.dump()["participants"]
    kept = recording.path.read_bytes()
    os.kill(recorder["pid"], signal.SIGKILL)
    assert "cut short" in run.communicate(timeout=60)[1]
    assert run.returncode == 1
    assert recording.path.read_bytes().startswith(kept)
