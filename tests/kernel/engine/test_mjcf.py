"""MJCF files run as MuJoCo itself runs them, alone and beside other objects."""

import math

import mujoco
import pytest
from pytest import approx

from harness import FIXTURES, G, values
from robots import cube

CRANE = """<mujoco model="crane">
  <option timestep="0.002" integrator="{integrator}" gravity="0.3 0 -9" viscosity="0.01"/>
  <default><joint damping="0.05" armature="0.01"/></default>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <site name="mast" pos="0 0 1.6"/>
    <body name="boom" pos="0 0 1" euler="0 -20 10">
      <joint name="slew" axis="0 0 1" frictionloss="0.1"/>
      <joint name="luff" axis="0 1 0" pos="0.05 0 0" range="-40 40" ref="-20"/>
      <geom type="capsule" fromto="0 0 0 0.6 0 0" size="0.02"/>
      <site name="tip" pos="0.6 0 0"/>
      <body pos="0.6 0 0">
        <joint name="swing" type="ball"/>
        <geom type="sphere" pos="0.1 0.1 -0.3" size="0.04"/>
      </body>
    </body>
    <body name="flag" pos="0 0 2"><joint name="wave"/><geom size="0.05"/></body>
    <body name="load" pos="1 0.2 0.15" euler="20 30 40">
      <freejoint name="loose"/><geom type="box" size="0.1 0.07 0.05"/>
    </body>
  </worldbody>
  <tendon><spatial name="rope"><site site="mast"/><site site="tip"/></spatial></tendon>
  <equality><joint joint1="wave" joint2="slew"/></equality>
  <actuator>
    <position name="turn" joint="slew" kp="5" ctrlrange="-1 1"/>
    <general name="winch" tendon="rope" dyntype="filter" dynprm="0.1" gainprm="-20"/>
  </actuator>
  <keyframe><key name="home"/></keyframe>
</mujoco>"""

CONTROLS = {"turn": {"mode": "actuator", "value": 0.5}, "winch": {"mode": "actuator", "value": 0.8}}

SLED = """<mujoco><worldbody><body name="sled" pos="0 0 0.1">
  <freejoint/><geom type="box" size="0.1 0.1 0.1" mass="2"/><site name="middle" size="0.2"/>
</body></worldbody>
<sensor><accelerometer name="imu" site="middle"/><gyro site="middle"/>
<touch name="touch" site="middle"/></sensor></mujoco>"""

WHEEL = """<mujoco><worldbody><body name="wheel"><joint name="axle"/>
  <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/></body></worldbody>
<actuator><motor name="motor" joint="axle" gear="2"/></actuator></mujoco>"""


def crane(yoke, integrator="Euler"):
    return yoke.write("crane.xml", CRANE.format(integrator=integrator))


def stepped_by_mujoco(file, steps, controls=(0, 0)):
    model = mujoco.MjModel.from_xml_path(str(file))
    data = mujoco.MjData(model)
    data.ctrl[:] = controls
    mujoco.mj_step(model, data, steps)
    mujoco.mj_kinematics(model, data)
    return data


def assert_same_bits(state, data):
    assert values(state, "crane/joints/velocity") == list(data.qvel)
    for link, body in (("boom", 1), ("body2", 2), ("flag", 3), ("load", 4)):
        assert values(state, f"crane/links/{link}/pose") == [*data.xpos[body], *data.xquat[body]]


@pytest.mark.parametrize("integrator", ["Euler", "RK4", "implicit", "implicitfast", "discrete"])
def test_a_bare_file_has_the_bits_of_mj_step(yoke, integrator):
    file = crane(yoke, integrator)
    state = yoke.check(file, steps=500)
    assert state["time"] == 500 * 0.002
    assert_same_bits(state, stepped_by_mujoco(file, 500))


@pytest.mark.parametrize("integrator", ["Euler", "RK4"])
def test_actuators_and_sensors_keep_those_bits(yoke, integrator):
    file = crane(yoke, integrator)
    sensors = {"imu": {"type": "imu", "link": "boom"}}
    scene = {
        "clock": {"step": 0.002},
        "gravity": [0.3, 0, -9],
        "objects": {"crane": {"model": file.name, "controls": CONTROLS, "sensors": sensors}},
    }
    assert_same_bits(yoke.check(scene, steps=500), stepped_by_mujoco(file, 500, (0.5, 0.8)))


