"""Each sensor, against statics and the textbook equations of motion."""

import math
import statistics

import pytest
from pytest import approx

from harness import FIXTURES, G, values
from puppet import Puppet
from robots import cube, joint, link, scene_of

pytestmark = pytest.mark.usefixtures("engine")

INERTIAL = {"imu": {"type": "imu"}, "motion": {"type": "motion"}, "touch": {"type": "contact"}}


def sensor(state, path):
    return values(state, f"{next(iter(state['objects']))}/sensors/{path}")


def test_a_box_at_rest_feels_gravity_and_the_ground(yoke):
    box = cube(mass=3, position=[0, 0, 0.1], sensors=INERTIAL)
    state = yoke.check({"ground": True, "objects": {"box": box}}, steps=500)
    assert sensor(state, "imu/acceleration") == approx([0, 0, G], abs=1e-6)
    assert sensor(state, "motion/acceleration") == approx([0, 0, 0], abs=1e-6)
    assert sensor(state, "touch/touching") + sensor(state, "touch/force") == approx([1, 3 * G])


def test_a_falling_box_feels_nothing_from_frame_zero_on(yoke):
    for steps in (0, 100):
        state = yoke.check({"objects": {"box": cube(sensors=INERTIAL)}}, steps=steps)
        assert sensor(state, "imu/acceleration") == approx([0, 0, 0], abs=1e-9)
        assert sensor(state, "motion/acceleration") == approx([0, 0, -G], abs=1e-9)
        assert sensor(state, "touch/touching") + sensor(state, "touch/force") == [0, 0]


def test_sensors_off_a_spinning_axis_feel_the_turn_in_their_own_axes(yoke):
    mount = {"link": "wheel", "position": [0.5, 0, 0], "rpy": [math.pi / 2, 0, 0]}
    scene = scene_of(
        yoke,
        link("wheel", 1, 2) + joint("hinge", "continuous", "base", "wheel"),
        initial={"hinge": {"position": math.pi / 2, "velocity": 3}},
        controls={"hinge": {"mode": "effort", "value": 4}},
        sensors={
            "imu": {"type": "imu", **mount},
            "motion": {"type": "motion", **mount},
            "encoder": {"type": "joint", "joint": "hinge"},
        },
    )
    state = yoke.check(scene)
    expected = {
        "imu/acceleration": [-4.5, G, -1],
        "imu/angular_velocity": [0, 3, 0],
        "imu/rpy": [math.pi / 2, 0, math.pi / 2],
        "motion/position": [0, 0.5, 0],
        "motion/rpy": [math.pi / 2, 0, math.pi / 2],
        "motion/velocity": [-1.5, 0, 0],
        "motion/angular_velocity": [0, 0, 3],
        "motion/acceleration": [-1, -4.5, 0],
        "motion/angular_acceleration": [0, 0, 2],
        "encoder/position": [math.pi / 2],
        "encoder/velocity": [3],
        "encoder/effort": [4],
    }
    for path, value in expected.items():
        assert sensor(state, path) == approx(value, abs=1e-9), path
    later = yoke.check(scene, steps=1)
    assert sensor(later, "imu/acceleration") == approx([-4.5, G, -1], abs=1e-9)


def test_a_force_torque_sensor_gives_the_load_on_the_parent(yoke):
    parts = link("load", 1, center=(1, 0, 0)), joint("weld", "fixed", "base", "load")
    wrist = {"type": "force_torque", "joint": "weld", "position": [0.5, 0, 0]}
    for steps in (0, 10):
        state = yoke.check(scene_of(yoke, *parts, sensors={"wrist": wrist}), steps=steps)
        assert sensor(state, "wrist/force") == approx([0, 0, -9.81])
        assert sensor(state, "wrist/torque") == approx([0, 4.905, 0])


