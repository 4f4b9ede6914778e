"""A saved world has every device of the run, whether or not SDF has a word for it."""

import json

from pytest import approx

from harness import YOKE
from robots import joint, link, scene_of

MOUNT = {"link": "arm", "position": [1, 2, 3], "rpy": [1, 1, 1]}
OPTICS = MOUNT | {"rate": 8, "fov": 2, "range": [0.5, 40], "gimbal": True}
SENSORS = {
    "i m u": {"type": "imu", "noise": {"acceleration": 0.1, "angular_velocity": 0.2, "rpy": 0.3}}
    | MOUNT,
    "eye": {"type": "camera", "width": 30, "height": 3} | OPTICS,
    "scan": {"type": "lidar", "columns": 30, "elevations": [-0.3, 0, 0.1], "noise": 0.01} | OPTICS,
    "gps": {"type": "gps", "noise": {"fix": 2}} | MOUNT,
    "touch": {"type": "contact", "link": "fan", "noise": {"force": 1}},
    "wrist": {"type": "force_torque", "joint": "a", "rpy": [1, 0, 0], "noise": {"torque": 3}},
    "truth": {"type": "motion", "noise": {"velocity": 0.5}} | MOUNT,
    "encoder": {"type": "joint", "joint": "b", "noise": {"position": 0.01}},
    "terms": {"type": "dynamics"},
    "reach": {"type": "jacobian"} | MOUNT,
}
SENSORS["i m u"] |= {"rate": 300, "delay": 0.004, "reference": "start", "reference_rpy": [1, 0, 0]}
SENSORS["i m u"] |= {
    key: {"acceleration": [0.1, 0.2, 0.3], "rpy": 0.01}
    for key in ("bias", "bias_spread", "bias_magnitude", "drift", "drift_time", "resolution")
}
SENSORS["gps"] |= {"velocity": True, "bias": {"velocity": 1}}
SENSORS["wrist"] |= {"frame": "parent", "direction": "parent_to_child"}
SENSORS["eye"] |= {"fx": 20, "cy": 0, "distortion": [0.1, 0, 0, 0, 0], "segmentation": True}
SENSORS["b"] = SENSORS["encoder"]  # the name of a control that has a filter
ROTOR = {"sense": "cw", "thrust": 1e-5, "torque_ratio": 0.02, "drag": 1e-4, "rise_time": 0.01}
ROTOR |= {"fall_time": 0.03, "max_speed": 900, "slowdown": 5}
ROTOR |= {"delay": 0.003, "lag": 0.01, "backlash": 50}


def test_devices_come_back_from_a_saved_world_and_give_the_same_signals(yoke):
    scene = scene_of(
        yoke,
        link("arm", 1) + joint("a", "continuous", "base", "arm", (0, 1, 0), (0, 0, 1)),
        link("fan", 1, 0.001) + joint("b", "continuous", "arm", "fan", at=(0.5, 0, 0)),
        rotors={"b": ROTOR},
        sensors=SENSORS,
        scene={"origin": {"latitude": 47, "longitude": 8}, "seed": 2**64 - 1},
    )
    spin = "$0 ctl set 'robot/control[b]=1000'; $0 ctl step 40; $0 ctl set 'robot/control[b]=0'; "
    spin += "$0 ctl step 20; $0 dump --json"

    def run(scene, script):
        done = yoke("run", yoke.scene(scene), "--mode", "lockstep", "--", "sh", "-ec", script, YOKE)
        assert "cannot hold" not in done.stderr
        return json.loads(done.stdout)

    before = run(scene, "$0 ctl save world.sdf; " + spin)
    after = run(yoke.folder / "world.sdf", spin)
    assert list(after["signals"]) == list(before["signals"])
    for path, signal in before["signals"].items():
        assert after["signals"][path]["values"] == approx(signal["values"], abs=1e-9), path
    saved = (yoke.folder / "world.sdf").read_text()
    yoke("run", "world.sdf", "--", YOKE, "ctl", "save", "again.sdf")
    for tag in (
        "<update_rate>8<",
        "<width>30<",
        "<samples>30<",
        ">-0.3 0 0.1<",
        "<stddev>0.01<",
        "<max>40<",
    ):
        assert tag in saved and tag in (yoke.folder / "again.sdf").read_text()