@pytest.mark.parametrize("integrator", ["Euler", "RK4", "implicitfast"])
def test_a_walker_whose_step_leaves_stages_out_keeps_those_bits(yoke, integrator):
    """It has no sensors or tendons, and touches only the floor. It falls, lands and hits limits."""
    text = (FIXTURES / "ant.xml").read_text().replace("RK4", integrator)
    file = yoke.write("ant.xml", text.replace('pos="0 0 0.5"', 'pos="0 0 0.9" euler="20 50 0"'))
    controls = {"*_hip": {"mode": "actuator", "value": 0.1}, "*_knee": {"mode": "actuator"}}
    state = yoke.check({"objects": {"ant": {"model": file.name, "controls": controls}}}, steps=150)
    data = stepped_by_mujoco(file, 150, 4 * [0.1, 0])
    assert data.ncon and data.nl
    assert values(state, "ant/joints/velocity") == list(data.qvel)


def test_axes_and_controls_have_the_names_of_the_file(yoke):
    signals = yoke.check(crane(yoke))["signals"]
    turns = ["rx", "ry", "rz"]
    assert signals["crane/control"]["labels"] == ["turn", "winch"]
    assert signals["crane/joints/position"]["labels"] == [
        *["slew", "luff", *[f"swing:{axis}" for axis in turns], "wave"],
        *[f"loose:{axis}" for axis in ["x", "y", "z", *turns]],
    ]
    assert signals["crane/joints/position"]["values"][1] == approx(math.radians(-20))


def test_a_second_copy_elsewhere_moves_like_the_first(yoke):
    first = {"model": crane(yoke).name, "controls": CONTROLS, "initial": {"loose:z": 0.5}}
    second = first | {"position": [10, 0, 0], "rpy": [0, 0, math.pi / 2]}
    state = yoke.check({"gravity": [0, 0, -G], "objects": {"a": first, "b": second}}, steps=200)
    for quantity in "position", "velocity":
        expected = values(state, f"a/joints/{quantity}")
        assert values(state, f"b/joints/{quantity}") == approx(expected, abs=1e-6)
    x, y, z = values(state, "a/links/load/pose")[:3]
    assert values(state, "b/links/load/pose")[:3] == approx([10 - y, x, z], abs=1e-6)


def test_other_objects_slide_on_the_floor_of_a_file_with_the_smaller_friction(yoke):
    box = cube(friction=0.2, position=[0, 5, 0.1], twist=[2, 0, 0, 0, 0, 0])
    objects = {"crane": {"model": crane(yoke, "RK4").name}, "box": box}
    scene = {"gravity": [0, 0, -G], "objects": objects}
    assert values(yoke.check(scene, steps=1500), "box/pose")[0] == approx(4 / (0.4 * G), rel=0.03)


def test_a_file_of_one_free_body_has_a_free_base_that_a_scene_may_change(yoke):
    yoke.write("sled.xml", SLED)
    sled = {"model": "sled.xml", "position": [1, 0, 0], "twist": [0, 2, 0, 0, 0, 0]}
    scene = {"ground": True, "objects": {"sled": sled | {"mass": 5, "friction": 0.2}}}
    state = yoke.check(scene, steps=2000)
    assert values(state, "sled/pose")[:3] == approx([1, 4 / (0.4 * G), 0.1], abs=0.03)
    assert values(state, "sled/sensors/touch/force") == approx([5 * G], rel=1e-3)
    assert values(state, "sled/sensors/imu/acceleration") == approx([0, 0, G], abs=0.01)


@pytest.mark.parametrize(
    ("settings", "speed"),
    [
        ({"controls": {"motor": {"mode": "actuator", "value": 1}}, "mass": 4}, 0.5),
        ({"controls": {"axle": {"mode": "effort", "value": 3}}}, 3),
        ({"controls": {"axle": {"mode": "velocity", "value": 0.7}}}, 0.7),
        ({"initial": {"axle": {"velocity": 1}}, "joints": {"axle": {"damping": 1}}}, math.exp(-1)),
    ],
)
def test_a_scene_drives_and_changes_the_joints_of_a_file(yoke, settings, speed):
    yoke.write("wheel.xml", WHEEL)
    state = yoke.check({"objects": {"wheel": {"model": "wheel.xml", **settings}}}, steps=1000)
    assert values(state, "wheel/joints/velocity") == approx([speed], rel=1e-3)


