"""The errors and delays of sensors and controls, against their formulas."""

import math

import numpy as np
import pytest
import yoke
from pytest import approx

from harness import G
from robots import cube, joint, link, scene_of, wheel

STEP = 0.001
GYRO = "box/sensors/imu/angular_velocity"


def box(harness, step=STEP, twist=(0,) * 6, **sensors):
    scene = {"gravity": [0, 0, 0], "clock": {"step": step}}
    scene["origin"] = {"latitude": 47, "longitude": 8}
    scene["objects"] = {"box": cube(twist=twist, sensors=sensors)}
    return yoke.launch(harness.scene(scene))


def follow(sim, steps, *paths):
    """Each signal in the newest frame and the next `steps`."""
    frames = (sim.step() if i else sim.latest() for i in range(steps + 1))
    rows = [[frame[path].copy() for path in paths] for frame in frames]
    return [np.array(column) for column in zip(*rows, strict=True)]


def test_a_sample_is_taken_at_its_rate_rounded_held_and_shown_after_its_delay(harness):
    errors = {"bias": {"position": [1, 2, 3]}, "resolution": {"position": [0.25, 0, 0]}}
    slow, late = {"type": "motion", "rate": 30}, {"type": "motion", "delay": 0.007}
    both = slow | late | errors
    with box(harness, twist=[9, 1, 0, 0, 0, 0], slow=slow, late=late, both=both) as sim:
        names = "slow", "late", "both"
        seen = follow(sim, 200, *(f"box/sensors/{name}/position" for name in names))
        assert [(x.period, x.delay) for x in sim.sensors()] == [
            (1 / 30, 0),
            (0, 0.007),
            (1 / 30, 0.007),
        ]
    now = np.arange(201)
    before = np.maximum(now - 7, 0)

    def sampled(steps):
        return np.ceil(np.floor(steps * 0.03 + 1e-9) / 0.03 - 1e-9) * STEP

    assert seen[0][:, 1] == approx(sampled(now))
    assert seen[1][:, 1] == approx(before * STEP)
    assert seen[2][:, 1] == approx(sampled(before) + 2)
    assert seen[2][:, 0] == approx(np.round((9 * sampled(before) + 1) * 4) / 4)


def allan_deviation(rates, count):
    angles = np.cumsum(rates, axis=0)
    second = angles[2 * count :] - 2 * angles[count:-count] + angles[: -2 * count]
    return math.sqrt(np.mean(second**2) / 2) / count


def test_the_allan_deviation_of_an_imu_follows_from_its_keys(harness):
    """IEEE 952 has N / sqrt(tau) for white noise, K sqrt(tau / 3) for a random walk, and the last
    formula for a drift that decays."""
    rate, n, k, time = 50, 0.002, 0.004, 0.2
    both = ("angular_velocity", "acceleration")
    imu = {"type": "imu", "rate": rate, "noise": dict.fromkeys(both, n * math.sqrt(rate))}
    imu |= {"drift": {both[0]: k, both[1]: 10 * k}, "drift_time": {both[1]: time}}
    with box(harness, 0.01, **{f"imu{i}": imu for i in range(4)}) as sim:
        paths = [f"box/sensors/imu{i}/{name}" for name in both for i in range(4)]
        assert sim.elements(paths[0])[0].variance == approx(n * n * rate)
        seen = [x[::2] for x in follow(sim, 20000, *paths)]
    for tau in 0.02, 0.2, 1, 4:
        count, kept = round(tau * rate), math.exp(-tau / time)
        walk = k * k * tau / 3
        decay = (10 * k * time) ** 2 / tau * (1 - time / (2 * tau) * (3 - 4 * kept + kept**2))
        tolerance = 3 / math.sqrt(2 * 12 * 200 / tau) + 0.02
        for rates, drift in (seen[:4], walk), (seen[4:], decay):
            expected = math.sqrt(n * n / tau + drift)
            assert allan_deviation(np.hstack(rates), count) == approx(expected, rel=tolerance), tau


