"""yoke-view itself: where it listens, what it refuses, and that it leaves a run alone."""

import base64
import io
import json
import os
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
from PIL import Image
from websockets.sync.client import connect

from harness import YOKE, values, wait_until
from puppet import Puppet
from robots import cube, wheel


def call(socket, service, **args):
    socket.send(json.dumps({"op": "call_service", "service": f"/view/{service}", "args": args}))
    replies = (json.loads(socket.recv(30)) for _ in range(2))  # a refusal also brings a status
    return next(reply["values"] for reply in replies if reply["op"] == "service_response")


def dial(url):
    return connect(url.replace("http", "ws"), proxy=None, max_size=None)


def test_a_second_view_takes_a_free_port_and_both_announce_themselves(yoke, serve):
    yoke.start(wheel(yoke))
    urls = {serve("--open=false"), serve("--open=false")}
    assert len(urls) == 2
    for url in urls:
        assert url.startswith("http://127.0.0.1:")
        assert b"<canvas" in build_opener(ProxyHandler({})).open(url).read()
    wanted = {("observer", url.replace("http", "ws").rstrip("/")) for url in urls}
    yoke.until(lambda state: {(p["role"], p["address"]) for p in state["participants"]} == wanted)


def test_a_port_that_was_asked_for_is_not_swapped(yoke, serve):
    yoke.start(wheel(yoke))
    address = serve().split("/")[2]
    assert f"cannot listen at {address}" in yoke("view", "--listen", address, status=2).stderr


def test_a_browser_is_opened_when_asked(yoke, serve):
    yoke.write("bin/xdg-open", '#!/bin/sh\necho "$1" >opened\n').chmod(0o755)
    yoke.environment["PATH"] = f"{yoke.folder}/bin:{os.environ['PATH']}"
    yoke.start(wheel(yoke))
    url, opened = serve("--listen", "127.0.0.1:0", "--open"), yoke.folder / "opened"
    wait_until(lambda: opened.exists() and opened.read_text() == url + "\n")


def test_it_waits_for_the_next_run_until_it_is_told_to_end(yoke, serve):
    run = yoke.start(wheel(yoke))
    serve()
    run.terminate()
    assert "waiting for it to run again" in yoke.view.stderr.readline()
    yoke.view.terminate()
    assert yoke.view.wait(30) == 0


@pytest.mark.usefixtures("serve")
def test_with_the_view_time_still_waits_for_every_command(yoke):
    gate = yoke.folder / "gate"
    os.mkfifo(gate)
    scene = wheel(yoke, scene={"clock": {"wait_for": []}})
    yoke.start(scene, "--view", "--with", f"cat {gate}")
    with gate.open("w"):  # so the command has started
        early = Puppet(yoke, "robot")
        early.send("step", 1)
        assert early.is_blocked(0.5)
        assert any("cat" in name for name in yoke.dump()["waiting_for"])


def numbers(text, kind=np.float64):
    return np.frombuffer(base64.b64decode(text), kind)


def about(socket, path):
    """The generation, and the signal's index in it."""
    world = call(socket, "world")
    return {"generation": world["generation"]}, [x["path"] for x in world["signals"]].index(path)


def test_a_page_that_asks_seldom_still_gets_every_step(yoke, serve):
    yoke.start(wheel(yoke, mode={"mode": "effort", "value": 2}))
    with dial(serve()) as socket:
        now, signal = about(socket, "robot/joints/velocity")
        for _ in range(4):  # far more steps than the segment keeps; any call makes it look
            call(socket, "samples", signals=[signal], **now)
            assert call(socket, "step", steps=50, epoch=0)["success"]
        rows = numbers(call(socket, "samples", signals=[signal], after=[1], **now)["rows"][0])
        yoke.until(lambda state: [x["name"] for x in state["participants"]] == ["view"])
    times = np.arange(1, 201) / 1000
    assert rows.reshape(-1, 4)[:, 2:] == pytest.approx(np.column_stack([times, 2 * times]))


def test_it_shows_and_moves_only_the_chosen_copy(yoke, serve):
    yoke.start(wheel(yoke), "--copies", 2)
    with dial(serve("--copy", 1)) as socket:
        assert call(socket, "set", **{"robot/joints/position[hinge]": [1]})["success"]
        now, signal = about(socket, "robot/joints/position")
        assert numbers(call(socket, "frame", signal=signal, **now)["values"])[-1] == 1
    assert values(yoke.dump(), "robot/joints/position") == [0]


