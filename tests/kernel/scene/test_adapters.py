"""The settings of a scene's adapters: file names, and secrets."""

import contextlib
import json
import os
import urllib.request
import zipfile
from pathlib import Path

import pytest
from mcap.reader import make_reader
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from harness import YOKE, wait_until
from robots import cube

SECRET = "open-sesame"
SCENE = f"""
# The token was once {SECRET}.
objects:
  box: {{shape: {{sphere: 1e-1}}, mass: 2, position: [0, 0, 1]}}
adapters:
  rosbridge:
    listen: 127.0.0.1:0
    pages: web
    token: &secret "{SECRET}"
  mine: {{token: *secret, url: "ws://127.0.0.1/?a=1&token={SECRET}", gaps: [~, a]}}
"""


def test_an_input_is_found_beside_the_scene_and_else_in_the_working_folder(yoke):
    for name in "in/gains.csv", "in/both.csv", "both.csv", "old.csv", "in/arm/x", "in/last.mcap":
        yoke.write(name, "")
    settings = {"a": "gains.csv", "b": "both.csv", "c": "old.csv", "object": "arm", "dir": "arm"}
    adapters = {"mine": settings, "record": {"file": "last.mcap"}}
    yoke.write("in/scene.yaml", {"objects": {"box": cube()}, "adapters": adapters})
    done = yoke("check", "in/scene.yaml", "--json")
    adapters = json.loads(done.stdout)["adapters"]
    values = [flag.partition("=")[2] for flag in adapters["mine"]["flags"]]
    assert values == ["in/gains.csv", "in/both.csv", "old.csv", "arm", "in/arm"]
    assert adapters["record"]["flags"] == ["--file=last.mcap"]
    assert "'both.csv' is both beside the scene and in the working folder" in done.stderr
    over_it = "fmu", "in/scene.yaml", "-o", "in/gains.csv", "--overwrite"
    assert "a part of the scene" in yoke(*over_it, status=2).stderr


def data_of(sparse_file):
    with sparse_file.open("rb", buffering=0) as file, contextlib.suppress(OSError):
        data, end = b"", 0
        while True:
            start = file.seek(end, os.SEEK_DATA)
            end = file.seek(start, os.SEEK_HOLE)
            data += os.pread(file.fileno(), end - start, start)
    return data


def command_line(yoke, name):
    state = yoke.until(lambda x: any(p["name"] == name and p["address"] for p in x["participants"]))
    (adapter,) = (p for p in state["participants"] if p["name"] == name)
    return adapter["address"], Path(f"/proc/{adapter['pid']}/cmdline").read_bytes()


def test_a_token_works_and_is_in_nothing_that_others_get_to_see(yoke):
    yoke.write("in/web/index.html", "beside the scene")
    scene = yoke.write("in/scene.yaml", SCENE.encode("utf-16"))
    run = yoke.start(scene, "--only-adapters=rosbridge", "--record=run.mcap")
    address, words = command_line(yoke, "rosbridge")
    page = address.replace("ws:", "http:")
    assert urllib.request.urlopen(f"{page}/index.html").read() == b"beside the scene"
    with pytest.raises(InvalidStatus, match="401"), connect(f"{address}/?token=wrong"):
        pass
    with connect(f"{address}/?token={SECRET}"):
        pass
    yoke.spawn(YOKE, "view", "--no-open", "--listen=127.0.0.1:0", "--token", SECRET)
    wait_until((yoke.folder / "run.mcap").exists)
    yoke("ctl", "step", 10)
    yoke("ctl", "snapshot", "state")
    seen = [words, command_line(yoke, "view")[1], (yoke.folder / "state").read_bytes()]
    seen += [data_of(yoke.segment), yoke("check", scene).stdout.encode()]
    yoke("ctl", "stop")
    seen.append(run.communicate(timeout=60)[1].encode())
    with (yoke.folder / "run.mcap").open("rb") as recording:
        (stored,) = (
            x.data for x in make_reader(recording).iter_attachments() if x.name == str(scene)
        )
    assert json.loads(stored.replace(b"~", b"null"))["adapters"] == {
        "rosbridge": {"listen": "127.0.0.1:0", "pages": "web"},
        "mine": {"url": "ws://127.0.0.1/", "gaps": [None, "a"]},
    }
    assert "every frame is identical" in yoke("replay", "run.mcap").stdout
    yoke("fmu", scene, "-o", "scene.fmu")
    with zipfile.ZipFile(yoke.folder / "scene.fmu") as fmu:
        seen += [stored, *map(fmu.read, fmu.namelist())]
    for encoding in "utf-8", "utf-16-le":
        assert [i for i, data in enumerate(seen) if SECRET.encode(encoding) in data] == []