def test_the_seed_draws_a_bias_that_stays_through_the_run(harness):
    keys = {"bias": [5, 0, 0], "bias_spread": [0.5, 0, 0.1], "bias_magnitude": [0, 2, 3]}
    imu = {key: {"angular_velocity": value} for key, value in keys.items()}
    with box(harness, imu={"type": "imu"} | imu) as sim:
        x, y, z = np.array([sim.reset(seed)[GYRO].copy() for seed in range(400)]).T
        assert (follow(sim, 5, GYRO)[0] == [x[-1], y[-1], z[-1]]).all()
    assert (x.mean(), x.std()) == approx((5, 0.5), abs=0.08)
    assert set(y) == {-2, 2} and abs(y.mean()) < 0.3
    assert (abs(z).mean(), abs(z).std()) == approx((3, 0.1), abs=0.02)


def test_a_gps_has_its_errors_in_metres_and_may_measure_velocity(harness):
    errors = {"bias": {"fix": [30, 40, 5], "velocity": 1}, "resolution": {"fix": [0, 0, 4]}}
    gps = {"type": "gps", "velocity": True} | errors
    with box(harness, twist=[1, 2, 3, 0, 0, 0], gps=gps, plain={"type": "gps"}) as sim:
        frame = sim.latest()
        north, east, up = frame["box/sensors/gps/fix"] - [47, 8, 0]
        assert (east * 76056, north * 111171, up) == approx((30, 40, 4), abs=0.01)
        assert frame["box/sensors/gps/velocity"] == approx([2, 3, 4])
        assert [x.signal_count for x in sim.sensors()] == [2, 1]


def test_an_imu_and_a_force_sensor_report_in_the_frames_that_they_name(harness):
    tilt, imu = math.pi / 3, {"type": "imu", "link": "arm"}
    load = {"type": "force_torque", "joint": "a", "rpy": [0, 0, 1]}
    sensors = {
        "start": imu | {"reference": "start"},
        "ned": imu | {"rpy": [math.pi, 0, 0], "reference_rpy": [math.pi, 0, math.pi / 2]},
        "parent": load | {"frame": "parent"},
        "child": load | {"frame": "child", "direction": "parent_to_child"},
    }
    parts = link("arm", 2), joint("a", "continuous", "base", "arm", (0, 1, 0))
    initial = {"a": {"position": tilt, "velocity": 1}}
    with yoke.launch(
        harness.scene(scene_of(harness, *parts, initial=initial, sensors=sensors))
    ) as sim:
        start, ned, parent, child = follow(
            sim,
            100,
            *(
                f"robot/sensors/{x}"
                for x in ("start/rpy", "ned/rpy", "parent/force", "child/force")
            ),
        )
    assert start[-1] == approx([0, 0.1, 0], abs=1e-6)
    assert ned[0] == approx([0, -tilt, math.pi / 2], abs=1e-9)
    assert parent[-1] == approx([0, 0, -2 * G], abs=1e-6)
    assert child[0] == approx([-2 * G * math.sin(tilt), 0, 2 * G * math.cos(tilt)], abs=1e-6)


def test_a_control_is_delayed_then_lags_then_crosses_its_backlash(harness):
    control = {"mode": "effort", "value": 1, "delay": 0.005, "lag": 0.02, "backlash": 0.4}
    with yoke.launch(harness.scene(wheel(harness, mode=control))) as sim:
        draft = sim.claim("robot")
        draft[0] = 3
        efforts, shown = follow(sim, 600, "robot/joints/effort", "robot/control")
        lagged = 3 - 2 * np.exp(-np.maximum(np.arange(601) - 5, 0) * STEP / 0.02)
        assert efforts[:, 0] == approx(np.maximum(1, lagged - 0.2))
        assert (shown[1:] == 3).all()
        for wanted, effort in (2.7, 2.8), (2, 2.2):
            draft[0] = wanted
            assert follow(sim, 600, "robot/joints/effort")[0][-1] == approx(effort)


