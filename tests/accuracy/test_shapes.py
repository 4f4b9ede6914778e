"""Nothing passes through anything, whatever its shape, and meshes collide as they are drawn."""

import math

import numpy as np
import pytest
from pytest import approx

from accuracy import contacts
from accuracy.contacts import bottom
from accuracy.shapes import Shape, bowl, box, cube, cylinder, lathe, sphere, table
from accuracy.trial import ZERO, Body, Surface, Trial, X, Z

SOLIDS = {
    "sphere": sphere,
    "cube": cube,
    "plate": lambda x: box(x, x / 2, x / 10),
    "cylinder": lambda x: cylinder(x / 2, x),
    "coin": lambda x: cylinder(x, x / 10),
    "capsule": lambda x: Shape("capsule", (x / 3, x / 3, x)),
    "ellipsoid": lambda x: Shape("ellipsoid", (x, x * 0.7, x / 2)),
    "convex mesh": lambda x: lathe([(0, -x / 4), (x / 2, -x / 4), (x / 4, x / 4), (0, x / 4)], 6),
    "concave mesh": bowl,
}


def of_every_shape(experiment, scales, **options):
    return {
        f"{name} of {size} m, {mass} kg": experiment(size, mass, solid(size), **options)
        for name, solid in SOLIDS.items()
        for size, mass in scales
    }


@pytest.mark.parametrize("step", [0.001, 0.004])
@pytest.mark.parametrize("base", ["fixed", "free", "prescribed"])
@pytest.mark.parametrize("wall", ["box", "mesh"])
def test_no_shape_crosses_a_thin_wall_at_20_m_s(run, check, wall, base, step):
    scales = (0.01, 0.001), (0.3, 5)
    trials = of_every_shape(contacts.thin_wall, scales, mesh=wall == "mesh", base=base)
    if step == 0.001:
        check(trials)
        return
    for (name, trial), tracks in zip(trials.items(), run(*trials.values(), step=step), strict=True):
        (beyond,) = trial.judge(tracks)
        assert beyond.value < max(trial.bodies[1].shape.size) / 4, name


def test_every_shape_lands_on_a_mesh_table(run):
    trials = of_every_shape(contacts.mesh_table, [(0.01, 0.001), (0.15, 0.2)])
    for (name, trial), tracks in zip(trials.items(), run(*trials.values()), strict=True):
        assert bottom(tracks[trial.bodies[1]]) == approx(0, abs=0.0005), name


def test_every_shape_rises_out_of_the_ground_and_is_not_thrown(check):
    check(of_every_shape(contacts.overlap, [(0.01, 0.001), (0.5, 100)]))


@pytest.mark.parametrize("experiment", [contacts.box_seams, contacts.mesh_seams])
def test_every_shape_glides_over_seams(check, experiment):
    trials = of_every_shape(experiment, [(0.1, 1)])
    del trials["concave mesh of 0.1 m, 1 kg"]  # its origin is not in its middle
    check(trials)


@pytest.mark.parametrize("solid", [sphere, cube])
def test_bodies_that_start_in_each_other_part_and_keep_no_speed(run, solid):
    pair = Body(solid(0.1), 1), Body(solid(0.1), 0.01, 0.03 * X)
    (tracks,) = run(Trial(list(pair), 0.5, None, ZERO))
    first, second = tracks.values()
    assert math.dist(first.position[-1], second.position[-1]) == approx(0.1, abs=0.0005)
    assert [*first.velocity[-1], *second.velocity[-1]] == approx([0] * 6, abs=1e-4)


@pytest.mark.parametrize("mesh", [False, True])
@pytest.mark.parametrize("restitution", [0, 1])
def test_a_resting_body_is_not_knocked_through_the_wall_beside_it(run, mesh, restitution):
    trials = []
    for solid in sphere, cube:
        for gap in 0, 0.001, 0.008:
            wall = Body(table(2, 0.001), base="fixed")
            if not mesh:
                wall = Body(box(2, 2, 0.001), position=-0.0005 * Z, base="fixed")
            struck = Body(solid(0.01), 0.001, (0.005 + gap) * Z)
            hammer = Body(cube(0.05), 1, 0.147 * Z, velocity=-20 * Z)
            surface = Surface(restitution=restitution)
            trials.append(Trial([wall, struck, hammer], 0.04, None, ZERO, False, surface, 0.001))
    for tracks in run(*trials):
        _, struck, hammer = tracks.values()
        assert struck.position[:, 2].min() > 0.005 - 0.0005
        assert hammer.position[:, 2].min() > 0.035 - 0.0005
        assert hammer.velocity[-1, 2] > -0.01


