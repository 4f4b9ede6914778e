"""Clients and kernels that are killed and stopped at random, YOKE_STORM times."""

import os
import random
import signal
import time

from storm import CONTROLLERS, OTHERS, descriptors, end, join, scene

from harness import KERNEL, wait_until
from puppet import Puppet

BLOWS = int(os.environ.get("YOKE_STORM", "300"))


def test_a_storm_of_kills_and_stops_leaks_nothing_and_changes_no_bit(yoke, figure):
    chance, parts = random.Random(1), CONTROLLERS + OTHERS
    kernel = yoke.spawn(KERNEL, "--name", yoke.name, yoke.scene(scene(yoke)))
    tool = Puppet(yoke, role="observer")
    opened = descriptors(kernel.pid)
    clients = [join(yoke, part) for part in parts]
    for _ in range(BLOWS):
        index = chance.randrange(len(parts))
        time.sleep(chance.random() * 0.003)
        if chance.random() < 0.3:
            clients[index].send_signal(signal.SIGSTOP)
            time.sleep(chance.random() * 0.002)
            clients[index].send_signal(signal.SIGCONT)
        else:
            end(yoke, clients[index])
            clients[index] = join(yoke, parts[index])
    stormy = yoke.dump()["step"]
    yoke.until(lambda state: state["step"] > stormy + 100)
    tool("pause")
    steps, reached = tool("latest").step, tool["robot/joints/position"]
    for client in clients:
        end(yoke, client)
    yoke.until(lambda state: len(state["participants"]) == 1)
    assert descriptors(kernel.pid) == opened
    assert stormy > BLOWS

    tool("reset", "-")
    for part in CONTROLLERS:
        join(yoke, part)
    yoke.until(lambda state: sum(len(p["claims"]) for p in state["participants"]) == 2)
    tool.send("advance", steps)
    wait_until(lambda: not tool.is_blocked(1), 600)
    tool.receive()
    tool("latest")
    assert tool["robot/joints/position"] == reached
    figure(f"storm: {BLOWS} kills and stops of clients; the same bits after {steps} steps")


def test_whenever_the_kernel_is_killed_clients_learn_of_it_and_its_last_frame_is_whole(
    yoke, figure
):
    chance, file = random.Random(2), yoke.scene(scene(yoke))
    for _ in range(kills := max(BLOWS // 100, 3)):
        kernel = yoke.spawn(KERNEL, "--name", yoke.name, file, stdin=None, stdout=None)
        clients = [join(yoke, part) for part in CONTROLLERS + OTHERS]
        tool = Puppet(yoke, role="observer")
        yoke.until(lambda state: len(state["participants"]) == 6 and state["step"] > 0)
        tool("detach")
        time.sleep(chance.random() * 0.02)
        end(yoke, kernel)
        for client in clients:
            assert "has died" in client.communicate(timeout=10)[1]
        state = yoke.dump()
        assert state["state"] == "dead"
        assert state["signals"]["drifter/pose"]["values"][0] == state["time"]
        assert len(set(state["signals"]["wide/control"]["values"])) == 1
    figure(f"{kills} bare kernels killed under five clients; each last frame was whole")
