"""yoke-view itself: where it listens, what it refuses, and that it leaves a run alone."""

import base64
import json
import os
import struct
from urllib.request import ProxyHandler, build_opener

import pytest
from websockets.sync.client import connect

from harness import values, wait_until
from puppet import Puppet
from robots import wheel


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


def test_a_frame_brings_every_step_since_the_last_that_the_ring_still_has(yoke, serve):
    yoke.start(wheel(yoke, mode={"mode": "effort", "value": 2}))
    with dial(serve()) as socket:
        world = call(socket, "world")
        signal = [each["path"] for each in world["signals"]].index("robot/joints/velocity")
        asked = {"generation": world["generation"], "signals": [signal]}
        first = call(socket, "frame", **asked)
        yoke("ctl", "step", 3)
        samples = base64.b64decode(call(socket, "frame", after=first["number"], **asked)["samples"])
    assert struct.unpack("6d", samples) == pytest.approx([0.001, 0.002, 0.002, 0.004, 0.003, 0.006])


def test_it_shows_and_moves_only_the_chosen_copy(yoke, serve):
    yoke.start(wheel(yoke), "--copies", 2)
    with dial(serve("--copy", 1)) as socket:
        assert call(socket, "move", joint="robot/hinge", value=1)["success"]
        world = call(socket, "world")
        signal = [each["path"] for each in world["signals"]].index("robot/joints/position")
        frame = call(socket, "frame", generation=world["generation"], signals=[signal])
    assert struct.unpack("2d", base64.b64decode(frame["samples"])[-16:]) == (0, 1)
    assert values(yoke.dump(), "robot/joints/position") == [0]


def test_bad_calls_are_explained_and_change_nothing(yoke, serve):
    yoke.start(wheel(yoke))
    before = yoke.dump()["signals"]
    with dial(serve()) as socket:
        now = {"generation": call(socket, "world")["generation"]}
        for signals in ([-1], [1e99], ["x"], [0.5], [0] * 17):
            assert "expected up to 16" in call(socket, "frame", signals=signals, **now)
        assert "poses" not in call(socket, "frame", generation=99)
        assert "no such shape" in call(socket, "shape", shape=99, **now)
        assert "expected OBJECT/SENSOR" in call(socket, "capture")
        assert "nothing" in call(socket, "capture", sensor="robot/nothing")
        for args in ({"joint": "robot/hinge"}, {"value": 1}, {"control": "robot/mass", "value": 1}):
            assert "the arguments are wrong" in call(socket, "move", **args)
        assert not call(socket, "move", joint="robot/nothing", value=1)["success"]
    assert yoke.dump()["signals"] == before
