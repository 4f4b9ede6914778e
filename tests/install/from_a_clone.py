"""`make test-install`: builds a clone of HEAD, installs and packs it, and moves the source away.
An ordinary user then works with the prefix, and with the Debian package."""

import contextlib
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from caps import SANITIZED
from harness import BUILD, ENGINES, ROOT, Harness, values

CONTROLLER = re.search(r"```c\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
CMAKE_LISTS = re.search(r"```cmake\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.DOTALL)[1]
IS_ROOT = os.geteuid() == 0
NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups") if IS_ROOT else ()

# Optimising and compressing take most of the time, and change nothing about which files are needed.
# Some debug data stays, since installing must strip the build's paths from it.
QUICK_BUILD = {"CFLAGS": "-O0 -g1", "DPKG_DEB_COMPRESSOR_LEVEL": "0"}

# Whatever dpkg changes lands in memory, is seen by no other process, and goes when this ends.
OVERLAYS = """
mount -t tmpfs changes "$0"
for folder in etc usr var; do
    mkdir "$0/$folder" "$0/$folder.work"
    mount -t overlay -o "lowerdir=/$folder,upperdir=$0/$folder,workdir=$0/$folder.work" x "/$folder"
done
echo ready; read -r _
"""


@dataclass
class Artifacts:
    source: Path  # where the clone was built; it has since been moved
    prefix: Path
    package: Path


@dataclass
class Installed:
    prefix: Path
    enter: tuple = ()  # the command prefix under which it is visible


@contextlib.contextmanager
def open_folder():
    """Unlike pytest's folders, every user can reach it."""
    with tempfile.TemporaryDirectory(prefix="yoke-install-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


def reuse_objects(clone):
    """Gives the clone this checkout's object files, if they were compiled from HEAD.

    Their dependency files go with them, so make still fails if the clone lacks a source or a
    header. Downloading, generating and linking all happen again.
    """
    is_changed = subprocess.check_output(["git", "status", "--porcelain"], cwd=ROOT)
    if is_changed or SANITIZED or BUILD != ROOT / "build":
        return
    for dependencies in BUILD.glob("obj/**/*.d"):
        for file in dependencies, dependencies.with_suffix(".o"):
            copy = clone / file.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if file.exists():
                shutil.copyfile(file, copy)


@pytest.fixture(scope="module")
def artifacts():
    with open_folder() as folder:
        source = folder / "source-of-yoke"
        subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), source], check=True)
        reuse_objects(source)
        outer = {"MAKEFLAGS", "MAKELEVEL", "BUILD", "SANITIZE", "WERROR"}
        environment = {name: value for name, value in os.environ.items() if name not in outer}
        environment |= QUICK_BUILD
        make = "make", "install", "deb", f"DESTDIR={folder}/stage", "PREFIX=/opt/yoke"
        subprocess.run(make, cwd=source, env=environment, check=True, timeout=3000)
        (package,) = source.glob("build/*.deb")
        package = package.rename(folder / package.name)
        prefix = (folder / "stage/opt/yoke").rename(folder / "moved")
        source.rename(folder / "away").chmod(0o700)
        yield Artifacts(source, prefix, package)


@contextlib.contextmanager
def private_system():
    """Yields a command prefix under which changes to /usr, /etc and /var are private, and the
    folder in which a command with that prefix finds every changed file."""
    with open_folder() as changes:
        holder = "unshare", "--mount", "--propagation=private", "sh", "-ec", OVERLAYS, changes
        with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            if process.stdout.readline() != b"ready\n":
                pytest.skip("dpkg is tried only where mounts of one's own can be made")
            yield ("nsenter", f"--mount=/proc/{process.pid}/ns/mnt", "--wd=."), changes


@pytest.fixture(scope="module", params=["prefix", "unpacked", "dpkg"])
def installed(request, artifacts):
    if request.param == "prefix":
        yield Installed(artifacts.prefix)
    elif request.param == "unpacked":
        with open_folder() as root:
            subprocess.run(["dpkg-deb", "--extract", artifacts.package, root], check=True)
            yield Installed(root / "usr")
    else:
        with private_system() as (enter, _):
            subprocess.run([*enter, "dpkg", "--install", artifacts.package], check=True)
            yield Installed(Path("/usr"), enter)


