"""How an experiment is described, in terms that belong to no simulator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .shapes import Shape

Array = NDArray[np.float64]
Vector = Sequence[float] | Array
G = 9.81
X, Y, Z = np.eye(3)
ZERO = (0.0, 0.0, 0.0)


class InexpressibleError(Exception):
    """The simulator has no way to say what the trial needs."""


@dataclass
class Joint:
    """A hinge or a slider at its body's origin. It is passive but for a constant effort."""

    parent: "Body"
    axis: Vector
    slides: bool = False
    start: float = 0
    rate: float = 0
    effort: float = 0
    friction: float = 0
    max_velocity: float = 0  # 0: none
    # For tests, which run only Yoke: a scene's control and overrides of this joint.
    control: dict[str, Any] | None = None
    keys: dict[str, Any] = field(default_factory=dict)


@dataclass(eq=False)
class Body:
    """A rigid body with its shape at its origin. A trial lists a parent before its children."""

    shape: Shape | None = None
    mass: float = 1
    position: Vector = ZERO  # in the world, or in its joint's parent
    rpy: Vector = ZERO
    velocity: Vector = ZERO  # of its origin; a prescribed base keeps it
    spin: Vector = ZERO
    base: str = "free"  # or fixed, or prescribed; unused with a joint
    joint: Joint | None = None
    center: Vector = ZERO  # of mass
    gyration: Vector | None = None  # moments of inertia for each kg; by default the shape's
    mask: int | None = None  # two bodies collide if their masks share a bit
    keys: dict[str, Any] = field(default_factory=dict)  # for tests: more keys of a scene's object

    @property
    def inertia(self) -> Array:
        of_shape = self.shape.gyration() if self.shape else np.ones(3)
        return np.asarray(
            self.mass * np.array(of_shape if self.gyration is None else self.gyration)
        )

    @property
    def root(self) -> "Body":
        return self.joint.parent.root if self.joint else self

    @property
    def moves(self) -> bool:
        return self.joint is not None or self.base == "free"


@dataclass
class Surface:
    """What holds at every contact of a trial, however a simulator mixes two surfaces."""

    friction: float = 1
    friction2: float | None = None  # along y; `friction` then holds along x
    slip: float = 0  # m/s for each N
    torsional_friction: float = 0  # m
    rolling_friction: float = 0  # m
    restitution: float = 0


def rotate(quaternions: Array, vectors: Vector) -> Array:
    scalar, vector = quaternions[..., :1], quaternions[..., 1:]
    twice = 2 * np.cross(vector, vectors)
    return np.asarray(vectors + scalar * twice + np.cross(vector, twice))


class Track:
    """What became of one body, with a row for each sample. Vectors are in world axes."""

    def __init__(self, body: Body, time: Array, rows: Array) -> None:
        self.body, self.time = body, time
        self.position, self.orientation = rows[:, :3], rows[:, 3:7]  # of its centre of mass; wxyz
        self.velocity, self.spin = rows[:, 7:10], rows[:, 10:13]
        self.angle, self.rate, self.effort = rows[:, 13:].T  # of its joint

    def to_body(self, vectors: Vector) -> Array:
        return rotate(self.orientation * (1, -1, -1, -1), vectors)

    def to_world(self, vectors: Vector) -> Array:
        return rotate(self.orientation, vectors)

    def own_angular_momentum(self) -> Array:
        return self.to_world(self.body.inertia * self.to_body(self.spin))

    def kinetic_energy(self) -> Array:
        twice = self.body.mass * self.velocity**2 + self.spin * self.own_angular_momentum()
        return np.asarray(twice.sum(axis=1) / 2)


Tracks = dict[Body, Track]


class Reading(NamedTuple):
    """A measured quantity and its exact value. The numbers are in SI units, shown in `unit`."""

    quantity: str
    value: float
    exact: float
    tolerance: float
    unit: str

    @property
    def error(self) -> float:
        return abs(self.value - self.exact) if np.isfinite(self.value) else np.inf

    @property
    def holds(self) -> bool:
        return bool(self.error <= self.tolerance)


@dataclass
class Trial:
    """One experiment at one size and mass."""

    bodies: list[Body]
    seconds: float
    judge: Callable[[Tracks], list[Reading]]
    gravity: Vector = (0, 0, -G)
    ground: bool = False  # a plane at z = 0
    surface: Surface = field(default_factory=Surface)
    period: float = 0.02  # between samples

    def trees(self) -> list[list[Body]]:
        roots = [body for body in self.bodies if not body.joint]
        return [[body for body in self.bodies if body.root is root] for root in roots]

    def tracks(self, samples: Array, period: float) -> Tracks:
        """`samples` has the 16 numbers of a Track's row for each time and each body."""
        samples = samples[: round(self.seconds / period) + 1]
        time = np.asarray(np.arange(len(samples)) * period, float)
        return {body: Track(body, time, samples[:, i]) for i, body in enumerate(self.bodies)}
