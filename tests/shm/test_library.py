"""libyoke as users link it, and its seqlock under fire."""

import os
import re

import pytest

from caps import SANITIZED
from harness import BUILD, FIXTURES, KERNEL, PROGRAMS, ROOT, wait_until
from puppet import Puppet
from robots import cube

plain_build_only = pytest.mark.skipif(SANITIZED, reason="the sanitizers bring their own libraries")

PROGRAM = re.search(r"```c\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]


def race(yoke, mode):
    """With a step that is a power of two, x equals the time exactly."""
    drifting = {f"b{i}": cube(position=[0, i, 0], twist=[1, 0, 0, 0, 0, 0]) for i in range(6)}
    clock = {"step": 2**-10, "mode": "realtime", "real_time_factor": 1e6}
    yoke.start({"clock": clock, "gravity": [0, 0, 0], "objects": drifting})
    return map(int, yoke.execute(PROGRAMS / "racing_reader", mode, 10_000_000).stdout.split())


def test_ten_million_frames_read_against_the_writer_hold_no_torn_one(yoke):
    accepted, torn, refused = race(yoke, "checked")
    assert (accepted, torn) == (10_000_000, 0)
    assert refused > 0


def test_the_same_reader_without_the_seqlock_check_accepts_a_torn_frame(yoke):
    _, torn, _ = race(yoke, "unchecked")
    assert torn > 0


@plain_build_only
@pytest.mark.parametrize("compiler", ["cc -std=c11", "c++ -std=c++11 -xc++", "cc -static"])
def test_the_readmes_controller_builds_with_pkg_config_and_stills_the_pendulum(yoke, compiler):
    yoke.environment["PKG_CONFIG_PATH"] = str(BUILD / "lib/pkgconfig")
    flags = yoke.execute("pkg-config", "--cflags", "--libs", "--static", "yoke").stdout.split()
    source, strict = yoke.write("user.c", PROGRAM), ["-Wall", "-Wextra", "-pedantic", "-Werror"]
    yoke.execute(
        *compiler.split(), *strict, source, *flags, f"-Wl,-rpath,{BUILD}/lib", "-o", "user"
    )
    output = yoke("run", FIXTURES / "pendulum.yaml", "--", "./user").stdout
    assert abs(float(output.split()[0])) < 1e-6


def declared_functions():
    header = "".join(path.read_text() for path in BUILD.glob("include/yoke*.h"))
    return set(re.findall(r"^(?!static|typedef)\w[\w *]*?\b(yoke_\w+)\(", header, re.MULTILINE))


@plain_build_only
def test_the_libraries_export_the_header_and_need_libc_alone(yoke):
    for listing in (("-D", BUILD / "lib/libyoke.so"), ("-g", BUILD / "lib/libyoke.a")):
        symbols = yoke.execute("nm", "--defined-only", *listing).stdout
        assert set(re.findall(r" [TDBR] (\w+)", symbols)) == declared_functions()
    dynamic = yoke.execute("readelf", "-d", BUILD / "lib/libyoke.so").stdout
    libraries = set(re.findall(r"\[(lib\w+)\.so\.\d+\]", dynamic))
    assert libraries - {"libpthread", "librt"} == {"libc", "libyoke"}


def test_a_client_waits_for_a_kernel_that_is_yet_to_start(yoke):
    early = yoke.spawn(BUILD / "examples/joint_controller", "arm", 0.01)
    yoke.start(FIXTURES / "arm.yaml")
    assert early.wait(20) == 0


def test_unknown_names_get_the_nearest_valid_one(yoke):
    yoke.start(FIXTURES / "arm.yaml")
    puppet = Puppet(yoke)
    assert "'arm/joints/position'?" in puppet("read", "arm/joint/position", expect=-2).error
    assert "did you mean 'arm'?" in puppet("claim", "amr", expect=-2).error


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_segment_of_another_user_is_refused_unless_trusted(yoke):
    # Without `yoke run`, which may be yet to open the segment, and would refuse it too.
    yoke.spawn(KERNEL, "--name", yoke.name, FIXTURES / "pendulum.yaml")
    wait_until(lambda: yoke("dump", status=None).returncode == 0)
    os.chown(yoke.segment, 54321, -1)
    assert "YOKE_OWNER=54321" in yoke("dump", status=2).stderr
    yoke("dump", env=yoke.environment | {"YOKE_OWNER": "54321"})


@plain_build_only
def test_a_steady_step_allocates_nothing_on_either_side(yoke):
    counting = yoke.environment | {"LD_PRELOAD": str(BUILD / "bench/count_allocations.so")}

    def allocations(steps):
        scene = FIXTURES / "arm.yaml"
        kernel = yoke.spawn(KERNEL, "--name", yoke.name, "--steps", steps, scene, env=counting)
        wait_until(lambda: yoke("dump", status=None).returncode == 0)
        client = yoke.execute(BUILD / "examples/pick_and_place", env=counting, status=None)
        return re.findall(r"allocations (\d+)", kernel.communicate(timeout=60)[1] + client.stderr)

    few, many = allocations(1000), allocations(7000)
    assert len(few) == 2
    assert few == many
