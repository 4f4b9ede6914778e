"""Robots written in xacro, in the folders of a source checkout, with no ROS."""

import os
import re
import shutil
import zipfile

import pytest

from harness import FIXTURES, YOKE, values

XACRO = 'xmlns:xacro="http://www.ros.org/wiki/xacro"'
ARM = f"""<robot name="arm" {XACRO}>
  <xacro:arg name="size" default="small"/>
  <xacro:arg name="unused" default="$(find not_installed)/controllers.yaml"/>
  <xacro:property name="config"
    value="${{xacro.load_yaml('$(find arm)/config/$(arg size).yaml')}}"/>
  <xacro:include filename="$(find parts)/urdf/*.xacro"/>
  <xacro:include filename="$(find not_installed)/extras.xacro" optional="true"/>
  <link name="base"/>
  <xacro:segment name="$(arg prefix)tip" length="${{config.length}}" turn="${{config.turn}}"/>
</robot>"""
SEGMENT = f"""<robot {XACRO}>
  <xacro:macro name="segment" params="name length turn">
    <joint name="hinge" type="continuous">
      <parent link="base"/><child link="${{name}}"/>
      <origin xyz="${{length * cos(turn)}} ${{length * sin(turn)}} 0"/>
    </joint>
    <link name="${{name}}">
      <collision><geometry>
        <mesh filename="file://$(find parts)/meshes/tree.obj" scale="0.01 0.01 0.01"/>
      </geometry></collision>
      <inertial><mass value="1"/>
        <inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
      <sparkle/>
    </link>
  </xacro:macro>
</robot>"""
MODEL = "ws/arm-main/urdf/arm.urdf.xacro"


@pytest.fixture
def checkout(yoke):
    """Two repositories. Neither folder has its package's name, and one is installed from below."""
    yoke.write("ws/arm-main/package.xml", "<package><name>arm</name></package>")
    yoke.write(MODEL, ARM)
    yoke.write("ws/arm-main/config/small.yaml", "{length: !millimeters 500, turn: 0}")
    yoke.write("ws/arm-main/config/large.yaml", "{length: 2, turn: !degrees 90}")
    yoke.write("ws/other/common/package.xml", "<package><name>parts</name></package>")
    yoke.write("ws/other/common/description/urdf/segment.xacro", SEGMENT)
    yoke.write("ws/other/common/meshes/tree.obj", (FIXTURES / "uav/tree.obj").read_text())
    return yoke.folder / "ws"


def tip(state, name):
    return pytest.approx(values(state, f"{name}/pose")[:3], abs=1e-12)


def without_python(yoke):
    """From now on xacro cannot run."""
    yoke.environment["PATH"] = str(yoke.folder / "nothing")


def test_arguments_come_from_flags_and_from_the_scene(yoke, checkout):
    state = yoke.check(yoke.folder / MODEL, "--arg", "prefix=a_", "--arg", "size:=large")
    assert tip(state, "arm/links/a_tip") == [0, 2, 0]
    objects = {
        "one": {"model": MODEL, "args": {"prefix": None}},
        "two": {"model": MODEL, "args": {"prefix": 2, "size": "large", "sise": [1, 2]}},
    }
    done = yoke("check", yoke.scene({"objects": objects}))
    assert "the file has no argument 'sise'; did you mean 'size'?" in done.stderr
    assert "description/urdf/segment.xacro:13: warning:" in done.stderr
    state = yoke.check({"objects": objects})
    assert (tip(state, "one/links/tip"), tip(state, "two/links/2tip")) == ([0.5, 0, 0], [0, 2, 0])


@pytest.mark.parametrize(
    ("flags", "change", "said"),
    [
        ([], None, "arm.urdf.xacro:9: the argument 'prefix' has no value; give it with --arg"),
        (["prefix=", "size=huge"], None, "arm.urdf.xacro:9: the argument 'size' is 'huge'"),
        (
            ["prefix="],
            ("find parts", "find party"),
            ":6: cannot find .* the package 'party'.*, party$",
        ),
        (["prefix="], ("config.turn", "1 / 0"), "xacro:9: xacro: .*division by zero"),
        (["prefix="], ("config.length", "'far'"), "segment.xacro:5: xacro: "),
        (["prefix="], ('<link name="base"/>', "<link/>"), "arm.urdf.xacro:8: <link>"),
        (["prefix="], ('<link name="base"/>', '<xacro:include filename="arm.urdf.xacro"/>'), "end"),
        (["prefix"], None, "expected NAME=VALUE"),
    ],
)
def test_an_error_names_its_cause_and_its_line(yoke, checkout, flags, change, said):
    if change:
        yoke.write(MODEL, ARM.replace(*change))
    done = yoke("check", MODEL, *(f"--arg={flag}" for flag in flags), status=2)
    assert re.search(said, done.stderr), done.stderr


