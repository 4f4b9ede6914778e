"""Resets, with and without overrides."""

import pytest
from pytest import approx

from harness import FIXTURES, G
from puppet import INVALID, NOT_FOUND, RESET, Puppet
from robots import cube, joint, link, scene_of, wheel

TWO = {"channels": {"a": {"labels": ["x"]}, "b": {"labels": ["x"]}}}
SLIDING = {
    "ground": {"friction": 0.5},
    "objects": {"box": cube(position=[0, 0, 0.1], sensors={"touch": {"type": "contact"}})},
}


def test_a_tools_reset_clears_commands_and_the_controller_is_told_once(yoke):
    yoke.start(wheel(yoke))
    controller = Puppet(yoke, "robot")
    controller("draft", 2)
    before = controller("step", 10)
    yoke("ctl", "reset")
    assert (yoke.dump()["time"], yoke.dump()["state"]) == (0, "waiting")
    assert controller["robot/control"] == [2]
    frame = controller("step", expect=RESET)
    assert (frame.time, frame.epoch, frame.number) == (0, 1, before.number + 1)
    assert controller("draft").values == controller["robot/control"] == [0]
    assert controller("step").step == 1
    assert controller["robot/joints/velocity"] == [0]


def test_every_role_is_told_of_a_reset_once(yoke):
    yoke.start(TWO)
    controller, writer = Puppet(yoke, "a"), Puppet(yoke, "b", role="writer")
    follower, observer = Puppet(yoke, role="follower"), Puppet(yoke, role="observer")
    writer("draft", 5)
    writer("commit")
    controller("step")
    controller("reset", "-")
    writer("commit", expect=RESET)
    assert writer("draft").values == [0]
    assert observer("step", expect=RESET).step == 0
    controller("step")
    assert controller["b/control"] == [0]
    assert observer("step").step == 1
    seen = [follower("step", expect=None) for _ in range(4)]
    assert [(f.step, f.result) for f in seen] == [(0, 0), (1, 0), (0, RESET), (1, 0)]


def test_a_controllers_reset_waits_for_the_round_and_the_first_claim_wins(yoke):
    yoke.start(TWO | {"objects": {"box": cube()}})
    first, second = Puppet(yoke, "a"), Puppet(yoke, "b")
    second.send("reset", "-", "box/twist=2,0,0,0,0,0")
    assert second.is_blocked()
    first("reset", "-", "box/twist=1,0,0,0,0,0")
    second.receive(RESET)
    assert second("latest").epoch == 1
    assert second["box/twist"][0] == 1


def test_a_controller_may_reset_before_it_claims(yoke):
    yoke.start(wheel(yoke))
    controller = Puppet(yoke)
    controller("reset", "-", "robot/joints/velocity[hinge]=2")
    controller("claim", "robot")
    controller("step", 500)
    assert controller["robot/joints/position"] == approx([1])


@pytest.mark.parametrize("whose", ["box", "box/links/base", "ground"])
def test_overrides_of_mass_friction_pose_and_twist_apply_as_one(yoke, whose):
    yoke.start(SLIDING)
    controller = Puppet(yoke, period=0.1)
    start = "box/pose=3,0,0.1,2,0,0,0", "box/twist=1,0,0,0,0,0"
    controller("reset", "-", "box/mass=4", f"{whose}/friction=0.1", *start)
    controller("step", 15)
    assert controller["box/pose"][:4] == approx([3 + 1 / (0.2 * G), 0, 0.1, 1], abs=0.01)
    assert controller["box/sensors/touch/force"] == approx([4 * G])


def test_a_plain_reset_forgets_all_overrides_to_the_last_bit(yoke):
    yoke.start(FIXTURES / "arm.yaml")
    controller = Puppet(yoke, "arm")

    def run(*overrides):
        if overrides:
            controller("reset", *overrides)
        controller("step", 700)
        return yoke.dump()["signals"]

    fresh = run()
    edited = run("-", "arm/links/link3/mass=9", "arm/pose=0,0,0.1,1,0,0,0", "box/friction=0.1")
    assert edited["arm/pose"]["values"][2] == 0.1
    assert run("-") == fresh != edited
    rebuilt = run("-", "arm/links/tool/mass=2")
    assert run("-") == fresh != rebuilt


