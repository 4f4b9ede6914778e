"""Resets, other controllers, clients that come and go, and endings."""

import os
import signal

import pclick
import pytest
from pytest import approx

from harness import YOKE, values, wait_until
from puppet import RESET, Puppet
from robots import joint, link, scene_of, wheel

RESET_REQUEST = pclick.MessageFactory.create_resetmessage()


def two_wheels(yoke):
    scene = wheel(yoke)
    scene["objects"]["other"] = scene["objects"]["robot"]
    return scene


def await_commit(yoke):
    yoke.until(lambda state: not {"robot", "click"} & set(state["waiting_for"]))


def stall(yoke, click):
    """Returns a client whose Control waits, and the controller that it waits for."""
    client, other = click.start(two_wheels(yoke), objects="robot"), Puppet(yoke, "other")
    yoke.until(lambda state: "robot" in state["waiting_for"])
    client.send(click.control(robot=[1]))
    await_commit(yoke)
    return client, other


def test_a_reset_starts_over_and_waits_for_a_control(yoke, click):
    client = click.start(wheel(yoke))
    start = client.sense()
    first = [client.control(robot=[n]) for n in range(5)]
    client.reset()
    client.reset()
    assert client.sense() == start
    assert yoke.dump()["step"] == 0
    assert [client.control(robot=[n]) for n in range(5)] == first


@pytest.mark.parametrize("first", ["control", "sense"])
def test_someone_elses_reset_is_told_once_in_place_of_an_answer(yoke, click, first):
    client = click.start(wheel(yoke))
    client.control(robot=[1])
    yoke("ctl", "reset")
    client.handshake()
    client.control("Error", robot=[])
    if first == "control":
        client.control("Reset", robot=[5])
    else:
        client.sense("Reset")
    assert client.sense().simVars.simulatedTime == 0
    assert values(yoke.dump(), "robot/control") == [0]
    assert client.control(robot=[1]).objects["robot"].angularVelocitySensors == [approx(0.001)]


def test_a_reset_after_someone_elses_gives_the_scene_as_written(yoke, click):
    client = click.start(wheel(yoke))
    yoke("ctl", "reset", "robot/joints/position=1")
    client.reset()
    assert client.sense().objects["robot"].angleSensors == [0]


def test_a_shared_memory_controller_shares_the_lockstep(yoke, click):
    client, other = click.start(two_wheels(yoke), objects="robot"), Puppet(yoke, "other")
    assert not client.handshake().objects["other"].controlsInOrder
    other("draft", 3)
    for step in range(1, 6):
        other.send("step")
        reply = client.control(robot=[1])
        assert other.receive().step == step
        assert reply.objects["other"].angularVelocitySensors == [approx(0.003 * step)]
        assert reply.objects["robot"].angularVelocitySensors == [approx(0.001 * step)]
    other.send("reset", "-")
    client.control("Reset", robot=[1])
    other.receive()
    other.send("step")
    client.reset()
    other.receive(RESET)


@pytest.mark.parametrize(("objects", "served"), [("robot", ["a", "b"]), ("robot/first", ["a"])])
def test_groups_are_served_together_or_alone(yoke, click, objects, served):
    parts = [link(x + "_link", 1) + joint(x, "continuous", "base", x + "_link") for x in "ab"]
    controls = {"a": {"mode": "effort", "group": "first"}, "b": "effort"}
    scene = scene_of(yoke, *parts, controls=controls, scene={"clock": {"wait_for": []}})
    client = click.start(scene, objects=objects)
    assert client.handshake().objects["robot"].controlsInOrder == served
    torques = [1, 2][: len(served)]
    assert client.control(robot=torques).objects["robot"].torqueSensors == [*torques, 0][:2]


def test_a_successor_takes_over_from_a_client_that_vanished_mid_request(yoke, click):
    client, other = stall(yoke, click)
    client.stop()
    successor = click.connect()
    successor.handshake()
    assert successor.sense().simVars.simulatedTime == 0
    successor.send(click.control(robot=[2]))
    other("step", 2)
    reply = successor.receive("Sensor")
    assert reply.simVars.simulatedTime == 0.002
    assert reply.objects["robot"].angularVelocitySensors == [approx(0.003)]


def test_of_two_controls_that_queue_the_older_is_refused(yoke, click):
    client, other = stall(yoke, click)
    dealer = click.dealer()
    for torque in (2, 3):
        dealer.send_multipart([b"", click.control(robot=[torque]).SerializeToString()])
    assert b"newer request" in dealer.recv_multipart()[1]
    other("step", 2)
    assert client.receive("Sensor").objects["robot"].torqueSensors == [1]
    reply = pclick.MessageSerializer.from_bytes(dealer.recv_multipart()[1])
    assert reply.objects["robot"].torqueSensors == [3]


