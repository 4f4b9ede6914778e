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

RUNS, BLOWS = (12, 150) if storm.LONG else (1, 25)
RESTARTED = ("click", "rosbridge", "optics", "view")
KILLS_EACH = 4 if storm.LONG else 1  # in a run, since `yoke run` waits twice as long each time


class Bystanders:
    """The processes that the test restarts itself."""

    def __init__(self, yoke):
        self.yoke = yoke
        self.screen, self.terminal = os.openpty()
        os.set_blocking(self.screen, False)
        self.starters = [self.start_dump, self.start_top]
        for part in storm.CONTROLLERS[0], *storm.OTHERS:
            self.starters.append(lambda part=part: storm.join(yoke, part))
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
        storm.end(self.yoke, self.processes[index])
        self.processes[index] = self.starters[index]()

    def close(self):
        for process in self.processes:
            storm.end(self.yoke, process)
        os.close(self.screen)
        os.close(self.terminal)


def strike(plant, sim, bystanders, chance):
    """Returns what it dealt. Each adapter is killed as often as it may be, at random moments."""
    blows = [*RESTARTED] * KILLS_EACH + chance.choices(["stop", "bystander"], k=BLOWS)
    chance.shuffle(blows)
    for blow in blows:
        time.sleep(chance.random() * 0.01)
        if blow == "stop":
            pid = chance.choice([*storm.family(plant.run), *bystanders.processes]).pid
            storm.send(pid, signal.SIGSTOP)
            time.sleep(chance.random() * 0.005)
            storm.send(pid, signal.SIGCONT)
        elif blow == "bystander":
            bystanders.replace(chance.randrange(len(bystanders.processes)))
        else:
            pid = wait_until(lambda name=blow: plant.adapters(sim).get(name), 60).pid
            time.sleep(chance.random() * 0.05)
            os.kill(pid, signal.SIGKILL)
            wait_until(lambda pid=pid: not storm.living(pid))
    return blows


def keep_controlling(plant, track):
    for adapter in plant.lives_of("click"):
        plant.control_by_click(adapter, track, lambda pid=adapter.pid: not storm.living(pid))


def keep_watching(plant, images):
    for adapter in plant.lives_of("rosbridge"):
        plant.watch_by_rosbridge(adapter, images)


def kill_the_fmu(plant, sim, with_parent):
    """Its state is lost, so it holds the world for a reset."""
    worker = storm.living(plant.adapters(sim)["motor"].pid)
    os.kill(worker.parent if with_parent else worker.pid, signal.SIGKILL)
    wait_until(lambda: "motor (failed)" in plant.adapters(sim), 60)
    wait_until(lambda: len(list(plant.temporary.iterdir())) == 1)


@pytest.mark.parametrize("seed", range(RUNS))
def test_a_storm_among_the_adapters_leaks_nothing_and_changes_no_bit(yoke, plant, figure, seed):
    plant.start()
    sim, track, images = storm.look(yoke), [{}], []
    plant.await_adapters(sim)
    core = plant.run.pid, sim.status().pid
    opened = [storm.descriptors(pid) for pid in core]
    size = len(storm.family(plant.run))
    clients = [
        plant.threads.submit(keep_controlling, plant, track),
        plant.threads.submit(keep_watching, plant, images),
    ]

    def until(condition):
        wait_until(lambda: any(x.done() and x.result() for x in clients) or condition(), 120)

    bystanders = Bystanders(yoke)
    until(lambda: images and len(track[0]) > 2)
    blows = strike(plant, sim, bystanders, random.Random(seed))
    plant.await_adapters(sim)
    seen = len(images)
    until(lambda: len(images) > seen + 2)

    kill_the_fmu(plant, sim, with_parent=seed % 2 == 0)
    yoke("ctl", "reset")
    until(lambda: len(track) == 2 and max(track[0]) in track[1])
    stormy, calm = track
    assert stormy == {now: calm[now] for now in stormy}
    assert len(set(map(tuple, stormy.values()))) == len(stormy)

    bystanders.close()
    members = {process.pid for process in storm.family(plant.run)}
    until(lambda: {each.pid for each in sim.status().participants} <= members)
    assert len(members) == size
    assert [storm.descriptors(pid) for pid in core] == opened

    os.kill(plant.adapters(sim)["record"].pid, signal.SIGKILL)
    plant.await_end()
    assert plant.run.returncode == 1
    assert not yoke.segment.exists()
    plant.over.set()
    for client in clients:
        client.result(60)
    yoke("replay", plant.recording, "--name", yoke.name)
    counts = Counter(blows)
    figure(
        f"adapters: {len(RESTARTED) * KILLS_EACH + 2} killed, {counts['bystander']} clients and "
        f"tools killed, {counts['stop']} stops; {len(stormy)} Click steps with the same bits, "
        f"{len(images)} whole images"
    )
