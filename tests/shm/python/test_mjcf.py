"""An MJCF file's keyframes, mocap bodies, free bodies, cameras and textures, in a running world."""

import math

import mujoco
import numpy as np
import pytest
import yoke
from pytest import approx

DRONE = """<mujoco model="drone"><worldbody>{floor}
  <body name="hull" pos="0 0 1"><freejoint name="free"/><geom type="box" size="0.1 0.2 0.05"/>
    <body pos="0 0 -0.2"><joint name="gimbal" type="ball"/><geom pos="0.1 0 0" size="0.05"/></body>
    <body pos="0 0 0.2"><joint name="mast"/><geom pos="0.1 0 0" size="0.05"/></body></body>
</worldbody>
<actuator><position name="turn" joint="mast" kp="2" timeconst="0.5"/></actuator>
<sensor><clock name="clock"/><jointvel name="late" joint="mast" delay="0.02" nsample="12"/></sensor>
<keyframe><key name="rest"/><key name="flying" time="7" qpos="1 2 3 .5 .7 .1 .5 .8 0 .6 0 0.4"
  qvel="1 0 0 .1 .2 .3 0 1 0 2" act="0.3" ctrl="0.9"/></keyframe></mujoco>"""
FLOOR = '<geom type="plane" size="0 0 1"/>'


@pytest.mark.parametrize("floor", ["", FLOOR])
def test_a_run_from_a_keyframe_has_the_bits_of_mujocos(harness, floor):
    file = harness.write("drone.xml", DRONE.format(floor=floor))
    model = mujoco.MjModel.from_xml_path(str(file))
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, 1)
    mujoco.mj_step(model, data, 50)
    mujoco.mj_step1(model, data)

    def check(frame):
        assert list(frame["drone/pose"]) == [*data.xpos[1], *data.xquat[1]]
        assert list(frame["drone/joints/velocity"][-4:]) == list(data.qvel[-4:])
        assert [frame[f"drone/sensors/{name}/value"][0] for name in ("clock", "late")] == list(
            data.sensordata
        )
        assert list(frame["drone/control"]) == [0.9]

    def run(steps):
        return [sim.step() for _ in range(steps)][-1]

    with yoke.launch(file, keyframe="flying") as sim:
        sim.claim("drone")
        run(45)
        sim.snapshot(harness.folder / "late.snapshot")
        check(run(5))
        assert sim.reset(overrides={"drone/keyframe": "rest"})["drone/pose"] == approx(
            [0, 0, 1, 1, 0, 0, 0]
        )
        sim.restore(harness.folder / "late.snapshot")
        check(run(5))
        sim.reset(overrides={"drone/keyframe": "flying"})
        check(run(50))
        with pytest.raises(yoke.Error, match=r"no keyframe 'flyng'.*flying"):
            sim.reset(overrides={"drone/keyframe": "flyng"})

        # Moving the free body moves neither the floor nor the actuator's activation.
        sim.reset(
            overrides={"drone/pose": [0, 0, 9, 1, 0, 0, 0], "drone/twist": [0, 0, 0, 0, 0, 2]}
        )
        assert sim.get("drone/twist") == approx([0, 0, 0, 0, 0, 2])
        run(50)
        sim.set_pose("drone", [5, 0, 9, 0, 0, 0, 1])
        frame = sim.latest()
        assert sim.get_pose(frame, "drone") == approx([5, 0, 9, 0, 0, 0, 1])
        assert sim.get("drone/pose") == approx(frame["drone/pose"])
        assert not floor or list(frame["drone/links/world/pose"]) == [0, 0, 0, 1, 0, 0, 0]
        pull = 2 * (data.act[0] - frame["drone/joints/position"][-1])
        assert frame["drone/joints/effort"][-1] == approx(pull)


def test_a_keyframe_is_placed_with_its_object_and_gives_way_to_the_scene(harness):
    harness.write("drone.xml", DRONE.format(floor=""))
    drone = {"model": "drone.xml", "keyframe": "flying", "position": [10, 0, 0]}
    drone |= {
        "rpy": [0, 0, math.pi / 2],
        "initial": {"mast": 0.1},
        "controls": {"mast": "position"},
    }
    with yoke.launch(harness.scene({"objects": {"d": drone}})) as sim:
        frame = sim.latest()
        assert [*frame["d/pose"][:3], *frame["d/twist"][:3]] == approx([8, 1, 3, 0, 1, 0])
        assert list(frame["d/control"]) == [0.1]
        harness("ctl", "reset", "d/keyframe=flying", "--name", sim.world().name)
        assert list(sim.latest()["d/control"]) == [0.4]


PADDLE = """<mujoco model="m"><worldbody>
  <body name="paddle" mocap="true" pos="0 0 1"><geom type="box" size="0.3 0.3 0.05"/></body>
  <body name="puppet" pos="1 0 1"><freejoint/><geom size="0.05"/></body></worldbody>
<equality><weld body1="paddle" body2="puppet"/></equality>
<keyframe><key name="aside" mpos="0 4 1"/></keyframe></mujoco>"""


