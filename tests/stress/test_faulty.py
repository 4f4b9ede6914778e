"""Clients with bugs, beside sound ones; and other users."""

import json
import os
import signal
import time
from itertools import islice, pairwise
from statistics import median

import pytest
import storm

from harness import KERNEL, PROGRAMS, YOKE, values, wait_until
from puppet import BUSY, Puppet

ROLES = ("controller", "writer", "follower", "observer")
STEPS = 20_000 if storm.LONG else 300
SEEDS = range(1, 41, 2) if storm.LONG else [1]
STRANGER = {"user": 54321, "group": 54321, "extra_groups": [], "cwd": "/"}
root_only = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")


def start(yoke, *flags, **changes):
    """Starts a kernel and the robot's controllers. Returns a read-only client."""
    scene = yoke.scene(storm.scene(yoke, changes.pop("camera", False)) | changes)
    yoke.kernel = yoke.spawn(KERNEL, "--name", yoke.name, "--rtf", 20, *flags, scene)
    sim = storm.inspect(yoke)
    yoke.controllers = [storm.spawn_client(yoke, role) for role in storm.CONTROLLERS]
    wait_until(lambda: len(storm.claims(sim)) == 2)
    return sim


def misbehave(yoke, *words):
    """Returns once the fault has set in."""
    process = yoke.spawn(PROGRAMS / "faulty_client", *words)
    line = process.stdout.readline()
    assert line, process.stderr.read()
    process.said = int(line)
    return process


def pause_and_stop(yoke):
    """Returns the state in the pause."""
    assert yoke.dump()["state"] != "paused"
    yoke("ctl", "pause")
    state = yoke.dump()
    assert state["state"] == "paused"
    assert [controller.poll() for controller in yoke.controllers] == [None, None]
    yoke("ctl", "stop")
    assert [process.wait(30) for process in (yoke.kernel, *yoke.controllers)] == [0, 0, 0]
    return state


def assert_same_bits_without_faults(yoke, state):
    yoke.spawn(KERNEL, "--name", yoke.name, yoke.scene(storm.scene(yoke)))
    tool = Puppet(yoke, role="observer")
    tool("pause")
    for role in storm.CONTROLLERS:
        storm.spawn_client(yoke, role)
    sim = storm.inspect(yoke)
    wait_until(lambda: len(storm.claims(sim)) == 2)
    tool.send("advance", state["step"])
    wait_until(lambda: not tool.is_blocked(1), 600)
    tool.receive()
    tool("latest")
    assert tool["robot/joints/position"] == values(state, "robot/joints/position") != [0, 0]


