"""Going back in a live run and in a recording. What is expected is what the run showed earlier."""

import json
import math
import random
import sys

import pytest
import yoke
from pytest import approx

from harness import ENGINES, FIXTURES, ROOT, YOKE, wait_until

STEP = 0.001
BALL = {"shape": {"sphere": 0.05}, "mass": 0.5, "position": [0.4, 0, 0.3]}
WEDGE = "v 0 0 0\nv {0} 0 0\nv 0 {0} 0\nv 0 0 {0}\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def scene_of(harness, **more):
    pendulum = {
        "model": str(FIXTURES / "pendulum.urdf"),
        "position": [0, 0, 1.5],
        "initial": {"hinge": 0.5},
        "controls": {"hinge": "effort"},
    }
    box = {
        "shape": {"box": [0.1, 0.2, 0.1]},
        "mass": 1,
        "position": [1, 0, 0.1],
        "sensors": {"imu": {"type": "imu", "noise": {"rpy": 0.01}, "delay": 0.003}},
    }
    return harness.write(
        "scene.yaml", {"ground": {}, "objects": {"pendulum": pendulum, "box": box}, **more}
    )


def bits(sim, frame):
    return frame.step, {x.path: frame[x.path].tobytes() for x in sim.signals()}


def drive(sim, steps, seen, each=None):
    """Steps with a torque that keeps changing, and notes each frame by its position."""
    torque = sim.claim("pendulum")
    for _ in range(steps):
        torque[0] = math.sin(len(seen) / 30)
        if each:
            each()
        seen.append(bits(sim, sim.step()))


@pytest.mark.parametrize("engine", ENGINES)
def test_every_step_comes_back_with_its_bits_across_changes_and_the_run_replays(harness, engine):
    folder = harness.folder
    with yoke.launch(scene_of(harness), engine=engine, record=folder / "run.mcap") as sim:
        seen = [bits(sim, sim.latest())]
        drive(sim, 270, seen)
        sim.set({"box/mass": 3, "gravity": [0, 0.1, -9]})
        drive(sim, 20, seen, lambda: sim.add_wrench("box", [20, 0, 0, 0, 0, 0.1]))
        sim.create("ball", BALL)
        drive(sim, 10, seen)
        sim.snapshot(folder / "state")
        sim.add_joint("pendulum", "grip", {"type": "fixed", "child": "ball", "break_force": 60})
        drive(sim, 10, seen)
        sim.add_wrench("ball", [0, 0, 1000, 0, 0, 0], duration=0.003)
        drive(sim, 10, seen)
        assert [x.broken for x in sim.joints() if x.name == "grip"] == [True]
        mesh = harness.write("wedge.obj", WEDGE.format(0.1))
        sim.create("wedge", {"shape": {"mesh": str(mesh)}, "mass": 1, "position": [2, 0, 0.001]})
        drive(sim, 20, seen)
        sim.remove("wedge")
        mesh.write_text(WEDGE.format(0.3))
        sim.create("wedge", {"shape": {"mesh": str(mesh)}, "mass": 1, "position": [3, 0, 0.001]})
        mesh.unlink()
        drive(sim, 10, seen, lambda: sim.set_twist("box", [0, 0, 1, 0, 0, 0]))
        seen.append(bits(sim, sim.reset(seed=7)))
        drive(sim, 10, seen)
        sim.restore(folder / "state")
        seen.append(bits(sim, sim.latest()))
        drive(sim, 10, seen)

        timeline = sim.timeline()
        assert (timeline.begin, timeline.end) == approx((0, (len(seen) - 1) * STEP))
        assert [(x.position, x.time, x.text) for x in timeline.marks if x.kind == "reset"] == [
            (approx(0.351), 0, "reset"),
            (approx(0.362), approx(0.3), "restore"),
        ]
        assert timeline.marks[0] == yoke.directory.Mark("command", 0.27, 0.27, "set box/mass")
        ticks = [0, 1, 255, 256, 257, *range(269, len(seen), 7), 270, 271, 291, 311, 350, 351, 362]
        random.Random(1).shuffle(ticks)
        for tick in ticks:
            assert bits(sim, sim.seek_position(tick * STEP)) == seen[tick], tick

        assert bits(sim, sim.seek_position(math.inf)) == seen[-1]
        assert bits(sim, sim.seek(0.305)) == seen[367], "since the restore"
        assert bits(sim, sim.seek(0.005)) == seen[356], "since the reset before it"
        assert bits(sim, sim.rewind(0.026)) == seen[330]
        again = seen[:331]
        drive(sim, 10, again)
        assert again == seen[:341], "the same controls give the same run"
        assert sim.timeline().end == approx(0.34)
        assert all(x.kind == "command" for x in sim.timeline().marks)
        drive(sim, 10, again)
        assert bits(sim, sim.seek(0.345)) == again[345] != seen[345]
    assert "every frame is identical" in harness("replay", "run.mcap").stdout


