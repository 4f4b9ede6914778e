"""An object with a `parent` moves as if the two were one model, whatever their formats."""

import math

import mujoco
import numpy as np
import pytest
from pytest import approx

from harness import ENGINES, G, values
from puppet import INVALID, WELDED, WORLD, physics

# Each link of a chain: its name, its joint's axis or None, its place on the last, and its mass.
ARM = [
    ("upper", "0 0 1", "0 0 1", 2),
    ("fore", "0 1 0", "0.3 0 0", 1),
    ("flange", None, "0.3 0 0", 0.1),
]
TOOL = [("palm", None, "0 0 0", 1.5), ("finger", "1 0 0", "0.1 0.05 0", 0.4)]
CENTER, MOMENT = "0.1 0.02 -0.05", 0.01
PLACE = {"position": [0.02, 0, 0.03], "orientation": [0.8, 0, 0.6, 0]}


def bodies(chain, beyond=""):
    for name, axis, place, mass in reversed(chain):
        joint = f'<joint name="{name}_joint" axis="{axis}"/>' if axis else ""
        beyond = f"""<body name="{name}" pos="{place}">{joint}<inertial pos="{CENTER}"
            mass="{mass}" diaginertia="{MOMENT} {MOMENT} {MOMENT}"/>{beyond}</body>"""
    return beyond


def mjcf(text):
    return f"<mujoco><worldbody>{text}</worldbody></mujoco>"


def urdf(chain):
    text, parent = '<link name="root"/>', "root"
    for name, axis, place, mass in chain:
        text += f"""<link name="{name}"><inertial><origin xyz="{CENTER}"/><mass value="{mass}"/>
            <inertia ixx="{MOMENT}" iyy="{MOMENT}" izz="{MOMENT}" ixy="0" ixz="0" iyz="0"/>
            </inertial></link><joint name="{name}_joint" type="{"continuous" if axis else "fixed"}">
            <parent link="{parent}"/><child link="{name}"/><origin xyz="{place}"/>
            <axis xyz="{axis or "1 0 0"}"/></joint>"""
        parent = name
    return f'<robot name="chain">{text}</robot>'


def arm_with_tool(yoke, formats=("urdf", "urdf"), **arm):
    files = [
        yoke.write(f"{name}.{kind}", urdf(chain) if kind == "urdf" else mjcf(bodies(chain))).name
        for name, chain, kind in zip(("arm", "tool"), (ARM, TOOL), formats, strict=True)
    ]
    tool = {"model": files[1], "parent": "arm/flange", **PLACE}
    return {"objects": {"tool": tool, "arm": {"model": files[0], **arm}}}


def as_one_model():
    model = mujoco.MjModel.from_xml_string(
        mjcf(bodies(ARM, f'<body pos="0.02 0 0.03" quat="0.8 0 0.6 0">{bodies(TOOL)}</body>'))
    )
    model.opt.timestep, model.opt.integrator = 1e-3, mujoco.mjtIntegrator.mjINT_RK4
    return model, mujoco.MjData(model)


def positions(state):
    return values(state, "arm/joints/position") + values(state, "tool/joints/position")


def distance_from_place(state):
    """How far the tool is from where the flange has it, in metres and in its quaternion."""
    flange, place = np.array(values(state, "arm/links/flange/pose")), np.zeros(7)
    position, rotation = (np.array(PLACE[key], float) for key in PLACE)
    mujoco.mju_mulPose(place[:3], place[3:], flange[:3], flange[3:], position, rotation)
    return np.abs(place - values(state, "tool/pose")).max()


PAIRS = [("mujoco", (a, b)) for a in ("urdf", "xml") for b in ("urdf", "xml")]


