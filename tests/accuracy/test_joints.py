"""Joints keep to their velocity limits, and loops, gears and slender bodies keep their energy."""

import math

import numpy as np
import pytest
from pytest import approx
from yoke import launch

from accuracy.classics import rod
from accuracy.harder import slender_tumble
from accuracy.mechanisms import adrift, energy, keeps_energy, keeps_momentum
from accuracy.shapes import box, cylinder
from accuracy.trial import ZERO, Body, G, Joint, Trial, X, Y, Z

DRIVES = {
    "effort": {"mode": "effort", "value": 20},
    "velocity": {"mode": "velocity", "value": 50},
    "velocity with a gain": {"mode": "velocity", "value": 50, "kd": 1000},
    "position": {"mode": "position", "value": 30},
    "position with gains": {"mode": "position", "value": 30, "kp": 1000, "kd": 10},
    "position with kp alone": {"mode": "position", "value": 30, "kp": 100},
}


def driven(control, inertia=1, slides=False, limit=2, sign=1, **joint):
    """A body of that mass or moment on a vertical joint. Efforts and gains go with the inertia."""
    control = {
        key: value * inertia if key in ("kp", "kd") else value for key, value in control.items()
    }
    control["value"] *= sign * (inertia if control["mode"] == "effort" else 1)
    anchor = Body(base="fixed")
    axis = Joint(anchor, Z, slides, max_velocity=limit, control=control, **joint)
    axis.keys["max_effort"] = 40 * inertia
    return Trial([anchor, Body(None, inertia, joint=axis)], 0.6, None, period=0.001)


def moving(tracks):
    return list(tracks.values())[-1]


@pytest.mark.parametrize("step", [0.001, 0.004])
@pytest.mark.parametrize("drive", DRIVES)
def test_no_drive_takes_a_joint_past_its_velocity_limit(run, drive, step):
    cases = [(x, False, sign) for x in (1e-6, 1, 1000) for sign in (1, -1)] + [(0.001, True, 1)]
    trials = [driven(DRIVES[drive], inertia, slides, sign=sign) for inertia, slides, sign in cases]
    for (inertia, slides, sign), tracks in zip(cases, run(*trials, step=step), strict=True):
        track = moving(tracks)
        assert 1.98 < (sign * track.rate).max() < 2.002  # a weight slows a servo a little
        # What the motor reports is what changed the speed, and carried the weight.
        needed = np.diff(track.rate) / step + G * slides
        assert track.effort[1:] / inertia == approx(needed, abs=0.01)


def test_a_prescribed_joint_has_no_velocity_limit(run):
    (tracks,) = run(driven({"mode": "prescribed", "value": 0.1}))
    assert moving(tracks).angle[1] == approx(0.1, abs=1e-6)


def test_a_velocity_limit_of_0_in_a_file_is_none(run):
    (tracks,) = run(driven(DRIVES["effort"], limit=0))
    assert moving(tracks).rate[-1] == approx(20 * 0.6)


def test_a_load_may_take_a_joint_past_its_limit_but_the_motor_does_not_help(run):
    (tracks,) = run(driven(DRIVES["effort"], slides=True, sign=-1))
    track = moving(tracks)
    assert track.rate[-1] == approx(-2 - G * (0.6 - 2 / (20 + G)), rel=0.005)
    assert track.effort[-1] == approx(0, abs=1e-6)


def test_a_motor_brakes_a_joint_that_is_past_its_limit(run):
    (tracks,) = run(driven(DRIVES["effort"], sign=-1, rate=5))
    assert moving(tracks).rate[[100, -1]] == approx([3, -2], rel=0.001)


# A crank and rocker in x-z, which start upright: each bar's two ends, and its mass.
BARS = {
    "crank": ((0, 0), (0, 0.1), 0.2),
    "coupler": ((0, 0.1), (0.4, 0.3), 0.5),
    "rocker": ((0.4, 0), (0.4, 0.3), 0.4),
}


