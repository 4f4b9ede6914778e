"""Friction across a direction, through changes, resets, snapshots and saved worlds."""

import json

import pytest

from robots import cube

SKATE = cube(friction=0.8, friction2=0.1, friction_direction=[1, 0, 0])
SCENE = {"ground": {"friction2": 0.5}, "objects": {"box": SKATE}}


def frictions(yoke, owner="box"):
    answers = (yoke("ctl", "get", "--json", f"{owner}/{key}") for key in ("friction", "friction2"))
    return [json.loads(answer.stdout)["values"][0] for answer in answers]


@pytest.mark.parametrize("verb", ["set", "reset"])
def test_a_friction_holds_all_round_unless_friction2_comes_with_it(yoke, verb):
    yoke.start(SCENE)
    yoke("ctl", verb, "box/friction=0.3", "ground/friction=2")
    assert frictions(yoke) + frictions(yoke, "ground") == [0.3, 0.3, 2, 2]
    yoke("ctl", verb, "box/links/base/friction2=0", "box/friction=0.4")
    assert frictions(yoke) == [0.4, 0]
    yoke("ctl", "reset")
    assert frictions(yoke) + frictions(yoke, "ground") == [0.8, 0.1, 1, 0.5]


def test_a_snapshot_holds_both_frictions(yoke):
    yoke.start(SCENE)
    yoke("ctl", "create", "late", json.dumps(SKATE | {"position": [0, 5, 0]}))
    yoke("ctl", "snapshot", "as_loaded")
    yoke("ctl", "set", "box/friction=0.8", "late/friction2=3", "ground/friction2=0")
    yoke("ctl", "snapshot", "changed")
    for name, expected in {"as_loaded": [0.1, 0.1, 0.5], "changed": [0.8, 3, 0]}.items():
        yoke("ctl", "restore", name)
        assert [frictions(yoke, owner)[1] for owner in ("box", "late", "ground")] == expected


def test_so_does_a_saved_world(yoke):
    yoke.start(SCENE)
    yoke("ctl", "save", "saved.sdf")
    yoke("ctl", "load", "saved.sdf")
    assert frictions(yoke) + frictions(yoke, "ground_plane") == [0.8, 0.1, 1, 0.5]


@pytest.mark.usefixtures("engine")
def test_the_engine_feels_each_change_and_each_way_back(yoke):
    """Gravity pulls across the box's direction of friction, with 2 m/s^2."""

    def gain_of_speed():
        before = yoke.dump()["signals"]["box/twist"]["values"][1]
        yoke("ctl", "step", 200)
        return yoke.dump()["signals"]["box/twist"]["values"][1] - before

    box = SKATE | {"shape": {"box": [0.2, 0.2, 0.1]}, "position": [0, 0, 0.05]}
    yoke.start(SCENE | {"gravity": [0, 2, -10], "objects": {"box": box}})
    yoke("ctl", "snapshot", "start")
    yoke("ctl", "save", "saved.sdf")
    for command, across in [
        (("set", "box/friction=0.8"), 0.2),  # as much as it takes to hold
        (("set", "box/friction2=0"), 0),
        (("restore", "start"), 0.1),
        (("reset", "box/friction=0.05"), 0.05),
        (("reset",), 0.1),
        (("load", "saved.sdf"), 0.1),
    ]:
        yoke("ctl", *command)
        assert gain_of_speed() == pytest.approx(0.2 * (2 - 10 * across), abs=0.005), command