def test_sdf_a_plain_name_and_the_forms_of_ros_1_are_expanded_too(yoke):
    yoke.write(
        "é.sdf.xacro",
        f"""<sdf version="1.9" {XACRO}><xacro:arg name="z" default="1"/>
        <model name="m"><pose>0 0 ${{2 * $(arg z)}} 0 0 0</pose><link name="l"/></model></sdf>""",
    )
    yoke.write(
        "old.xml", '<robot><macro name="stub" params="n"><link name="${n}"/></macro></robot>'
    )
    yoke.write(
        "old.urdf",
        """<robot name="o"><include filename="old.xml"/><property name="x" value="3"/>
        <xacro:arg name="y"/>
        <stub n="a"/><xacro:stub n="b"/><joint name="j" type="fixed">
        <parent link="a"/><child link="b"/><origin xyz="${x} 0 0"/></joint></robot>""",
    )
    objects = {"m": {"model": "é.sdf.xacro", "args": {"z": 2}}, "o": {"model": "far/link.urdf"}}
    (yoke.write("far/kept", "").parent / "link.urdf").symlink_to("../old.urdf")
    state = yoke.check({"objects": objects})
    assert (tip(state, "m"), tip(state, "o/links/b")) == ([0, 0, 4], [3, 0, 0])
    assert (
        "name the file that calls them"
        in yoke("check", yoke.write("m.xacro", SEGMENT), status=2).stderr
    )
    shouted = yoke.write("a.urdf.XACRO", '<robot name="o"><link name="l"/></robot>')
    assert tip(yoke.check(shouted), "a") == [0, 0, 0]
    refused = yoke("check", FIXTURES / "pendulum.urdf", "--arg", "a=1", status=2)
    assert "holds no xacro" in refused.stderr


def test_a_replay_and_a_restore_never_run_it(yoke, checkout):
    flags = "--arg", "prefix=a", "--record", "run.mcap"
    run = yoke.start(yoke.folder / MODEL, *flags)
    yoke("ctl", "create", "late", MODEL, "--arg", "prefix=", "--arg", "size=large")
    yoke("ctl", "step", 3)
    yoke("ctl", "snapshot", "three.snapshot")
    yoke("ctl", "save", "saved.sdf")
    yoke.write(MODEL, ARM.replace("config.length", "xacro.fatal('it ran')"))
    for _ in "rewritten", "removed":
        yoke("ctl", "restore", "three.snapshot")
        assert tip(yoke.dump(), "late/links/tip") == [0, 2, 0]
        (yoke.folder / MODEL).unlink(missing_ok=True)
    yoke("ctl", "stop")
    assert run.wait(60) == 0
    shutil.rmtree(checkout)
    without_python(yoke)
    assert "every frame is identical: 7 frames" in yoke("replay", "run.mcap").stdout
    assert tip(yoke.check(yoke.folder / "saved.sdf"), "late/links/tip") == [0, 2, 0]


def test_an_exported_fmu_holds_the_expansion_and_nothing_runs_without_it(yoke, checkout):
    yoke("fmu", MODEL, "--arg", "prefix=", "-o", "arm.fmu")
    zipfile.ZipFile(yoke.folder / "arm.fmu").extractall(yoke.folder / "fmu")
    root = yoke.folder / "fmu/resources/files"
    manifest = next(root.parent.glob("manifest*")).read_text()
    assert "argument --arg=prefix=\n" in manifest
    shutil.rmtree(checkout)
    flags = "--root", root, "--arg", "prefix="
    assert tip(yoke.check(yoke.folder / MODEL, *flags), "arm/links/tip") == [0.5, 0, 0]
    (root / ".yoke/lookups").unlink()
    assert "has not been expanded" in yoke("check", MODEL, *flags, status=2).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder to another user")
def test_a_package_that_another_user_left_in_a_shared_folder_is_not_run(yoke, checkout):
    checkout.chmod(0o1777)
    os.chown(checkout / "other", 12345, 12345)
    assert "another user" in yoke("check", MODEL, "--arg", "prefix=", status=2).stderr
    without_python(yoke)
    assert "xacro needs python3" in yoke.execute(YOKE, "check", MODEL, status=2).stderr