@pytest.mark.parametrize(
    ("inside", "message"),
    [
        ('<worldbody><geom sise="1"/></worldbody>', "bad.xml:2: MuJoCo refuses this"),
        ("<worldbody><body><joint/></body></worldbody>", "bad.xml:2: MuJoCo refuses this"),
        ('<include file="gone.xml"/>', "gone.xml': No such file"),
        ('<include file="bad.xml"/>', "bad.xml"),
        ('<asset><mesh file="gone.stl"/></asset>', "gone.stl': No such file"),
    ],
)
def test_a_bad_file_is_bad_input(yoke, inside, message):
    done = yoke("check", yoke.write("bad.xml", f"<mujoco>\n{inside}\n</mujoco>"), status=2)
    assert message in done.stderr
    assert not (yoke.folder / "MUJOCO_LOG.TXT").exists()


TABLE = """<mujoco><option {}/><worldbody><geom type="box" size="1 1 0.1" pos="0 0 -0.1"/>
  <body name="block" pos="0 0 0.1"><freejoint/><geom type="box" size="0.1 0.1 0.1" mass="1"/></body>
</worldbody></mujoco>"""


@pytest.mark.parametrize("cone", ["pyramidal", "elliptic"])
@pytest.mark.parametrize("integrator", ["Euler", "RK4", "implicit", "discrete"])
def test_a_body_of_a_file_carries_another_object(yoke, integrator, cone):
    yoke.write("table.xml", TABLE.format(f'integrator="{integrator}" cone="{cone}"'))
    crate = cube(0.1, position=[0, 0, 0.4], sensors={"load": {"type": "contact"}})
    state = yoke.check({"objects": {"table": {"model": "table.xml"}, "crate": crate}}, steps=1500)
    block = values(state, "table/links/block/pose")[2]
    assert block == approx(0.1, abs=1e-3)
    assert values(state, "crate/pose")[2] - block == approx(0.15, abs=2e-5)
    assert values(state, "crate/sensors/load/force") == approx([G], abs=1e-4)


def cloth_over_a_table(yoke, option):
    yoke.write("table.xml", TABLE.format(option))
    yoke.write(
        "cloth.xml",
        """<mujoco><worldbody><flexcomp name="c" type="grid" count="3 3 1" dim="2" radius="0.005"
        spacing="0.05 0.05 0.05" pos="0.5 0 0.1"><edge equality="true"/></flexcomp>
        </worldbody></mujoco>""",
    )
    return {"objects": {"table": {"model": "table.xml"}, "cloth": {"model": "cloth.xml"}}}


def test_a_flex_lands_on_the_geoms_of_another_file(yoke):
    state = yoke.check(cloth_over_a_table(yoke, ""), steps=1000)
    assert values(state, "cloth/links/c_4/pose")[2] == approx(0.005, abs=1e-3)


@pytest.mark.parametrize("height", [0, 0.04])
def test_a_flex_lands_on_the_ground_and_on_other_objects(yoke, height):
    objects = cloth_over_a_table(yoke, "")["objects"]
    objects["table"] = {"shape": {"box": [1, 1, 0.1]}, "base": "fixed"}
    objects["table"]["position"] = [0.5 if height else 5, 0, height - 0.05]
    objects["sled"] = {"model": yoke.write("sled.xml", SLED).name, "position": [0, 3, 0]}
    state = yoke.check({"ground": True, "objects": objects}, steps=500)
    assert values(state, "cloth/links/c_4/pose")[2] == approx(height + 0.005, abs=1e-3)
    assert values(state, "sled/sensors/touch/force") == approx([2 * G], rel=1e-3)


