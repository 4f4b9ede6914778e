"""Shared fixtures, the tests that sanitizers skip, and a collector for CUnit's tests."""

import os
import signal
import subprocess

import pytest

from harness import BUILD, ENGINES, ROOT, Harness
from ros2 import Ros2

# A script's background job ignores Ctrl-C, and so would every program that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Likewise a hang-up under nohup. A handler, unlike SIG_IGN, is not inherited.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)
# GCC 12's LeakSanitizer crashes at exit if a plugin's thread-local data happens to lie 16 bytes
# into a page, where it takes it for an old glibc's. The first option turns that guess off.
# The second makes it report the trap that undefined behaviour ends in.
os.environ["ASAN_OPTIONS"] = "intercept_tls_get_addr=0:handle_sigill=1:" + os.environ.get(
    "ASAN_OPTIONS", ""
)

# `make test-sanitized` leaves out the tests that have one of these in their id. `make test` runs
# them all, with or without SANITIZE.
PLAIN_ONLY = (
    # These spend their time outside Yoke's C code: in a browser, Spin, compilers, pip or Python.
    "tests/docs/",
    "tests/install/",
    "tests/model_check/",
    "viewer/test_page",
    "tests/shm/python/",  # the extension module is never sanitized
    "test_the_circuit_example",
    "rosbridge/test_flying_fixture.py",
    "ros2/test_lockstep.py",
    "---python]",  # of test_new.py, whose projects in C reach the same code
    "test_make_run_ends",
    # These run for long to measure an error, on code that shorter tests also reach.
    "accuracy/test_experiments.py",
    "accuracy/test_joint_loads.py",
    "accuracy/test_joints.py::test_no_drive_takes",
    "accuracy/test_joints.py::test_a_whirling_pendulum",
    "accuracy/test_resting.py",
    "accuracy/test_shapes.py",
    "accuracy/test_springs_and_chains.py",
    "accuracy/test_vehicles.py",
    "test_a_pile_in_a_bin_comes_to_rest",
    "test_poses_and_twists_agree_with_matrices",
    "test_a_spring_keeps_its_energy_at_every_phase",
    "test_a_block_of_64_boxes",
    "test_a_wall_with_heavy_bricks",
    # These repeat the same few calls, to catch a race or to measure time or memory.
    "test_two_jittery_controllers",
    "test_ten_million_frames",
    "test_a_flood_of_costly_commands",
    "test_a_large_world_below_the_limits",
    "test_thousands_of_changes_are_made_again",
    "test_reading_takes_no_more_memory",
    "test_a_refused_camera_costs_no_memory",
    "test_latched_messages_have_a_limit",
    "random_worlds_come_back_as_they_were",
)


@pytest.hookimpl(tryfirst=True)  # before -m selects by the marker
def pytest_collection_modifyitems(items):
    for item in items:
        if any(part in item.nodeid for part in PLAIN_ONLY):
            item.add_marker("plain_only")


@pytest.fixture
def yoke(tmp_path):
    harness = Harness(tmp_path)
    yield harness
    harness.close()


@pytest.fixture
def ros2(yoke):
    """Real ROS 2 nodes, in a domain that the test's simulation shares with nobody else."""
    peers = Ros2(yoke)
    yield peers
    yoke.close()  # before another test can have the domain
    peers.close()


@pytest.fixture(params=ENGINES)
def engine(request, yoke):
    """Runs the test once on each engine, and yields that engine's name."""
    yoke.engine = request.param
    return request.param


def run_unit_program(source, argument):
    program = BUILD / source.relative_to(ROOT).with_suffix("")
    done = subprocess.run(
        [program, argument], cwd=ROOT, capture_output=True, errors="replace", timeout=600
    )
    if done.returncode != 0:
        pytest.fail(done.stdout + done.stderr, pytrace=False)
    return done.stdout


class UnitTest(pytest.Item):
    def runtest(self):
        _, skipped, reason = run_unit_program(self.path, self.name).partition("SKIPPED: ")
        if skipped:
            pytest.skip(reason.splitlines()[0])

    def reportinfo(self):
        return self.path, None, self.name


class UnitFile(pytest.File):
    def collect(self):
        for name in run_unit_program(self.path, "--list").split():
            yield UnitTest.from_parent(self, name=name)


def pytest_collect_file(parent, file_path):
    if file_path.match("test_*.c"):
        return UnitFile.from_parent(parent, path=file_path)
    return None
