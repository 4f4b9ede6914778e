"""Finding engines, and one that is built outside the tree against the installed headers."""

import json

import pytest
from outside import install_engine
from pytest import approx

from harness import ENGINES, ROOT, G, values
from robots import cube

FALLING = (ROOT / "examples/engine/falling.c").read_text()


def test_an_engine_built_outside_the_tree_steps_a_scene(yoke):
    install_engine(yoke, FALLING)
    state = yoke.check({"engine": "falling", "objects": {"box": cube()}}, steps=500)
    assert state["engine"] == "falling"
    assert values(state, "box/pose")[2] == approx(-G * 0.5**2 / 2, abs=1e-12)


def test_it_is_listed_beside_the_others(yoke):
    install_engine(yoke, FALLING)
    engines = json.loads(yoke("version", "--json").stdout)["engines"]
    assert list(engines) == ["falling", *ENGINES]
    assert engines["falling"] == {"version": "0.7", "capabilities": ["exact_restore"]}


def test_the_path_comes_before_the_engines_of_yoke(yoke):
    install_engine(yoke, FALLING, "ode")
    engines = json.loads(yoke("version", "--json").stdout)["engines"]
    assert engines["ode"]["version"] == "0.7"


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("ENGINE_INTERFACE_VERSION", "99", "has engine interface 99; this kernel needs"),
        ("yoke_engine", "other_name", "cannot load the engine 'falling'"),
        ("= restore,", "= 0 ? restore : NULL,", "leaves part of yoke_engine NULL"),
    ],
)
def test_an_unfit_engine_is_refused(yoke, old, new, complaint):
    install_engine(yoke, FALLING.replace(old, new))
    assert complaint in yoke("check", yoke.scene({"engine": "falling"}), status=2).stderr


def test_an_unknown_engine_is_bad_input_with_its_line(yoke):
    done = yoke("run", yoke.write("scene.yaml", "seed: 1\nengine: mujoko\n"), status=2)
    assert "scene.yaml:2: no engine is named 'mujoko'; did you mean 'mujoco'?" in done.stderr
    assert not yoke.segment.exists()