@pytest.mark.parametrize(("name", "formats"), [*PAIRS, ("ode", ("urdf", "urdf"))], ids=str)
def test_a_tool_swings_with_its_arm_as_one_model_would(yoke, name, formats):
    scene = arm_with_tool(yoke, formats, sensors={"model": {"type": "dynamics"}}, watch=True)
    state = yoke.check(scene, "--engine", name, steps=600)
    model, data = as_one_model()
    mujoco.mj_step(model, data, 600)
    assert np.abs(data.qpos).min() > 0.05
    assert positions(state) == approx(data.qpos, abs=0.02)
    assert distance_from_place(state) < (1e-14 if name == "mujoco" else 1e-5)

    data.qpos, data.qvel = positions(state), 0
    mujoco.mj_forward(model, data)
    inertia = np.zeros((3, 3))
    for i in range(3):
        mujoco.mj_mulM(model, data, inertia[i], np.eye(3)[i])
    assert values(state, "arm/sensors/model/mass_matrix") == approx(inertia[:2, :2].ravel(), 1e-4)
    assert values(state, "arm/sensors/model/gravity") == approx(data.qfrc_bias[:2], abs=1e-3)
    assert values(state, "arm/forces/friction") == approx([0, 0], abs=0.1)


@pytest.mark.parametrize(("name", "formats"), [*PAIRS, ("ode", ("urdf", "urdf"))], ids=str)
def test_the_arm_feels_the_weight_of_all_that_is_mounted_on_it(yoke, name, formats):
    held = {"upper_joint": "position", "fore_joint": "position"}
    wrist = {"wrist": {"type": "force_torque", "joint": "fore_joint"}}
    scene = arm_with_tool(yoke, formats, controls=held, sensors=wrist)
    scene["objects"]["tool"]["controls"] = {"finger_joint": "position"}
    scene["objects"]["lamp"] = {"shape": {"sphere": 0.05}, "mass": 2, "parent": "tool/finger"}
    state = yoke.check(scene, "--engine", name, steps=500)
    force = values(state, "arm/sensors/wrist/force")
    assert math.hypot(*force) == approx((1 + 0.1 + 1.5 + 0.4 + 2) * G, rel=1e-4)
    assert positions(state) == approx([0, 0, 0], abs=5e-3)


@pytest.mark.parametrize("integrator", ["Euler", "implicitfast"])
def test_a_load_on_an_arm_whose_damping_is_implicit_moves_as_in_one_file(yoke, integrator):
    """Makers' servos often have far more damping in one step than their links have inertia."""

    def arm(load=""):
        servos = "".join(
            f'<position joint="{name}_joint" kp="2000"/>' for name in ("upper", "fore")
        )
        return f"""<mujoco><option integrator="{integrator}" timestep="0.002"/><default>
          {'<joint damping="200"/>' if integrator == "Euler" else '<position kv="200"/>'}</default>
          <worldbody>{bodies(ARM, load)}</worldbody><actuator>{servos}</actuator></mujoco>"""

    model = mujoco.MjModel.from_xml_string(
        arm('<body pos="0 0.2 0"><geom size="0.05" mass="20"/></body>')
    )
    data = mujoco.MjData(model)
    data.ctrl = 0, 1
    mujoco.mj_step(model, data, 25)
    controls = {"actuator0": "actuator", "actuator1": {"mode": "actuator", "value": 1}}
    objects = {
        "arm": {"model": yoke.write("arm.xml", arm()).name, "controls": controls},
        "load": {"shape": {"sphere": 0.05}, "mass": 20, "parent": "arm/flange"},
    }
    objects["load"]["position"] = [0, 0.2, 0]
    state = yoke.check({"objects": objects}, steps=25)
    assert values(state, "arm/joints/position") == approx(data.qpos, abs=1e-4)


def test_a_base_that_has_mass_and_no_inertia_can_be_mounted(yoke):
    scene = arm_with_tool(yoke, ("urdf", "xml"))
    yoke.write("tool.xml", mjcf(bodies(TOOL).replace(f"{MOMENT} {MOMENT} {MOMENT}", "0 0 0", 1)))
    assert distance_from_place(yoke.check(scene, steps=100)) < 1e-12


def test_a_tool_goes_wherever_its_parent_is_put_and_nowhere_else(yoke, engine):
    sim = physics(yoke, arm_with_tool(yoke), "arm", "tool")
    sim("step", 100)
    sim.set_joint_position("arm/fore_joint", 0, -1)
    sim.set_pose("arm", WORLD, [1, 2, 3, 0, 0, 0, 1], WELDED)
    assert distance_from_place(yoke.dump()) < 1e-12
    assert len(sim.get_coordinates("tool", WORLD)) == 1

    refusal = sim.set_pose("tool", WORLD, [0, 0, 0, 1, 0, 0, 0], WELDED, expect=INVALID)
    assert "'tool' is mounted on 'arm'" in refusal
    assert "'tool' is mounted on 'arm'; remove it first" in sim.remove("arm", expect=INVALID)

    sim.remove("tool")
    sim.create("tool", {"model": str(yoke.folder / "tool.urdf"), "parent": "arm/flange", **PLACE})
    sim("step", 100)
    assert distance_from_place(yoke.dump()) < 1e-5
    yoke("ctl", "snapshot", "swung.snap")
    sim("step", 50)
    later = sim["tool/links/finger/pose"]
    sim.restore(yoke.folder / "swung.snap", expect=None)
    sim("step", 50)
    assert sim["tool/links/finger/pose"] == later


