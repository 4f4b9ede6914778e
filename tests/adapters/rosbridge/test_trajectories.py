"""Trajectories and grippers, through the protocol's operations for actions."""

import math

import pytest
from pytest import approx
from ros import header, seconds, signal, start

from harness import FIXTURES
from robots import joint, link, wheel

ARM, GRIPPER = "/arm_controller/follow_joint_trajectory", "/gripper_controller/gripper_cmd"
SUCCEEDED, CANCELED, ABORTED = 4, 5, 6
CLOCK = {"mode": "lockstep", "wait_for": []}


def trajectory(names, *points):
    """A point is a time, and then lists of positions, velocities and accelerations."""
    keys = ("positions", "velocities", "accelerations")
    return {
        "joint_names": names,
        "points": [
            {"time_from_start": header(time)["stamp"]} | dict(zip(keys, lists, strict=False))
            for time, *lists in points
        ],
    }


def send(peer, action=ARM, **goal):
    id = f"goal{next(peer.ids)}"
    peer.send("send_action_goal", id=id, action=action, args=goal, feedback=True)
    peer.settle()
    return id


def finish(peer, id):
    """Steps in pieces that the adapter sees every frame of, and returns the status and result."""
    for _ in range(200):
        if any(x["op"] == "action_result" and x["id"] == id for x in peer.unread):
            break
        peer.step(50)
    result = peer.expect("action_result", id=id)
    return result["status"], result["values"]


def feedback(peer, id):
    return [x["values"] for x in peer.unread if x["op"] == "action_feedback" and x["id"] == id]


def arm_scene(**settings):
    arm = {"model": str(FIXTURES / "arm.urdf"), "robot": True, "base": "fixed"}
    return {"clock": CLOCK, "objects": {"arm": arm | settings}}


@pytest.mark.parametrize("mode", ["position", "effort"])
def test_a_joint_follows_lines_cubics_and_quintics(yoke, join, mode):
    peer = join(start(yoke, wheel(yoke, mode=mode)))
    shapes = [
        ([], lambda s: s),
        ([[0]], lambda s: 3 * s**2 - 2 * s**3),
        ([[0], [0]], lambda s: 10 * s**3 - 15 * s**4 + 6 * s**5),
    ]
    for turn, (rest, shape) in enumerate(shapes):
        points = (0.2, [turn / 4], *rest), (1.2, [(turn + 1) / 4], *rest)
        id = send(peer, trajectory=trajectory(["hinge"], *points))
        assert finish(peer, id) == (SUCCEEDED, {"error_code": 0, "error_string": ""})
        timed = {seconds(x["desired"]["time_from_start"]) - 0.2: x for x in feedback(peer, id)}
        times = [time for time in timed if 0.001 < time < 0.999]
        moving = [timed[time] for time in times]
        assert len(times) in (49, 50)
        path = [(turn + shape(time)) / 4 for time in times]
        assert [x["desired"]["positions"][0] for x in moving] == approx(path)
        assert [x["actual"]["positions"][0] for x in moving] == approx(path, abs=0.005)


def test_goals_end_by_tolerances_cancelling_newer_goals_and_resets(yoke, join):
    peer = join(start(yoke, arm_scene()))

    def go(time, position, **more):
        return send(peer, trajectory=trajectory(["joint1"], (time, [position])), **more)

    def angle():
        peer.step(300)
        return signal(yoke, "arm/joints/position")[0]

    # The joint's top speed is 2.5 rad/s, so it is 0.5 rad behind a path of 5 rad/s after 0.2 s.
    status, result = finish(
        peer, go(0.5, 2.5, path_tolerance=[{"name": "joint1", "position": 0.5}])
    )
    assert (status, result["error_code"]) == (ABORTED, -4) and "'joint1'" in result["error_string"]
    assert 0.4 < angle() < 0.7
    assert peer.call("/sim/reset")["success"]
    close = [{"name": "joint1", "position": 0.01}]
    late = go(0.1, 2, goal_tolerance=close, goal_time_tolerance={"nanosec": 200_000_000})
    assert finish(peer, late)[1]["error_code"] == -5
    assert finish(peer, go(0.1, 2, goal_tolerance=close))[0] == SUCCEEDED

    cancelled = go(2, 0)
    peer.step(500)
    peer.send("cancel_action_goal", id=cancelled, action=ARM)
    assert peer.expect("action_result", id=cancelled)["status"] == CANCELED
    assert angle() == approx(1.5, abs=0.01)

    replaced = go(2, 0)
    peer.publish("/arm_controller/joint_trajectory", trajectory(["joint1"], (0.2, [1.4])))
    assert "newer goal" in peer.expect("action_result", id=replaced)["values"]["error_string"]
    assert angle() == approx(1.4, abs=0.01)

    overruled = go(2, 0)
    peer.publish("/arm/joint_commands", {"name": ["joint1"], "position": [1.2]})
    assert "another command" in finish(peer, overruled)[1]["error_string"]
    assert angle() == approx(1.2, abs=0.01)
    assert finish(peer, go(0.2, 1))[0] == SUCCEEDED, "although the adapter now holds the claim"

    interrupted = go(2, 0)
    peer.call("/sim/reset")
    assert "reset" in peer.expect("action_result", id=interrupted)["values"]["error_string"]
    assert angle() == approx(0, abs=1e-3)