def vehicles():
    wings = {
        "main": {"type": "wing", "area": 0.25, "incidence": "5 deg"},
        "tail": {"type": "wing", "area": 0.04, "position": [-0.6, 0, 0]},
    }
    glider = {"shape": {"box": [0.8, 1.2, 0.05]}, "mass": 1, "position": [0, 0, 20]}
    sensors = {x: {"type": x, "noise": 0.1} for x in ("barometer", "anemometer", "rangefinder")}
    quad = {"model": str(FIXTURES / "quad.urdf"), "base": "free", "position": [0, 3, 5]}
    rotor = {"thrust": 6e-6, "torque_ratio": 0.016, "max_speed": 1100, "slowdown": 10}
    return {
        "ground": True,
        "wind": {"velocity": [-4, 1, 0], "turbulence": 1.5, "gust": [3, 0, 0], "gust_start": 0.1},
        "objects": {
            "glider": glider | {"twist": [8, 0, 0, 0, 0, 0], "devices": wings, "sensors": sensors},
            "quad": quad | {"rotors": {"rotor_*": rotor}},
            "rover": {"model": str(FIXTURES / "rover.urdf"), "robot": True},
        },
    }


@pytest.mark.parametrize("engine", ENGINES)
def test_drives_wind_and_faulty_devices_go_back_too(harness, engine):
    changes = {
        100: {"wind": [0, 6, 0], "quad/control/loss[rotor_front_left]": 0.5},
        200: {"quad/control/stuck[rotor_rear_left]": 1, "glider/sensors/barometer/stuck": 1},
        300: {"wind/turbulence": 0.5, "glider/sensors/anemometer/lost": 1},
    }
    scene = harness.write("scene.yaml", vehicles())
    with yoke.launch(scene, engine=engine, record=harness.folder / "run.mcap") as sim:
        rotors, wheels = sim.claim("quad"), sim.claim("rover/drive")
        seen = [bits(sim, sim.latest())]
        for step in range(330):
            if step in changes:
                sim.set(changes[step])
            rotors[:] = 600 + step // 7
            wheels[:] = 0.2, 0, math.sin(step // 50), step // 50
            seen.append(bits(sim, sim.step()))
        assert sim.latest()["rover/pose"][0] > 0.01
        for step in 329, 101, 257, 50, 301, 256, 201, 330:
            assert bits(sim, sim.seek(step * STEP)) == seen[step], step
    assert "every frame is identical" in harness("replay", "run.mcap").stdout


def test_diff_and_load_take_a_rewind_for_a_new_run_unless_it_only_looked_around(harness):
    def record(name, *seeks):
        with yoke.launch(scene_of(harness), record=harness.folder / name) as sim:
            sim.claim("pendulum")[0] = 1
            for _ in range(20):
                sim.step()
            for step in seeks:
                sim.seek(step * STEP)
            for _ in range(10):
                sim.step()
            sim.seek(0.002)
        return harness.folder / name

    straight, rewound = record("a.mcap"), record("b.mcap", 5, 15)
    assert yoke.diff(straight, record("c.mcap", 5, 12, 20)) == ""
    assert "from step 15 (0.015 s of run 2) on" in yoke.diff(straight, rewound)
    run, steps = yoke.load(rewound), [*range(21), *range(15, 26)]
    assert list(run.step) == steps
    assert (run["pendulum/twist"] == yoke.load(straight)["pendulum/twist"][steps]).all()


def test_a_fault_is_marked_and_can_be_gone_back_from(harness):
    with yoke.launch(scene_of(harness)) as sim:
        seen = [bits(sim, sim.latest())]
        drive(sim, 30, seen)
        sim.claim("pendulum")[0] = 1e300
        with pytest.raises(yoke.FaultedError):
            sim.step()
        (mark,) = sim.timeline().marks
        assert (mark.kind, mark.position, "diverged" in mark.text) == ("fault", 0.03, True)
        assert mark.text.endswith("after step 30 (0.03 s)")
        assert bits(sim, sim.rewind(0)) == seen[30]
        assert (sim.status().fault, sim.claim("pendulum")[0]) == ("", math.sin(1))
        drive(sim, 1, seen)
        assert sim.timeline().marks == ()

        with pytest.raises(yoke.NotFoundError, match=r"reaches 0\.031 s back and 0 s forward"):
            sim.rewind(1)
        with pytest.raises(yoke.NotFoundError, match=r"those from 0 s to 0\.031 s"):
            sim.seek(0.04)
        with pytest.raises(yoke.InvalidError, match="NaN"):
            sim.rewind(math.nan)

        sim.create("ball", BALL)
        sim.set_pose("ball", [1, 2, 3, 1, 0, 0, 0])
        assert bits(sim, sim.rewind(0)) == seen[31], "which undoes those commands"
        assert list(sim.seek_position(math.inf)["ball/pose"][:3]) == [1, 2, 3]
        sim.load()
        assert sim.timeline().end == 0


def test_old_history_thins_out_to_fit_its_budget(harness):
    wide = {"wide": {"labels": [f"c{i}" for i in range(50)]}}
    scene = scene_of(harness, limits={"history": 1}, channels=wide, clock={"wait_for": []})
    with yoke.launch(scene) as sim:
        channel, seen = sim.claim("wide"), [sim.latest()["box/pose"].tobytes()]
        for step in range(6000):
            channel[0] = step
            seen.append(sim.step()["box/pose"].tobytes())
        timeline = sim.timeline()
        kept_steps = (timeline.end - timeline.dense_from) / STEP
        assert timeline.begin == 0
        assert 2**20 / 3 < kept_steps * 50 * 8 < 2**20
        for time in timeline.dense_from + STEP, 5.999:
            frame = sim.seek(time)
            assert (frame.time, frame["wide/control"][0]) == approx((time, time / STEP - 1))
            assert frame["box/pose"].tobytes() == seen[frame.step]
        frame = sim.seek(2)
        assert 1 < frame.time < 2
        assert frame["box/pose"].tobytes() == seen[frame.step]
        step = frame.step
        for _ in range(3):
            sim.step()
        assert sim.rewind(STEP)["box/pose"].tobytes() == seen[step + 2]


def test_a_realtime_run_is_rewound_from_the_shell_and_its_clients_see_a_reset(harness):
    harness.start(scene_of(harness), "--mode", "realtime")
    with yoke.attach(harness.name) as sim:
        torque, seen = sim.claim("pendulum"), {}
        while len(seen) < 40:
            torque[0] = len(seen)
            frame = sim.step()
            seen[frame.step] = bits(sim, frame)
        harness("ctl", "pause")
        end = sim.timeline().end
        for step in sorted(seen)[20], sorted(seen)[5], sorted(seen)[30]:
            harness("ctl", "seek", step * STEP)
            frame = sim.step()
            assert frame.reset
            assert bits(sim, frame) == seen[step]
            assert torque[0] == frame["pendulum/control"][0]
        harness("ctl", "rewind", -0.002)
        assert harness.dump()["step"] == step + 2
        assert f"to {end:g} s, now at {(step + 2) * STEP:g} s" in harness("ctl", "timeline").stdout


def test_pending_steps_show_and_a_reset_drops_them(harness):
    harness.start(scene_of(harness))
    with yoke.attach(harness.name) as frozen:
        frozen.claim("pendulum")
        stepper = harness.spawn(YOKE, "ctl", "step", 3)
        wait_until(lambda: frozen.status().pending_steps == 3)
        assert "with 3 steps pending" in harness("dump").stdout
        frozen.step()
        assert harness.dump()["pending_steps"] == 2
        harness("ctl", "reset")
        assert stepper.wait(20) == 0
        assert "dropped the steps" in stepper.stderr.read()
        assert frozen.status().pending_steps == 0


@pytest.mark.parametrize(
    ("keys", "reason"), [({"copies": 2}, "with copies"), ({"limits": {"history": 0}}, "is 0")]
)
def test_a_run_without_a_history_says_why(harness, keys, reason):
    with yoke.launch(scene_of(harness, **keys)) as sim:
        assert reason in sim.timeline().unavailable
        for call in sim.rewind, sim.seek:
            with pytest.raises(yoke.UnsupportedError, match=reason):
                call(0)


GOES_ON = """
import math, yoke
with yoke.attach() as sim:
    torque, frame = sim.claim("pendulum"), sim.latest()
    print(frame.step, torque[0])
    for tick in range(2105, 2110):
        torque[0] = math.sin(tick / 30)
        frame = sim.step()
    print(frame["pendulum/twist"].tobytes().hex(), sim.rewind(0.005).step)
"""


def open_replay(harness, file, *flags):
    replay = harness.spawn(YOKE, "replay", file, "--stay", "--name", harness.name, *flags)
    sim = yoke.attach(harness.name, role="observer", timeout=30)
    wait_until(lambda: (x := sim.timeline()).is_replay and not x.seeking)
    return replay, sim


def test_a_replay_goes_anywhere_in_its_recording_and_can_be_handed_over(harness):
    mesh = harness.write("wedge.obj", WEDGE.format(0.1))
    wedge = {"shape": {"mesh": str(mesh)}, "mass": 1, "position": [2, 0, 0.001]}
    with yoke.launch(scene_of(harness), record=harness.folder / "run.mcap") as sim:
        seen = [bits(sim, sim.latest())]
        sim.create("wedge", wedge)
        drive(sim, 1990, seen)
        drive(sim, 120, seen, lambda: sim.add_wrench("box", [20, 0, 0, 0, 0, 0.1]))
        sim.remove("wedge")
        mesh.write_text(WEDGE.format(0.3))
        sim.create("wedge", wedge)
        drive(sim, 10, seen)
        sim.claim("pendulum")[0] = 1e300
        with pytest.raises(yoke.FaultedError):
            sim.step()
        sim.load(FIXTURES / "pendulum.yaml")
        seen.append(bits(sim, sim.latest()))
        drive(sim, 20, seen)
    assert "identical" in harness("replay", "run.mcap").stdout

    replay, sim = open_replay(harness, "run.mcap", "--from", 0.5)
    with sim:
        assert (sim.status().state, bits(sim, sim.latest())) == ("paused", seen[500])
        timeline = sim.timeline()
        assert (timeline.begin, timeline.position, timeline.end) == approx((0, 0.5, 2.141))
        assert [(x.kind, x.position, x.time) for x in timeline.marks if x.kind != "command"] == [
            ("fault", 2.12, 2.12),
            ("reset", 2.121, 0),
        ]
        assert "2.121 s  reset    load (time 0 s)\n" in harness("ctl", "timeline").stdout
        ticks = [0, 2141, 1, 2111, 2110, 2121, 2120, 2122, 2070]
        for tick in ticks:
            assert bits(sim, sim.seek_position(tick * STEP)) == seen[tick], tick
            assert sim.timeline().position == approx(tick * STEP)
        steps = sim.seek(2.1) and sim.status().steps
        assert bits(sim, sim.rewind(STEP)) == seen[2099]
        assert sim.status().steps - steps <= 100, "it started from a checkpoint"
        for tick in 2119, 2120, 2121, 2122:
            harness("ctl", "step", 20 if tick == 2119 else 1)
            assert bits(sim, sim.latest()) == seen[tick], "also over a recorded load"

        for words in ("set", "gravity=0,0,0"), ("remove", "pendulum"), ("reset", "--seed=1"):
            assert "this is a replay" in harness("ctl", *words, status=None).stderr
        with yoke.attach(harness.name) as other, pytest.raises(yoke.UnsupportedError):
            other.claim("pendulum")
        harness("ctl", "set", "real_time_factor=2")
        harness("ctl", "resume")
        wait_until(lambda: sim.timeline().at_end)
        assert "the recording ends here" in harness("ctl", "step", status=None).stderr
        assert bits(sim, sim.reset()) == seen[0]
        sim.stop()
    output, errors = replay.communicate(timeout=30)
    assert (replay.returncode, "differs" in errors, "identical" in output) == (0, False, True)

    assert "played is identical" in harness("replay", "run.mcap", "--from", 2.1).stdout
    assert "from 0 s to 2.141 s" in harness("replay", "run.mcap", "--from", 3, status=2).stderr
    live = "--from", 2.104, "--live", "--", sys.executable, "-c", GOES_ON
    assert harness("replay", "run.mcap", *live).stdout.split() == [
        *("2104", repr(math.sin(2104 / 30))),
        *(seen[2109][1]["pendulum/twist"].hex(), "2104"),
    ]


def test_a_seek_passes_a_change_of_a_world_that_has_no_controls(harness):
    scene = harness.scene({"objects": {"ball": {"shape": {"sphere": 0.1}}}})
    with yoke.launch(scene, record=harness.folder / "run.mcap") as sim:
        sim.advance(10)
        sim.set({"ball/mass": 3})
        sim.advance(10)
    live = "--from", 15 * STEP, "--live", "--", *harness.command("dump", "--json")
    state = json.loads(harness("replay", "run.mcap", *live).stdout)
    assert (state["step"], state["objects"]["ball"]["mass"]) == (15, 3)


def test_a_recording_of_0_1_0_seeks(harness):
    file = ROOT / "tests/compatibility/0.1.0/run.mcap"
    frames = [json.loads(x) for x in harness("dump", "--file", file, "--json").stdout.splitlines()]
    replay, sim = open_replay(harness, file)
    with sim:
        for step in 15, 3, 20, 0:
            recorded = next(x for x in frames if x["step"] == step)
            frame = sim.seek(recorded["time"])
            assert frame.step == step
            assert list(frame["ball/twist"]) == recorded["signals"]["ball/twist"]["values"]
    replay.terminate()  # just as it begins to wait again
    assert replay.wait(30) in (0, 1)
