"""Wheeled drives, against the arcs that their commands describe."""

import cmath
import math

import pytest
from pytest import approx

from harness import FIXTURES, YOKE
from puppet import physics
from robots import ball, cube, joint, link

ROVER = str(FIXTURES / "rover.urdf")
CORNERS = {"fl": (1, 1), "fr": (1, -1), "rl": (-1, 1), "rr": (-1, -1)}


def cart(steered=False, extra=""):
    """Wheels of 0.05 m at x = ±0.2 and y = ±0.15. Those on the right have their axles reversed."""
    parts = [link("chassis", 4, 0.05)]
    for name, (x, y) in CORNERS.items():
        parent, at = "chassis", (0.2 * x, 0.15 * y, 0)
        if steered and x > 0:
            limits = {"lower": -0.7, "upper": 0.7, "effort": 20, "velocity": 20}
            parts.append(link(f"{name}_hub", 0.1))
            parts.append(joint(f"{name}_steer", "revolute", parent, f"{name}_hub", at=at, **limits))
            parent, at = f"{name}_hub", (0, 0, 0)
        parts.append(link(f"{name}_wheel", 0.2, extra=ball(0.05)))
        parts.append(joint(name, "continuous", parent, f"{name}_wheel", (0, y, 0), at))
    return f'<robot name="cart">{"".join(parts)}{extra}</robot>'


def plugin(file, **tags):
    pairs = [(k, x) for k, v in tags.items() for x in (v if isinstance(v, list) else [v])]
    inner = "".join(f"<{key}>{value}</{key}>" for key, value in pairs)
    return f'<gazebo><plugin name="p" filename="{file}">{inner}</plugin></gazebo>'


def planar(pose):
    """A position as a complex number, and a heading."""
    return complex(*pose[:2]), 2 * math.atan2(pose[6], pose[3])


def moved(before, after):
    (start, heading), (end, turned) = planar(before), planar(after)
    return (end - start) * cmath.exp(-1j * heading), math.remainder(turned - heading, math.tau)


def arc(velocity, rate, seconds, offset=0):
    """Of a point at `offset` on a body whose origin has this twist in its own axes."""
    turn = cmath.exp(1j * rate * seconds)
    return velocity * (turn - 1) / (1j * rate) + offset * (turn - 1), rate * seconds


def on_ground(objects):
    for rank, each in enumerate(objects.values()):
        each |= {"robot": True, "position": [0, 3 * rank, 0 if each["model"] == ROVER else 0.05]}
    return {"clock": {"step": 0.002}, "ground": True, "objects": objects}


@pytest.mark.usefixtures("engine")
def test_each_kind_follows_its_arc_and_its_odometry_agrees(yoke):
    corners = {"front_left_joint": "fl", "front_right_joint": "fr"}
    corners |= {"back_left_joint": "rl", "back_right_joint": "rr"}
    steering = {"left_steering_joint": "fl_steer", "right_steering_joint": "fr_steer"}
    yoke.write("omni.urdf", cart(extra=plugin("gz-sim-mecanum-drive-system", **corners)))
    car = plugin("gz-sim-ackermann-steering-system", left_joint="rl", right_joint="rr", **steering)
    yoke.write("car.urdf", cart(True, car))
    yoke.write("glider.urdf", cart(extra=plugin("libgazebo_ros_planar_move.so")))
    front = {"type": "ackermann", "wheels": "f?", "steering": "*_steer", "wheelbase": 0.4}
    objects = {
        "rover": {"model": ROVER},
        "omni": {"model": "omni.urdf"},
        "omni_glider": {"model": "glider.urdf"},
        "car": {"model": "car.urdf"},
        "front": {"model": "car.urdf", "drive": front, "controls": {"r?": "passive"}},
    }
    sim = physics(yoke, on_ground(objects))
    for name in objects:
        first = len(sim[f"{name}/control"]) - 4
        sim.set(f"{name}/control", [0] * first + [0.3, 0.2, 0.3, 0])
    sim("step", 250)
    paths = [x for name in objects for x in (f"{name}/pose", f"{name}/devices/drive/odometry")]
    before = [sim[path] for path in paths]
    sim("step", 500)
    for path, start in zip(paths, before, strict=True):
        # A car turns about a point on its rear axle.
        velocity = 0.3 + 0.2j if "omni" in path else 0.3
        expected = arc(velocity, 0.3, 1, 0.2 if path.startswith(("car", "front")) else 0)
        assert moved(start, sim[path]) == approx(expected, abs=2e-3), path
    assert sim["omni/devices/drive/velocity"] == approx([0.3, 0.2, 0], abs=1e-3)
    assert sim["car/devices/drive/velocity"] == approx([0.3, 0.3 * 0.2, 0], abs=1e-3)
    inner, _, outer, *_ = sim["car/joints/position"]
    assert 1 / math.tan(outer) - 1 / math.tan(inner) == approx(0.3 / 0.4, abs=1e-2)


