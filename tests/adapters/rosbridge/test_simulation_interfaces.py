"""The services of simulation_interfaces. The codes are those of its messages."""

import math
import os
import signal

from pytest import approx
from ros import announced, seconds, start

from harness import FIXTURES, wait_until

OK, NOT_FOUND, FAILED = 1, 2, 4
STOPPED, PLAYING, PAUSED, QUITTING = range(4)
QUARTER_TURN = {"z": math.sqrt(0.5), "w": math.sqrt(0.5)}
SCENE = {
    "clock": {"mode": "lockstep", "wait_for": []},
    "objects": {
        "ball": {"shape": {"sphere": 0.1}, "position": [0, 0, 10]},
        "post": {"shape": {"box": [1, 1, 1]}, "base": "fixed", "position": [5, 0, 0]},
    },
}


def code(peer, service, /, **arguments):
    return peer.call(service, **arguments)["result"]["result"]


def state_of(peer, entity):
    return peer.call("/get_entity_state", entity=entity)["state"]


def entities(peer, **filters):
    return peer.call("/get_entities", filters=filters)["entities"]


def xyz(vector):
    return [vector[axis] for axis in "xyz"]


def test_the_run_is_paused_stepped_stopped_and_ended(yoke, join):
    peer = join(start(yoke, SCENE))

    def become(state):
        return code(peer, "/set_simulation_state", state={"state": state})

    assert code(peer, "/step_simulation") == FAILED
    assert [become(PAUSED), become(PAUSED)] == [OK, 101]
    assert [code(peer, "/step_simulation"), code(peer, "/step_simulation", steps=1199)] == [OK, OK]
    ball = state_of(peer, "ball")
    assert seconds(ball["header"]["stamp"]) == approx(1.2)
    assert ball["pose"]["position"]["z"] == approx(10 - 9.81 * 1.2**2 / 2, abs=0.01)
    assert ball["twist"]["linear"]["z"] == approx(-9.81 * 1.2)
    assert xyz(ball["acceleration"]["linear"]) == approx([0, 0, -9.81])

    assert code(peer, "/reset_simulation", scope=1) == 0
    assert [become(STOPPED), become(PAUSED), yoke.dump()["step"]] == [OK, 103, 0]
    assert peer.call("/get_simulation_state")["state"] == {"state": STOPPED}
    peer.send(
        "send_action_goal", id="a", action="/simulate_steps", args={"steps": 3}, feedback=True
    )
    assert peer.expect("action_result", id="a")["status"] == 4
    assert [peer.expect("action_feedback")["values"]["remaining_steps"] for _ in "abc"] == [2, 1, 0]
    assert peer.call("/get_simulation_state")["state"] == {"state": PAUSED}
    peer.send("send_action_goal", id="b", action="/simulate_steps", args={"steps": 10**9})
    peer.send("cancel_action_goal", id="b", action="/simulate_steps")
    assert peer.expect("action_result", id="b")["status"] == 5

    assert become(PLAYING) == OK
    peer.send("call_service", service="/set_simulation_state", args={"state": {"state": QUITTING}})
    assert yoke.run.wait(20) == 0


def test_entities_are_found_and_placed_in_any_frame(yoke, join):
    peer = join(start(yoke, SCENE))
    assert (
        entities(peer, filter="^b.l+$") == entities(peer, categories=[{"category": 4}]) == ["ball"]
    )
    for radius, found in (4.4, []), (4.6, ["post"]), (10, ["ball", "post"]):
        assert entities(peer, bounds={"type": 3, "points": [{}, {"x": radius}]}) == found
    for wrong in "(", "((a{999}){999}){999}":
        assert code(peer, "/get_entities", filters={"filter": wrong}) == FAILED

    def put(entity, **state):
        return code(peer, "/set_entity_state", entity=entity, state=state)

    assert put("post", pose={"position": {"x": 3}, "orientation": QUARTER_TURN}) == OK
    moving = {"pose": {"position": {"x": 2}}, "twist": {"linear": {"x": 1}}}
    assert put("ball", header={"frame_id": "post"}, **moving) == OK
    ball, post = peer.call("/get_entities_states")["states"]
    assert xyz(post["pose"]["position"]) == approx([3, 0, 0])
    assert xyz(ball["pose"]["position"]) + xyz(ball["twist"]["linear"]) == approx(
        [3, 2, 0, 0, 1, 0]
    )
    assert put("post", **moving) == FAILED
    assert put("ball", pose={"orientation": {"w": 0}}) == 101
    assert put("bal") == put("ball", header={"frame_id": "nowhere"}) == NOT_FOUND
    assert peer.call("/get_entities_states")["states"][1] == post