def moment(start, end, mass):
    return mass * math.dist(start, end) ** 2 / 12


def four_bar(bars, hinges):
    text = ""
    for name, (start, end, mass) in bars.items():
        x, z = np.add(start, end) / 2
        inertia = "".join(
            f"<{axis}>{moment(start, end, mass)}</{axis}>" for axis in ("ixx", "iyy", "izz")
        )
        text += f"""<link name="{name}"><pose>{x} 0 {z} 0 0 0</pose>
            <inertial><mass>{mass}</mass><inertia>{inertia}</inertia></inertial></link>"""
    for name, (parent, child, (x, z)) in hinges.items():
        text += f"""<joint name="{name}" type="revolute"><parent>{parent}</parent>
            <child>{child}</child><pose relative_to="__model__">{x} 0 {z} 0 0 0</pose>
            <axis><xyz>0 1 0</xyz></axis></joint>"""
    return f'<sdf version="1.11"><model name="linkage">{text}</model></sdf>'


def swing_linkage(yoke, engine, bars, rates):
    """Checks that it stays closed and keeps its energy, and gives the last frame's angles."""
    (_, pin), (pivot, closing) = bars["crank"][:2], bars["rocker"][:2]
    hinges = {
        "drive": ("world", "crank", (0, 0)),
        "pin": ("crank", "coupler", pin),
        "pivot": ("world", "rocker", pivot),
        "closing": ("coupler", "rocker", closing),
    }
    yoke.write("linkage.sdf", four_bar(bars, hinges))
    initial = {name: {"position": 0, "velocity": x} for name, x in rates.items()}
    scene = yoke.scene({"objects": {"linkage": {"model": "linkage.sdf", "initial": initial}}})
    energies = []
    with launch(scene, engine=engine, period=0.1) as sim:
        for n in range(201):
            frame = sim.step() if n else sim.latest()
            energies.append(0)
            for name, bar in bars.items():
                twist, pose = (frame[f"linkage/links/{name}/{x}"] for x in ("twist", "pose"))
                kinetic = bar[2] * twist[:3] @ twist[:3] + moment(*bar) * twist[4] ** 2
                energies[-1] += kinetic / 2 + bar[2] * G * pose[2]
            ends = []
            for name in "coupler", "rocker":
                x, z = np.subtract(closing, bars[name][0]) / 2
                ends.append(sim.get_pose(frame, f"linkage/{name}", point=[x, 0, z])[:3])
            assert math.dist(*ends) < 0.001
        angles = frame["linkage/joints/position"].copy()
    assert 0.95 < min(energies) / energies[0] <= max(energies) / energies[0] < 1.02
    return angles


def plain_only(value):
    return pytest.param(value, marks=pytest.mark.plain_only)


@pytest.mark.parametrize("rate", [plain_only(6), 30])
def test_a_four_bar_linkage_keeps_its_energy_and_stays_closed(yoke, engine, rate):
    # With crank and rocker parallel, the coupler does not turn.
    swing_linkage(yoke, engine, BARS, {"drive": rate, "pin": -rate, "pivot": rate / 3})


@pytest.mark.parametrize("rate", [plain_only(1), plain_only(10), 55])
def test_a_parallelogram_goes_through_its_dead_points(yoke, engine, rate):
    bars = BARS | {"crank": ((0, 0), (0, 0.3), 0.2), "coupler": ((0, 0.3), (0.4, 0.3), 0.5)}
    angles = swing_linkage(yoke, engine, bars, {"drive": rate, "pin": -rate, "pivot": rate})
    assert np.abs(angles) == approx(abs(angles[0]), abs=0.001)
    assert abs(angles[0]) > 20 * rate


def test_a_slender_body_keeps_its_energy_as_it_tumbles(check):
    shapes = cylinder(0.002, 1), cylinder(0.02, 1), box(1, 0.02, 0.002), box(1, 0.5, 0.001)
    spins = (20, 0, 55), (55, 0, 20)
    check({(x.size, w): slender_tumble(x, w) for x in shapes for w in spins})


