"""`make test-wheel`: pip installs the wheel in a fresh virtual environment, on a Debian that has
nothing but Python. An ordinary user then does there what from_a_clone.py does with a prefix."""

# ruff: noqa: F401, F811 (pytest finds the imported tests and fixtures here)

import re
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ENGINES, ROOT

from .from_a_clone import (
    Installed,
    open_folder,
    test_an_example_is_recorded_and_replayed,
    test_the_adapters_start_and_a_camera_takes_a_picture,
    test_the_motor_fmu_holds_the_pendulum_where_the_torques_balance,
    test_the_viewer_serves_its_page_and_the_licences_of_its_libraries,
    test_xacro_is_expanded_with_no_ros,
    user,
)

BARE_ROOT = ROOT / ".deps/bare-root"
# Only processes that enter this mount namespace see these mounts, which go when it ends.
MOUNTS = """
mount --bind "$0" "$0"
for folder in dev proc sys tmp; do mount --rbind "/$folder" "$0/$folder"; done
cd "$0" && pivot_root . mnt && umount --lazy /mnt
echo ready; read -r _
"""
CONTROLLER = """
import yoke

sim = yoke.attach()
torque, frame = sim.claim("pendulum"), sim.latest()
while frame.time < 10:
    torque[:] = -40 * frame["pendulum/joints/position"] - 4 * frame["pendulum/joints/velocity"]
    frame = sim.step()
print(frame["pendulum/joints/position"][0])
"""


def pip(installed, *words):
    command = *installed.enter, installed.prefix / "bin/pip", "--isolated", "--quiet", *words
    subprocess.run(command, cwd="/tmp", check=True)


@pytest.fixture(scope="module")
def installed():
    holder = "unshare", "--mount", "--propagation=private", "sh", "-ec", MOUNTS, BARE_ROOT
    with (
        open_folder() as folder,
        subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
    ):
        assert process.stdout.readline() == b"ready\n", "this test needs root"
        # The working folder is looked up again, inside the bare root.
        enter = "sh", "-c", f'exec nsenter -m -t {process.pid} --wdns="$PWD" "$@"', "sh"
        (built,) = BUILD.glob("dist/*.whl")
        (folder / built.name).write_bytes(built.read_bytes())
        subprocess.run([*enter, "/usr/bin/python3", "-m", "venv", "venv"], cwd=folder, check=True)
        environment = Installed(folder / "venv", enter)
        offline = "--no-index", "--find-links=/opt/wheels"
        pip(environment, "install", *offline, folder / built.name, "pytest")
        yield environment


def test_the_root_is_bare(user):
    assert user.shell("command -v cc make node || ls /usr/lib/*/libxml2* 2>/dev/null || :") == ""


@pytest.mark.parametrize("engine", ENGINES)
def test_a_python_controller_brings_the_pendulum_to_rest(user, engine):
    user.write("controller.py", f"#!/usr/bin/env python3{CONTROLLER}").chmod(0o755)
    assert abs(user.swing("./controller.py", "--engine", engine)) < 1e-6


def test_a_new_project_runs_at_once(user):
    assert "1 passed" in user.shell("yoke new first && pytest first")


def test_pytest_has_the_fixture_in_an_environment_that_is_not_activated(user):
    scene = user.examples / "fixtures/pendulum.yaml"
    test = f"def test(rig): assert rig.launch('{scene}').latest()['pendulum/joints/position'] == .5"
    user.write("test_it.py", test).chmod(0o644)
    assert "1 passed" in user.shell(f"PATH=/usr/bin:/bin {user.prefix}/bin/pytest")


def test_every_program_of_the_build_is_there_and_finds_its_libraries(user):
    libexec = user.prefix / "libexec/yoke"
    for program in BUILD.glob("libexec/yoke/yoke-*"):
        assert "usage" in user.execute(libexec / program.name, "--help").stdout


def test_mujocos_plugins_load(user):
    model = "<mujoco><extension><plugin plugin='mujoco.%s'/></extension></mujoco>"
    for name, status in ("sdf.torus", 0), ("pid", 0), ("absent", 2):
        user.write("model.xml", model % name).chmod(0o644)
        user("check", "model.xml", status=status)


def test_each_library_comes_with_its_licence(installed):
    folder = installed.prefix / "share/doc/yoke/libraries"
    rows = re.findall(r"^(lib\S+) +(\S+) +\S+=\S+$", (folder / "README.txt").read_text(), re.M)
    assert len(rows) == len(list(installed.prefix.glob("libexec/yoke/libraries/*"))) > 0
    for _, package in rows:
        notice = (folder / f"{package}.txt").read_text()
        for name in re.findall(r"/usr/share/(common-licenses/[\w.-]*\w)", notice):
            assert (folder / name).exists() or not Path("/usr/share", name).exists()


def test_a_c_controller_that_is_built_outside_runs_inside(user):
    line = "cc controller.c $(pkg-config --cflags --libs yoke) -o controller"
    subprocess.run(line, shell=True, cwd=user.folder, env=user.environment, check=True)
    assert abs(user.swing("./controller")) < 1e-6


def test_pip_uninstall_leaves_no_file(installed):
    """This comes last, since the tests share one environment."""
    pip(installed, "uninstall", "--yes", "yoke-sim")
    files = [path.relative_to(installed.prefix) for path in installed.prefix.rglob("*")]
    assert [x for x in files if "yoke" in str(x).lower() and (installed.prefix / x).is_file()] == []