def test_a_saved_world_has_the_tool_mounted_still(yoke):
    sim = physics(yoke, arm_with_tool(yoke), "arm", "tool")
    sim("step", 200)
    yoke("ctl", "save", "saved.sdf")
    sim("step", 200)
    again = yoke.check(yoke.folder / "saved.sdf", steps=200)
    assert again["objects"]["tool"]["base"] == "mounted" and distance_from_place(again) < 1e-12
    assert positions(again) == approx(positions(yoke.dump()), abs=1e-3)
    moved = {"world": "saved.sdf", "objects": {"tool": {"position": [0, 0, 1]}}}
    assert "the world has 'tool' mounted" in yoke("check", yoke.scene(moved), status=2).stderr


def test_what_is_mounted_on_a_fixed_base_is_fixed_and_follows_it(yoke):
    scene = arm_with_tool(yoke, ("xml", "urdf"), parent="table", position=[0.1, 0, 0])
    scene["objects"]["table"] = {"shape": {"box": [1, 1, 1]}, "base": "fixed"}
    sim = physics(yoke, scene)
    sim.set_pose("table", WORLD, [3, 0, 0, 0, 0, 0, 1], WELDED)
    assert sim["arm/pose"] == approx([2.9, 0, 0, 0, 0, 0, 1])
    assert distance_from_place(yoke.dump()) < 1e-12
    bases = {name: item["base"] for name, item in yoke.dump()["objects"].items()}
    assert bases == {"table": "fixed", "arm": "fixed", "tool": "mounted"}


@pytest.mark.parametrize("name", ENGINES)
def test_a_load_presses_its_carrier_down_and_does_not_collide_with_it(yoke, name):
    box = {"shape": {"box": [0.2, 0.2, 0.2]}, "mass": 3}
    load = box | {"parent": "cart", "position": [0, 0, 0.05]}
    cart = box | {"position": [0, 0, 0.1], "sensors": {"floor": {"type": "contact"}}}
    scene = {"ground": True, "objects": {"cart": cart, "one": load, "other": load}}
    state = yoke.check(scene, "--engine", name, steps=100)
    assert values(state, "other/pose")[:3] == approx([0, 0, 0.15], abs=1e-5)
    assert values(state, "cart/sensors/floor/force")[-1] == approx(9 * G, rel=1e-4)


def test_a_link_that_lacks_only_its_prefix_is_the_one_suggested(yoke):
    yoke.write("long.urdf", urdf([("a/ee_gripper", *ARM[0][1:]), ("a/gripper", *ARM[1][1:])]))
    tool = {"shape": {"sphere": 0.1}, "parent": "arm/ee_gripper"}
    scene = yoke.scene({"objects": {"arm": {"model": "long.urdf"}, "tool": tool}})
    assert "did you mean 'a/ee_gripper'" in yoke("check", scene, status=2).stderr


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"parent": "arn/flange"}, "there is no object 'arn'; did you mean 'arm'"),
        ({"parent": "arm/flang"}, "did you mean 'flange'"),
        ({"parent": "tool"}, "'tool' would be mounted on itself"),
        ({"base": "free"}, "'parent' and 'base'"),
        ({"model": "room.xml"}, "its file has a floor or loose bodies"),
    ],
)
def test_a_mounting_that_cannot_be_is_refused(yoke, changes, message):
    yoke.write("room.xml", mjcf('<geom type="plane" size="1 1 1"/>' + bodies(TOOL)))
    scene = arm_with_tool(yoke)
    scene["objects"]["tool"] |= changes
    assert message in yoke("check", yoke.scene(scene), status=2).stderr
