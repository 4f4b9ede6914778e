"""Solids, and meshes made by turning an outline about z."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


@dataclass
class Shape:
    kind: str  # box, sphere, cylinder, capsule, ellipsoid or mesh; round ones lie along z
    size: Sequence[float]  # full extents
    vertices: NDArray[np.float64] | None = None
    faces: Sequence[Sequence[int]] = ()

    def gyration(self) -> NDArray[np.float64]:
        """Moments of inertia for each kg. A capsule counts as a cylinder, and a mesh as a box."""
        divisors = {"sphere": 20, "ellipsoid": 20, "box": 12, "mesh": 12}
        mean_squares = np.square(self.size) / np.array(divisors.get(self.kind, (16, 16, 12)))
        return np.asarray(mean_squares.sum() - mean_squares)

    def reach(self, direction: NDArray[np.float64]) -> float:
        """How far it extends from its origin along a unit vector in its own axes."""
        x, y, z = np.abs(direction) * self.size / 2
        if self.vertices is not None:
            return float((self.vertices @ direction).max())
        if self.kind == "capsule":
            return float(self.size[0] / 2 + z * (1 - self.size[0] / self.size[2]))
        by_kind = {"box": x + y + z, "cylinder": math.hypot(x, y) + z}
        return float(by_kind.get(self.kind, math.hypot(x, y, z)))

    def write(self, folder: Path) -> Path:
        """Saves a mesh as an OBJ file, named for its content."""
        assert self.vertices is not None
        lines = [f"v {x:.9g} {y:.9g} {z:.9g}\n" for x, y, z in self.vertices]
        text = "".join(lines + [f"f {a + 1} {b + 1} {c + 1}\n" for a, b, c in self.faces])
        path = folder / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.obj"
        path.write_text(text)
        return path


def box(x: float, y: float, z: float) -> Shape:
    return Shape("box", (x, y, z))


def cube(side: float) -> Shape:
    return box(side, side, side)


def sphere(diameter: float) -> Shape:
    return Shape("sphere", (diameter,) * 3)


def cylinder(diameter: float, length: float) -> Shape:
    return Shape("cylinder", (diameter, diameter, length))


def lathe(outline: Sequence[tuple[float, float]], sides: int) -> Shape:
    """A closed mesh from an outline of (radius, z), which runs counterclockwise.

    A radius is measured to the middle of a side, so four sides give a square along the axes.
    """
    numbers: dict[tuple[float, float, float], int] = {}

    def vertex(point: int, side: int) -> int:
        radius, z = outline[point % len(outline)]
        radius, angle = radius / math.cos(math.pi / sides), (side % sides + 0.5) * math.tau / sides
        at = radius * math.cos(angle), radius * math.sin(angle), z
        return numbers.setdefault(at, len(numbers))

    faces = []
    for i, j in np.ndindex(len(outline), sides):
        a, b, c, d = vertex(i, j), vertex(i, j + 1), vertex(i + 1, j + 1), vertex(i + 1, j)
        faces += [face for face in ((a, b, c), (a, c, d)) if len(set(face)) == 3]
    vertices = np.array(list(numbers))
    return Shape("mesh", np.ptp(vertices, axis=0).tolist(), vertices, faces)


def table(width: float, thickness: float, seams: Sequence[float] = ()) -> Shape:
    """A square top at z = 0, with mesh edges at `seams` from its middle. A skirt below its rim
    makes it concave, though its hull has the same top."""
    half, skirt = width / 2, width / 10
    below = [(0, -thickness), (half - skirt, -thickness), (half - skirt, -thickness - skirt)]
    top = [(radius, 0.0) for radius in (half, *sorted(seams, reverse=True), 0)]
    return lathe([*below, (half, -thickness - skirt), *top], 4)


def bowl(width: float) -> Shape:
    """It stands on z = 0, is half as high as wide, and has a flat floor at a tenth of its width."""
    outline = (0, 0), (0.3, 0), (0.5, 0.5), (0.42, 0.5), (0.25, 0.1), (0, 0.1)
    return lathe([(radius * width, z * width) for radius, z in outline], 16)