@pytest.mark.parametrize("role", ROLES)
def test_noise_on_all_of_a_clients_pages_changes_no_bit(yoke, report, role):
    """Lockstep treats a controller or follower with corrupt pages like one that hangs: it names
    it in `waiting_for`, and waits until it has gone."""
    sim, faulty = start(yoke), None
    for seed in SEEDS:
        if faulty:
            storm.kill_process(yoke, faulty)
        faulty = misbehave(yoke, "noise", role, seed)
        assert faulty.said >= 36 << 10
        if role in ("writer", "observer"):
            storm.await_steps(sim, STEPS // len(SEEDS))
            continue
        goal = sim.status().steps + 100
        culprit = [{"spare"}, {"faulty"}]
        wait_until(
            lambda goal=goal, culprit=culprit: (
                (status := sim.status()).steps >= goal or set(status.waiting_for) in culprit
            )
        )
        storm.kill_process(yoke, faulty)
        storm.await_steps(sim, STEPS // len(SEEDS))
        faulty = misbehave(yoke, "noise", role, seed + 1)
    state = pause_and_stop(yoke)
    assert_same_bits_without_faults(yoke, state)
    report(f"noise as {role}, {len(SEEDS)} seeds: the same bits after {state['step']} steps")


def test_in_realtime_noise_in_every_role_at_once_holds_nobody_up(yoke):
    sim = start(yoke, "--mode", "realtime")
    faulty = [misbehave(yoke, "noise", role, seed) for seed, role in enumerate(ROLES)]
    storm.await_steps(sim, STEPS)
    assert [process.poll() for process in faulty] == [None] * 4
    pause_and_stop(yoke)


@pytest.mark.parametrize("role", ROLES if storm.LONG else ["observer"])
@pytest.mark.parametrize("fault", [("forks",), ("flood", "cheap"), ("flood", "costly")], ids=str)
def test_forks_and_floods_change_no_bit(yoke, report, fault, role):
    sim = start(yoke)
    faulty = misbehave(yoke, fault[0], role, *fault[1:])
    began, steps = time.monotonic(), STEPS // 10 if role in ("controller", "follower") else STEPS
    storm.await_steps(sim, steps)
    rate = steps / (time.monotonic() - began)
    assert faulty.poll() is None, faulty.stderr.read()
    assert_same_bits_without_faults(yoke, pause_and_stop(yoke))
    report(f"{' '.join(fault)} as {role}: the same bits, at {rate:.0f} of 20480 steps/s")


def test_a_flood_of_costly_commands_leaves_the_steps_their_share(yoke):
    """A command costs as much as thousands of steps. With four flooders one is always waiting, so
    a kernel that served them on sight would take about one step between two of each."""
    yoke.start({}, "--mode", "realtime", "--rtf", 10_000)
    large = yoke.write("large.urdf", "<robot>" + "<a/>" * 40_000)
    flooders, rounds = [Puppet(yoke, role="observer") for _ in range(4)], 12
    for _ in range(rounds):
        for flooder in flooders:
            flooder.send("physics", "create", "large", f"{{model: {large}}}")
            flooder.send("latest")
    for flooder in flooders:
        answers = [json.loads(line) for line in islice(flooder.process.stdout, 2 * rounds)]
        assert all("not well-formed" in refusal["error"] for refusal in answers[::2])
        steps = [frame["step"] for frame in answers[1::2]]
        assert len(steps) == rounds
        assert median(after - before for before, after in pairwise(steps)) >= 200


@pytest.mark.parametrize("limit", [None, 1024] if storm.LONG else [None])
def test_a_client_that_fills_the_participant_table_locks_out_no_controller_or_tool(yoke, limit):
    sim = start(yoke, **{"limits": {"participants": limit}} if limit else {})
    places = limit or 64
    hog = ("prlimit", "--nofile=2048", PROGRAMS / "faulty_client", "seats", "observer")
    assert int(yoke.spawn(*hog).stdout.readline()) == places - 2
    refusal = Puppet(yoke, role="observer", expect=BUSY).attached.error
    assert f"already has its {places} participants; raise limits.participants" in refusal
    storm.await_steps(sim, 300)
    assert_same_bits_without_faults(yoke, pause_and_stop(yoke))


def test_more_participants_than_the_limit_are_refused(yoke):
    done = yoke("check", yoke.scene({"limits": {"participants": 1025}}), status=2)
    assert "1024" in done.stderr


def await_images(sim, camera, count):
    """Each must show the wall where it is at the image's time."""
    begun = sim.latest().step
    for _ in range(100_000):
        image = camera.next(30)
        # A step that the noise has set to all ones reads as None.
        if image.step in range(begun, sim.latest().step + 1) and image.epoch == 0:
            nearest, farthest = image.depth.min(), image.depth.max()
            if image.intact():
                distance = storm.WALL_DISTANCE + image.time
                assert [nearest, farthest] == pytest.approx([distance] * 2, abs=0.005)
                count -= 1
        if count == 0:
            return
    raise AssertionError("no sound image came")


def test_a_renderers_noise_harms_no_subscriber_and_ends_with_it(yoke):
    sim = start(yoke, "--rtf", 1, camera=True)
    with storm.binding.attach(yoke.name, role="observer") as watcher:
        camera = watcher.subscribe("rig/camera")
        for seed in SEEDS:
            faulty = misbehave(yoke, "render_noise", "observer", seed)
            assert faulty.said > 32 * 24 * 7 * 4 + (36 << 10)
            goal = sim.status().steps + 50
            while sim.status().steps < goal:
                try:
                    camera.next(0.001).depth.tobytes()
                except (storm.binding.NotFoundError, TimeoutError):
                    continue
            storm.kill_process(yoke, faulty)
            successor = yoke.spawn(YOKE, "optics", "--threads", 1)
            wait_until(lambda: "optics/frames" in [x.name for x in sim.status().participants], 60)
            await_images(sim, camera, 3)
            storm.kill_process(yoke, successor)
    assert_same_bits_without_faults(yoke, pause_and_stop(yoke))


def test_a_forked_child_does_not_keep_its_dead_parents_camera(yoke):
    start(yoke, "--rtf", 0.1, camera=True)
    parent = misbehave(yoke, "render_and_fork", "observer")
    parent.wait(30)
    child = misbehave(yoke, "render_and_fork", "observer").said
    for pid in parent.said, child:
        os.kill(pid, signal.SIGKILL)


@root_only
@pytest.mark.parametrize("words", [("ctl", "pause"), ("dump",)])
def test_another_user_can_neither_attach_nor_read(yoke, words):
    yoke.start({})
    with YOKE.open("rb") as program:  # its folder may be closed to that user
        path, kept = f"/proc/self/fd/{program.fileno()}", [program.fileno()]
        done = yoke.execute(path, *words, pass_fds=kept, status=None, **STRANGER)
    assert done.returncode != 0
    assert "Permission denied" in done.stderr
    assert yoke.dump()["state"] != "paused"


@root_only
@pytest.mark.parametrize(
    "script",
    ['cat >"$0"; chmod 666 "$0"', 'ln -s "$1" "$0"', 'mkfifo -m 666 "$0"', 'mkdir -m 777 "$0"'],
    ids=["segment", "symlink", "fifo", "folder"],
)
def test_what_another_user_plants_under_the_name_is_neither_trusted_nor_touched(yoke, script):
    run = yoke.start({})
    real = yoke.write("real", content := yoke.segment.read_bytes())
    yoke("ctl", "stop")
    run.wait(30)
    with real.open("rb") as copy:
        yoke.execute("sh", "-c", script, yoke.segment, real, stdin=copy, **STRANGER)
    planted = yoke.segment.lstat()
    try:
        assert "pick another" in yoke("run", yoke.scene({}), status=2).stderr
        for words in ("dump",), ("ctl", "pause"):
            done = yoke(*words, status=None)
            assert done.returncode != 0 and yoke.name in done.stderr and not done.stdout
        assert yoke.segment.lstat()[:7] == planted[:7]
        assert real.read_bytes() == content
    finally:
        if yoke.segment.is_dir():
            yoke.segment.rmdir()