def test_limits_the_time_out_and_wheels_that_are_commanded_directly(yoke):
    sim = physics(yoke, on_ground({"rover": {"model": ROVER}}), "rover/drive")

    def speed_after(seconds):
        sim("step", round(seconds / 0.002))
        return sim["rover/devices/drive/velocity"][0]

    sim("draft", 9, 0, 0, 0)
    assert speed_after(0.2) == approx(0.2, abs=3e-3)  # 1 m/s^2
    assert speed_after(1) == approx(0.5, abs=1e-3)  # with no heartbeat, it never lapses
    sim("draft", 9, 0, 0, 1)
    assert speed_after(0.4) == approx(0.5, abs=1e-3)
    sim("draft", 9, 0, 0, 2)
    assert speed_after(0.7) == approx(0.5 - 0.2, abs=3e-3)  # it brakes from 0.5 s on
    sim.snapshot("braking.snap")
    assert speed_after(0.1) == approx(0.2, abs=3e-3)
    ahead = sim["rover/devices/drive/odometry"]
    sim.restore("braking.snap")
    speed_after(0.1)
    assert sim["rover/devices/drive/odometry"] == ahead
    sim("claim", "rover")
    sim("draft", -5, -5)
    assert speed_after(0.3) == approx(-5 * 0.04, abs=1e-3)


def test_odometry_counts_wheels_that_spin_in_place(yoke):
    scene = on_ground({"rover": {"model": ROVER, "base": "fixed", "drive": {"wheel_radius": 0.02}}})
    sim = physics(yoke, scene | {"ground": False})
    # The wheels would need 25 ± 3 rad/s. Both are slowed alike to the 20 that they can do.
    sim.set("rover/control", [0, 0, 0.5, 0, 0.5, 0])
    sim("step", 500)
    assert sim["rover/joints/velocity"] == approx([22 * 20 / 28, 20], abs=1e-2)
    assert sim["rover/devices/drive/odometry"][0] > 0.2 and sim["rover/pose"][0] == 0


def test_a_holonomic_base_stops_at_a_wall_and_can_then_move_along_it(yoke):
    puck = {"shape": {"box": [0.4, 0.4, 0.05]}, "mass": 9, "position": [0, 0, 0.025]}
    wall = cube(2, base="fixed", position=[1.3, 0, 1], friction=0)
    objects = {"puck": puck | {"drive": {"type": "holonomic"}}, "wall": wall}
    sim = physics(yoke, {"clock": {"step": 0.002}, "ground": True, "objects": objects})
    sim.set("puck/control", [0.5, 0, 0, 0])
    sim("step", 250)
    assert sim["puck/pose"][:2] == approx([0.1, 0], abs=1e-3)
    assert sim["puck/devices/drive/odometry"][:2] == approx([0.1, 0], abs=2e-3)
    sim.set("puck/control", [0, 0.2, 0, 0])
    sim("step", 250)
    assert sim["puck/twist"][:2] == approx([0, 0.2], abs=1e-3)


CONTROLLERS = """
/**/controller_manager: {ros__parameters: {base: {type: diff_drive_controller/DiffDriveController}}}
/**/base:
  ros__parameters:
    left_wheel_names: [fl, rl]
    right_wheel_names: [fr, rr]
    wheel_separation: 0.3
    wheel_separation_multiplier: 1.5
    base_frame_id: chassis
    cmd_vel_timeout: 0.25
    linear.x.max_velocity: 0.7
    angular: {z: {has_velocity_limits: false, max_velocity: 1.0, max_acceleration: 2.0}}
"""
INTERFACES = "".join(
    f'<joint name="{name}"><command_interface name="velocity"/></joint>' for name in CORNERS
)
CLASSIC = {"left_joint": ["fl", "rl"], "right_joint": ["fr", "rr"], "wheel_diameter": 0.11}


