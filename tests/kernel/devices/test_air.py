"""The atmosphere, the wind and the magnetic field, as the sensors of an aircraft read them."""

from math import cos, pi, sqrt

import pytest
from pygeomag import GeoMag
from pytest import approx

from harness import YOKE, values
from model_files import OBJ, png
from puppet import INVALID, NOT_FOUND, physics
from robots import cube, joint, link, scene_of


def post(position=(0, 0, 0), **sensors):
    return cube(base="fixed", position=position, sensors=sensors)


def test_pressure_and_density_are_those_of_the_standard_atmospheres_table(yoke):
    table = {
        -1000: (113930, 1.3470),
        0: (101325, 1.2250),
        5000: (54048, 0.73643),
        15000: (12112, 0.19476),
        30000: (1197.0, 0.018410),
        50000: (79.779, 0.0010269),
        80000: (1.0524, 1.8458e-5),
    }
    sensors = {"b": {"type": "barometer"}, "a": {"type": "airspeed"}}
    scene = {"origin": {"latitude": 0, "longitude": 0, "altitude": 400}, "wind": [-10, 3, 0]}
    scene["objects"] = {f"at{h}": post((0, 0, h - 400), **sensors) for h in table}
    state = yoke.check(scene)
    for h, (pressure, density) in table.items():
        assert values(state, f"at{h}/sensors/b/pressure") == approx([pressure], rel=2e-4)
        assert values(state, f"at{h}/sensors/a/pressure") == approx([50 * density], rel=2e-4)
        assert values(state, f"at{h}/sensors/a/speed") == approx([10])


@pytest.mark.parametrize("place", [(47.4, 8.5, 488), (-80, -120, 30000), (90, 0, 0)])
def test_the_field_is_the_world_magnetic_models_in_the_sensors_axes(yoke, place):
    origin = dict(zip(("latitude", "longitude", "altitude"), place, strict=True)) | {"heading": 90}
    compass = post(m={"type": "magnetometer", "rpy": [pi, 0, 0]})  # north, east and down
    field = GeoMag(coefficients_file="wmm/WMM_2025.COF").calculate(*place[:2], place[2] / 1e3, 2025)
    found = values(yoke.check({"origin": origin, "objects": {"it": compass}}), "it/sensors/m/field")
    assert [x * 1e9 for x in found] == approx([field.x, field.y, field.z], abs=0.5)


def test_wind_has_its_shear_and_gusts_can_be_set_and_is_saved(yoke):
    wind = {"velocity": [4, 2, 1], "shear": 0.5, "height": 4, "gust": [0, 6, 0]}
    wind |= {"gust_start": 0.1, "gust_duration": 0.06, "gust_period": 0.2}
    sensors = {k: {"type": k} for k in ("anemometer", "barometer", "magnetometer")}
    scene = {"origin": {"latitude": 0, "longitude": 0, "heading": 90}, "wind": wind}
    scene |= {"atmosphere": {"pressure": 9e4}, "magnetic_field": [1e-5, 2e-5, 3e-5]}
    sim = physics(yoke, scene | {"objects": {"it": post((0, 0, 16), **sensors)}})
    felt = "it/sensors/anemometer/velocity"
    for steps, gust in (0, 0), (110, 3 - 3 * cos(pi / 3)), (20, 6), (100, 0), (100, 6):
        sim("step", steps)
        assert sim[felt] == approx([4 + gust, -8, 1])  # north and west
    yoke("ctl", "save", "w.sdf")
    saved = yoke.check(yoke.folder / "w.sdf", steps=330)
    for path in felt, "it/sensors/barometer/pressure", "it/sensors/magnetometer/field":
        assert values(saved, path) == approx(sim[path], rel=1e-12)
    assert sim["it/sensors/magnetometer/field"] == approx([2e-5, -1e-5, 3e-5])

    sim.set("wind", [0, -1, 0])
    assert sim[felt] == approx([4, 0, 0]) and sim.get("wind/velocity") == [0, -1, 0]
    sim.snapshot("state")
    assert "'wind/shear' is 2; expected an exponent" in sim.set("wind/shear", [2], expect=INVALID)
    assert "wind/turbulence" in sim.set("wind/turbulance", [2], expect=NOT_FOUND)
    sim("reset", "-", "wind/shear=0")
    sim("latest")
    assert sim[felt] == approx([2, -4, 1])
    sim.restore("state")
    assert sim.get("wind") == [0, -1, 0] and sim.get("wind/shear") == [0.5]


