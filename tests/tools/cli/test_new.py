"""`yoke new` writes a project that runs at once, for each kind of robot, and overwrites nothing."""

import re
import shutil
import sys

import pytest

from harness import BUILD, FIXTURES, ROOT, values
from newcomer import FLAGS

# Its actuators are not named after their joints, and one pulls on two of them.
HAND = """<mujoco><worldbody>
  <body><joint name="wrist: y" axis="0 1 0" range="-90 10"/><geom size=".05" pos=".2 0 0"/>
    <body pos=".3 0 0"><joint name="a" damping="1"/><geom size=".02" contype="0"/></body>
    <body pos=".3 .1 0"><joint name="b" damping="1"/><geom size=".02" contype="0"/></body></body>
  <body pos="0 1 0"><joint name="weak" axis="0 1 0" damping="9"/>
    <geom size=".1" pos=".3 0 0"/></body>
  </worldbody>
  <tendon><fixed name="both"><joint joint="a" coef="1"/><joint joint="b" coef="1"/></fixed></tendon>
  <actuator><motor name="first" joint="wrist: y" ctrlrange="-9 9"/>
    <motor name="grip" tendon="both"/>
    <motor name="last" joint="weak" ctrlrange="-.1 .1"/></actuator>
  <keyframe><key name="home" qpos="-.5 0 0 0"/></keyframe></mujoco>"""


def run_project(yoke, folder, language):
    """Runs the project's own test, and returns what that printed."""
    if language == "--c":
        command = "make", "-s", "test", f"CFLAGS={FLAGS}"
    else:
        command = sys.executable, "test_controller.py"
    environment = yoke.environment | {"PYTHONPATH": str(BUILD / "python"), "MAKEFLAGS": ""}
    done = yoke.execute(*command, cwd=yoke.folder / folder, env=environment, status=None)
    return done.stdout + done.stderr


@pytest.mark.parametrize("language", ["--python", "--c"])
@pytest.mark.parametrize(
    ("model", "said"),
    [
        ("arm.urdf", "base is fixed"),
        ("quadruped.urdf", "base is free"),
        ("skid_steer.urdf", "has wheels"),
        ("drone.sdf", "has rotors"),
    ],
)
def test_each_kind_of_robot_gets_a_project_whose_test_passes(yoke, language, model, said):
    assert said in yoke("new", "my robot", language, FIXTURES / model).stdout
    assert "passed" in run_project(yoke, "my robot", language)


@pytest.mark.parametrize("language", ["--python", "--c"])
def test_the_written_test_fails_for_a_goal_out_of_reach(yoke, language):
    assert yoke("new", "first", language).stderr == ""
    (yoke.folder / "first").rename(yoke.folder / "moved")
    file = yoke.folder / "moved" / ("goal.h" if language == "--c" else "controller.py")
    file.write_text(file.read_text().replace("0.3", "3"))
    assert "shoulder is at -" in run_project(yoke, "moved", language)  # its limit


def test_servos_stand_in_for_the_mjcf_actuators_of_single_joints(yoke):
    said = yoke("new", "hand", yoke.write("hand.xml", HAND)).stdout
    assert "in a trial run: weak." in said
    state = yoke.check(yoke.folder / "hand/scene.yaml")
    assert state["signals"]["robot/control"]["labels"] == ["wrist: y", "weak", "grip"]
    assert values(state, "robot/joints/position")[0] == -0.5
    assert "passed" in run_project(yoke, "hand", "--python")


def test_wheels_with_no_drive_and_a_finger_that_cannot_move_are_pointed_out(yoke):
    def part(name, parent, kind="continuous", more=""):
        return f"""<link name="{name}"><inertial><mass value="1"/>
            <inertia ixx=".1" iyy=".1" izz=".1"/></inertial></link>
            <joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{name}"/>
            {more}</joint>"""

    swerve = "".join(part(f"pivot{i}", "body") + part(f"wheel{i}", f"pivot{i}") for i in range(4))
    tight = '<limit upper=".01" effort="1" velocity="1"/><dynamics friction="5"/>'
    parts = part("body", "root", "fixed") + swerve + part("finger", "body", "prismatic", tight)
    model = yoke.write("swerve.urdf", f'<robot name="r"><link name="root"/>{parts}</robot>')
    said = yoke("new", "swerve", model).stdout
    assert "give --base free" in said
    assert "in a trial run: finger." in said


def test_the_scene_keeps_arguments_and_paths_and_moves_with_the_model(yoke):
    arm = (FIXTURES / "pendulum.urdf").read_text()
    yoke.write("old/packages/parts/arm.xacro", arm)
    yoke.write(
        "old/a: b/robot.xacro",
        """<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">
        <xacro:include filename="$(find parts)/$(arg part).xacro"/></robot>""",
    )
    flags = "--arg", "part:=arm", "--path", "old/packages"
    yoke("new", "old/deep/project", "old/a: b/robot.xacro", *flags)
    shutil.move(yoke.folder / "old", yoke.folder / "new")
    state = yoke.check(yoke.folder / "new/deep/project/scene.yaml")
    assert state["signals"]["robot/control"]["labels"] == ["hinge"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["mine"], "mine/controller.py exists already"),
        (["mine", "--c"], "mine/Makefile exists already"),
        (["mine/controller.py"], "name the new folder first"),
        (["other", "--c", "--python"], "give one"),
        (["other", "absent.urdf"], "absent.urdf: No such file"),
        (["other", "bad.urdf"], "bad.urdf:1: "),
        (["other", "rock.urdf"], "nothing to control"),
        (["other", FIXTURES / "pendulum.yaml"], "not a scene or a world"),
        ([], "no folder was given"),
    ],
)
def test_a_refusal_leaves_everything_as_it_was(yoke, words, message):
    yoke.write("mine/controller.py", "precious")
    (yoke.folder / "mine/Makefile").symlink_to("nowhere")
    yoke.write("bad.urdf", "<robot><link</robot>")
    yoke.write("rock.urdf", '<robot name="rock"><link name="rock"/></robot>')
    before = set(yoke.folder.rglob("*"))
    assert message in yoke("new", *words, status=2).stderr
    assert set(yoke.folder.rglob("*")) == before
    assert (yoke.folder / "mine/controller.py").read_text() == "precious"


def test_make_run_ends_with_what_happened_and_what_to_try(yoke):
    command = "make", "-s", "run", "--old-file=all", f"BUILD={BUILD}"
    said = yoke.execute(*command, cwd=ROOT, env=yoke.environment | {"MAKEFLAGS": ""}).stdout
    found, placed = (float(y) for y in re.findall(r"(?:found|placed) .* at \S+ (\S+)", said))
    assert f"set it down {found - placed:.1f} m away" in said
    assert "yoke new" in said
    assert "running" not in said