def test_the_dynamics_of_a_two_link_arm_are_the_textbooks(yoke):
    m1, m2, l1, c1, c2, i1, i2 = 2, 3, 0.7, 0.3, 0.4, 0.1, 0.2
    q1, q2, v1, v2 = 0.4, -1.1, 1.3, 0.6
    scene = scene_of(
        yoke,
        link("upper", m1, i1, (c1, 0, 0)) + joint("a", "continuous", "base", "upper"),
        link("lower", m2, i2, (c2, 0, 0)),
        joint("b", "continuous", "upper", "lower", at=(l1, 0, 0)),
        initial={"a": {"position": q1, "velocity": v1}, "b": {"position": q2, "velocity": v2}},
        position=[100, -50, 3],
        sensors={
            "model": {"type": "dynamics"},
            "tip": {"type": "jacobian", "link": "lower", "position": [1, 0, 0]},
        },
        scene={"gravity": [0, -G, 0]},
    )
    state = yoke.check(scene)
    m22, cross = i2 + m2 * c2**2, m2 * l1 * c2 * math.cos(q2)
    m11 = i1 + m1 * c1**2 + m2 * l1**2 + m22 + 2 * cross
    assert sensor(state, "model/mass_matrix") == approx([m11, m22 + cross, m22 + cross, m22])
    g2 = m2 * c2 * G * math.cos(q1 + q2)
    g1 = (m1 * c1 + m2 * l1) * G * math.cos(q1) + g2
    assert sensor(state, "model/gravity") == approx([g1, g2])
    h = m2 * l1 * c2 * math.sin(q2)
    assert sensor(state, "model/bias") == approx([g1 - h * v2 * (2 * v1 + v2), g2 + h * v1**2])
    x2, y2 = math.cos(q1 + q2), math.sin(q1 + q2)
    rows = [-l1 * math.sin(q1) - y2, -y2, l1 * math.cos(q1) + x2, x2, *[0] * 6, 1, 1]
    assert sensor(state, "tip/jacobian") == approx(rows, abs=1e-12)


def times(matrix, vector):
    rows = (matrix[i : i + len(vector)] for i in range(0, len(matrix), len(vector)))
    return [sum(a * b for a, b in zip(row, vector, strict=True)) for row in rows]


def test_the_dynamics_of_a_tumbling_robot_agree_with_the_engine(yoke):
    scene = scene_of(
        yoke,
        link("body", 3, (0.1, 0.2, 0.25), (0.1, 0, 0.2)) + joint("weld", "fixed", "base", "body"),
        link("sled", 1, (0.02, 0.03, 0.04), (0, 0.1, 0.1)),
        joint("plane", "planar", "body", "sled", (0, 1, 0), (0.3, 0, 0)),
        base="free",
        rpy=[0.3, -0.5, 1],
        twist=[1, -2, 0.5, 0.7, -1.2, 2],
        initial={
            f"plane:{axis}": {"position": 0.3, "velocity": speed}
            for axis, speed in (("x", 1), ("y", -0.5), ("yaw", 2))
        },
        sensors={"model": {"type": "dynamics"}, "sled": {"type": "jacobian", "link": "sled"}},
        scene={"clock": {"step": 1e-7}},
    )
    states = yoke.check(scene), yoke.check(scene, steps=1)
    before, after = (values(s, "robot/twist") + values(s, "robot/joints/velocity") for s in states)
    acceleration = [(b - a) / 1e-7 for a, b in zip(before, after, strict=True)]
    inertial = times(sensor(states[0], "model/mass_matrix"), acceleration)
    assert [-x for x in inertial] == approx(sensor(states[0], "model/bias"), abs=1e-4)
    twist = values(states[0], "robot/links/sled/twist")
    assert times(sensor(states[0], "sled/jacobian"), before) == approx(twist)


def test_signals_carry_labels_and_units(yoke):
    signals = yoke.check(FIXTURES / "arm.yaml")["signals"]
    assert signals["arm/joints/velocity"]["units"] == ["rad/s"] * 7 + ["m/s"] * 2
    assert signals["arm/control"]["labels"][6:] == ["joint7", "gripper"]
    assert signals["arm/sensors/model/mass_matrix"]["labels"][7] == "joint1:finger1"
    assert signals["arm/sensors/model/mass_matrix"]["units"][7] == "kg m"
    assert signals["arm/sensors/tool/jacobian"]["labels"][9] == "vy:joint1"


def noisy(seed, **more):
    imu = {"type": "imu", "noise": {"acceleration": 0.5}}
    return {"seed": seed, "objects": {"box": cube(sensors=more | {"imu": imu})}}


def test_noise_is_normal_white_and_only_where_asked(yoke):
    yoke.start(noisy(1))
    puppet, samples = Puppet(yoke), []
    for _ in range(2000):
        puppet("step")
        samples += puppet["box/sensors/imu/acceleration"]
    error = 4 / math.sqrt(len(samples))
    assert statistics.mean(samples) == approx(0, abs=0.5 * error)
    assert statistics.stdev(samples) == approx(0.5, rel=error)
    assert sum(abs(x) < 0.5 for x in samples) / len(samples) == approx(0.6827, abs=error / 2)
    for lag in (1, 3):
        assert abs(statistics.correlation(samples[lag:], samples[:-lag])) < error
    assert puppet["box/sensors/imu/angular_velocity"] == [0, 0, 0]


def test_noise_depends_on_the_seed_and_not_on_other_sensors(yoke):
    def sample(scene):
        return sensor(yoke.check(scene, steps=5), "imu/acceleration")

    other = {"type": "imu", "noise": {"acceleration": 0.5}}
    assert sample(noisy(1)) == sample(noisy(1, other=other)) != sample(noisy(2))
