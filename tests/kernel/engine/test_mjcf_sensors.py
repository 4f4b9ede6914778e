"""An MJCF file's sensors read what MuJoCo's do, and notice the objects around it."""

import re

import mujoco
import numpy as np
import pytest
from pytest import approx

from harness import G, values
from robots import cube

FRAME = 'objtype="site" objname="tip"'
PAIR = 'geom1="hand" geom2="floor" cutoff="5"'
ON_SITE = "accelerometer velocimeter gyro force torque magnetometer rangefinder"
OF_FRAME = "pos quat xaxis yaxis zaxis linvel angvel linacc angacc"
SENSORS = {
    **dict.fromkeys(ON_SITE.split(), 'site="tip"'),
    **{f"frame{kind}": FRAME for kind in OF_FRAME.split()},
    **{f"joint{kind}": 'joint="lift"' for kind in ("pos", "vel", "actuatorfrc")},
    **{f"tendon{kind}": 'tendon="rope"' for kind in ("pos", "vel", "actuatorfrc")},
    **{f"jointlimit{kind}": 'joint="lift"' for kind in ("pos", "vel", "frc")},
    **{f"tendonlimit{kind}": 'tendon="rope"' for kind in ("pos", "vel", "frc")},
    **{f"actuator{kind}": 'actuator="servo"' for kind in ("pos", "vel", "frc")},
    **{f"subtree{kind}": 'body="arm"' for kind in ("com", "linvel", "angmom")},
    **dict.fromkeys(("ballquat", "ballangvel"), 'joint="wrist"'),
    **dict.fromkeys(("distance", "normal", "fromto"), PAIR),
    **dict.fromkeys(("e_potential", "e_kinetic", "clock"), ""),
    "touch": 'site="sole"',
    "camprojection": 'site="tip" camera="eye"',
    "insidesite": 'site="sole" objtype="body" objname="box"',
    "contact": 'body1="box" num="2" data="found force pos"',
    "tactile": 'geom="box" mesh="skin"',
    "user": 'dim="2"',
    "plugin": 'plugin="mujoco.sensor.touch_grid" objtype="site" objname="sole"',
}
GRID = "".join(
    f'<config key="{key}" value="{value}"/>'
    for key, value in {"size": "2 2", "fov": "80 80", "gamma": "0", "nchannel": "3"}.items()
)
RIG = """<mujoco model="rig"><option integrator="{integrator}"/>
<extension><plugin plugin="mujoco.sensor.touch_grid"/><plugin plugin="mujoco.pid"/></extension>
<asset><mesh name="skin" builtin="sphere" params="0" scale="0.11 0.11 0.11"/></asset>
<worldbody><geom name="floor" type="plane" size="0 0 1"/><site name="mast" pos="0 0 2"/>
  <camera name="eye" pos="0 0 3" resolution="64 48"/>
  <body name="arm" pos="0 0 1"><joint name="lift" axis="0 1 0" range="-3 3" damping="0.1"/>
    <geom type="capsule" fromto="0 0 0 0.5 0 0" size="0.02"/>
    <camera name="chase" mode="trackcom" pos="0 -2 0" xyaxes="1 0 0 0 0 1"/>
    <body pos="0.5 0 0"><joint name="wrist" type="ball"/>
      <geom name="hand" pos="0.1 0.1 0" size="0.05"/><site name="tip" euler="170 0 0"/></body>
  </body>
  <body name="box" pos="1 1 0.099"><freejoint/><geom name="box" type="box" size="0.1 0.1 0.1"/>
    <site name="sole" type="box" size="0.2 0.2 0.2"/></body>
</worldbody>
<tendon><spatial name="rope" range="0 1.13"><site site="mast"/><site site="tip"/></spatial></tendon>
<actuator><position name="servo" joint="lift" kp="3"/><general tendon="rope" biastype="affine"
  biasprm="0.1"/><plugin plugin="mujoco.pid" joint="lift"><config key="kp" value="2"/></plugin>
</actuator>
<sensor>{sensors}
  <gyro name="clipped" site="tip" cutoff="0.01"/>
  <jointpos name="late" joint="lift" delay="0.01" nsample="8"/>
  <framelinacc name="sparse" {frame} interval="0.014" nsample="2"/>
</sensor></mujoco>"""


def test_the_rig_has_every_sensor_of_the_schema():
    schema = mujoco.mj_printSchema(False, False)
    section = re.search(r"^ {3}sensor .*?(?=^ {3}\w)", schema, re.DOTALL | re.MULTILINE)[0]
    assert set(re.findall(r"^ {6}(\w+) \(", section, re.MULTILINE)) == set(SENSORS)


