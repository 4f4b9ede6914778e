"""The forces and sensors that Gazebo's and PX4's tags describe, also once they are saved."""

from math import asin, atan2, cos, degrees, exp, hypot, pi, radians, sin, sqrt

import numpy as np
from pytest import approx

from harness import YOKE, values
from robots import spaced

FLAP = 0.1


def tags(**children):
    text = {k: spaced(v) if isinstance(v, tuple) else v for k, v in children.items()}
    return "".join(f"<{k}>{v}</{k}>" for k, v in text.items())


def plugin(file, **children):
    return f'<plugin filename="{file}" name="gz::sim::systems::It">{tags(**children)}</plugin>'


def on_balance(name, parts, pose="0 0 0 0 0 0"):
    """The link "body" on a sensor of force and torque, with a "flap" on the joint "hinge"."""
    return f"""<model name="{name}"><pose>{pose}</pose><link name="stand"/><link name="body"/>
      <link name="flap"/>
      <joint name="anchor" type="fixed"><parent>world</parent><child>stand</child></joint>
      <joint name="mount" type="fixed"><parent>stand</parent><child>body</child>
        <sensor name="balance" type="force_torque"/></joint>
      <joint name="hinge" type="revolute"><parent>body</parent><child>flap</child>
        <axis><xyz>0 0 1</xyz></axis></joint>{parts}</model>"""


def world(yoke, *parts):
    text = f'<world name="w"><gravity>0 0 0</gravity>{"".join(parts)}</world>'
    return yoke.write("world.sdf", f'<sdf version="1.9">{text}</sdf>')


def wrenches(yoke, wind, models, **keys):
    """What each model's balance reads; then the same from the world as Yoke saves it."""
    stands = (on_balance(name, parts) for name, parts in models.items())
    world(yoke, f"<wind>{tags(linear_velocity=wind)}</wind>", *stands)
    scene = yoke.scene({"world": "world.sdf", "objects": dict.fromkeys(models, keys)})
    assert "warning" not in yoke("run", scene, "--", YOKE, "ctl", "save", "saved.sdf").stderr
    again = {"world": "saved.sdf", "objects": dict.fromkeys(models, keys)}
    for state in yoke.check(scene, steps=50), yoke.check(again, steps=50):
        yield {
            name: [
                x for k in ("force", "torque") for x in values(state, f"{name}/sensors/balance/{k}")
            ]
            for name in models
        }


def test_lift_drag_gives_its_coefficients_before_and_past_the_stall(yoke, engine):
    def wing(file="gz-sim-lift-drag-system", **changes):
        keys = {"link_name": "body", "cp": (2, 0, 0), "forward": (0, -1, 0), "upward": (0, 0, 3)}
        keys |= {"area": 0.5, "air_density": 1.1, "alpha_stall": 0.3, "cla": 4, "cla_stall": -2}
        keys |= {"cda": 0.2, "cda_stall": 1.5, "cma": 0.5, "cma_stall": 0.1, "cm_delta": 0.3}
        return plugin(file, **keys | {"control_joint_name": "hinge"} | changes)

    def expected(lift, drag, pitch, sweep=101 / 110):
        lift, drag, pitch = lift * sweep + 4 * FLAP, drag * sweep, pitch * sweep + 0.3 * FLAP
        scale = 1.1 / 2 * 101 * 0.5
        y, z = scale * np.array([10 * drag - lift, 10 * lift + drag]) / sqrt(101)
        return [0, y, z, -scale * pitch, -2 * z, 2 * y]

    alpha = atan2(1, 10)
    cases = {
        "plain": (wing(), expected(4 * alpha, 0.2 * alpha, 0.5 * alpha)),
        "scoped": (
            wing(link_name="scoped::body", control_joint_name="scoped::hinge", a0=pi),
            expected(4 * alpha, 0.2 * alpha, 0.5 * alpha),
        ),
        "stalled": (wing(a0=0.5 - alpha), expected(1.2 - 0.4, 0.06 + 0.3, 0.15 + 0.02)),
        "inverted": (wing(a0=-1.3 - alpha), expected(0, 0.06 + 1.5, -0.15 - 0.1)),
        "classic": (
            wing("libLiftDragPlugin.so"),
            expected(4 * alpha, 0.2 * alpha, 0.5 * alpha, sqrt(101 / 110)),
        ),
        "backwards": (wing(forward=(0, 1, 0)), [0] * 6),
        "three": (3 * wing(area=0.5 / 3), expected(4 * alpha, 0.2 * alpha, 0.5 * alpha)),
    }
    models = {name: parts for name, (parts, _) in cases.items()}
    for found in wrenches(yoke, (3, 10, 1), models, initial={"hinge": FLAP}):
        for name, (_, wrench) in cases.items():
            assert found[name] == approx(wrench, rel=1e-5, abs=1e-5), (engine, name)


