"""Shared fixtures, and a collector that makes each CUnit test a pytest one."""

import signal
import subprocess

import pytest

from harness import BUILD, ENGINES, ROOT, Harness

# A script's background job ignores Ctrl-C, and so would every program that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Likewise a hang-up under nohup. A handler, unlike SIG_IGN, is not inherited.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)


@pytest.fixture
def yoke(tmp_path):
    harness = Harness(tmp_path)
    yield harness
    harness.close()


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
        run_unit_program(self.path, self.name)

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
