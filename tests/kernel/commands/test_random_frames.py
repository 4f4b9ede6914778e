"""The physics API's frames on random trees, against 4x4 matrices that are differentiated
numerically. YOKE_SEEDS says how many trees."""

import numpy as np
import pytest
from pytest import approx
from trees import SEEDS, moving, random_tree, unit

from puppet import CENTER, LINK, PARENT, WELDED, WORLD, physics

REFERENCES = (WORLD, PARENT, LINK, CENTER)
H = 1e-4

pytestmark = pytest.mark.parametrize("seed", SEEDS)


def transform(position=(0, 0, 0), turn=(0, 0, 0)):
    """`turn` is a rotation vector, and this is Rodrigues' formula."""
    angle, k = np.linalg.norm(turn), np.cross(np.eye(3), turn)
    matrix = np.eye(4)
    matrix[:3, :3] += np.sinc(angle / np.pi) * k + np.sinc(angle / 2 / np.pi) ** 2 / 2 * k @ k
    matrix[:3, 3] = position
    return matrix


def of_pose(pose):
    sine = np.linalg.norm(pose[4:])
    return transform(pose[:3], np.array(pose[4:]) * 2 * np.arctan2(sine, pose[3]) / (sine or 1))


def coasting(start, twist, time, acceleration=(0,) * 6):
    """Where a body is a moment later. The rates are in world axes."""
    move = np.array(twist) * time + np.array(acceleration) * time**2 / 2
    later = transform(turn=move[3:]) @ start
    later[:3, 3] = start[:3, 3] + move[:3]
    return later


def twist_of(path, time=0):
    rate = (path(time + H) - path(time - H)) / (2 * H)
    spin = rate[:3, :3] @ path(time)[:3, :3].T
    return np.array([*rate[:3, 3], spin[2, 1], spin[0, 2], spin[1, 0]])


class Tree:
    """A free tree in a random state."""

    def __init__(self, yoke, seed):
        self.chance = chance = np.random.default_rng(seed)
        self.limbs = random_tree(yoke, chance, "tree.urdf")
        self.pose, self.twist = self.random_pose(), chance.normal(size=6).tolist()
        self.states = {i: chance.uniform(-1, 1, 2).tolist() for i in moving(self.limbs)}
        tree = {
            "model": "tree.urdf",
            "base": "free",
            "watch": True,
            "position": self.pose[:3],
            "orientation": self.pose[3:],
            "twist": self.twist,
            "initial": {
                f"j{i}": {"position": q, "velocity": v} for i, (q, v) in self.states.items()
            },
        }
        self.sim = physics(yoke, {"objects": {"tree": tree}})

    def random_pose(self):
        return [*self.chance.normal(size=3).tolist(), *unit(self.chance, 4).tolist()]

    def questions(self):
        for index in range(len(self.limbs)):
            for reference in REFERENCES:
                yield index, f"tree/l{index}", reference, self.chance.normal(size=3).tolist()

    def kinematics(self, index, time):
        if index == 0:
            return coasting(of_pose(self.pose), self.twist, time)
        limb = self.limbs[index]
        position, velocity = self.states.get(index, (0, 0))
        move = limb.axis * (position + velocity * time)
        roll, pitch, yaw = (transform(turn=turn) for turn in np.diag(limb.rpy))
        motion = transform(move) if limb.kind == "prismatic" else transform(turn=move)
        origin = transform(limb.position) @ yaw @ pitch @ roll
        return self.kinematics(limb.parent, time) @ origin @ motion

    def seen(self, links, index, reference, point):
        """The path of the point's frame, for an observer in the reference."""
        limb = self.limbs[index]
        offset = transform(point + limb.center * (reference == CENTER))

        def path(time):
            observer = np.eye(4)
            if reference == LINK:
                observer = links(index, 0)
            elif reference == PARENT and index:
                observer = links(limb.parent, time)
            return np.linalg.inv(observer) @ links(index, time) @ offset

        return path


def test_poses_and_twists_agree_with_matrices(yoke, engine, seed):
    tree = Tree(yoke, seed)
    for index, *question in tree.questions():
        name, reference, point = question
        path = tree.seen(tree.kinematics, index, reference, point)
        assert of_pose(tree.sim.get_pose(*question)) == approx(path(0), abs=1e-9)
        assert tree.sim.get_twist(*question) == approx(twist_of(path), abs=1e-5)
        place = tree.sim.get_pose(name, WORLD, point)[:3]
        assert tree.sim.get_point(name, place) == approx(point, abs=1e-9)


def test_accelerations_and_wrenches_agree_between_references(yoke, seed):
    tree = Tree(yoke, seed)
    kinds = ("pose", "twist", "acceleration", "wrench")
    poses, twists, accelerations, wrenches = (
        [tree.sim[f"tree/links/l{i}/{kind}"] for i in range(len(tree.limbs))] for kind in kinds
    )

    def links(i, time):
        return coasting(of_pose(poses[i]), twists[i], time, accelerations[i])

    for index, *question in tree.questions():
        path = tree.seen(links, index, *question[1:])
        change = (twist_of(path, H) - twist_of(path, -H)) / (2 * H)
        assert tree.sim.get_acceleration(*question) == approx(change, abs=1e-4)
        if question[1] != PARENT:  # the power of a wrench is the same about any point, in any axes
            power = np.dot(tree.sim.get_wrench(*question), tree.sim.get_twist(*question))
            assert power == approx(np.dot(wrenches[index], twists[index]), abs=1e-9)


def test_what_is_set_in_a_reference_is_read_back_in_it(yoke, engine, seed):
    tree = Tree(yoke, seed)
    sim = tree.sim
    for index, name, reference, _ in tree.questions():
        if reference == PARENT and index:
            continue  # the parent is welded to it, and goes along
        pose, twist = tree.random_pose(), tree.chance.normal(size=6).tolist()
        before = of_pose(sim.get_pose(name, WORLD, None))
        sim.set_pose(name, reference, pose, WELDED)
        sim.set_twist(name, reference, twist, WELDED)
        wanted = before @ of_pose(pose) if reference == LINK else of_pose(pose)
        found = sim.get_pose(name, WORLD if reference == LINK else reference, None)
        assert of_pose(found) == approx(wanted, abs=1e-9)
        assert sim.get_twist(name, reference, None) == approx(twist, abs=1e-9)
