"""Random trees of links, for the tests that hold for any robot."""

import os
from typing import NamedTuple

import numpy as np

from robots import ball, link, spaced

SEEDS = range(int(os.environ.get("YOKE_SEEDS", "6")))


class Limb(NamedTuple):
    """Link lN, on joint jN. Link l0 is the root."""

    parent: int
    kind: str
    position: np.ndarray
    rpy: np.ndarray
    axis: np.ndarray
    center: np.ndarray


def unit(chance, size):
    vector = chance.normal(size=size)
    return vector / np.linalg.norm(vector)


def random_tree(yoke, chance, file):
    """Writes it as URDF, and returns its limbs. The first joint moves."""
    limbs, parts = [], []
    for i in range(chance.integers(2, 8)):
        kind = chance.choice(["revolute", "continuous", "prismatic", "fixed"][: 4 if i > 1 else 3])
        limb = Limb(
            chance.integers(i) if i else None,
            kind if i else "fixed",
            chance.uniform(-0.3, 0.3, 3),
            chance.uniform(-3, 3, 3),
            unit(chance, 3),
            chance.uniform(-0.1, 0.1, 3),
        )
        limbs.append(limb)
        inertia = tuple(chance.uniform(0.02, 0.04, 3))
        parts.append(link(f"l{i}", chance.uniform(0.5, 2), inertia, limb.center, ball(0.1)))
        if i:
            parts.append(
                f"""<joint name="j{i}" type="{kind}"><parent link="l{limb.parent}"/>
                <child link="l{i}"/><axis xyz="{spaced(limb.axis)}"/>
                <origin xyz="{spaced(limb.position)}" rpy="{spaced(limb.rpy)}"/>
                <limit lower="-2" upper="2" effort="50" velocity="20"/></joint>"""
            )
    yoke.write(file, f'<robot name="tree">{"".join(parts)}</robot>')
    return limbs


def moving(limbs):
    return [i for i, limb in enumerate(limbs) if limb.kind != "fixed"]