class User(Harness):
    """Has no rights, and knows of the installation only what docs/install.md says to set."""

    def __init__(self, home, installed):
        super().__init__(home)
        self.command_prefix, self.prefix = (*installed.enter, *NOBODY), installed.prefix
        self.examples = self.prefix / "share/yoke"
        self.environment = {"HOME": str(home), "YOKE_NAME": self.name, "PATH": "/usr/bin:/bin"}
        if self.prefix != Path("/usr"):
            self.environment |= {
                "PATH": f"{self.prefix}/bin:/usr/bin:/bin",
                "PKG_CONFIG_PATH": f"{self.prefix}/lib/pkgconfig",
                "PYTHONPATH": f"{self.prefix}/lib/python3/dist-packages",
            }

    def spawn(self, *command, **options):
        return super().spawn(*self.command_prefix, *command, **options)

    def command(self, *arguments):
        return "yoke", *arguments

    def shell(self, line):
        return self.execute("sh", "-ec", line).stdout

    def swing(self, controller, *flags):
        """The angle that a controller leaves the pendulum at."""
        done = self("run", self.examples / "fixtures/pendulum.yaml", *flags, "--", controller)
        return float(done.stdout.split()[0])


@pytest.fixture
def user(installed):
    with open_folder() as home:
        if IS_ROOT:
            shutil.chown(home, 65534)
        with contextlib.closing(User(home, installed)) as person:
            assert int(person.shell("id -u")) != 0
            person.write("controller.c", CONTROLLER).chmod(0o644)
            yield person


def test_the_readmes_controller_builds_with_pkg_config_and_runs_on_each_engine(user):
    user.shell("cc controller.c $(pkg-config --cflags --libs yoke) -o controller")
    for engine in ENGINES:
        assert abs(user.swing("./controller", "--engine", engine)) < 1e-6


@pytest.mark.parametrize("target", ["Yoke::yoke", "Yoke::yoke_static"])
def test_the_readmes_controller_builds_with_cmake(user, target):
    user.write("CMakeLists.txt", CMAKE_LISTS.replace("Yoke::yoke", target)).chmod(0o644)
    user.shell("cmake -B build && cmake --build build")
    assert abs(user.swing("build/controller")) < 1e-6


def test_cmake_refuses_a_version_that_is_yet_to_come(user):
    user.write("CMakeLists.txt", "project(x NONE)\nfind_package(Yoke 999 REQUIRED)").chmod(0o644)
    assert 'version "999"' in " ".join(user.execute("cmake", ".", status=1).stderr.split())


def test_an_example_is_recorded_and_replayed(user):
    run = "yoke run fixtures/arm.yaml --record ~/pick.mcap -- build/examples/pick_and_place"
    user.shell(f"cd {user.examples} && {run} && yoke replay ~/pick.mcap")


def test_the_motor_fmu_holds_the_pendulum_where_the_torques_balance(user):
    user.start(user.examples / "fixtures/motor.yaml")
    state = user.until(lambda state: state["time"] > 20)
    assert abs(values(state, "pendulum/joints/position")[0]) == pytest.approx(
        math.asin(7.5 / 9.81), abs=0.01
    )


def test_the_adapters_start_and_a_camera_takes_a_picture(user):
    camera = {"type": "camera", "width": 32, "height": 24, "position": [-1, 0, 0]}
    scene = {
        "objects": {"box": {"shape": {"box": [0.1] * 3}, "sensors": {"eye": camera}}},
        "channels": {"drive": {"labels": ["voltage"]}},
        "adapters": {"click": {"addr": "ipc://click"}, "rosbridge": {"listen": "127.0.0.1:0"}},
    }
    user.scene(scene).chmod(0o644)
    user.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "OFF"
    script = "yoke snap >&2; yoke dump --json"
    found = user("run", "scene.yaml", "--ros2", "--", "sh", "-ec", script).stdout
    names = {participant["name"] for participant in json.loads(found)["participants"]}
    assert {"click", "rosbridge", "ros2", "optics"} <= names
    assert (user.folder / "snap.png").read_bytes().startswith(b"\x89PNG")