def test_a_rangefinder_meets_every_kind_of_shape_but_not_its_own_vehicle(yoke):
    yoke.write("t.obj", OBJ)
    yoke.write("h.png", png(3))
    shapes = {  # and the height of each, 0.3 m or 0.1 m from its origin along x
        "box": ({"box": [1, 1, 2]}, 0.3, 1),
        "ball": ({"sphere": 0.5}, 0.3, 0.4),
        "egg": ({"ellipsoid": [1, 3, 4]}, 0.3, 1.6),
        "can": ({"cylinder": {"radius": 0.5, "length": 3}}, 0.3, 1.5),
        "pill": ({"capsule": {"radius": 0.5, "length": 2}}, 0.3, 1.4),
        "mesh": ({"mesh": "t.obj", "scale": 2}, 0.1, 0.25 * (1 - 0.1)),
        "hill": ({"heightmap": "h.png", "size": [2, 2, 1]}, 0.3, 0.65),
        "missed": ({"cylinder": {"radius": 0.29, "length": 3}}, 0.3, -3),
    }
    down = {"type": "rangefinder", "rpy": [0, pi / 2, 0]}
    objects, sensors = {}, {}
    for i, (name, (shape, x, _)) in enumerate(shapes.items()):
        objects[name] = {"shape": shape, "base": "fixed", "position": [0, 5 * i + 5, 3]}
        sensors[name] = down | {"position": [x, 5 * i + 5 + 1e-7, 0]}
    sensors["slanted"] = down | {"rpy": [0, pi / 4, 0]}
    sensors["sideways"] = {"type": "rangefinder", "position": [-4, 25.3, -6.5]}
    sensors["far"] = down | {"range": [0, 9], "resolution": 0.01, "rate": 100, "delay": 0.002}
    sensors["near"] = down | {"range": [11, 20]}
    objects["it"] = post((0, 0, 10), **sensors)
    objects["load"] = cube(parent="it/base", position=[0, 0, -1])
    sim = physics(yoke, {"ground": True, "objects": objects})
    sim("step", 15)
    sim.snapshot("state")
    sim.restore("state")
    expected = {name: 7 - top for name, (_, _, top) in shapes.items()}
    expected |= {"slanted": 10 * sqrt(2), "sideways": 3.6}
    assert {x: sim[f"it/sensors/{x}/range"][0] for x in expected} == approx(expected, abs=1e-5)
    for name, reading in ("far", "inf"), ("near", "-inf"):
        assert yoke("ctl", "get", f"it/sensors/{name}/range").stdout.split() == [reading]


