"""Friction and masks act as SDF, URDF and scenes give them."""

import math

import pytest
from pytest import approx

from harness import G, values
from robots import ball, joint, link, scene_of, spaced

pytestmark = pytest.mark.usefixtures("engine")

PAD = "<box><size>0.2 0.2 0.05</size></box>"
BALL = "<sphere><radius>0.025</radius></sphere>"
MOMENT = 0.00025


def collision(geometry, surface="", pose="0 0 0 0 0 0", name="c"):
    return f"""<collision name="{name}"><pose>{pose}</pose><geometry>{geometry}</geometry>
        <surface>{surface}</surface></collision>"""


def sdf_object(yoke, name, collisions, **settings):
    inertia = "".join(f"<{axis}>{MOMENT}</{axis}>" for axis in ("ixx", "iyy", "izz"))
    text = f"""<sdf version="1.11"><model name="{name}"><link name="body">{collisions}
        <inertial><mass>1</mass><inertia>{inertia}</inertia></inertial></link></model></sdf>"""
    return {"model": yoke.write(f"{name}.sdf", text).name, **settings}


def pad_from(yoke, source, mu, mu2, slip=0, direction=(1, 0, 0)):
    if source == "scene":
        keys = {"friction": mu, "friction2": mu2, "friction_direction": direction, "slip": slip}
        return {"shape": {"box": [0.2, 0.2, 0.05]}, "mass": 1, **keys}
    tags = f"""<mu2>{mu2}</mu2><fdir1>{spaced(direction)}</fdir1>
        <slip1>{slip}</slip1><slip2>{slip}</slip2>"""
    if source == "sdf":
        surface = f"<friction><ode><mu>{mu}</mu>{tags}</ode></friction>"
        return sdf_object(yoke, "pad", collision(PAD, surface))
    shape = '<collision><geometry><box size="0.2 0.2 0.05"/></geometry></collision>'
    text = f"""<robot name="pad">{link("body", 1, 0.004, extra=shape)}
        <gazebo reference="body"><mu1>{mu}</mu1>{tags}</gazebo></robot>"""
    return {"model": yoke.write("pad.urdf", text).name, "base": "free"}


def twist_after_a_second(yoke, body, pull=(0, 0), ground=True):
    body = body | {"position": [0, 0, 0.025]}
    scene = {"ground": ground, "gravity": [*pull, -G], "objects": {"body": body}}
    return values(yoke.check(scene, steps=1000), "body/twist")


@pytest.mark.parametrize("source", ["sdf", "urdf", "scene"])
@pytest.mark.parametrize(("yaw", "written"), [(0, 0), (0.3, 0.4)])
def test_a_pad_slides_only_across_its_direction_of_friction(yoke, source, yaw, written):
    pad = pad_from(yoke, source, 1, 0, direction=(math.cos(written), math.sin(written), 0))
    across = -math.sin(yaw + written), math.cos(yaw + written)
    speed = 1 * across[0] + 2 * across[1]
    twist = twist_after_a_second(yoke, pad | {"rpy": [0, 0, yaw]}, (1, 2))
    assert twist == approx([speed * across[0], speed * across[1], 0, 0, 0, 0], abs=0.002)


def test_the_ground_may_have_the_direction_of_friction(yoke):
    ground = {"friction": 1, "friction2": 0.1, "friction_direction": [0, 1, 0]}
    pad = {"shape": {"box": [0.2, 0.2, 0.05]}, "rpy": [0, 0, 0.5]}
    assert twist_after_a_second(yoke, pad, (2, 2), ground)[:2] == approx(
        [2 - 0.1 * G, 0], abs=0.002
    )


@pytest.mark.parametrize("source", ["sdf", "urdf", "scene"])
def test_slip_gives_a_speed_in_proportion_to_the_force(yoke, source):
    twist = twist_after_a_second(yoke, pad_from(yoke, source, 1, 1, slip=0.02), (1, 2))
    assert twist[:2] == approx([0.02, 0.04], rel=0.01)


def test_slip_ends_where_friction_does(yoke):
    twist = twist_after_a_second(yoke, pad_from(yoke, "scene", 0.1, 0.1, slip=0.001), (2, 0))
    assert twist[0] == approx(2 - 0.1 * G, rel=0.01)