def test_xacro_is_expanded_with_no_ros(user):
    size = "<xacro:property name='size' value=\"${xacro.load_yaml('size.yaml')}\"/>"
    user.write("size.yaml", "name: foot").chmod(0o644)
    user.write("robot.xacro", f"<robot name='r'>{size}<link name='${{size.name}}'/></robot>").chmod(
        0o644
    )
    assert "robot/links/foot/pose" in user("check", "robot.xacro", "--json").stdout


def test_the_viewer_serves_its_page_and_the_licences_of_its_libraries(user):
    user.start(user.examples / "fixtures/pendulum.yaml")
    said = user.spawn("yoke", "view", "--listen", "127.0.0.1:0").stderr.readline()
    url = re.search(r"http://[\d.:]+", said)[0]
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for page, words in ("", b"main.js"), ("main.js", b"WebGL"), ("licenses.txt", b"three.js"):
        assert words in browser.open(f"{url}/{page}", timeout=60).read()


def test_an_exported_fmu_finds_the_installation_and_swings(user, installed):
    user("fmu", user.examples / "fixtures/pendulum.yaml", "-o", "swing.fmu")
    # The user cannot read the tests' Python, so this is the one part that root may run.
    script = (
        "from fmpy import simulate_fmu\n"
        "rows = simulate_fmu('swing.fmu', stop_time=2, output_interval=0.01)\n"
        "print(min(rows[next(name for name in rows.dtype.names if 'position' in name)]))"
    )
    master = *installed.enter, sys.executable, "-c", script
    lowest = subprocess.check_output(master, cwd=user.folder, env={"PATH": "/usr/bin:/bin"})
    assert float(lowest) == pytest.approx(-0.5, abs=0.01)


def test_the_systems_python_imports_the_package_and_launches_a_scene(user):
    script = (
        "import sys, yoke; print(yoke.launch(sys.argv[1]).latest()['pendulum/joints/position'])"
    )
    scene = user.examples / "fixtures/pendulum.yaml"
    assert user.execute("python3", "-c", script, scene).stdout == "[0.5]\n"


def test_no_file_holds_a_path_of_the_build(artifacts):
    files = [path for path in artifacts.prefix.rglob("*") if path.is_file()]
    assert artifacts.prefix / "share/doc/yoke/mujoco/LICENSES_THIRD_PARTY.md" in files
    contents = {path: path.read_bytes() for path in files}
    for path in artifacts.prefix.rglob("*.fmu"):
        with zipfile.ZipFile(path) as archive:
            contents |= {path / name: archive.read(name) for name in archive.namelist()}
    checkout = re.escape(str(ROOT)) + "(\0|/build)"  # where reused object files were compiled
    traces = re.compile(f"{artifacts.source.parent.name}|{checkout}|/opt/yoke/(lib|share)".encode())
    assert [path for path, content in contents.items() if traces.search(content)] == []


def test_make_uninstall_needs_no_build_and_empties_the_prefix(artifacts, tmp_path):
    shutil.copytree(artifacts.prefix, tmp_path / "opt", symlinks=True)
    places = f"DESTDIR={tmp_path}", "PREFIX=/opt", f"BUILD={tmp_path}/absent"
    subprocess.run(["make", "uninstall", *places], cwd=ROOT, check=True)
    assert list(tmp_path.rglob("*")) == [tmp_path / "opt"]


def test_removing_the_package_leaves_nothing(artifacts):
    script = """
        dpkg --install $1 >&2
        python3 -m compileall -q /usr/lib/python3/dist-packages/yoke
        dpkg --remove yoke >&2
        cd $0/usr && find . ! -type c  # a character device marks a deleted file
    """
    with private_system() as (enter, changes):
        command = *enter, "sh", "-ec", script, changes, artifacts.package
        changed = subprocess.check_output(command, text=True).split()
    assert "./bin" in changed
    assert [path for path in changed if "yoke" in path.lower()] == []