def test_a_geared_double_pendulum_keeps_its_energy(check):
    anchor, gear = Body(base="fixed"), {"mimic": {"joint": "joint1", "multiplier": -2}}
    upper = rod(0.3, 1, Joint(anchor, Y, rate=15))
    links = [anchor, upper, rod(0.3, 1, Joint(upper, Y, keys=gear), 0.3)]
    check({"geared": Trial(links, 20, lambda x: keeps_energy(energy(x)), ZERO, period=0.1)})


def test_a_whirling_pendulum_on_a_spring_keeps_its_energy(check):
    anchor = Body(base="fixed")
    hub = Body(None, 0.1, joint=Joint(anchor, Y, rate=20), gyration=[0.01] * 3)
    spring = Joint(hub, -Z, slides=True, keys={"stiffness": 1500})
    bob = Body(None, 1, -0.3 * Z, joint=spring, gyration=[0.001] * 3)

    def judge(tracks):
        return keeps_energy(energy(tracks, G) + 0.3 * G + 1500 * tracks[bob].angle ** 2 / 2)

    check({"sprung": Trial([anchor, hub, bob], 20, judge, period=0.1)})


def test_a_slider_that_runs_far_out_of_a_free_body_leaves_the_momentum_alone(check):
    hub = Body(None, 1, velocity=0.1 * X, spin=5 * Z, gyration=(0.01, 0.012, 0.015))
    slider = Body(None, 0.5, joint=Joint(hub, X, slides=True, start=0.1), gyration=[0.001] * 3)
    check({"slider": adrift([hub, slider])})


def test_motors_and_limits_leave_the_momentum_of_a_floating_robot_alone(check):
    joints = {
        "motor": {"control": {"mode": "velocity", "value": 30}},
        "limit": {"rate": 20, "keys": {"lower": -1, "upper": 1}},
    }
    trials = {}
    for name, joint in joints.items():
        body = Body(None, 1, velocity=X, spin=(1, 2, 3), gyration=(0.01, 0.02, 0.02))
        trials[name] = Trial(
            [body, rod(0.3, 1, Joint(body, Y, **joint), 0.1)], 5, keeps_momentum, ZERO
        )
    check(trials)


@pytest.mark.parametrize(
    ("kind", "rates"),
    [("ball", {"x": 20, "y": 10, "z": 30}), ("universal", {"axis": 20, "axis2": 10})],
    ids=["ball", "universal"],
)
def test_a_body_that_whirls_on_a_joint_of_several_axes_keeps_its_energy(yoke, engine, kind, rates):
    axes = "<axis><xyz>1 0 0</xyz></axis><axis2><xyz>0 1 0</xyz></axis2>" * (kind != "ball")
    text = f"""<sdf version="1.11"><model name="top"><link name="bob"><pose>0.03 0 -0.2 0 0 0</pose>
        <inertial><mass>1</mass><inertia><ixx>0.01</ixx><iyy>0.02</iyy><izz>0.025</izz></inertia>
        </inertial></link><joint name="pivot" type="{kind}"><pose>-0.03 0 0.2 0 0 0</pose>
        <parent>world</parent><child>bob</child>{axes}</joint></model></sdf>"""
    initial = {f"pivot:{axis}": {"position": 0, "velocity": x} for axis, x in rates.items()}
    top = {"model": yoke.write("top.sdf", text).name, "initial": initial}
    energies = []
    with launch(yoke.scene({"objects": {"top": top}}), engine=engine, period=0.1) as sim:
        for n in range(201):
            frame = sim.step() if n else sim.latest()
            squares = sim.get_twist(frame, "top/bob", "link") ** 2
            height = frame["top/links/bob/pose"][2] + math.hypot(0.03, 0.2)
            energies.append(squares @ (1, 1, 1, 0.01, 0.02, 0.025) / 2 + G * height)
    assert [x for x in keeps_energy(np.array(energies)) if not x.holds] == []
