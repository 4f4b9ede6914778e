"""The real adapters and tools under `yoke run`, killed and stopped at random."""

import contextlib
import os
import random
import signal
import time
from collections import Counter

import pytest
import storm

from harness import YOKE, wait_until

RUNS, FAULTS = (12, 150) if storm.LONG else (1, 25)
RESTARTED = ("click", "rosbridge", "optics", "view")
KILLS_EACH = 4 if storm.LONG else 1  # in a run, since `yoke run` waits twice as long each time


class OwnClients:
    """The processes that the test restarts itself."""

    def __init__(self, yoke):
        self.yoke = yoke
        self.screen, self.terminal = os.openpty()
        os.set_blocking(self.screen, False)
        self.starters = [self.start_dump, self.start_top]
        for role in storm.CONTROLLERS[0], *storm.OTHERS:
            self.starters.append(lambda role=role: storm.spawn_client(yoke, role))
        self.processes = [start() for start in self.starters]

    def start_dump(self):
        with (self.yoke.folder / "watched.csv").open("w") as output:
            return self.yoke.spawn(YOKE, "dump", "--watch", 50, "--csv", stdout=output)

    def start_top(self):
        environment = self.yoke.environment | {"TERM": "xterm"}
        terminal = dict.fromkeys(("stdin", "stdout"), self.terminal)
        return self.yoke.spawn(YOKE, "top", env=environment, **terminal)

    def replace(self, index):
        with contextlib.suppress(BlockingIOError):
            os.read(self.screen, 1 << 16)
        storm.kill_process(self.yoke, self.processes[index])
        self.processes[index] = self.starters[index]()

    def close(self):
        for process in self.processes:
            storm.kill_process(self.yoke, process)
        os.close(self.screen)
        os.close(self.terminal)


def inject_faults(full_run, sim, own_clients, rng):
    """Kills and stops processes in a random order, and returns the list of those faults."""
    faults = [*RESTARTED] * KILLS_EACH + rng.choices(["stop", "client"], k=FAULTS)
    rng.shuffle(faults)
    for fault in faults:
        time.sleep(rng.random() * 0.01)
        if fault == "stop":
            pid = rng.choice([*storm.session_processes(full_run.run), *own_clients.processes]).pid
            storm.send(pid, signal.SIGSTOP)
            time.sleep(rng.random() * 0.005)
            storm.send(pid, signal.SIGCONT)
        elif fault == "client":
            own_clients.replace(rng.randrange(len(own_clients.processes)))
        else:
            pid = wait_until(lambda name=fault: full_run.adapters(sim).get(name), 60).pid
            time.sleep(rng.random() * 0.05)
            os.kill(pid, signal.SIGKILL)
            wait_until(lambda pid=pid: not storm.live_process(pid))
    return faults


def keep_controlling(full_run, track):
    for adapter in full_run.each_start_of("click"):
        full_run.control_by_click(
            adapter, track, lambda pid=adapter.pid: not storm.live_process(pid)
        )


def keep_watching(full_run, images):
    for adapter in full_run.each_start_of("rosbridge"):
        full_run.watch_by_rosbridge(adapter, images)


def kill_the_fmu(full_run, sim, with_parent):
    """The FMU's state is lost with its process, so the simulation waits for a reset."""
    worker = storm.live_process(full_run.adapters(sim)["motor"].pid)
    os.kill(worker.parent if with_parent else worker.pid, signal.SIGKILL)
    wait_until(lambda: "motor (failed)" in full_run.adapters(sim), 60)
    wait_until(lambda: len(list(full_run.temporary.iterdir())) == 1)


@pytest.mark.parametrize("seed", range(RUNS))
def test_a_storm_among_the_adapters_leaks_nothing_and_changes_no_bit(yoke, full_run, report, seed):
    full_run.start()
    sim, track, images = storm.inspect(yoke), [{}], []
    full_run.await_adapters(sim)
    core = full_run.run.pid, sim.status().pid
    opened = [storm.descriptors(pid) for pid in core]
    size = len(storm.session_processes(full_run.run))
    clients = [
        full_run.threads.submit(keep_controlling, full_run, track),
        full_run.threads.submit(keep_watching, full_run, images),
    ]

    def until(condition):
        wait_until(lambda: any(x.done() and x.result() for x in clients) or condition(), 120)

    own_clients = OwnClients(yoke)
    until(lambda: images and len(track[0]) > 2)
    faults = inject_faults(full_run, sim, own_clients, random.Random(seed))
    full_run.await_adapters(sim)
    seen = len(images)
    until(lambda: len(images) > seen + 2)

    kill_the_fmu(full_run, sim, with_parent=seed % 2 == 0)
    yoke("ctl", "reset")
    until(lambda: len(track) == 2 and max(track[0]) in track[1])
    with_faults, without_faults = track
    assert with_faults == {now: without_faults[now] for now in with_faults}
    assert len(set(map(tuple, with_faults.values()))) == len(with_faults)

    own_clients.close()
    members = {process.pid for process in storm.session_processes(full_run.run)}
    until(lambda: {each.pid for each in sim.status().participants} <= members)
    assert len(members) == size
    assert [storm.descriptors(pid) for pid in core] == opened

    os.kill(full_run.adapters(sim)["record"].pid, signal.SIGKILL)
    full_run.await_end()
    assert full_run.run.returncode == 1
    assert not yoke.segment.exists()
    full_run.over.set()
    for client in clients:
        client.result(60)
    yoke("replay", full_run.recording, "--name", yoke.name)
    counts = Counter(faults)
    report(
        f"adapters: {len(RESTARTED) * KILLS_EACH + 2} killed, {counts['client']} clients and "
        f"tools killed, {counts['stop']} stops; {len(with_faults)} Click steps with the same bits, "
        f"{len(images)} whole images"
    )