def test_a_wrong_goal_is_rejected_with_its_cause_and_moves_nothing(yoke, join):
    peer = join(start(yoke, arm_scene()))
    peer.step(2000)
    good = trajectory(["joint1"], (1, [1]))
    for cause, goal in {
        "did you mean 'joint1'": {"trajectory": trajectory(["joint_1"], (1, [1]))},
        "named twice": {"trajectory": trajectory(["joint1"] * 2, (1, [1, 1]))},
        "0 points": {"trajectory": trajectory(["joint1"])},
        "2 values of velocity": {"trajectory": trajectory(["joint1"], (1, [1], [0, 0]))},
        "times that rise": {"trajectory": trajectory(["joint1"], (1, [1]), (1, [2]))},
        "finite": {"trajectory": trajectory(["joint1"], (1, [None]))},
        "move 'finger1' instead": {"trajectory": trajectory(["finger2"], (1, [0]))},
        "ends -0.5 s from now": {"trajectory": good | {"header": header(0.5)}},
        "use_sim_time": {"trajectory": good | {"header": header(1.8e9)}},
        "tolerance for 'joint2'": {"trajectory": good, "path_tolerance": [{"name": "joint2"}]},
        "there is no action '/arm'": {"action": "/arm"},
    }.items():
        refusal = peer.expect("action_result", id=send(peer, **goal))
        assert not refusal["result"] and cause in refusal["values"]
    peer.step(500)
    assert signal(yoke, "arm/joints/position")[0] == approx(0, abs=1e-3)


def test_a_gripper_stalls_on_an_object_and_holds_it_with_the_effort_given(yoke, join):
    pad = '<collision><geometry><sphere radius="0.01"/></geometry></collision>'
    slide = joint("finger", "prismatic", "palm", "tip", axis=(1, 0, 0), lower=0, upper=0.1)
    hand = yoke.write(
        "hand.urdf",
        f'<robot name="hand">{link("palm")}{link("tip", 0.1, extra=pad)}{slide}</robot>',
    )
    objects = {
        "hand": {"model": str(hand), "controls": "position"},
        "block": {"shape": {"box": [0.02, 1, 1]}, "base": "fixed", "position": [0.08, 0, 0]},
    }
    peer = join(start(yoke, {"clock": CLOCK, "objects": objects}))
    status, result = finish(peer, send(peer, GRIPPER, command={"position": 0.03}))
    assert (status, result["reached_goal"], result["stalled"]) == (SUCCEEDED, True, False)
    status, result = finish(peer, send(peer, GRIPPER, command={"position": 0.1, "max_effort": 5}))
    assert (status, result["reached_goal"], result["stalled"]) == (SUCCEEDED, False, True)
    assert (result["position"], result["effort"]) == approx((0.06, 5), rel=0.02)
    peer.step(200)
    assert signal(yoke, "hand/joints/effort") == approx([5], rel=0.02)


ROS2_CONTROL = """\
controller_manager:
  ros__parameters:
    wrist_controller: {type: joint_trajectory_controller/JointTrajectoryController}
    hand: {type: parallel_gripper_action_controller/GripperActionController}
    other_robot: {type: joint_trajectory_controller/JointTrajectoryController}
wrist_controller:
  ros__parameters:
    joints: [joint6, joint7]
    constraints: {joint7: {trajectory: 0.1}}
/**/hand: {ros__parameters: {joint: finger1}}
other_robot: {ros__parameters: {joints: [knee]}}
"""
MOVEIT = """\
moveit_simple_controller_manager:
  controller_names: [base]
  base: {type: FollowJointTrajectory, action_ns: follow, joints: [joint1]}
"""


def test_actions_have_the_names_and_tolerances_in_the_controllers_files(yoke, join):
    yoke.write("controllers.yaml", ROS2_CONTROL)
    yoke.write("moveit.yaml", MOVEIT)
    plugin = '<plugin name="control" filename="gz_ros2_control-system">'
    plugin = f"<gazebo>{plugin}<parameters>controllers.yaml</parameters></plugin></gazebo></robot>"
    model = yoke.write("arm.urdf", (FIXTURES / "arm.urdf").read_text().replace("</robot>", plugin))
    peer = join(start(yoke, arm_scene(model=str(model)), controllers="moveit.yaml", names="ros"))
    wrist = "/wrist_controller/follow_joint_trajectory"
    names = {"/base/follow", wrist, "/hand/gripper_cmd", "/simulate_steps"}
    assert set(peer.call("/rosapi/action_servers")["action_servers"]) == names
    too_fast = send(peer, wrist, trajectory=trajectory(["joint7"], (0.1, [math.pi / 2])))
    assert "path tolerance is 0.1" in finish(peer, too_fast)[1]["error_string"]
    foreign = send(peer, wrist, trajectory=trajectory(["joint1"], (1, [1])))
    assert "no joint 'joint1'" in peer.expect("action_result", id=foreign)["values"]
    status, result = finish(peer, send(peer, "/hand/gripper_cmd", command={"position": [0.03]}))
    assert (status, result["state"]["position"]) == (SUCCEEDED, approx([0.03], abs=1e-3))

    for text, complaint in {
        "a: [1\nb: 2": "bad.yaml:2: ",
        "a: 1": "no trajectory or gripper",
        "a:\n  goal_tolerance: 0,1": "bad.yaml:2: a.goal_tolerance is '0,1'; expected a number",
    }.items():
        flags = "--listen=127.0.0.1:0", "--controllers", yoke.write("bad.yaml", text)
        assert complaint in yoke("rosbridge", *flags, status=2).stderr