@pytest.mark.parametrize("integrator", ["Euler", "RK4"])
def test_every_sensor_has_the_bits_of_mujocos(yoke, integrator):
    sensors = "\n".join(
        f'<{kind} name="{kind}" {keys}>{GRID * (kind == "plugin")}</{kind}>'
        for kind, keys in SENSORS.items()
    )
    file = yoke.write("rig.xml", RIG.format(integrator=integrator, sensors=sensors, frame=FRAME))
    state = yoke.check(file, steps=100)
    model = mujoco.MjModel.from_xml_path(str(file))
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 100)
    efforts = data.qfrc_actuator.copy()
    mujoco.mj_step1(model, data)  # positions and velocities belong to the frame's own step
    for name in [*SENSORS, "clipped", "late", "sparse"]:
        assert values(state, f"rig/sensors/{name}/value") == list(data.sensor(name).data), name
    if integrator == "Euler":  # RK4 leaves those of its last stage
        assert values(state, "rig/joints/effort") == list(efforts)
    assert np.abs(values(state, "rig/sensors/clipped/value")).max() == 0.01
    assert values(state, "rig/sensors/force/torque") == list(-data.sensor("torque").data)
    imu = values(state, "rig/sensors/accelerometer/angular_velocity")
    assert imu == list(data.sensor("gyro").data)
    for name in "eye", "chase":
        pose, axes = values(state, f"rig/sensors/{name}/pose"), np.empty(9)
        mujoco.mju_quat2Mat(axes, pose[3:])
        right, up, back = data.camera(name).xmat.reshape(3, 3).T
        assert pose[:3] == approx(data.camera(name).xpos)
        assert approx(np.array([-back, -right, up])) == axes.reshape(3, 3).T


BOX = """<mujoco><option cone="{}"/><worldbody><body name="box" pos="0 0 0.1"><freejoint/>
  <geom name="shell" type="box" size="0.1 0.1 0.1" mass="1"/><site name="eye" pos="0 0 0.05"/>
  <site name="down" zaxis="0 0 -1"/>
  <site name="top" type="box" pos="0 0 0.1" size="0.11 0.11 0.01"/>
  <site name="sole" type="box" pos="0 0 -0.1" size="0.11 0.11 0.01"/>
</body></worldbody>
<sensor><touch name="top" site="top"/><touch name="sole" site="sole"/>
  <touch name="weak" site="sole" cutoff="2"/><force name="left_over" site="eye"/>
  <contact name="net" geom1="shell" data="force" reduce="netforce"/>
  <rangefinder name="up" site="eye"/><rangefinder name="down" site="down"/></sensor>
<keyframe><key name="home"/></keyframe></mujoco>"""


@pytest.mark.parametrize(("cone", "load"), [("pyramidal", 0), ("elliptic", 3)])
def test_sensors_notice_the_ground_and_other_objects(yoke, cone, load):
    yoke.write("box.xml", BOX.format(cone))
    upper = (
        cube(0.1, position=[0, 0, 0.25], mass=load)
        if load
        else cube(0.1, base="fixed", position=[0, 0, 1])
    )
    box = {"model": "box.xml", "sensors": {"down": {"bias": 0.5}}}
    state = yoke.check({"ground": True, "objects": {"box": box, "upper": upper}}, steps=300)

    def read(name):
        return values(state, f"box/sensors/{name}")

    assert read("top/value") == read("top/force") == approx([load * G], rel=1e-3)
    assert read("top/touching") == [load > 0]
    assert read("sole/value") == approx([(1 + load) * G], rel=1e-3)
    assert read("weak/value") == [2]
    assert np.abs(read("net/value")) == approx([0, 0, G], abs=0.01)
    assert read("left_over/value") == approx([0, 0, 0], abs=1e-6)  # a free joint carries nothing
    assert read("up/value") == approx([0.05 if load else 0.8], abs=1e-4)
    assert read("down/value") == approx([0.1 + 0.5], abs=1e-4)


def test_a_force_sensor_feels_an_object_that_is_mounted_beyond_it(yoke):
    yoke.write(
        "post.xml",
        """<mujoco><worldbody><body><joint axis="0 0 1"/><geom size="0.1" mass="1"/>
        <body><geom size="0.1" mass="2"/><site name="flange"/></body></body></worldbody>
        <sensor><force name="force" site="flange"/><torque name="torque" site="flange"/></sensor>
        </mujoco>""",
    )
    tool = cube(mass=3, parent="post/flange", position=[0.5, 0, 0])
    state = yoke.check({"objects": {"post": {"model": "post.xml"}, "tool": tool}}, steps=20)
    assert values(state, "post/sensors/force/value") == approx([0, 0, 5 * G], abs=1e-3)
    assert values(state, "post/sensors/torque/value") == approx([0, -1.5 * G, 0], abs=1e-3)
