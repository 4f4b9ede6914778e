"""The JSON Schema and the reference of scenes are current, and agree with `yoke check`."""

import json
import re
import textwrap

import jsonschema
import pytest
import yaml

from harness import BUILD, FIXTURES, KERNEL, ROOT
from manual import PAGES, blocks

SCHEMA = ROOT / "docs/reference/scene.schema.json"
VALIDATOR = jsonschema.Draft7Validator(json.loads(SCHEMA.read_text()))
ARM = f"model: {ROOT}/tests/docs/props/arm.urdf"
QUAD = f"model: {FIXTURES}/quad.urdf"


class AsEditorsRead(yaml.SafeLoader):
    """Editors read YAML 1.2, in which 1e-3 is a number, and `on` is a text."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [x for x in found if first not in tuple("yYnNoO") or not x[0].endswith("bool")]
        for first, found in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


AsEditorsRead.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?[\d.]+[eE][-+]?\d+$"), list("-+.0123456789")
)


def complaint(text):
    errors = VALIDATOR.iter_errors(yaml.load(text, AsEditorsRead))
    error = jsonschema.exceptions.best_match(errors)
    return error and f"{error.json_path}: {error.message}"


def test_the_committed_files_are_current(yoke):
    advice = "run `make reference`"
    assert yoke("schema").stdout == SCHEMA.read_text(), advice
    page = "reference/scene.md"
    assert (BUILD / page).read_text() == (ROOT / "docs" / page).read_text(), advice
    VALIDATOR.check_schema(VALIDATOR.schema)


def test_every_key_has_a_sentence(yoke):
    maps = [json.loads(x) for x in yoke.execute(KERNEL, "--keys").stdout.splitlines()]
    rows = [row for one in maps for row in (one, *one["keys"])]
    assert len(rows) > 500
    assert [x["name"] for x in rows if not (x["help"] or "").endswith(".")] == []


def scenes_of_the_manual():
    for block in (x for page in PAGES for x in blocks(page) if x.language == "yaml"):
        text = block.preamble + block.text
        if "object" in block.marks:
            yield block.place, "objects:\n  it:\n" + textwrap.indent(text, "    ")
        elif not re.search(r"ros__parameters|thruster|^\{", text):  # not scenes of today's Yoke
            yield block.place, text


def test_every_scene_of_the_manual_and_every_fixture_is_valid():
    folders = FIXTURES, ROOT / "examples", ROOT / "tests/compatibility", ROOT / "tests/docs/props"
    files = [(str(x), x.read_text()) for folder in folders for x in folder.rglob("*.yaml")]
    scenes = [*files, *scenes_of_the_manual()]
    assert len(scenes) > 60
    assert {place: said for place, text in scenes if (said := complaint(text))} == {}


def of_object(model, keys):
    return f"objects: {{it: {{{model}, {keys}}}}}"


# In each, <RIGHT|WRONG> makes two scenes.
CASES = [
    "<ground|gruond>: true",
    "ground: <on|1>",
    "ground: {<friction|friction_frame>: 1}",
    "clock: {step: <1e-3|0>}",
    "clock: {mode: <realtime|real_time>}",
    "clock: <|[]>",
    "gravity: [0, 0<, -1|>]",
    "seed: <7|7.5>",
    "origin: {latitude: 47 deg<, longitude: 8|>}",
    "wind: {<shear|sheer>: 0.1}",
    "wind: [0, 0, <5|5000>]",
    "limits: {participants: <2|1>}",
    "channels: {c: {labels: <a|{a: 1}>}}",
    of_object("shape: {sphere: 1}", "mass: <2|2 kg>"),
    of_object("shape: {cylinder: {radius: 1, <length|height>: 1}}", "color: [1, 0, 0]"),
    of_object(ARM, "rpy: [0, 0, <45°|45 m>]"),
    of_object(ARM, "joints: {wrist: {max_effort: <.inf|0>}}"),
    of_object(ARM, "links: {hand: {slip: [1, 2<|, 3>]}}"),
    of_object(ARM, "controls: <model|prescribed>"),
    of_object(ARM, "controls: {wrist: <prescribed|torque>}"),
    of_object(ARM, "controls: {wrist: {<mode: velocity, |>value: 9 deg/s}}"),
    of_object(ARM, "initial: {wrist: {<velocity|speed>: 1}}"),
    of_object(ARM, "sensors: {s: {type: <imu|wing>}}"),
    of_object(ARM, "sensors: {s: {type: imu, noise: <{rpy: 1 deg}|0.1>}}"),
    of_object(ARM, "sensors: {s: {type: lidar, <noise|drift>: 0.1}}"),
    of_object(ARM, "sensors: {s: {type: camera, width: <64|64.5>}}"),
    of_object(ARM, "sensors: {s: {type: joint<, joint: wrist|>}}"),
    of_object(ARM, "devices: {d: {type: wing, lift: {<alpha|beta>: 1}}}"),
    of_object(QUAD, "rotors: {'*': {sense: <-1|2>}}"),
    of_object(f"model: {FIXTURES}/rover.urdf", "robot: true, drive: {<timeout|time_out>: 1}"),
    "adapters: {record: {<ros_rate|ros-rate>: <5|fast>, captures: false}}",
    "adapters: {click: {period: <0.002|[0.001, 0.002]>}}",
    "adapters: {mine: {any: <[1, a]|{b: 1}>}}",
    *(
        f"adapters: {{{name}: {{<name|nmae>: a}}}}"
        for name in VALIDATOR.schema["definitions"]["adapters"]["properties"]
    ),
]


@pytest.mark.parametrize("is_right", [True, False], ids=["right", "wrong"])
def test_the_schema_judges_as_yoke_check_does(yoke, is_right):
    for case in CASES:
        if "px4" in case or "ardupilot" in case:
            case += "\n" + of_object(QUAD, "base: free")
        text = re.sub(r"<(.*?)\|(.*?)>", r"\1" if is_right else r"\2", case)
        done = yoke("check", yoke.scene(text), status=None)
        assert done.returncode == (0 if is_right else 2), f"{text}\n{done.stderr}"
        assert is_right or "scene.yaml:1: " in done.stderr, text
        assert (complaint(text) is None) == is_right, f"{text}\n{complaint(text)}"


@pytest.mark.parametrize("name", ["clock", "origin", "limits"])
def test_each_upper_limit_is_the_one_that_yoke_names(yoke, name):
    required = {"latitude": 0, "longitude": 0} if name == "origin" else {}
    keys = VALIDATOR.schema["definitions"][name]["properties"]
    limits = {key: re.search(r'"maximum": (\d+)', json.dumps(x)) for key, x in keys.items()}
    assert any(limits.values())
    for key, most in ((key, int(found[1])) for key, found in limits.items() if found):
        scene = yoke.scene({name: required | {key: most + 1}})
        assert re.search(rf" to {most}\b", yoke("check", scene, status=2).stderr), key