def test_a_reset_that_waits_for_others_blocks_no_request(yoke, click):
    client, other = stall(yoke, click)
    dealer = click.dealer()
    dealer.send_multipart([b"", RESET_REQUEST.SerializeToString()])
    dealer.send_multipart([b"", b""])
    assert pclick.MessageSerializer.from_bytes(dealer.recv_multipart()[1]).version == 1
    wait_until(lambda: other("step", expect=None).result == RESET)
    assert dealer.recv_multipart()[1] == RESET_REQUEST.SerializeToString()
    client.receive("Reset")


def test_a_control_waits_out_a_pause_or_hears_of_a_reset(yoke, click):
    client = click.start(wheel(yoke))
    for action, expect in (("reset", "Reset"), ("resume", "Sensor")):
        yoke("ctl", "pause")
        client.send(click.control(robot=[1]))
        assert not client.socket.poll(200)
        yoke("ctl", action)
        client.receive(expect)


@pytest.mark.parametrize("resetter", ["client", "tool"])
def test_a_fault_is_an_error_until_a_reset(yoke, click, resetter):
    client = click.start(wheel(yoke, inertia=1e-6))
    for torque in (1e15, 0):
        assert "send a ResetMessage" in client.control("Error", robot=[torque]).errormessage
    assert client.sense().simVars.simulatedTime == 0
    if resetter == "client":
        client.reset()
    else:
        yoke("ctl", "reset")
        client.control("Reset", robot=[0])
    assert client.control(robot=[0]).simVars.simulatedTime == 0.001


def test_in_realtime_time_moves_without_controls(yoke, click):
    client = click.start(wheel(yoke), "--mode", "realtime")
    began = client.sense().simVars.simulatedTime
    wait_until(lambda: client.sense().simVars.simulatedTime > began)
    assert client.control(robot=[2]).objects["robot"].torqueSensors == [2]


def test_a_killed_adapter_comes_back_at_the_same_step(yoke, click, monkeypatch):
    monkeypatch.chdir(yoke.folder)
    click.start(wheel(yoke), addr="ipc://click.ipc").control(robot=[1])
    pid = click.adapter()["pid"]
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: click.adapter()["pid"] != pid)
    assert click.connect().control(robot=[1]).simVars.simulatedTime == 0.002


@pytest.mark.parametrize("waiting", [False, True])
@pytest.mark.parametrize(("ending", "status"), [("signal", 0), ("stop", 0), ("crash", 1)])
def test_the_adapter_ends_with_a_signal_or_its_simulation(yoke, click, ending, status, waiting):
    click.run = yoke.start(two_wheels(yoke))
    adapter = yoke.spawn(YOKE, "click", "--addr", "tcp://127.0.0.1:*", "--objects", "robot")
    client = click.connect()
    if waiting:
        yoke.until(lambda state: "robot" in state["waiting_for"])
        client.send(click.control(robot=[1]))
        await_commit(yoke)
    if ending == "signal":
        adapter.terminate()
    elif ending == "stop":
        yoke("ctl", "stop")
    else:
        os.kill(yoke.dump()["pid"], signal.SIGKILL)
    assert adapter.wait(30) == status
    if waiting:
        client.receive("Error")


def test_an_error_from_a_client_ends_a_simulation_that_waits(yoke, click):
    client, _ = stall(yoke, click)
    click.connect().send(pclick.MessageFactory.create_errormessage())
    assert click.run.wait(30) == 0
    assert "stopped" in client.receive("Error").errormessage


def test_a_client_between_two_requests_hears_that_the_simulation_has_died(yoke, click):
    """Requests that are under way at once stand for one that comes just after the end."""
    click.run = yoke.start(wheel(yoke))
    adapter = yoke.spawn(YOKE, "click", "--addr", "tcp://127.0.0.1:*")
    dealer, request = click.dealer(), click.control(robot=[1]).SerializeToString()
    dealer.send_multipart([b"", request])
    dealer.recv_multipart()
    kernel = yoke.dump()["pid"]
    with yoke.stopped(adapter.pid):
        os.kill(kernel, signal.SIGKILL)
        for _ in range(8):
            dealer.send_multipart([b"", request])
        click.run.wait(30)
    replies = [pclick.MessageSerializer.from_bytes(dealer.recv_multipart()[1]) for _ in range(8)]
    assert all(reply.errormessage for reply in replies)