def test_spawned_robots_get_their_names_and_actions_until_they_go(yoke, join):
    peer = join(start(yoke, SCENE))
    text = (FIXTURES / "arm.urdf").read_text()

    def spawn(**request):
        response = peer.call("/spawn_entity", **request)
        return response["entity_name"] or response["result"]["result"]

    def offered():
        return (
            peer.call("/rosapi/topics")["topics"]
            + peer.call("/rosapi/action_servers")["action_servers"]
        )

    pose = {"header": {"frame_id": "post"}, "pose": {"position": {"z": 2}}}
    assert spawn(resource_string=text, entity_namespace="/left", initial_pose=pose) == "left"
    assert xyz(state_of(peer, "left")["pose"]["position"]) == approx([5, 0, 2])
    assert "/left/arm_controller/follow_joint_trajectory" in offered()
    assert "/joint_states" not in offered(), "it is the only robot, but was given a namespace"
    assert spawn(resource_string=text) == "arm"
    assert spawn(resource_string=text) == 101
    assert spawn(uri=str(FIXTURES / "arm.urdf"), allow_renaming=True) == "arm_2"
    assert spawn(name="a/b", resource_string=text) == 102
    assert [spawn(name="x", resource_string="{}"), spawn(name="x")] == [103, 104]
    assert spawn(name="x", resource_string="<robot>") == 106
    assert "no name was found" in str(peer.call("/spawn_entity", resource_string="<robot>"))
    missing = peer.call("/spawn_entity", uri="/nowhere/a.urdf")["result"]["error_message"]
    assert missing.startswith("cannot find '/nowhere/a.urdf'")
    macro = '<robot xmlns:xacro="x"><xacro:if value="1"><link name="a"/></xacro:if></robot>'
    assert "has not been expanded" in str(peer.call("/spawn_entity", resource_string=macro))

    orders = [
        {"name": name, "entity_resource": {"resource_string": text}} for name in ("c", "ball")
    ]
    several = peer.call("/spawn_entities", spawn_requests=orders)
    assert [x["result"]["result"] for x in (several, *several["results"])] == [150, OK, 101]
    assert [code(peer, "/delete_entity", entity="left") for _ in "ab"] == [OK, NOT_FOUND]
    assert not [name for name in offered() if name.startswith("/left")]
    assert code(peer, "/reset_simulation") == OK
    assert entities(peer) == ["ball", "post"]


def test_names_outlive_the_adapter_but_not_their_robot(yoke, join, tmp_path):
    peer = join(start(yoke, SCENE, names="ros"))
    model = tmp_path / "a.xacro.urdf"
    model.write_text((FIXTURES / "arm.urdf").read_text())

    def spawn(**request):
        assert code(peer, "/spawn_entity", uri=str(model), **request) == OK

    def namespaces():
        topics = peer.call("/rosapi/topics")["topics"]
        return {x.removesuffix("joint_states") for x in topics if x.endswith("/joint_states")}

    def restart():
        killed = announced(yoke)["pid"]
        os.kill(killed, signal.SIGKILL)
        wait_until(lambda: announced(yoke)["pid"] != killed)
        return join(announced(yoke)["address"])

    spawn()
    spawn(name="b")
    assert entities(peer) == ["ball", "post", "a", "b"]
    assert namespaces() == {"/", "/b/"}
    peer = restart()
    assert namespaces() == {"/", "/b/"}
    assert code(peer, "/delete_entity", entity="a") == OK
    assert namespaces() == {"/b/"}

    assert code(peer, "/reset_simulation") == OK
    spawn(name="b")
    assert namespaces() == {"/"}
    assert code(peer, "/delete_entity", entity="b") == OK
    spawn(entity_namespace="b")
    assert namespaces() == {"/b/"}
    peer = restart()
    assert namespaces() == {"/b/"}