def test_two_fast_small_bodies_meet_head_on(run):
    pairs = [
        [Body(solid(0.01), 0.001, 0.107 * x * X, velocity=-10 * x * X) for x in (-1, 1)]
        for solid in (sphere, cube)
    ]
    for tracks in run(*(Trial(pair, 0.04, None, ZERO) for pair in pairs)):
        left, right = tracks.values()
        assert right.position[-1, 0] - left.position[-1, 0] == approx(0.01, abs=0.0005)


@pytest.mark.parametrize("size", [0.05, 2])
def test_a_ball_lands_in_a_carried_bowl_and_goes_along(run, size):
    carried = (size, 0, size / 4)
    dish = Body(bowl(size), base="prescribed", velocity=carried)
    ball = Body(sphere(size / 5), 0.1, 0.7 * size * Z, velocity=carried)
    (tracks,) = run(Trial([dish, ball], 1, None))
    inside = tracks[ball].position[-1] - tracks[dish].position[-1]
    assert inside == approx([0, 0, size / 5], abs=max(0.002, size / 50))


@pytest.mark.parametrize("base", ["fixed", "free"])
def test_concave_false_gives_a_bowl_a_lid(run, base):
    trial = contacts.ball_in_bowl(base=base)
    trial.bodies[0].keys["concave"] = False
    (tracks,) = run(trial)
    assert bottom(tracks[trial.bodies[1]]) == approx(0.1, abs=0.0005)


def mug():
    """A cup 8 cm wide along z. Its handle is a ring about y at x = 6.5 cm, with a hole of 4 cm."""
    cup = lathe(
        [(0, -0.05), (0.04, -0.05), (0.04, 0.05), (0.035, 0.05), (0.035, -0.04), (0, -0.04)], 16
    )
    ring = lathe([(0.02, -0.005), (0.028, -0.005), (0.028, 0.005), (0.02, 0.005)], 16)
    handle = ring.vertices[:, [0, 2, 1]] * (1, -1, 1) + 0.065 * X
    faces = [*cup.faces, *(np.array(ring.faces) + len(cup.vertices))]
    return Shape("mesh", (0.08, 0.08, 0.1), np.vstack([cup.vertices, handle]), faces)


@pytest.mark.parametrize(
    "hook",
    [cylinder(0.008, 0.2), lathe([(0, -0.1), (0.004, -0.1), (0.004, 0.1), (0, 0.1)], 8)],
    ids=["cylinder", "mesh"],
)
def test_a_mug_hangs_on_a_hook(run, hook):
    peg = Body(hook, rpy=(math.pi / 2, 0, 0), base="fixed")
    hung = Body(mug(), 0.3, -0.065 * Z, (0, -math.pi / 2, 0))
    (tracks,) = run(Trial([peg, hung], 1, None))
    # The ring falls until the top of its hole lies on the hook.
    assert np.linalg.norm(tracks[hung].position[-1]) == approx(0.065 + 0.02 - 0.004, abs=0.002)


@pytest.mark.parametrize("base", ["fixed", "free"])
@pytest.mark.parametrize("sides", [4, 24])
def test_a_peg_enters_a_hole_that_is_wider_and_no_other(run, base, sides):
    """The hole is 4 cm wide and deep, in a block 5 cm high."""
    outline = (0, 0), (0.05, 0), (0.05, 0.05), (0.02, 0.05), (0.02, 0.01), (0, 0.01)
    trials = []
    for width in 0.035, 0.045:
        block = Body(lathe(outline, sides), 1, base=base, center=0.02 * Z)
        peg = Body(box(width, width, 0.06) if sides == 4 else cylinder(width, 0.06), 0.1, 0.09 * Z)
        trials.append(Trial([block, peg], 0.6, None, ground=True))
    heights = [bottom(list(tracks.values())[1]) for tracks in run(*trials)]
    assert heights == approx([0.01, 0.05], abs=0.002)
