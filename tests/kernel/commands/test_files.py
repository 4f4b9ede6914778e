"""Snapshots and saved worlds when the disk, or the file, is not as it should be."""

import json
import os
import struct
from pathlib import Path

import pytest

from caps import capped, caps
from harness import FIXTURES, YOKE, wait_until
from robots import cube
from snapshots import item, snapshot_file

SCENE = {"clock": {"wait_for": []}, "objects": {"box": cube()}}
PAGE = 4096


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def grow(yoke):
    """By a small texture, and a world file and a snapshot of many pages."""
    yoke("ctl", "set", "gravity=0,0,-1")
    yoke("ctl", "create", "tree", str(cube(texture=str(FIXTURES / "uav/bark.png"))))
    for name in "abc":
        yoke("ctl", "create", name, str({"model": str(FIXTURES / "arm.urdf")}))


@pytest.fixture
def small_disk(yoke):
    """A tmpfs of three pages, in a mount namespace that one process keeps alive."""
    (yoke.folder / "disk").mkdir()
    script = f"mount -t tmpfs -o size={3 * PAGE} tmpfs disk && echo mounted && exec cat"
    keeper = yoke.spawn("unshare", "--map-root-user", "--mount", "sh", "-c", script)
    if keeper.stdout.readline() != "mounted\n":
        pytest.skip(f"no mount namespace: {keeper.stderr.read()}")
    return Path(f"/proc/{keeper.pid}/cwd/disk")


def check_nothing_changes(yoke, folder, verb, prefix, cause):
    yoke.start(SCENE)
    file = folder / "kept.sdf"
    yoke("ctl", verb, file)
    before = files_in(folder)
    grow(yoke)
    for name in (file, folder / "new.sdf"):
        done = yoke.execute(*prefix, YOKE, "ctl", verb, name, status=1)
        assert f"{name}: cannot write it: {cause}" in done.stderr
        assert files_in(folder) == before
    yoke("ctl", {"save": "load", "snapshot": "restore"}[verb], file)
    assert list(yoke.dump()["objects"]) == ["box"]


@pytest.mark.parametrize("verb", ["snapshot", "save"])
def test_a_full_disk_leaves_the_earlier_file_whole_and_no_litter(yoke, small_disk, verb):
    check_nothing_changes(yoke, small_disk, verb, (), "No space left on device")


@pytest.mark.parametrize("verb", ["snapshot", "save"])
def test_so_does_a_limit_on_the_size_of_files(yoke, verb):
    (yoke.folder / "disk").mkdir()
    limit = ("prlimit", f"--fsize={PAGE}")
    check_nothing_changes(yoke, yoke.folder / "disk", verb, limit, "File too large")


def test_a_file_that_is_replaced_stays_private_and_a_link_to_it_stays(yoke):
    yoke.start(SCENE)
    file, link = yoke.write("private", ""), yoke.folder / "latest"
    file.chmod(0o600)
    link.symlink_to(file)
    yoke("ctl", "snapshot", link)
    assert link.is_symlink()
    assert (file.read_bytes()[:8], file.stat().st_mode & 0o777) == (b"YOKESNAP", 0o600)


@pytest.mark.parametrize(("scene", "working"), [(".", "."), ("scenes", "."), ("a/b", "a/bc/d")])
def test_a_snapshot_finds_its_models_in_a_project_that_has_moved(yoke, scene, working):
    def run(project, script, *flags):
        file = yoke.folder / project / scene / "scene.yaml"
        shell = "sh", "-ec", f"cd {project}/{working}; {script}", YOKE
        return yoke("run", file, *flags, "--", *shell).stdout

    yoke.write(f"old/{scene}/scene.yaml", json.dumps(SCENE))
    yoke.write(f"old/{working}/arm.urdf", (FIXTURES / "arm.urdf").read_bytes())
    run("old", "$0 ctl create arm '{model: arm.urdf}'; $0 ctl snapshot state")
    (yoke.folder / "old").rename(yoke.folder / "new")
    state = run("new", "$0 ctl restore state; $0 dump --json", "--record", "run.mcap")
    assert list(json.loads(state)["objects"]) == ["box", "arm"]
    (yoke.folder / "new").rename(yoke.folder / "newer")
    assert "every frame is identical" in yoke("replay", "run.mcap").stdout


def test_what_is_no_whole_snapshot_is_refused_at_once(yoke):
    yoke.start(SCENE)
    yoke("ctl", "snapshot", "good")
    good = (yoke.folder / "good").read_bytes()
    os.mkfifo(yoke.folder / "pipe")
    os.truncate(yoke.write("huge", good), 1 << 36)
    yoke.write("boastful", good[:16] + struct.pack("<Q", 1 << 60) + good[24:])
    yoke.write("cut", good[:-1])
    yoke.write("marked", b"\xef\xbb\xbf" + good)
    yoke.write("recoded", good.decode("latin-1").encode())
    yoke.write("ended", good + b"\r\n")
    causes = dict.fromkeys(("pipe", ".", "/dev/zero", "marked"), "not a Yoke snapshot")
    causes |= dict.fromkeys(("boastful", "cut", "recoded", "ended"), "damaged or cut short")
    for file, cause in (causes | {"huge": "too large; one has at most 64 MB"}).items():
        assert cause in capped(yoke, YOKE, "ctl", "restore", file).stderr
    assert yoke.dump()["epoch"] == 0


@pytest.mark.parametrize("deed", ["create o{} ", "add_link box l{}", "add_shape box "])
def test_thousands_of_changes_are_made_again_in_little_memory(yoke, deed):
    kernel = yoke.spawn(*caps(megabytes=600, mappings=1), YOKE, "run", yoke.scene(SCENE))
    wait_until(lambda: yoke("dump", status=None).returncode == 0)
    yoke("ctl", "snapshot", "plain")
    plain = (yoke.folder / "plain").read_bytes()[32:]
    texts = ((*deed.format(i).split(" "), "{shape: {sphere: 1}}", "/") for i in range(2000))
    deeds = b"".join(item("deed", b"".join(map(item, text))) for text in texts)
    order = plain[: plain.rindex(b"step\0\0\0\0") + 8] + deeds
    yoke.write("many", snapshot_file(order, 2))
    assert "it lacks 'end'" in yoke("ctl", "restore", "many", status=2).stderr
    assert kernel.poll() is None
