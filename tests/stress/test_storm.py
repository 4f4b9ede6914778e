"""Clients and kernels that are killed and stopped at random, YOKE_STORM times."""

import os
import random
import signal
import time

from storm import CONTROLLERS, OTHERS, descriptors, kill_process, scene, spawn_client

from harness import KERNEL, wait_until
from puppet import Puppet

FAULTS = int(os.environ.get("YOKE_STORM", "300"))


def test_a_storm_of_kills_and_stops_leaks_nothing_and_changes_no_bit(yoke, report):
    rng, roles = random.Random(1), CONTROLLERS + OTHERS
    kernel = yoke.spawn(KERNEL, "--name", yoke.name, yoke.scene(scene(yoke)))
    tool = Puppet(yoke, role="observer")
    opened = descriptors(kernel.pid)
    clients = [spawn_client(yoke, role) for role in roles]
    for _ in range(FAULTS):
        index = rng.randrange(len(roles))
        time.sleep(rng.random() * 0.003)
        if rng.random() < 0.3:
            clients[index].send_signal(signal.SIGSTOP)
            time.sleep(rng.random() * 0.002)
            clients[index].send_signal(signal.SIGCONT)
        else:
            kill_process(yoke, clients[index])
            clients[index] = spawn_client(yoke, roles[index])
    with_faults = yoke.dump()["step"]
    yoke.until(lambda state: state["step"] > with_faults + 100)
    tool("pause")
    steps, reached = tool("latest").step, tool["robot/joints/position"]
    for client in clients:
        kill_process(yoke, client)
    yoke.until(lambda state: len(state["participants"]) == 1)
    assert descriptors(kernel.pid) == opened
    assert with_faults > FAULTS

    tool("reset", "-")
    for role in CONTROLLERS:
        spawn_client(yoke, role)
    yoke.until(lambda state: sum(len(p["claims"]) for p in state["participants"]) == 2)
    tool.send("advance", steps)
    wait_until(lambda: not tool.is_blocked(1), 600)
    tool.receive()
    tool("latest")
    assert tool["robot/joints/position"] == reached
    report(f"storm: {FAULTS} kills and stops of clients; the same bits after {steps} steps")


def test_whenever_the_kernel_is_killed_clients_learn_of_it_and_its_last_frame_is_whole(
    yoke, report
):
    rng, file = random.Random(2), yoke.scene(scene(yoke))
    for _ in range(kills := max(FAULTS // 100, 3)):
        kernel = yoke.spawn(KERNEL, "--name", yoke.name, file, stdin=None, stdout=None)
        clients = [spawn_client(yoke, role) for role in CONTROLLERS + OTHERS]
        tool = Puppet(yoke, role="observer")
        yoke.until(lambda state: len(state["participants"]) == 6 and state["step"] > 0)
        tool("detach")
        time.sleep(rng.random() * 0.02)
        kill_process(yoke, kernel)
        for client in clients:
            assert "has died" in client.communicate(timeout=10)[1]
        state = yoke.dump()
        assert state["state"] == "dead"
        assert state["signals"]["drifter/pose"]["values"][0] == state["time"]
        assert len(set(state["signals"]["wide/control"]["values"])) == 1
    report(f"{kills} bare kernels killed under five clients; each last frame was whole")
