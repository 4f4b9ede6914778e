"""One object never changes how an unrelated one behaves, and their order changes only rounding."""

import itertools
import math

import mujoco
import pytest
from pytest import approx

from harness import G, values
from robots import cube, joint, link, scene_of

OPTIONS = [
    "",
    'cone="pyramidal" impratio="1"',
    'cone="elliptic" impratio="100"',
    'noslip_iterations="10"',
    'integrator="RK4"',
    'integrator="Euler" solver="PGS" iterations="2"',
    'integrator="implicit" solver="CG" tolerance="0.01"',
    'density="1000"',
    'viscosity="5"',
    'density="1.2" wind="10 0 0"',
]


def mjcf(option):
    return f"""<mujoco><option {option}/><worldbody><body><freejoint/>
        <geom size="0.1" mass="1"/></body></worldbody></mujoco>"""


def visitor(yoke, name, option, y):
    return {"model": yoke.write(f"{name}.xml", mjcf(option)).name, "position": [0, y, 50]}


def workshop(yoke):
    """On a slope: a box that holds, one that slides, a thrown one, and two loaded hinges."""
    parts = [link(x, 1, 0.01, (0.5, 0, 0)) for x in ("sprung", "stuck")]
    parts += [joint(f"{x}_hinge", "continuous", "base", x, (0, 1, 0)) for x in ("sprung", "stuck")]
    controls = {"sprung_hinge": {"mode": "position", "kp": 20}, "stuck_hinge": "passive"}
    scene = scene_of(yoke, *parts, controls=controls, joints={"stuck_hinge": {"friction": 6}})
    scene["objects"] |= {
        "held": cube(position=[0, 2, 0.1], friction=0.5),
        "sliding": cube(position=[0, 4, 0.1], friction=0.2),
        "thrown": cube(position=[0, 6, 20], twist=[3, 0, 0, 1, 2, 3]),
    }
    downhill = G * math.sin(0.43) / math.sqrt(2)
    gravity = [downhill, downhill, -G * math.cos(0.43)]
    return scene | {"ground": True, "gravity": gravity, "clock": {"step": 0.001}}


def outcome(yoke, scene, names):
    signals = yoke.check(scene, steps=1000)["signals"]
    paths = [x for x in sorted(signals) if x.partition("/")[0] in names and x.endswith("/pose")]
    return [number for path in paths for number in signals[path]["values"]]


@pytest.mark.parametrize("option", OPTIONS)
def test_an_mjcf_object_and_its_options_change_no_other_object(yoke, option):
    scene = workshop(yoke)
    names = list(scene["objects"])
    alone = outcome(yoke, scene, names)
    scene["objects"] = {"visitor": visitor(yoke, "visitor", option, -20)} | scene["objects"]
    assert outcome(yoke, scene, names) == approx(alone, abs=1e-5)


def test_each_mjcf_object_keeps_its_own_medium_in_any_order(yoke):
    media = {"vacuum": "", "honey": 'viscosity="2"', "gale": 'density="1.2" wind="10 0 0"'}
    expected = {}
    for name, option in media.items():
        model = mujoco.MjModel.from_xml_string(mjcf(f'timestep="0.001" {option}'))
        data = mujoco.MjData(model)
        mujoco.mj_step(model, data, 1000)
        expected[name] = approx(data.qvel[:3].tolist(), rel=0.005, abs=1e-9)
    for order in itertools.permutations(media):
        objects = {x: visitor(yoke, x, media[x], 2 * i) for i, x in enumerate(order)}
        state = yoke.check({"clock": {"step": 0.001}, "objects": objects}, steps=1000)
        assert {name: values(state, f"{name}/twist")[:3] for name in media} == expected


def test_the_order_of_objects_changes_only_rounding(yoke, engine):
    scene = workshop(yoke)
    scene["objects"]["rider"] = cube(0.1, position=[0.02, 2.01, 0.26], friction=0.6)
    scene["objects"]["ball"] = {"shape": {"sphere": 0.05}, "position": [-0.5, 1.5, 0.05]}
    names = list(scene["objects"])
    forwards = outcome(yoke, scene, names)
    scene["objects"] = dict(reversed(scene["objects"].items()))
    assert outcome(yoke, scene, names) == approx(forwards, abs=1e-5)


def test_a_heavy_crash_elsewhere_changes_nothing(yoke, engine):
    scene = workshop(yoke)
    names = list(scene["objects"])
    alone = outcome(yoke, scene, names)
    for i in range(3):
        crate = cube(2, position=[0.3 * i, -50, 2.5 * i], mass=1000, twist=[0, 0, -10, 0, 3, 0])
        scene["objects"][f"crate{i}"] = crate | {"restitution": 0.5 * (i == 1)}
    assert outcome(yoke, scene, names) == alone