def test_faults_of_sensors_and_controls_come_and_go_and_last_through_files(yoke):
    robot = {
        "rotors": {"fan": {"rise_time": 0, "fall_time": 0}},
        "controls": {"fan": {"mode": "rotor", "value": 100}, "flap": "prescribed"},
        "sensors": {"gps": {"type": "gps"}, "angle": {"type": "joint", "joint": "fan"}},
    }
    parts = [link(x, 1) + joint(x, "continuous", "base", x) for x in ("fan", "flap")]
    scene = {"origin": {"latitude": 47, "longitude": 8}, "clock": {"wait_for": []}}
    sim = physics(yoke, scene_of(yoke, *parts, scene=scene, **robot))

    def change(*settings):
        yoke("ctl", "set", *(f"robot/{x}" for x in settings))
        sim("step", 20)
        return sim["robot/joints/velocity"][0], sim["robot/joints/position"][1]

    assert change("control[flap]=0.2") == approx((100, 0.2), abs=1e-3)
    angle = sim["robot/sensors/angle/position"]
    faults = "control/stuck[flap]=1", "sensors/gps/lost=1", "sensors/angle/stuck=1"
    assert change(*faults, "control/loss[fan]=0.25") == approx((75, 0.2), abs=1e-3)
    assert change("control[flap]=-0.5", "control/loss[fan]=1") == approx((0, 0.2), abs=1e-3)
    sim.snapshot("state")
    yoke("ctl", "save", "w.sdf")
    sim("reset", "-")
    sim("latest")
    assert sim["robot/sensors/gps/fix"] == approx([47, 8, 0])
    sim.restore("state")
    assert yoke("ctl", "get", "robot/sensors/gps/fix").stdout.split() == ["nan"] * 3
    assert sim["robot/sensors/angle/position"] == angle
    mended = "control/stuck=0", "control/loss=0", "sensors/gps/lost=0", "sensors/angle/stuck=0"
    assert change(*mended, "control/offset[flap]=-0.1") == approx((100, -0.6), abs=1e-3)
    assert sim["robot/sensors/gps/fix"] == approx([47, 8, 0])
    assert sim["robot/sensors/angle/position"] == sim["robot/joints/position"][:1]
    assert "a share from 0 to 1" in sim.set("robot/control/loss", [2], expect=INVALID)
    saved = yoke(
        "run",
        "--name",
        f"{yoke.name}-2",
        "w.sdf",
        "--",
        YOKE,
        "ctl",
        "get",
        "robot/control/loss[fan]",
    )
    assert saved.stdout.split()[-1] == "1"


def test_a_light_body_under_a_large_parachute_settles_to_its_terminal_velocity(yoke, engine):
    def chute(*position):
        return {"chute": {"type": "drag", "area": 3, "position": position}}

    thrown = {"shape": {"sphere": 0.1}, "mass": 0.5, "twist": [40, 0, -40, 0, 0, 0]}
    objects = {
        "centred": thrown | {"devices": chute(0, 0, 0)},
        "hanging": thrown | {"devices": chute(0.5, 0.5, 0.5), "position": [0, 5, 0]},
        "carrier": thrown | {"mass": 0.499, "position": [0, 10, 0]},
        "pack": cube(mass=0.001, parent="carrier/base", devices=chute(0, 0, 1)),
    }
    state = yoke.check({"clock": {"step": 0.004}, "objects": objects}, steps=1000)
    for name in "centred", "hanging", "carrier":
        terminal = sqrt(2 * 0.5 * 9.81 / (1.225 * 3))
        assert values(state, f"{name}/twist")[2] == approx(-terminal, rel=0.01), (engine, name)


WING = {"type": "wing", "lift": {"joint": 1}}
PROPELLER = {"type": "propeller", "joint": "j", "diameter": 0.2, "advance_ratio": [0, 1]}


@pytest.mark.parametrize(
    ("scene", "device", "words"),
    [
        ({"wind": [1, 2]}, None, "[east, north, up]"),
        ({"wind": {"sheer": 0.1}}, None, "did you mean 'shear'"),
        ({"atmosphere": {"temperature": 15}}, None, "expected kelvin"),
        ({}, WING, "give it one 'joint'"),
        ({}, {"type": "wing", "stall_angle": 15}, "such as 15 deg"),
        ({}, {"type": "wing", "incidence": 3}, "such as 5 deg"),
        ({}, {"type": "airframe", "joints": "j", "roll": {"joints": [1, 2]}}, "each of its 1"),
        ({}, PROPELLER, "as many numbers"),
        ({}, PROPELLER | {"advance_ratio": [1, 0]}, "rising numbers"),
    ],
)
def test_a_bad_key_is_refused_with_its_line_and_what_would_be_right(yoke, scene, device, words):
    parts = link("a", 1), joint("j", "continuous", "base", "a")
    scene = scene_of(yoke, *parts, scene=scene, devices={"it": device} if device else {})
    error = yoke("check", yoke.scene(scene), status=2).stderr
    assert words in error and "scene.yaml:" in error