def test_advanced_lift_drag_gives_its_derivatives_and_a_flat_plate_past_the_stall(yoke):
    surface = tags(name="hinge", direction=-1, CL_ctrl=0.01, Cell_ctrl=0.002, index=0)
    keys = {"link_name": "body", "area": 0.5, "AR": 8, "eff": 0.9, "air_density": 1.2}
    keys |= {"CL0": 0.2, "CLa": 5, "CD0": 0.03, "CYb": -0.3, "Cellb": -0.1, "Cenb": 0.07}
    keys |= {"Cem0": 0.05, "Cema": -0.6, "Cema_stall": -0.1, "control_surface": surface}
    stalls = {"flying": 1.5, "stalled": 0.1}
    file = "gz-sim-advanced-lift-drag-system"
    models = {name: plugin(file, alpha_stall=x, **keys) for name, x in stalls.items()}
    alpha, beta, flap = atan2(3, 10), asin(2 / sqrt(113)), -degrees(FLAP)
    for found in wrenches(yoke, (-10, 2, 3), models, initial={"hinge": FLAP}):
        for name, stall in stalls.items():
            a, b = exp(-15 * (alpha - stall)), exp(15 * (alpha + stall))
            blend = (1 + a + b) / ((1 + a) * (1 + b))
            lift = (1 - blend) * (0.2 + 5 * alpha) + blend * 2 * sin(alpha) ** 2 * cos(alpha)
            lift += 0.01 * flap
            drag = (1 - blend) * (0.03 + lift**2 / (pi * 8 * 0.9))
            drag += blend * 2 / (1 + exp(-0.224 - 0.115 * 8)) * sin(alpha) ** 2
            pitch = 0.05 - 0.6 * min(alpha, stall) - 0.1 * max(alpha - stall, 0)
            forward, up = (
                lift * sin(alpha) - drag * cos(alpha),
                lift * cos(alpha) + drag * sin(alpha),
            )
            moments = 2 * (-0.1 * beta + 0.002 * flap), -0.25 * pitch, -2 * 0.07 * beta
            wrench = 0.6 * 109 * 0.5 * np.array([forward, 0.3 * beta, up, *moments])
            assert found[name] == approx(wrench, rel=1e-5), name


def test_rotors_work_against_the_wind_as_each_plugin_has_it(yoke, engine):
    keys = {"jointName": "hinge", "turningDirection": "cw", "motorConstant": 0.01}
    keys |= {
        "momentConstant": 0.1,
        "rotorDragCoefficient": 0.002,
        "rollingMomentCoefficient": 0.003,
    }
    keys |= {"timeConstantUp": 0, "reversible": "true"}
    files = {"gz": "gz-sim-multicopter-motor-model-system", "px4": "libgazebo_motor_model.so"}
    models = {name: plugin(file, **keys) for name, file in files.items()}
    controls = {"hinge": {"mode": "rotor", "value": -20}}
    for found in wrenches(yoke, (4, 0, -5), models, controls=controls):
        assert found["gz"] == approx([0.16, 0, -4, -0.24, 0, -0.4], abs=1e-3), engine
        assert found["px4"] == approx([0.16, 0, -4 * (1 - 5 / 25), 0.24, 0, -0.4], abs=1e-3)