def test_files_that_must_share_their_options_and_do_not_are_both_named(yoke):
    done = yoke("check", yoke.scene(cloth_over_a_table(yoke, 'density="3"')), status=2)
    assert all(word in done.stderr for word in ("table.xml", "cloth.xml", "'density'"))


PENDULUM = """<mujoco><option integrator="implicitfast"/>
<extension><plugin plugin="mujoco.pid"/></extension>
<worldbody><body><joint name="j" axis="0 1 0" damping="{damping}" {joint}/>
  <geom pos="0.2 0 0" size="0.02" mass="1"/></body></worldbody>
<tendon><fixed name="t"><joint joint="j" coef="0.5"/></fixed></tendon>
<actuator>{actuators}</actuator></mujoco>"""
SERVO = '<position name="a" joint="j" kp="40" kv="1"/>'
PLUGIN = '<plugin plugin="mujoco.pid" joint="j"><config key="kp" value="40"/></plugin>'
MOTOR = '<motor name="a" joint="j" gear="2" ctrlrange="-0.5 1"/>'


def effort(value):
    return {"controls": {"j": {"mode": "effort", "value": value}}}


def pendulums(yoke, cases, steps, damping=0.5):
    """All in one scene. A case is a joint's attributes, actuators, and an object's keys."""
    objects = {}
    for i, (joint, actuators, keys) in enumerate(cases):
        yoke.write(f"p{i}.xml", PENDULUM.format(joint=joint, actuators=actuators, damping=damping))
        sensors = {"encoder": {"type": "joint", "joint": "j"}}
        objects[f"p{i}"] = {"model": f"p{i}.xml", "position": [0, i, 0], "sensors": sensors, **keys}
    return yoke.check({"objects": objects}, steps=steps)


def test_an_actuator_that_a_scene_leaves_out_is_off(yoke):
    passive = {"controls": {"j": "passive"}}
    cases = [("", SERVO, passive), ("", SERVO, effort(0)), ("", PLUGIN, passive), ("", SERVO, {})]
    state = pendulums(yoke, cases, steps=4000)
    angles = [values(state, f"p{i}/joints/position")[0] for i in range(4)]
    assert angles == approx([math.pi / 2] * 3 + [0.2 * G / 40], abs=1e-3)


def test_efforts_are_those_of_the_actuators_within_the_limits_of_file_and_scene(yoke):
    def drive(value):
        return {"controls": {"a": {"mode": "actuator", "value": value}}}

    cases = {
        3: ("", '<motor name="a" joint="j" gear="2"/>', drive(1.5)),
        2.5: ('actuatorfrcrange="-2.5 2.5"', SERVO, effort(1000)),
        2: ("", MOTOR, effort(1000)),
        -1: ("", MOTOR, effort(-1000)),
        6: ("", MOTOR + '<position tendon="t" forcerange="-8 8"/>', effort(1000)),
        7: ("", MOTOR, effort(1000) | {"joints": {"j": {"max_effort": 7}}}),
        0.5: ("", MOTOR, drive(1) | {"joints": {"j": {"max_effort": 0.5}}}),
    }
    state = pendulums(yoke, cases.values(), steps=1, damping=0)
    for i, expected in enumerate(cases):
        for signal in "joints/effort", "sensors/encoder/effort":
            assert values(state, f"p{i}/{signal}") == [expected]
        inertia = 0.2**2 + 0.4 * 0.02**2
        speed = (expected + 0.2 * G) / inertia * state["time"]
        assert values(state, f"p{i}/joints/velocity") == approx([speed])


def test_a_scenes_friction_holds_for_a_pair_too(yoke):
    yoke.write(
        "slide.xml",
        """<mujoco><worldbody><geom name="floor" type="plane" size="0 0 1"/>
        <body pos="0 0 0.02"><freejoint name="f"/><geom name="box" type="box" size="0.2 0.2 0.02"/>
        </body></worldbody><contact><pair geom1="floor" geom2="box"/></contact></mujoco>""",
    )
    sled = {"model": "slide.xml", "friction": 0.2, "initial": {"f:x": {"velocity": 2}}}
    state = yoke.check({"objects": {"sled": sled}}, steps=1500)
    assert values(state, "sled/pose")[0] == approx(4 / (0.4 * G), rel=0.03)
