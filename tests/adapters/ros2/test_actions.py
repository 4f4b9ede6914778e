"""Actions and simulation_interfaces, as rclpy uses them. The rosbridge tests have the rules."""

import pytest
from pytest import approx

from harness import FIXTURES, values
from puppet import Puppet
from ros2 import RELEASES

CLOCK = {"mode": "lockstep", "wait_for": []}
ARM = {"model": str(FIXTURES / "arm.urdf"), "robot": True, "base": "fixed"}
SUCCEEDED, CANCELED = 4, 5


def move_the_arm(peer):
    from builtin_interfaces.msg import Duration
    from rclpy.action import ActionClient
    from ros2_interfaces import DeleteEntity, FollowJointTrajectory, GripperCommand, JointTolerance
    from trajectory_msgs.msg import JointTrajectoryPoint

    arm = ActionClient(peer.node, FollowJointTrajectory, "/arm_controller/follow_joint_trajectory")
    gripper = ActionClient(peer.node, GripperCommand, "/gripper_controller/gripper_cmd")
    peer.until(lambda: arm.server_is_ready() and gripper.server_is_ready())
    feedback = []

    def send(joint, position):
        goal = FollowJointTrajectory.Goal(
            goal_tolerance=[JointTolerance(name=joint, position=0.01)]
        )
        goal.trajectory.joint_names = [joint]
        goal.trajectory.points = [
            JointTrajectoryPoint(
                positions=[position], velocities=[0.0], time_from_start=Duration(sec=1)
            )
        ]
        return peer.result(arm.send_goal_async(goal, lambda x: feedback.append(x.feedback)))

    def finish(handle):
        future = handle.get_result_async()
        while not future.done():
            peer.yoke("ctl", "step", 600)
            peer.executor.spin_until_future_complete(future, 0.1)
        return future.result()

    assert not send("elbow", 1.0).accepted
    handle = send("joint1", 1.0)
    peer.yoke("ctl", "step", 300)
    peer.until(lambda: feedback)
    seen = {"reached": finish(handle).status}
    seen["path"] = [
        (
            x.header.stamp.sec + x.header.stamp.nanosec / 1e9,
            *x.desired.positions,
            *x.actual.positions,
        )
        for x in feedback
    ]

    handle = send("joint1", 0.0)
    peer.yoke("ctl", "step", 500)
    assert len(peer.result(handle.cancel_goal_async()).goals_canceling) == 1
    seen["cancelled"] = peer.result(handle.get_result_async()).status

    goal = GripperCommand.Goal()
    goal.command.position = 0.03
    grip = finish(peer.result(gripper.send_goal_async(goal)))
    seen["grip"] = [grip.status, grip.result.reached_goal, grip.result.position]
    seen["state"] = peer.dump()

    orphan = send("joint1", 1.0)
    peer.call(DeleteEntity, "/delete_entity", entity="arm")
    return seen | {"orphan": peer.result(orphan.get_result_async()).result.error_string}


@pytest.mark.parametrize("release", RELEASES)
def test_an_action_client_moves_an_arm_and_its_gripper(yoke, ros2, release):
    ros2.release = release
    yoke.start({"clock": CLOCK, "objects": {"arm": ARM}}, "--ros2")
    seen = ros2.run(move_the_arm)
    assert (seen["reached"], seen["cancelled"]) == (SUCCEEDED, CANCELED)
    times, desired, actual = zip(*seen["path"], strict=True)
    cubic = [3 * min(t, 1) ** 2 - 2 * min(t, 1) ** 3 for t in times]
    assert desired == approx(cubic) and actual == approx(cubic, abs=0.01)
    assert seen["grip"] == [SUCCEEDED, True, approx(0.03, abs=1e-3)]
    assert values(seen["state"], "arm/joints/position")[0] == approx(0.5, abs=0.01)
    assert "has left the world" in seen["orphan"]


def watch_the_action(peer):
    status = "/arm_controller/follow_joint_trajectory/_action/status"
    peer.until(lambda: peer.node.count_publishers(status))
    print("offered", flush=True)
    peer.until(lambda: not peer.node.count_publishers(status))


def test_an_arm_that_ros2_control_claims_is_left_to_its_controllers(yoke, ros2):
    yoke.start({"clock": CLOCK, "objects": {"arm": ARM}}, "--ros2")
    node = ros2.spawn(watch_the_action)
    assert node.stdout.readline() == "offered\n", node.stderr.read()
    Puppet(yoke, "arm", name="ros2_control")
    assert node.wait(60) == 0, node.stderr.read()


def spawn_and_step(peer, rover):
    import ros2_interfaces as types
    from geometry_msgs.msg import PoseStamped, Twist
    from rclpy.action import ActionClient
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import LaserScan

    def do(kind, service, **fields):
        response = peer.call(kind, service, **fields)
        assert response.result.result == 1, response
        return response

    seen = {
        "features": peer.call(
            types.GetSimulatorFeatures, "/get_simulator_features"
        ).features.features
    }
    paused = do(types.GetSimulationState, "/get_simulation_state").state
    paused.state = 2
    do(types.SetSimulationState, "/set_simulation_state", state=paused)
    pose = PoseStamped()
    pose.pose.position.x = 1.0
    name = do(types.SpawnEntity, "/spawn_entity", uri=rover, initial_pose=pose).entity_name

    scans = peer.listen(LaserScan, "/scan", qos_profile_sensor_data)
    peer.until(lambda: do(types.StepSimulation, "/step_simulation", steps=100) and scans)
    seen["ahead"] = min(scans[-1].ranges)
    commands = peer.publisher(Twist, "/cmd_vel")
    forward = Twist()
    forward.linear.x = 0.1

    def speed():
        commands.publish(forward)
        do(types.StepSimulation, "/step_simulation", steps=100)
        return do(types.GetEntityState, "/get_entity_state", entity=name).state.twist.linear.x

    peer.until(lambda: abs(speed() - 0.1) < 0.002)

    do(types.DeleteEntity, "/delete_entity", entity=name)
    seen["gone"] = peer.call(types.GetEntityState, "/get_entity_state", entity=name).result.result
    do(types.ResetSimulation, "/reset_simulation")
    stepper = ActionClient(peer.node, types.SimulateSteps, "/simulate_steps")
    peer.until(stepper.server_is_ready)
    handle = peer.result(stepper.send_goal_async(types.SimulateSteps.Goal(steps=7)))
    return seen | {"stepped": peer.result(handle.get_result_async()).status}


def test_a_harness_spawns_a_robot_and_drives_it_step_by_step(yoke, ros2):
    wall = {"shape": {"box": [1, 4, 2]}, "base": "fixed", "position": [3.5, 0, 1]}
    yoke.start({"clock": CLOCK, "ground": True, "objects": {"wall": wall}}, "--ros2")
    seen = ros2.run(spawn_and_step, (FIXTURES / "rover.urdf").as_uri())
    assert {0, 1, 20, 31, 32, 33} <= set(seen["features"])
    assert seen["ahead"] == approx(2, abs=0.1)
    assert (seen["gone"], seen["stepped"], yoke.dump()["step"]) == (2, SUCCEEDED, 7)
