"""The sensor and odometry topics of a recording, read by ROS's own types, against its frames."""

import json

import numpy as np
import pytest
from mcap.reader import make_reader

from harness import YOKE
from puppet import Puppet
from robots import cube, wheel

STEPS_A_MESSAGE = 20


def xyz(vector):
    return [vector.x, vector.y, vector.z]


def rotation(w, *axis):
    """The matrix of a unit quaternion."""
    cross = np.cross(np.eye(3), axis)
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def rotation_of_rpy(angles):
    roll, pitch, yaw = (
        rotation(np.cos(angle / 2), *np.sin(angle / 2) * axis)
        for angle, axis in zip(angles, np.eye(3), strict=True)
    )
    return yaw @ pitch @ roll


def record(yoke, recording, **settings):
    """A driven wheel and a tilted box that falls, for 0.1 s before a reset and 0.1 s after it."""
    scene = wheel(yoke, sensors={"load": {"type": "force_torque", "joint": "hinge"}})
    noise = {"acceleration": 0.1, "angular_velocity": 0.1}
    sensors = {"imu": {"type": "imu", "noise": noise}, "gps": {"type": "gps"}}
    scene["objects"]["box-1"] = cube(position=[2, 0, 0], rpy=[0.3, 0.2, 1], sensors=sensors)
    scene |= {"origin": {"latitude": 47, "longitude": 8}, "adapters": {"record": settings}}
    run = yoke.start(scene, "--record", recording.path)
    robot = Puppet(yoke, "robot")
    for command in ("draft", 1), ("step", 100), ("reset", "-"), ("step", 100), ("stop",):
        robot(*command)
    assert run.wait(60) == 0


def beside_frames(recording, topic, *paths):
    """Each message of the topic, with these signals in the frame that has its stamp."""
    frames, messages = recording.read("/yoke/frames"), recording.read(topic)
    sizes = {one.path: len(one.labels) for one in recording.read("/yoke/signals")[0].signals}
    places = [slice(at := recording.offset(path), at + sizes[path]) for path in paths]
    steps = [one.header.stamp.nanosec / 1e6 for one in messages]
    assert steps == list(range(0, len(frames), STEPS_A_MESSAGE))
    for message, frame in zip(messages, frames[::STEPS_A_MESSAGE], strict=True):
        yield message, *(list(frame.values[place]) for place in places)


def topics(recording):
    with recording.path.open("rb") as file:
        summary = make_reader(file).get_summary()
    named = {x.topic: summary.schemas[x.schema_id].name for x in summary.channels.values()}
    return {topic: kind for topic, kind in named.items() if not topic.startswith("/yoke/")}


def test_sensors_and_odometry_have_the_values_of_their_frames(yoke, recording):
    record(yoke, recording)
    assert topics(recording) == {
        "/tf": "tf2_msgs/msg/TFMessage",
        "/robot/joint_states": "sensor_msgs/msg/JointState",
        "/robot/load": "geometry_msgs/msg/WrenchStamped",
        "/box_1/imu": "sensor_msgs/msg/Imu",
        "/box_1/gps": "sensor_msgs/msg/NavSatFix",
        "/box_1/odom": "nav_msgs/msg/Odometry",
    }
    frames = {edge.child_frame_id for edge in recording.read("/tf")[-1].transforms}

    paths = (f"box-1/sensors/imu/{x}" for x in ("acceleration", "angular_velocity", "rpy"))
    for imu, acceleration, spin, rpy in beside_frames(recording, "/box_1/imu", *paths):
        assert (xyz(imu.linear_acceleration), xyz(imu.angular_velocity)) == (acceleration, spin)
        turn = rotation(imu.orientation.w, *xyz(imu.orientation))
        assert turn == pytest.approx(rotation_of_rpy(rpy), abs=1e-12)
    for fix, place in beside_frames(recording, "/box_1/gps", "box-1/sensors/gps/fix"):
        assert [fix.latitude, fix.longitude, fix.altitude] == place
    paths = "robot/sensors/load/force", "robot/sensors/load/torque"
    for load, force, torque in beside_frames(recording, "/robot/load", *paths):
        assert (xyz(load.wrench.force), xyz(load.wrench.torque)) == (force, torque)
    for odom, pose, twist in beside_frames(recording, "/box_1/odom", "box-1/pose", "box-1/twist"):
        turn = odom.pose.pose.orientation
        assert [*xyz(odom.pose.pose.position), turn.w, *xyz(turn)] == pose
        assert rotation(*pose[3:]) @ xyz(odom.twist.twist.linear) == pytest.approx(twist[:3])

    assert fix.altitude < 0 and any(force) and twist[2] < 0 and odom.header.frame_id == "world"
    assert {odom.child_frame_id, *(x.header.frame_id for x in (imu, fix, load))} <= frames
    assert "every frame is identical" in recording.replay()