def mast_and_wall():
    """The wall's face is 1.5 m ahead of the sensors."""
    sensors = {
        "eye": {"type": "camera", "width": 32, "height": 24, "fov": 0.5, "rate": 10},
        "lidar": {"type": "lidar", "preset": "vlp16", "rate": 10, "noise": 0},
    }
    mast = {"shape": {"sphere": 0.01}, "base": "fixed", "sensors": sensors}
    wall = cube(1, base="fixed", position=[2, 0, 0], color=[0, 1, 0])
    return {"objects": {"mast": mast, "wall": wall}}


def await_wall(socket, distance):
    """Waits for a cloud in which the wall is so far away, and returns it."""

    def look():
        capture = call(socket, "capture", sensor="mast/lidar")
        ahead = numbers(capture.get("data", ""), np.float32)[::4]
        return len(ahead) and np.allclose(ahead, distance, atol=1e-3) and capture

    return wait_until(look)


def is_green(socket):
    data = wait_until(lambda: call(socket, "capture", sensor="mast/eye").get("data"))
    red, green, blue = Image.open(io.BytesIO(base64.b64decode(data))).getpixel((16, 12))
    return green > 3 * max(red, blue)


def test_sensors_show_a_world_that_stands_still_as_it_is(yoke, serve):
    yoke.start(mast_and_wall())
    yoke("ctl", "step", 37)
    with dial(serve()) as socket:
        await_wall(socket, 1.5)
        assert is_green(socket)
        yoke("ctl", "set", "wall/pose", 3, 0, 0, 1, 0, 0, 0)
        await_wall(socket, 2.5)
        yoke("ctl", "reset")
        await_wall(socket, 1.5)
    assert yoke.dump()["step"] == 0


def test_a_replay_shows_the_captures_in_its_file(yoke, serve):
    moves = f"{YOKE} ctl step 200; {YOKE} ctl set wall/pose 3 0 0 1 0 0 0; {YOKE} ctl step 250"
    yoke("run", yoke.scene(mast_and_wall()), "--record", "run.mcap", "--", "sh", "-c", moves)
    with dial(serve(replay="run.mcap")) as socket:
        for time, stamp, distance in ((0.45, 0.3, 2.5), (0.15, 0, 1.5)):
            assert call(socket, "seek", time=time)["success"]
            wait_until(lambda s=stamp, d=distance: await_wall(socket, d)["time"] == s)
            assert "later" in await_wall(socket, distance)  # which no still has
        assert is_green(socket)


def test_bad_calls_are_explained_and_change_nothing(yoke, serve):
    yoke.start(wheel(yoke))
    before = yoke.dump()["signals"]
    with dial(serve()) as socket:
        now = {"generation": call(socket, "world")["generation"]}
        for signals in ([-1], [1e99], ["x"], [0.5], [0] * 17):
            assert "expected up to 16" in call(socket, "samples", signals=signals, **now)
        assert "values" not in call(socket, "frame", generation=99)
        assert "no such shape" in call(socket, "shape", shape=99, **now)
        assert "no such part" in call(socket, "recorded", to=1, **{"from": 0}, **now)
        assert "expected OBJECT/SENSOR" in call(socket, "capture")
        assert "nothing" in call(socket, "capture", sensor="robot/nothing")
        assert "nothing to pull" in call(socket, "pull", link=1, point=[0], target=[0] * 3, **now)
        assert "steps is wrong" in call(socket, "step", steps=-1)
        for args in ({"robot/pose": []}, {"robot/pose": [0] * 8}, {"robot/mass": [1]}):
            assert "the arguments are wrong" in call(socket, "set", **args)
        assert not call(socket, "set", **{"robot/joints/position[nothing]": [1]})["success"]
        assert not call(socket, "seek", time=5)["success"]
    assert yoke.dump()["signals"] == before
    yoke.write("notes.mcap", "some words, and no recording")
    assert "not an MCAP file" in yoke("view", "--ghost", "notes.mcap", status=2).stderr
