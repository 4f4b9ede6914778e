"""The gains of servos as properties, and other edits of an MJCF model that need no compiling."""

import mujoco
import pytest
import yoke
from pytest import approx

from harness import FIXTURES

ARM = """<mujoco model="arm"><option timestep="0.002"/>
<worldbody><geom type="plane" size="1 1 1"/>
  <body name="arm" pos="0 0 1"><joint name="hinge" axis="0 1 0"/>
    <inertial pos="0.3 0 0" mass="{mass}" diaginertia="{mass} {mass} {mass}"/>
    <body><joint name="wheel"/><geom size="0.1"/></body></body></worldbody>
<actuator><position name="hinge" joint="hinge" kp="{kp}" kv="{kd}"/>
  <velocity name="wheel" joint="wheel" kv="{speed_gain}"/>
  <motor name="push" joint="wheel"/></actuator></mujoco>"""


def run(sim, draft, targets):
    draft[:] = targets
    return sim.step()["arm/joints/position"].tolist()


def test_a_gain_at_a_reset_is_as_if_the_scene_had_it_and_is_in_snapshots(harness, engine, tmp_path):
    def launch(**gains):
        controls = {"hinge": {"mode": "position"} | gains}
        arm = {"model": str(FIXTURES / "pendulum.urdf"), "controls": controls}
        return yoke.launch(harness.scene({"objects": {"arm": arm}}), engine=engine, period=0.2)

    with launch(kp=30) as written, launch() as sim:
        draft = sim.claim("arm")
        sim.reset(overrides={"arm/control/kp[hinge]": 30})
        assert sim.get("arm/control/kd") == approx(written.get("arm/control/kd"))
        assert run(sim, draft, 1) == run(written, written.claim("arm"), 1)
        sim.set({"arm/control/kd": 0.25})
        sim.snapshot(saved := tmp_path / "gains.snapshot")
        expected = run(sim, draft, 0.5)
        sim.reset()
        assert sim.get("arm/control/kp")[0] > 30
        sim.restore(saved)
        assert [*sim.get("arm/control/kp"), *sim.get("arm/control/kd")] == [30, 0.25]
        assert run(sim, draft, 0.5) == expected


def test_gains_and_masses_of_an_mjcf_model_are_as_if_its_file_had_them(harness):
    written = {"mass": 1, "kp": 10, "kd": 1, "speed_gain": 0.01}
    file = harness.write("arm.xml", ARM.format(**written))
    changes = {"arm/control/kp[hinge]": 40, "arm/control/kd": [3, 0.02, 0], "arm/links/arm/mass": 2}
    changed = {"mass": 2, "kp": 40, "kd": 3, "speed_gain": 0.02}
    with yoke.launch(file, period=0.2) as sim:
        draft = sim.claim("arm")
        for overrides, numbers in (changes, changed), ({}, written):
            sim.reset(overrides=overrides)
            assert sim.get("arm/control/kp").tolist() == [numbers["kp"], 0, 0]
            model = mujoco.MjModel.from_xml_string(ARM.format(**numbers))
            data = mujoco.MjData(model)
            data.ctrl = [0.5, 2, 0]
            mujoco.mj_step(model, data, 100)
            assert run(sim, draft, data.ctrl) == data.qpos.tolist()
        with pytest.raises(yoke.Error, match="control 'wheel' of 'arm' has no kp"):
            sim.set({"arm/control/kp": 5})


def test_a_motor_is_switched_between_position_velocity_and_effort(harness, engine, tmp_path):
    controls = {"hinge": {"mode": "position", "kp": 30, "delay": 0.01}}
    arm = {"model": str(FIXTURES / "pendulum.urdf"), "controls": controls}
    scene = harness.scene({"gravity": [0, 0, 0], "objects": {"arm": arm}})
    with yoke.launch(scene, name=harness.name, engine=engine, period=0.2) as sim:
        draft = sim.claim("arm")
        run(sim, draft, 0.5)
        sim.set({"arm/control/mode": 2})
        run(sim, draft, -1)
        assert harness.dump()["signals"]["arm/control"]["units"] == ["rad/s"]
        assert sim.step()["arm/joints/velocity"][0] == approx(-1, abs=1e-3)
        sim.snapshot(saved := tmp_path / "mode.snapshot")
        expected = run(sim, draft, 0.25)
        sim.set({"arm/control/mode[hinge]": 1})
        run(sim, draft, 0.125)
        assert sim.step()["arm/joints/effort"][0] == 0.125
        sim.set({"arm/control/mode": 3})
        assert sim.get("arm/control/kp")[0] == 30
        with pytest.raises(yoke.Error, match="is 4; expected 1 for effort"):
            sim.set({"arm/control/mode": 4})
        refused = harness("ctl", "set", "arm/control/mode", 1, status=None)
        assert "is claimed by" in refused.stderr
        sim.restore(saved)
        assert run(sim, draft, 0.25) == expected
        sim.reset()
        assert sim.get("arm/control/mode")[0] == 3