def test_a_mocap_body_goes_where_its_controls_and_set_pose_put_it(harness):
    file = harness.write("paddle.xml", PADDLE)
    model = mujoco.MjModel.from_xml_path(str(file))
    data = mujoco.MjData(model)
    ball = {"shape": {"box": [0.1, 0.1, 0.1]}, "position": [0, 0, 1.1]}
    with yoke.launch(harness.scene({"objects": {"m": {"model": file.name}, "ball": ball}})) as sim:
        model.opt.timestep = sim.world().step_size
        sim.set_pose("m/paddle", [0, 0.1, 0.9, 1, 0, 0, 0])
        frame = sim.step()
        assert frame["m/links/paddle/pose"][:3] == approx([0, 0.1, 0.9])
        assert list(frame["m/links/world/pose"][:3]) == [0, 0, 0]
        sim.reset()
        pose = sim.claim("m/mocap")
        for step in range(200):
            pose[2] = data.mocap_pos[0, 2] = 1 + 0.0002 * step
            frame = sim.step()
            mujoco.mj_step(model, data)
        assert list(frame["m/links/paddle/pose"]) == list(pose)
        assert list(frame["m/joints/velocity"]) == list(data.qvel)
        assert frame["ball/pose"][2] == approx(pose[2] + 0.1, abs=2e-3)
        assert list(sim.reset(overrides={"m/keyframe": "aside"})["m/control"][:3]) == [0, 4, 1]


# The floor's squares are half a metre wide. The die's top, its face +z, is the blue one.
TABLE = """<mujoco model="m"><asset>
  <texture name="squares" type="2d" builtin="checker" rgb1="1 0 0" rgb2="0 1 0"
    width="64" height="64"/>
  <texture name="die" builtin="flat" rgb1="0 0 1" rgb2="1 0 0" width="8"/>
  <material name="floor" texture="squares" texrepeat="2 2"/><material name="die" texture="die"/>
</asset>
<worldbody><geom type="plane" size="1 1 1" material="floor"/>
  <geom type="box" size="0.1 0.1 0.1" pos="0 0 0.1" material="die"/>
  <camera name="above" pos="0 0 2" fovy="90" resolution="80 40"/>
  <camera name="huge" resolution="4096 4096"/></worldbody></mujoco>"""


def test_a_camera_sees_the_textures_and_costs_no_memory_until_it_is_used(harness):
    with yoke.launch(harness.write("table.xml", TABLE), name=harness.name) as sim:
        image = sim.subscribe("m/above").at(sim.reset())
        assert harness.segment.stat().st_blocks * 512 < 4096 * 4096

        def at(array, x, y):  # ten pixels to a metre
            return array[int(20 - 10 * y), int(40 + 10 * x)]

        assert [at(image.depth, x, 0.05) for x in (0.05, 0.75, 1.25)] == approx([1.8, 2, np.inf])
        places = [(-0.75, 0.75), (-0.25, 0.75), (-0.75, 0.25), (0.05, 0.05)]
        assert [at(image.rgb, *place).argmax() for place in places] == [0, 1, 1, 2]


def test_activations_and_delays_outlast_commands_and_an_edited_file(harness):
    def wheels(*names):
        bodies = "".join(
            f'<body pos="{ord(x)} 0 1"><joint name="{x}"/><geom size="0.1"/></body>' for x in names
        )
        lag = 'dyntype="filter" dynprm="0.05" delay="0.01" nsample="8"'
        actuators = "".join(f'<general name="{x}" joint="{x}" {lag}/>' for x in names)
        sensors = "".join(
            f'<jointvel name="{x}" joint="{x}" delay="0.02" nsample="12"/>' for x in names
        )
        text = f"""<mujoco model="m"><worldbody>{bodies}</worldbody>
          <actuator>{actuators}</actuator><sensor>{sensors}</sensor></mujoco>"""
        return harness.write("m.xml", text)

    model = mujoco.MjModel.from_xml_path(str(wheels("a", "b")))
    data = mujoco.MjData(model)
    data.ctrl = [1, -2]
    mujoco.mj_step(model, data, 36)
    mujoco.mj_step1(model, data)
    snapshot = harness.folder / "m.snapshot"

    def check_in_six_steps(sim):
        frame = [sim.step() for _ in range(6)][-1]
        late = [frame[f"m/sensors/{name}/value"][0] for name in "ab"]
        assert late == approx(data.sensordata, rel=1e-9)
        speeds = [sim.get(f"m/joints/velocity[{name}]") for name in "ab"]
        assert np.ravel(speeds) == approx(data.qvel, rel=1e-9)

    with yoke.launch(wheels("a", "b")) as sim:
        sim.claim("m")[:] = data.ctrl
        for _ in range(30):
            sim.step()
        sim.snapshot(snapshot)
        sim.set_pose("m", [5, 0, 0, 1, 0, 0, 0])
        sim.set({"m/mass": sim.get("m/mass")})
        check_in_six_steps(sim)
    with yoke.launch(wheels("c", "b", "a")) as sim:
        controls = sim.claim("m")
        sim.restore(snapshot)
        controls[:] = [0, -2, 1]
        check_in_six_steps(sim)
    file = wheels("a", "b")
    file.write_text(file.read_text().replace('nsample="12"', 'nsample="13"'))
    with yoke.launch(file) as sim, pytest.raises(yoke.Error, match="'sensor_history/a' of 'm'"):
        sim.restore(snapshot)
