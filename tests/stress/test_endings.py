"""The kernel or `yoke run` is killed: while starting, running or ending; and rivals for a name."""

import os
import random
import signal
import time

import pytest
import storm
from storm import binding

from harness import KERNEL, YOKE, values, wait_until
from puppet import DEAD, Puppet

KILLS = 12 if storm.LONG else 1  # of each victim in each phase
RACES = 60 if storm.LONG else 2
VICTIMS = pytest.mark.parametrize("victim", ["kernel", "supervisor"])

# Grandchildren that a signal to their parent misses, and children that ignore or cannot take one.
COMMANDS = (
    *("--grace", 0),
    *("--with", "sleep 600 | sleep 600"),
    *("--with", "trap '' TERM HUP; sleep 600 & kill -STOP $!; wait"),
    *("--", "sh", "-c", "sleep 600 & wait"),
)


def kill(full_run, victim):
    """Returns the time of the kill. Does nothing to a kernel that has already ended."""

    def kernels():
        everyone = storm.session_processes(full_run.run)
        return [x.pid for x in everyone if x.name == "yoke-kernel" and x.parent == full_run.run.pid]

    for pid in [full_run.run.pid] if victim == "supervisor" else kernels():
        storm.send(pid, signal.SIGKILL)
    return time.monotonic()


def check_leftovers(yoke, victim):
    if victim == "supervisor":
        assert not yoke.segment.exists()
    elif (done := yoke("dump", status=None)).returncode == 0:
        state = yoke.dump()
        assert state["state"] == "dead"
        assert values(state, "drifter/pose")[0] == state["time"]
    else:
        assert "died while starting" in done.stderr or not yoke.segment.exists(), done.stderr


def start_clients(yoke, full_run, sim):
    """Returns a future for each kind of client, which gives the time of its error."""
    adapters, track, images = full_run.adapters(sim), [{}], []
    program, python = (
        storm.spawn_client(yoke, storm.CONTROLLERS[0]),
        binding.attach(yoke.name, role="writer"),
    )

    def in_c():
        assert "simulation '" in program.stderr.readline()

    def in_python():
        with python, pytest.raises((binding.DeadError, binding.StoppedError)):
            while not full_run.over.is_set():
                python.step()
                time.sleep(0.002)

    def by_click():
        assert full_run.control_by_click(adapters["click"], track, lambda: False)

    def by_rosbridge():
        full_run.watch_by_rosbridge(adapters["rosbridge"], images)

    def timed(client):
        client()
        return time.monotonic()

    kinds = {"C": in_c, "Python": in_python, "Click": by_click, "rosbridge": by_rosbridge}
    futures = {name: full_run.threads.submit(timed, client) for name, client in kinds.items()}
    wait_until(lambda: images and len(track[0]) > 2, 60)
    return futures


@VICTIMS
def test_killed_while_running_every_client_hears_and_nothing_is_left(
    yoke, full_run, report, victim
):
    rng, slowest = random.Random(victim), {}
    for _ in range(KILLS):
        full_run.start(*COMMANDS)
        sim = storm.inspect(yoke)
        full_run.await_adapters(sim)
        clients = start_clients(yoke, full_run, sim)
        time.sleep(rng.random() * 0.05)
        killed = kill(full_run, victim)
        for name, client in clients.items():
            assert client.result(30) > killed - 0.5, name
            slowest[name] = max(slowest.get(name, 0), client.result() - killed)
        full_run.await_end()
        assert yoke.segment.exists() == (victim == "kernel")
        check_leftovers(yoke, victim)
    delays = ", ".join(f"{name} {delay:.2f} s" for name, delay in slowest.items())
    report(f"{victim} killed {KILLS} times while running; the latest errors: {delays}")
    assert not storm.LONG or max(slowest.values()) < 1


@VICTIMS
def test_killed_while_starting_or_ending_nothing_is_left(yoke, full_run, report, victim):
    rng = random.Random(victim)
    for _ in range(KILLS):
        began = time.monotonic()
        full_run.start(*COMMANDS)
        full_run.await_adapters(storm.inspect(yoke))
        start_up = time.monotonic() - began
        full_run.run.terminate()
        time.sleep(0.5 * rng.random() ** 8)
        kill(full_run, victim)
        full_run.await_end()
        check_leftovers(yoke, victim)

        full_run.start(*COMMANDS)
        wait_until(lambda: len(storm.session_processes(full_run.run)) > 1)
        time.sleep(start_up * rng.random())
        kill(full_run, victim)
        wait_until(lambda: kill(full_run, victim) and full_run.run.poll() is not None, 60)
        full_run.await_end()
        check_leftovers(yoke, victim)
    report(f"{victim} killed {KILLS} times while starting, and as often while ending")


def test_a_mesh_importer_does_not_outlive_its_kernel(yoke):
    corners = "".join(f"v {i % 7} {i % 11} {i % 13}\n" for i in range(100_000))
    faces = "".join(f"f {i} {i + 1} {i + 2}\n" for i in range(1, 99_000))
    mesh = yoke.write("large.obj", corners + faces)
    kernel = yoke.spawn(KERNEL, "--name", yoke.name, yoke.scene({}), start_new_session=True)
    editor = Puppet(yoke, role="observer")
    editor.send("physics", "create", "large", f"{{shape: {{mesh: {mesh}}}}}")
    [importer] = wait_until(
        lambda: [x for x in storm.session_processes(kernel) if x.pid != kernel.pid]
    )
    os.kill(importer.pid, signal.SIGSTOP)
    try:
        kernel.kill()
        editor.receive(DEAD)
        wait_until(lambda: not storm.session_processes(kernel))
    finally:
        for process in storm.session_processes(kernel):
            storm.send(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("program", [(KERNEL,), (YOKE, "run")], ids=["kernels", "runs"])
def test_of_two_rivals_for_a_name_one_wins_and_the_other_does_nothing(yoke, report, program):
    scene = yoke.scene(storm.scene(yoke))
    for race in range(RACES):
        extras = [("--", "sh", "-c", f"echo {i} >>ran{race}; exec sleep 600") for i in (0, 1)]
        rivals = [
            yoke.spawn(*program, "--name", yoke.name, scene, *extra * (len(program) - 1))
            for extra in extras
        ]
        [loser] = wait_until(lambda rivals=rivals: [x for x in rivals if x.poll() is not None])
        assert (loser.returncode, "already running" in loser.communicate()[1]) == (2, True)
        rivals.remove(loser)
        [winner] = rivals
        yoke("ctl", "step", 5)
        state = yoke.dump()
        assert state["step"] == 5
        assert winner.pid in (state["pid"], storm.live_process(state["pid"]).parent)
        if len(program) > 1:
            ran = yoke.folder / f"ran{race}"
            wait_until(lambda ran=ran: ran.exists() and ran.read_text())
            assert f"echo {ran.read_text().strip()} " in winner.args[-1]
        if race % 2 == 0:
            os.kill(state["pid"], signal.SIGKILL)
        winner.terminate()
        winner.communicate(timeout=60)
    report(f"{RACES} races of two for a name, every other over a dead kernel's segment")
