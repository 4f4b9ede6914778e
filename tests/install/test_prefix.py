"""Installing into a prefix, and out of it again. from_a_clone.py uses what was installed."""

import os
import sys

import pytest

from harness import BUILD, ENGINES, ROOT

MANIFEST = "share/yoke/installed.txt"


@pytest.fixture
def prefix(yoke):
    return yoke.folder / "it's a préfix"


@pytest.fixture
def make(yoke, prefix):
    def run(action, **options):
        script = ROOT / "tools/install/install.py"
        return yoke.execute(sys.executable, "-B", script, action, prefix, BUILD, **options)

    return run


def contents(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def test_uninstall_removes_what_was_installed_and_nothing_else(yoke, prefix, make):
    yoke.write(prefix / "bin/other", "")
    (prefix / "share/man/man1").mkdir(parents=True)
    before = contents(prefix)
    make("install")
    make("install")
    yoke.execute(sys.executable, "-m", "compileall", "-q", prefix / "lib/python3")
    yoke.write(prefix / "libexec/yoke/engine-mine.so", "")
    make("uninstall")
    kept = ["libexec", "libexec/yoke", "libexec/yoke/engine-mine.so"]
    assert contents(prefix) == sorted(before + kept)


def test_installing_removes_what_only_the_earlier_release_had(yoke, prefix, make):
    yoke.write(prefix / "libexec/yoke/old/yoke-old", "")
    yoke.write(prefix / MANIFEST, "libexec/yoke/old/\nlibexec/yoke/old/yoke-old\n")
    make("install")
    assert not (prefix / "libexec/yoke/old").exists()
    assert "yoke-old" not in (prefix / MANIFEST).read_text()


def test_a_moved_prefix_runs_and_is_open_to_all_whatever_the_umask(yoke, prefix, make):
    make("install", umask=0o077)
    moved = prefix.rename(yoke.folder / "moved")
    assert {path.stat().st_mode & 0o777 for path in moved.rglob("*")} == {0o644, 0o755}
    for engine in ENGINES:
        scene = moved / "share/yoke/fixtures/motor.yaml"
        yoke.execute(moved / "bin/yoke", "check", scene, "--engine", engine, "--steps", 1)
    script = "import yoke; print(yoke.find_command())"
    bare = {"PYTHONPATH": str(moved / "lib/python3/dist-packages"), "PATH": os.defpath}
    assert yoke.execute(sys.executable, "-c", script, env=bare).stdout == f"{moved}/bin/yoke\n"


@pytest.mark.parametrize(
    ("action", "file", "text", "message"),
    [
        ("install", "include", "", "include is in the way"),
        ("install", "bin/yoke/x", "", "bin/yoke is in the way"),
        ("uninstall", "bin/yoke", "", "give the PREFIX and DESTDIR of `make install`"),
        ("uninstall", MANIFEST, "bin/yoke\n../x\n", "installed.txt:2: '../x' is not a path below"),
    ],
)
def test_a_refusal_changes_nothing(yoke, prefix, make, action, file, text, message):
    yoke.write(prefix / file, text)
    before = contents(prefix)
    assert message in make(action, status=2).stderr
    assert contents(prefix) == before
