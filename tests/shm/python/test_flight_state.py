"""A flight with every device of the air, and with faults on its way, repeats bit for bit."""

import numpy as np
import yoke

from robots import joint, link, scene_of

TABLE = {"advance_ratio": [0, 1], "thrust_coefficient": [0.1, 0], "power_coefficient": [0.05, 0.02]}
DEVICES = {
    "main": {"type": "wing", "area": 0.2, "incidence": 0.1, "joint": "flap", "lift": {"joint": 1}},
    "body": {"type": "airframe", "area": 0.1, "pitch": {"alpha": -1, "q": -5}},
    "hull": {"type": "drag", "area": 0.01},
    "prop": {"type": "propeller", "joint": "prop", "diameter": 0.3, "slowdown": 10} | TABLE,
    "fan": {"type": "rotor", "joint": "fan", "thrust": 1e-5, "drag": 1e-4, "slowdown": 10},
}
SENSORS = {
    name: {"type": name, "rate": 70, "delay": 0.004, "noise": {x: 0.1}, "drift": {x: 0.1}} | keys
    for name, x, keys in (
        ("barometer", "pressure", {}),
        ("magnetometer", "field", {}),
        ("airspeed", "speed", {}),
        ("anemometer", "velocity", {}),
        ("gps", "fix", {"velocity": True}),
        ("rangefinder", "range", {"rpy": [0, 1.5, 0]}),
    )
}

# What happens before each period of 20 steps.
CHANGES = [
    {},
    {"robot/control/stuck[flap]": 1, "robot/control[flap]": -0.3, "wind": [0, 4, 1]},
    {
        "robot/control/loss[prop]": 1,
        "robot/sensors/gps/lost": 1,
        "robot/sensors/rangefinder/stuck": 1,
    },
    {},
    {"robot/sensors/barometer/bias/pressure": 50, "atmosphere/temperature": 300},
    {"robot/control/stuck": 0, "robot/sensors/gps/lost": 0, "robot/sensors/rangefinder/stuck": 0},
    {},
]


def scene(harness):
    wind = {"velocity": [-3, 0, 0], "turbulence": 1.5, "shear": 0.2, "gust": [0, 0, 3]}
    world = {"ground": True, "wind": wind, "origin": {"latitude": 47, "longitude": 8}}
    world["clock"] = {"wait_for": []}
    controls = {x: {"mode": "rotor", "value": 500} for x in ("prop", "fan")}
    controls["flap"] = {"mode": "position", "value": 0.3, "lag": 0.05}
    parts = (link(x, 0.1) + joint(x, "continuous", "base", x) for x in controls)
    start = {"base": "free", "position": [0, 0, 30], "twist": [15, 0, 0, 0, 0, 0]}
    keys = {"controls": controls, "devices": DEVICES, "sensors": SENSORS} | start
    return harness.scene(scene_of(harness, *parts, scene=world, **keys))


def test_after_a_seek_a_restore_or_a_reset_and_in_a_replay(harness, engine):
    recording, snapshot = harness.folder / "run.mcap", harness.folder / "state"
    with yoke.launch(scene(harness), engine=engine, period=0.02, record=recording) as sim:
        paths = [x.path for x in sim.signals()]

        def bits(frame):
            return np.concatenate([frame[x].ravel() for x in paths]).tobytes()

        def fly(changes):
            frames = []
            for change in changes:
                if change:
                    sim.set(change)
                frames.append(bits(sim.step()))
            return frames

        first = fly(CHANGES[:3])
        sim.snapshot(snapshot)
        assert np.isnan(sim.latest()["robot/sensors/gps/fix"]).all()
        first += fly(CHANGES[3:])
        assert bits(sim.seek(0.08)) == first[3]
        assert fly(CHANGES[4:]) == first[4:]
        sim.seek(0.02)
        assert fly(CHANGES[1:]) == first[1:]
        sim.restore(snapshot)
        assert fly(CHANGES[3:]) == first[3:]
        sim.reset()
        assert fly(CHANGES) == first
    assert "every frame is identical" in harness("replay", recording).stdout
