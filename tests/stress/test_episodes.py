"""Many episodes, each with objects, meshes, textures and names of its own, while every kind of
reader looks on. No process and no part of the segment may grow with their number."""

import json
import re
import sys
from pathlib import Path
from statistics import median

import storm
from websockets.sync.client import connect

from caps import SANITIZED
from harness import BUILD, FIXTURES, wait_until
from model_files import OBJ, png

sys.path.insert(0, str(BUILD / "python"))
from yoke import attach

EPISODES = 2000 if storm.LONG else 24
SLACK_KB = 2000  # the kernel's resident memory swings by this much as its heap is trimmed


def own_memory_kb(pid):
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def play(yoke, sim, number):
    if number % 8 == 0:
        sim.load()
    sim.reset(number, {"post/mass": [1 + number]})
    part = {"mesh": str(yoke.write("part.obj", OBJ)), "scale": 1 + number / EPISODES}
    skin = str(yoke.write("skin.png", png(8 + number % 97)))
    sim.create(f"part{number}", {"shape": part, "texture": skin, "position": [2, 0, 1]})
    sim.create(f"arm{number}", {"model": str(FIXTURES / "pendulum.urdf"), "position": [0, 3, 1]})
    sim.add_joint(f"arm{number}", "grip", {"type": "fixed", "child": f"part{number}"})
    sim.watch(f"arm{number}")
    sim.shapes()
    return sim.step()


def test_nothing_grows_with_the_episodes(yoke, report):
    eye = {"type": "camera", "width": 16, "height": 16, "rate": 1000}
    post = {"shape": {"sphere": 0.1}, "base": "fixed", "sensors": {"eye": eye}}
    yoke.start({"objects": {"post": post}}, "--quiet", "--record", "run.mcap")
    yoke.spawn(*yoke.command("view", "--open=false"))
    with attach(yoke.name) as sim, sim.subscribe("post/eye") as camera:
        (address,) = wait_until(lambda: [x.address for x in sim.status().participants if x.address])
        pids = {x.name.split("/")[0]: x.pid for x in sim.status().participants}
        pids["kernel"], samples = sim.status().pid, []
        with connect(address, proxy=None, max_size=None) as viewer:
            for number in range(EPISODES):
                camera.at(play(yoke, sim, number))
                viewer.send(json.dumps({"op": "call_service", "service": "/view/world"}))
                viewer.recv(30)
                samples.append(
                    {x: (own_memory_kb(p), storm.descriptors(p)) for x, p in pids.items()}
                )
                samples[-1]["segment"] = yoke.segment.stat().st_blocks // 2, 0
    quarter = EPISODES // 4
    for name in samples[0]:
        early, late = (
            [median(column) for column in zip(*(x[name] for x in part), strict=True)]
            for part in (samples[quarter : 2 * quarter], samples[-quarter:])
        )
        report(f"episodes: {name} had {early[0]:.0f} kB in the second quarter, {late[0]:.0f} last")
        assert late[1] == early[1], name
        if name == "segment":
            assert late[0] <= early[0] + 64
        elif storm.LONG and not SANITIZED:  # a heap takes some hundred episodes to settle
            assert late[0] <= early[0] + SLACK_KB, name