def test_the_winds_plugins_blow_the_links_that_ask_for_it(yoke):
    leaf = """<model name="{}"><link name="l"><inertial><mass>3</mass></inertial>
      <enable_wind>{}</enable_wind></link></model>"""
    path = world(
        yoke,
        plugin("libgazebo_wind_plugin.so", windVelocityMean=5, windDirectionMean=(0, 2, 0)),
        plugin("gz-sim-wind-effects-system", force_approximation_scaling_factor=2),
        leaf.format("blown", "true"),
        leaf.format("still", "false"),
    )
    state = yoke.check(path, steps=500)
    assert values(state, "blown/twist") == approx([0, 5 * (1 - exp(-1)), 0, 0, 0, 0], abs=0.01)
    assert values(state, "still/twist") == [0] * 6


def noise(deviation):
    return f'<noise type="gaussian">{tags(stddev=deviation)}</noise>'


def test_flight_sensors_have_the_errors_of_their_tags_in_si_units(yoke):
    scan = tags(scan=tags(horizontal=tags(samples=1, min_angle=0)), range=tags(min=0.1, max=30))
    sensors = {
        "baro": ("air_pressure", tags(air_pressure=tags(pressure=noise(3)))),
        "gauss": ("magnetometer", tags(magnetometer=tags(x=noise(1e-4)))),
        "tesla": ("magnetometer", tags(magnetometer=tags(x=noise(2e-7)))),
        "pitot": ("gps", plugin("libgazebo_airspeed_plugin.so")),
        "gps": ("gps", plugin("libgazebo_gps_plugin.so", gpsNoise="true")),
        "navsat": ("navsat", ""),
        "laser": ("gpu_lidar", tags(pose=(0, 0, 0, 0, radians(30), 0), lidar=scan)),
        "sonar": ("sonar", tags(sonar=tags(max=9))),
    }
    parts = "".join(f'<sensor name="{k}" type="{t}">{x}</sensor>' for k, (t, x) in sensors.items())
    plugins = plugin("libgazebo_imu_plugin.so", linkName="l", gyroscopeNoiseDensity=1e-3)
    plugins += plugin("libgazebo_magnetometer_plugin.so") + plugin("libgazebo_barometer_plugin.so")
    model = (
        f'<model name="m"><pose>0 0 4 0 0 0</pose><link name="l">{parts}</link>{plugins}</model>'
    )
    place = tags(spherical_coordinates=tags(latitude_deg=47.4, longitude_deg=8.5))
    world(yoke, place, tags(magnetic_field=(6e-6, 2.3e-5, -4.2e-5)), model)
    expected = {
        "baro/noise/pressure": 3,
        "gauss/noise/field[x]": 1e-8,
        "tesla/noise/field[x]": 2e-7,
        "pitot/noise/pressure": 1,
        "gps/delay": 0.12,
        "imu/noise/angular_velocity[x]": 1e-3 * sqrt(250),
        "magnetometer_3/noise/field[x]": 4e-4 * sqrt(100) * 1e-4,
        "barometer_2/rate": 50,
        "navsat/velocity[x]": 0,
        "laser/range": 8,
        "sonar/range": 4,
    }
    started = yoke.start({"world": "world.sdf", "ground": True})
    for path, value in expected.items():
        found = yoke("ctl", "get", f"m/sensors/{path}").stdout.split()[-1]
        assert float(found) == approx(value, rel=1e-4), path
    east, north, _ = values(yoke.dump(), "m/sensors/tesla/field")
    assert degrees(atan2(east, north)) == approx(3.4, abs=1.5)  # Zurich's, and not SDF's 14.6
    assert hypot(east, north) == approx(21.5e-6, rel=0.05)
    yoke("ctl", "stop")
    assert "warning" not in started.communicate()[1]
