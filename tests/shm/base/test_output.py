"""No command destroys a file that it did not make."""

import os
import shutil
import xml.etree.ElementTree as ET
import zipfile

from PIL import Image

from disk import on_small_disk
from harness import FIXTURES, YOKE, wait_until
from robots import cube

SCENE = {"clock": {"wait_for": []}, "objects": {"arm": {"model": "pendulum.urdf"}}}
WRITERS = {
    "a.snapshot": ("ctl", "snapshot"),
    "a.sdf": ("ctl", "save"),
    "a.png": ("snap", "--width=16"),
    "a.jpg": ("snap", "--width=16"),
    "a.fmu": ("fmu", "scene.yaml", "-o"),
}


def start(yoke, *flags):
    shutil.copy(FIXTURES / "pendulum.urdf", yoke.folder)
    return yoke.start(SCENE, *flags)


def test_only_an_unchanged_file_of_the_same_kind_is_replaced_unasked(yoke):
    start(yoke)
    other = b"<sdf>written by hand</sdf>"
    for name, command in WRITERS.items():
        file = yoke.write(name, other)
        assert "give --overwrite" in yoke(*command, name, status=2).stderr
        assert file.read_bytes() == other
        yoke(*command, name, "--overwrite")
        yoke(*command, name)
        other = file.read_bytes()
    assert ET.parse(yoke.folder / "a.sdf").getroot().tag == "sdf"
    Image.open(yoke.folder / "a.png").verify()  # the CRC of every chunk
    assert Image.open(yoke.folder / "a.jpg").convert("RGB").size == (16, 9)
    with zipfile.ZipFile(yoke.folder / "a.fmu") as fmu:
        assert (fmu.testzip(), fmu.comment[:15]) == (None, b"Written by Yoke")

    saved = (yoke.folder / "a.sdf").read_text()
    for edited in saved.replace("9.81", "1.62"), saved + "<!-- mine -->":
        file = yoke.write("a.sdf", edited)
        assert "not a world as Yoke wrote it" in yoke("ctl", "save", file, status=2).stderr
        assert file.read_text() == edited
    assert not list(yoke.folder.glob("*.part"))


def test_an_input_or_a_recording_in_progress_is_never_replaced(yoke):
    start(yoke, "--record", "run.mcap")
    model = yoke.folder / "pendulum.urdf"
    before = model.read_bytes()
    (yoke.folder / "here").symlink_to(".")
    (yoke.folder / "a.png").symlink_to(model)
    os.link(model, yoke.folder / "a.fmu")
    for command in (
        ("ctl", "snapshot", "here/./pendulum.urdf"),
        ("ctl", "save", model),
        ("snap", "new.png", "--width=16", "--depth", "a.png"),
        ("fmu", "scene.yaml", "-o", "a.fmu"),
        ("record", "pendulum.urdf"),
    ):
        assert "a part of the scene" in yoke(*command, "--overwrite", status=2).stderr
    assert (model.read_bytes(), (yoke.folder / "new.png").exists()) == (before, False)
    wait_until((yoke.folder / "run.mcap").exists)
    assert "being recorded" in yoke("ctl", "snapshot", "run.mcap", "--overwrite", status=2).stderr


def test_a_saved_world_that_is_running_and_an_edited_texture_are_kept(yoke):
    yoke.start({"objects": {"box": cube(texture=str(FIXTURES / "uav/bark.png"))}})
    yoke("ctl", "save", "world.sdf")
    (texture,) = (yoke.folder / "world_files").iterdir()
    painted = texture.read_bytes() + b"painted"
    texture.write_bytes(painted)
    assert texture.name in yoke("ctl", "save", "world.sdf", status=2).stderr
    assert texture.read_bytes() == painted
    yoke("ctl", "load", "world.sdf")
    assert "a part of the scene" in yoke("ctl", "save", "world.sdf", status=2).stderr


def test_a_picture_is_what_its_name_says_and_survives_a_full_disk(yoke):
    start(yoke)
    assert "expected .png or .jpg" in yoke("snap", "x.bmp", status=2).stderr
    assert "expected .png" in yoke("snap", "--depth", "x.jpg", status=2).stderr
    assert "named twice" in yoke("snap", "--width=16", "--depth", "./snap.png", status=2).stderr
    (disk := yoke.folder / "disk").mkdir()
    (yoke.folder / "latest.png").symlink_to("disk/snap.png")
    yoke("snap", "latest.png", "--width=16")
    before = (disk / "snap.png").read_bytes()
    done = yoke.execute(*on_small_disk(disk, 4), YOKE, "snap", "--width=16", status=1)
    assert "No space left on device" in done.stderr
    assert [file.read_bytes() for file in disk.iterdir()] == [before]
