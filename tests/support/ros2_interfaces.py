"""What the tests use of control_msgs and simulation_interfaces, for a node under rclpy."""

import os

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Accel, Pose, PoseStamped, Twist
from ros2_typesupport import (
    Bool,
    Float64,
    Int32,
    String,
    UInt8,
    UInt16,
    UInt64,
    action,
    message,
    service,
)
from std_msgs.msg import Header
from trajectory_msgs.msg import (
    JointTrajectory,
    JointTrajectoryPoint,
    MultiDOFJointTrajectory,
    MultiDOFJointTrajectoryPoint,
)

LIMITS = dict.fromkeys(("position", "velocity", "acceleration"), Float64)
JointTolerance = message("control_msgs/msg/JointTolerance", name=String, **LIMITS)
Component = message(
    "control_msgs/msg/JointComponentTolerance", joint_name=String, component=UInt16, **LIMITS
)


def feedback_of(prefix, point):
    """control_msgs 6, which Kilted has, adds the index."""
    index = {"index": Int32} if "kilted" in os.environ["AMENT_PREFIX_PATH"] else {}
    kinds = {"joint_names": [String], "desired": point, "actual": point, "error": point} | index
    return {prefix + name: kind for name, kind in kinds.items()}


FollowJointTrajectory = action(
    "control_msgs/action/FollowJointTrajectory",
    {
        "trajectory": JointTrajectory,
        "multi_dof_trajectory": MultiDOFJointTrajectory,
        "path_tolerance": [JointTolerance],
        "component_path_tolerance": [Component],
        "goal_tolerance": [JointTolerance],
        "component_goal_tolerance": [Component],
        "goal_time_tolerance": Duration,
    },
    {"error_code": Int32, "error_string": String},
    {"header": Header}
    | feedback_of("", JointTrajectoryPoint)
    | feedback_of("multi_dof_", MultiDOFJointTrajectoryPoint),
)

GRIP = {"position": Float64, "effort": Float64, "stalled": Bool, "reached_goal": Bool}
Command = message("control_msgs/msg/GripperCommand", position=Float64, max_effort=Float64)
GripperCommand = action("control_msgs/action/GripperCommand", {"command": Command}, GRIP, GRIP)


def part(name, /, **kinds):
    return message(f"simulation_interfaces/msg/{name}", **kinds)


def call(name, request, response):
    return service(f"simulation_interfaces/srv/{name}", request, response)


RESULT = {"result": part("Result", result=UInt8, error_message=String)}
STATE = {"state": part("SimulationState", state=UInt8)}
ENTITY = {"state": part("EntityState", header=Header, pose=Pose, twist=Twist, acceleration=Accel)}
Features = part("SimulatorFeatures", features=[UInt16], spawn_formats=[String], custom_info=String)

GetSimulatorFeatures = call("GetSimulatorFeatures", {}, {"features": Features})
GetSimulationState = call("GetSimulationState", {}, STATE | RESULT)
SetSimulationState = call("SetSimulationState", STATE, RESULT)
StepSimulation = call("StepSimulation", {"steps": UInt64}, RESULT)
ResetSimulation = call("ResetSimulation", {"scope": UInt8}, RESULT)
DeleteEntity = call("DeleteEntity", {"entity": String}, RESULT)
GetEntityState = call("GetEntityState", {"entity": String}, RESULT | ENTITY)
SpawnEntity = call(
    "SpawnEntity",
    {
        "name": String,
        "allow_renaming": Bool,
        "uri": String,
        "resource_string": String,
        "entity_namespace": String,
        "initial_pose": PoseStamped,
    },
    RESULT | {"entity_name": String},
)
SimulateSteps = action(
    "simulation_interfaces/action/SimulateSteps",
    {"steps": UInt64},
    RESULT,
    {"completed_steps": UInt64, "remaining_steps": UInt64},
)