def test_a_massless_link_can_be_given_a_payload(yoke):
    scene = scene_of(
        yoke,
        link("cart", 1) + joint("rail", "prismatic", "base", "cart", (1, 0, 0)),
        link("hook") + joint("weld", "fixed", "cart", "hook"),
        controls={"rail": {"mode": "effort", "value": 8}},
        sensors={"model": {"type": "dynamics"}},
    )
    yoke.start(scene)
    controller = Puppet(yoke, "robot")
    controller("reset", "-", "robot/links/hook/mass=3")
    controller("step", 1000)
    assert controller["robot/joints/velocity"] == approx([2])
    assert controller["robot/sensors/model/mass_matrix"] == approx([4])


def test_a_servo_holds_the_state_that_the_reset_gave(yoke):
    yoke.start(wheel(yoke, mode="position"))
    controller = Puppet(yoke, "robot")
    controller("reset", "-", "robot/joints/position=0.7")
    assert controller("draft").values == [0.7]


def test_a_seed_changes_the_noise_for_one_epoch(yoke):
    imu = {"type": "imu", "noise": {"rpy": 1}}
    yoke.start({"seed": 3, "objects": {"box": cube(sensors={"imu": imu})}})
    controller, samples = Puppet(yoke), []
    for seed in ("-", 4, "-", 3):
        controller("reset", seed)
        controller("latest")
        samples.append(controller["box/sensors/imu/rpy"])
    assert samples[0] == samples[2] == samples[3] != samples[1]


def test_a_bad_override_is_named_and_nothing_is_reset(yoke):
    yoke.start(FIXTURES / "arm.yaml")
    controller = Puppet(yoke, "arm")
    controller("step", 5)
    causes = {
        "bax/mass=1": "did you mean 'box'?",
        "box/mas=1": "did you mean 'mass'?",
        "box=1": "names no property",
        "box/twist[vx]=1": "is set whole; leave out '[vx]'",
        "box/mass=0": "expected at least",
        "box/mass=nan": "expected finite",
        "box/mass=1,2": "has 2 values; expected 1",
        "ground/friction=-1": "expected at least 0",
        "ground/friction": "has 0 values",
        "box/pose=0,0,0,0,0,0,0": "quaternion of length 0",
        "arm/twist=0,0,0,0,0,0": "needs a free base",
        "arm/links/hnad/mass=1": "did you mean 'hand'?",
        "arm/links/hand/pose=1": "names no property",
        "arm/joints/position[joint9]=0": "joint9",
        "arm/joints/position[joint2]=3": "its range is -2 to 2",
        "arm/joints/position[finger2]=0": "set 'finger1' instead",
        "arm/joints/velocity=0": "expected 9",
    }
    for override, cause in causes.items():
        answer = controller("reset", 9, "box/mass=5", override, expect=None)
        assert answer.result in (INVALID, NOT_FOUND)
        assert cause in answer.error
    frame = controller("step")
    assert (frame.step, frame.epoch) == (6, 0)


def test_a_round_waits_for_claims_that_are_yet_to_be_taken(yoke):
    yoke.start(TWO)
    second = Puppet(yoke, "b")
    second.send("reset", "-")
    assert second.is_blocked()
    Puppet(yoke, "a")("reset", "-")
    second.receive(RESET)


def test_a_reset_wakes_the_bodies_of_an_mjcf_model_that_had_gone_to_sleep(yoke):
    mjcf = """<mujoco><option><flag sleep="enable"/></option><worldbody>
        <geom type="plane" size="1 1 1"/>
        <body name="box" pos="0 0 0.2"><freejoint/><geom type="box" size="0.1 0.1 0.1"/></body>
        </worldbody></mujoco>"""
    yoke.start(yoke.write("box.xml", mjcf), "--mode", "lockstep")
    runs = []
    for _ in range(2):
        yoke("ctl", "step", 50)
        runs.append(yoke.dump()["signals"])
        yoke("ctl", "step", 2000)
        yoke("ctl", "reset")
    assert runs[0] == runs[1]