@pytest.mark.parametrize(
    ("tags", "settings"),
    [
        (
            plugin("gz_ros2_control-system", parameters="controllers.yaml")
            + f'<ros2_control name="r" type="system">{INTERFACES}</ros2_control>',
            ["wheel_separation>0.4499", "timeout>0.25<", "speed_limit>-0.7 0.7<", "limit>-2 2<"],
        ),
        (
            plugin("libgazebo_ros_diff_drive.so", **CLASSIC, max_wheel_acceleration=3),
            ["wheel_radius>0.055<", "<acceleration_limit>3<"],
        ),
    ],
    ids=["ros2_control", "classic"],
)
def test_a_file_gives_its_drive_only_when_asked_and_a_saved_world_keeps_it(yoke, tags, settings):
    yoke.write("controllers.yaml", CONTROLLERS)
    yoke.write("cart.urdf", cart(extra=tags))
    assert "skid_steer" not in yoke("check", "cart.urdf").stdout
    done = yoke("run", "cart.urdf", "--robot", "--quiet", "--", YOKE, "ctl", "save", "world.sdf")
    assert "warning" not in done.stderr
    saved = (yoke.folder / "world.sdf").read_text()
    assert [x for x in settings if x not in saved] == [] and "turn_rate_limit" not in saved
    assert "skid_steer" in yoke("check", "world.sdf").stdout


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"drive": {"type": "differential", "wheels": ["fl", "rl"]}}, "those of both sides"),
        ({"drive": {"type": "differential", "wheels": ["rl", "rx"]}}, "did you mean"),
        ({"drive": {"type": "differential", "wheels": ["rl", "fl_steer"]}}, "does not roll"),
        ({"drive": {"type": "ackermann", "wheels": "r?"}}, "no 'steering'"),
        ({"drive": {"type": "mecanum", "wheels": "??", "speed_limit": [1, 2]}}, "include 0"),
        ({"drive": {"type": "mecanum", "wheels": "??"}, "controls": "effort"}, "another mode"),
    ],
)
def test_a_drive_that_cannot_work_is_refused(yoke, keys, complaint):
    yoke.write("car.urdf", cart(True))
    scene = yoke.scene({"objects": {"car": {"model": "car.urdf", **keys}}})
    errors = yoke("check", scene, status=2).stderr
    assert complaint in errors and "scene.yaml:" in errors


def test_a_fixed_ball_that_would_drag_is_warned_of(yoke):
    balls = {"caster": -0.03, "slider": -0.03, "knob": 0.1}
    parts = [
        link(name, 0.1, extra=ball(0.02))
        + joint(f"to_{name}", "fixed", "chassis", name, at=(0.3, 0, z))
        for name, z in balls.items()
    ]
    slides = '<gazebo reference="slider"><mu1>0</mu1><mu2>0</mu2></gazebo>'
    drive = plugin("gz-sim-diff-drive-system", left_joint="rl", right_joint="rr")
    yoke.write("cart.urdf", cart(extra="".join(parts) + slides + drive))
    said = yoke("check", "cart.urdf", "--robot").stderr
    assert [name for name in balls if f"the ball of '{name}'" in said] == ["caster"]


@pytest.mark.parametrize("friction", [1.5, 3])
def test_on_the_ground_of_a_bare_robot_its_own_friction_counts(yoke, engine, friction):
    grip = f'<gazebo reference="it"><mu1>{friction}</mu1><mu2>{friction}</mu2></gazebo>'
    slab = '<collision><geometry><box size="1 1 0.05"/></geometry></collision>'
    yoke.write("sled.urdf", f'<robot name="sled">{link("it", 1, 0.1, extra=slab)}{grip}</robot>')
    yoke.start(yoke.folder / "sled.urdf", "--robot", "--mode", "lockstep", "--rtf", 0)
    yoke("ctl", "pause")
    yoke("ctl", "step", 100)
    yoke("ctl", "set", "gravity=20,0,-10")
    yoke("ctl", "step", 200)
    speed = float(yoke("ctl", "twist", "sled").stdout.split()[0])
    assert speed == approx(max(20 - 10 * friction, 0) * 0.2, abs=0.02)