def test_flight_sensors_have_their_usual_messages_and_lost_ones_fall_silent(yoke, recording):
    sensors = {
        "baro": {"type": "barometer", "noise": 2},
        "pitot": {"type": "airspeed"},
        "vane": {"type": "anemometer"},
        "compass": {"type": "magnetometer", "noise": 1e-7},
        "laser": {"type": "rangefinder", "rpy": [0, "90 deg", 0], "range": [0.5, 8], "noise": 0.25},
        "gps": {"type": "gps", "velocity": True},
    }
    scene = {"origin": {"latitude": 47, "longitude": 8}, "ground": True, "wind": [-6, 2, 0]}
    scene["objects"] = {"it": cube(position=[0, 0, 5], sensors=sensors)}
    losses = f"{YOKE} ctl set it/sensors/gps/lost=1 it/sensors/baro/lost=1"
    script = f"{YOKE} ctl step 50 && {losses} && {YOKE} ctl step 50"
    yoke("run", yoke.scene(scene), "--record", recording.path, "--", "sh", "-c", script)

    frames = {x.step: x.values for x in recording.read("/yoke/frames")}
    cases = {
        "baro": ("baro/pressure", 3, lambda x: [x.fluid_pressure]),
        "pitot": ("pitot/pressure", 6, lambda x: [x.fluid_pressure]),
        "vane": ("vane/velocity", 6, lambda x: xyz(x.vector)),
        "compass": ("compass/field", 6, lambda x: xyz(x.magnetic_field)),
        "laser": ("laser/range", 6, lambda x: [x.range]),
        "gps/velocity": ("gps/velocity", 3, lambda x: xyz(x.twist.linear)),
    }
    for topic, (path, count, numbers) in cases.items():
        at, found = recording.offset(f"it/sensors/{path}"), recording.read(f"/it/{topic}")
        wanted = [
            frames[i * STEPS_A_MESSAGE][at : at + len(numbers(found[0]))] for i in range(count)
        ]
        assert np.array([numbers(x) for x in found]) == pytest.approx(np.array(wanted)), topic
    assert [x.status.status for x in recording.read("/it/gps")] == [0, 0, 0, -1, -1, -1]
    baro, compass, laser = (recording.read(f"/it/{x}")[0] for x in ("baro", "compass", "laser"))
    assert baro.variance == 4
    assert compass.magnetic_field_covariance * 1e14 == pytest.approx(np.eye(3).ravel())
    assert (laser.min_range, laser.max_range, laser.variance) == (0.5, 8, 0.0625)


def test_a_ros_rate_of_zero_leaves_them_all_out(yoke, recording):
    record(yoke, recording, ros_rate=0)
    assert topics(recording) == {}


def test_a_sensor_cannot_take_the_name_of_a_topic_that_replay_needs(yoke, recording):
    scene = yoke.scene({"objects": {"yoke": cube(sensors={"frames": {"type": "imu"}})}})
    yoke("run", scene, "--mode", "realtime", "--steps", 50, "--record", recording.path)
    assert "every frame is identical" in recording.replay()


def test_names_that_ros_would_spell_alike_keep_topics_of_their_own(yoke, recording):
    sensors = {name: {"type": "imu"} for name in ("i 1", "i-1", "odom")}
    names = "a b", "a-b", "a_b"
    objects = {name: cube(position=[x, 0, 0], sensors=sensors) for x, name in enumerate(names)}
    run = yoke.start({"objects": objects}, "--record", recording.path)
    yoke("ctl", "remove", "a b")
    yoke("ctl", "step", 40)
    yoke("ctl", "stop")
    assert run.wait(60) == 0
    for topic, x in {"/a_b_2": 0, "/a_b_3": 1, "/a_b": 2}.items():
        assert {one.pose.pose.position.x for one in recording.read(f"{topic}/odom")} == {x}
        read = [recording.read(f"{topic}/{name}") for name in ("i_1", "i_1_2", "odom_2")]
        frames = [messages[-1].header.frame_id for messages in read]
        assert frames == [f"{names[x]}/sensors/{name}" for name in sensors]


def test_more_than_sixteen_cameras_are_all_recorded(yoke, recording):
    sensors = {f"eye{i}": {"type": "camera", "width": 2, "height": 2} for i in range(20)}
    scene = yoke.scene({"objects": {"rig": cube(base="fixed", sensors=sensors)}})
    yoke("run", scene, "--record", recording.path, "--", YOKE, "ctl", "step", 1)
    assert {f"/rig/{name}/image_raw" for name in sensors} <= topics(recording).keys()


def test_a_camera_s_lens_segments_and_delay_reach_a_recording(yoke, recording):
    eye = {"type": "camera", "width": 8, "height": 6, "rate": 100, "delay": 0.055}
    eye |= {"fx": 7, "fy": 9, "cx": 3, "cy": 2, "skew": 0.5, "segmentation": True}
    eye |= {"distortion": [0.1, 0.2, 0.003, 0.004]}
    objects = {"rig": cube(base="fixed", sensors={"eye": eye})}
    objects["wall"] = cube(20, base="fixed", position=[11, 0, 0])
    scene = yoke.scene({"objects": objects})
    yoke("run", scene, "--record", recording.path, "--", YOKE, "ctl", "step", 200)
    info = recording.read("/rig/eye/camera_info")[-1]
    assert list(info.k) == [7, 0.5, 3, 0, 9, 2, 0, 0, 1]
    assert list(info.p) == [7, 0.5, 3, 0, 0, 9, 2, 0, 0, 0, 1, 0]
    assert list(info.d) == [0.1, 0.2, 0.003, 0.004, 0]
    images = recording.read("/rig/eye/segments")
    assert [x.header.stamp.nanosec for x in images] == list(range(0, 145_000_000, 10_000_000))
    assert (images[0].encoding, images[0].step) == ("16UC2", 32)
    assert (images[0].data.view("<u2").reshape(48, 2) == [2, 0]).all()
    names = json.loads(recording.read("/rig/eye/segment_names")[-1].data)
    assert names["2"] == {"object": "wall", "links": ["base"]}