def test_rotors_actuators_events_and_gimbals_are_delayed_too(harness):
    harness.write(
        "m.xml",
        """<mujoco><worldbody><body><joint name="j"/><geom size=".1"/></body></worldbody>
        <actuator><motor name="m" joint="j"/></actuator></mujoco>""",
    )
    eye = {"type": "camera", "gimbal": True, "control_delay": 0.006}
    scene = scene_of(
        harness,
        link("fan", 1) + joint("fan", "continuous", "base", "fan"),
        link("jaw", 1) + joint("jaw", "prismatic", "base", "jaw", (1, 0, 0)),
        rotors={"fan": {"delay": 0.003}},
        events={"grip": {"active": {"jaw": 1}, "inactive": {"jaw": 0}, "delay": 0.004}},
        sensors={"eye": eye},
        scene={"adapters": {"optics": False}},
    )
    scene["objects"]["m"] = {
        "model": "m.xml",
        "controls": {"m": {"mode": "actuator", "delay": 0.005}},
    }
    with yoke.launch(harness.scene(scene)) as sim:
        for claim in "robot", "robot/eye", "m":
            sim.claim(claim)[:] = 1
        seen = follow(
            sim, 9, "robot/joints/velocity", "m/joints/velocity", "robot/sensors/eye/pose"
        )
    moves = abs(np.hstack(seen)[:, [0, 1, 2, -1]]) > 1e-9
    assert list(moves.argmax(axis=0)) == [4, 5, 6, 7]


def test_keys_are_set_at_a_reset_or_meanwhile_and_a_snapshot_goes_on_with_the_same_bits(harness):
    encoder = {"type": "joint", "joint": "hinge", "rate": 70, "drift": {"position": 1}}
    scene = harness.scene(wheel(harness, sensors={"e": encoder, "imu": {"type": "imu"}}))
    paths = "robot/sensors/e/position", "robot/sensors/imu/angular_velocity", "robot/joints/effort"
    changes = {"robot/sensors/e/delay": 0.01, "robot/control/delay[hinge]": 0.008}
    changes |= {"robot/control/lag": 0.01, "robot/sensors/imu/noise/angular_velocity": 0.5}
    changes |= {"robot/sensors/imu/drift/angular_velocity": [1, 0, 0]}

    def run(sim, steps, effort):
        sim.claim("robot")[0] = effort
        return np.hstack(follow(sim, steps, *paths))

    with yoke.launch(scene) as sim:
        plain = run(sim, 30, 1)
        sim.reset(overrides=changes)
        assert sim.elements(paths[1])[2].variance == 0.25
        changed = run(sim, 30, 1)
        assert not changed[:9, -1].any() and not changed[:25, 0].any() and changed[25, 0]
        sim.set({"robot/sensors/imu/bias/angular_velocity[z]": 100})
        assert list(sim.get("robot/sensors/imu/bias/angular_velocity")) == [0, 0, 100]
        run(sim, 3, -2)
        sim.snapshot(harness.folder / "mid")
        rest = run(sim, 40, 5)
        assert rest[:, 3] == approx(100, abs=3)
        sim.reset()
        assert (run(sim, 30, 1) == plain).all()
        for path, cause in (
            ("robot/sensors/imu/bias/acceleratoin", "did you mean 'bias/acceleration'"),
            ("robot/sensors/imu/noise", "needs a quantity; expected 'noise/acceleration', "),
            ("robot/sensors/gyro/rate", "nothing called 'gyro'"),
            ("robot/sensors/e/delay", "expected seconds, and at most"),
            ("robot/control/delay", "expected seconds, and at most"),
        ):
            with pytest.raises(yoke.Error, match=cause):
                sim.set({path: 1e6})
    with yoke.launch(scene) as sim:
        sim.restore(harness.folder / "mid")
        assert (run(sim, 40, 5) == rest).all()


def test_a_delayed_output_grows_with_its_object(harness):
    sensors = {"d": {"type": "dynamics", "delay": 0.002}}
    with yoke.launch(harness.scene(wheel(harness, 3, sensors=sensors))) as sim:
        sim.claim("robot")
        sim.add_link("robot", "tip", {"shape": {"sphere": 1}, "mass": 2, "joint": "prismatic"})
        assert follow(sim, 5, "robot/sensors/d/mass_matrix")[0][-1] == approx([3, 0, 0, 2])


def test_a_delayed_base_stays_where_it_is_put(harness):
    with yoke.launch(harness.scene({"objects": {"box": cube(base="prescribed")}})) as sim:
        sim.set({"box/control/delay": 0.003})
        sim.set({"box/pose": [1, 0, 0, 1, 0, 0, 0]})
        assert follow(sim, 5, "box/pose")[0][:, 0] == approx(1)
