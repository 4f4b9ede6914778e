"""Saved worlds and exported FMUs are well-formed XML with every name as it is, or are refused."""

import json
import zipfile
from xml.etree import ElementTree

import pytest


def scene_with(yoke, *names):
    objects = {x: {"shape": {"sphere": 0.1}, "position": [i, 0, 0]} for i, x in enumerate(names)}
    return yoke.write("scene.yaml", json.dumps({"objects": objects}))


def test_names_that_need_escapes_stay_distinct(yoke):
    names = ["a<b", "a>b", "a&b", 'a"b', "a\ufffdb", "a\u2028b"]
    scene = scene_with(yoke, *names)
    yoke("run", scene, "--", *yoke.command("ctl", "save", "world.sdf"))
    models = ElementTree.parse(yoke.folder / "world.sdf").findall("world/model")
    assert [x.get("{urn:yoke:sdf}name") for x in models] == names
    yoke("fmu", scene, "-o", "scene.fmu")
    with zipfile.ZipFile(yoke.folder / "scene.fmu") as fmu:
        variables = ElementTree.fromstring(fmu.read("modelDescription.xml")).iter("ScalarVariable")
    assert {x.get("name").partition("/")[0] for x in variables} >= set(names)


@pytest.mark.parametrize("name", ["a\ufffe", "a\uffff"])
def test_a_name_that_xml_cannot_hold_is_refused_and_nothing_written(yoke, name):
    scene = scene_with(yoke, "a", name)
    saving = yoke("run", scene, "--", *yoke.command("ctl", "save", "world.sdf"), status=2)
    exporting = yoke("fmu", scene, "-o", "scene.fmu", status=2)
    for result in saving, exporting:
        assert f"XML cannot hold '{name}" in result.stderr
    assert not [*yoke.folder.glob("world*"), *yoke.folder.glob("*.fmu")]