def test_torsional_friction_from_sdf_slows_a_spin(yoke):
    """SDFormat gives the torque as 3π/16 of the patch's radius, the coefficient and the load."""
    torsional = """<friction><torsional><coefficient>0.5</coefficient>
        <use_patch_radius>true</use_patch_radius><patch_radius>0.001</patch_radius>
        </torsional></friction>"""
    top = sdf_object(yoke, "top", collision(BALL, torsional), twist=[0, 0, 0, 0, 0, 20])
    slowing = 3 * math.pi / 16 * 0.001 * 0.5 * G / MOMENT
    assert twist_after_a_second(yoke, top)[5] == approx(20 - slowing, rel=0.01)


def test_rolling_friction_holds_a_ball_on_a_gentle_slope(yoke):
    held = {"shape": {"sphere": 0.025}, "rolling_friction": 0.0025}
    assert twist_after_a_second(yoke, held, (0.05 * G, 0.05 * G))[:3] == approx([0] * 3, abs=2e-6)


def masks(collide=None, category=None):
    given = {"collide_bitmask": collide, "category_bitmask": category}
    return {key: bits for key, bits in given.items() if bits is not None}


def mask_tags(given):
    return f"<contact>{''.join(f'<{key}>{x}</{key}>' for key, x in given.items())}</contact>"


# A shelf's masks, a ball's, and whether they collide. A category defaults to the other mask.
MASKS = [
    (masks(1), masks(2), False),
    (masks(3), masks(2), True),
    (masks(), masks(0x8000), True),
    (masks(2, 1), masks(2, 1), False),
    (masks(2, 1), masks(1, 4), True),
    (masks(4, 1), masks(2, 4), True),
    (masks(0, 1), masks(1, 2), True),
]


@pytest.mark.parametrize("source", ["sdf", "scene"])
def test_two_shapes_collide_if_a_category_meets_a_mask(yoke, source):
    objects = {}
    for i, (of_shelf, of_ball, _) in enumerate(MASKS):
        shelf, dropped = {"shape": {"box": [0.2, 0.2, 0.05]}}, {"shape": {"sphere": 0.025}}
        shelf, dropped = shelf | of_shelf, dropped | of_ball
        if source == "sdf":
            shelf = sdf_object(yoke, f"shelf{i}", collision(PAD, mask_tags(of_shelf)))
            dropped = sdf_object(yoke, f"ball{i}", collision(BALL, mask_tags(of_ball)))
        objects[f"shelf{i}"] = shelf | {"position": [i, 0, 0], "base": "fixed"}
        objects[f"ball{i}"] = dropped | {"position": [i, 0, 0.06]}
    state = yoke.check({"objects": objects}, steps=400)
    carried = [values(state, f"ball{i}/pose")[2] > 0 for i in range(len(MASKS))]
    assert carried == [collide for *_, collide in MASKS]


def test_each_shape_of_a_link_has_its_own_mask(yoke):
    shelves = collision(PAD, mask_tags(masks(1)), "0 0 0.2 0 0 0", "upper")
    shelves += collision(PAD, mask_tags(masks(2)))
    objects = {"rack": sdf_object(yoke, "rack", shelves, base="fixed")}
    for name, x, mask in ("high", -0.05, 1), ("low", 0.05, 2):
        objects[name] = {"shape": {"sphere": 0.025}, "position": [x, 0, 0.3], **masks(mask)}
    state = yoke.check({"objects": objects}, steps=500)
    assert [values(state, f"{x}/pose")[2] for x in ("high", "low")] == approx(
        [0.25, 0.05], abs=5e-4
    )


@pytest.mark.parametrize("source", ["urdf", "scene"])
def test_self_collide_on_one_link_leaves_the_other_pairs_alone(yoke, source):
    """Two balls slide down onto a third. A pair collides if either of its links asks for it."""
    parts = [
        link("anvil", 1, extra=ball(0.1)),
        joint("held", "prismatic", "base", "anvil", (1, 0, 0)),
    ]
    for name, height in ("ghost", 0.25), ("solid", 0.5):
        parts += (
            link(name, 1, extra=ball(0.1)),
            joint(f"{name}_rail", "prismatic", "base", name, at=(0, 0, height)),
        )
    settings = {"links": {"solid": {"self_collide": True}}}
    if source == "urdf":
        settings = {}
        parts.append('<gazebo reference="solid"><selfCollide>true</selfCollide></gazebo>')
    state = yoke.check(scene_of(yoke, *parts, **settings), steps=500)
    assert values(state, "robot/links/solid/pose")[2] == approx(0.2, abs=5e-4)
    assert values(state, "robot/links/ghost/pose")[2] < -0.5
