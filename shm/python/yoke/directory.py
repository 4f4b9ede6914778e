"""Descriptions of what is in a simulation. Each is a copy of a struct of the C API.

A field that is named after a list, such as `link`, is an index into what `Simulation.links` or the
like returns.
"""

from dataclasses import dataclass
from typing import Any, Literal, get_args
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from ._arguments import Mode, Role, ShapeType, State

Numbers = tuple[float, ...]
MarkKind = Literal["reset", "command", "fault"]


@dataclass(frozen=True)
class World:
    """The simulation as a whole. See yoke_world_info."""

    name: str
    engine: str
    file: str
    mode: Mode
    step_size: float
    history: int
    generation: int
    capabilities: tuple[str, ...]
    origin: Numbers | None
    files: tuple[str, ...]
    arguments: tuple[str, ...]
    heading: float = 0


@dataclass(frozen=True)
class Object:
    """An object, such as a robot or a box. See yoke_object_info."""

    name: str
    mass: float
    first_link: int
    link_count: int
    first_joint: int
    joint_count: int
    root_link: int
    base: str
    parent: int | None
    id: int


@dataclass(frozen=True)
class Link:
    """One rigid body. `pose` and `twist` are the paths of its signals. See yoke_link_info."""

    name: str
    object: int
    pose: str
    twist: str
    parent: int | None
    mass: float
    center: Numbers
    inertia: Numbers


@dataclass(frozen=True)
class Joint:
    """A joint between two links. See yoke_joint_info."""

    name: str
    type: str
    parent_link: int | None
    child_link: int
    first_axis: int
    axis_count: int
    pose: Numbers
    direction: Numbers
    broken: bool
    leader: str


@dataclass(frozen=True)
class Optics:
    """The settings of a camera or a lidar. See yoke_optics_info."""

    period: float
    width: int
    height: int
    fov: float
    min_range: float
    max_range: float
    noise: float
    elevations: Numbers
    gimbal: bool
    bias: float
    resolution: float
    heading: float
    segmentation: bool
    depth_only: bool
    on_demand: bool
    tracks: bool
    fx: float
    fy: float
    cx: float
    cy: float
    skew: float
    distortion: Numbers
    min_depth: float
    max_depth: float
    color_noise: float
    color_bias: float
    color_resolution: float
    instant: bool


@dataclass(frozen=True)
class Sensor:
    """A sensor on a link. See yoke_sensor_info."""

    name: str
    type: str
    object: int
    link: int
    pose: Numbers
    first_signal: int
    signal_count: int
    optics: Optics | None
    period: float
    delay: float
    ros_names: str


class Device(Sensor):
    """A device that is not a sensor, such as a rotor. It has the fields of `Sensor`."""


@dataclass(frozen=True)
class Signal:
    """A named array of numbers in every frame. See yoke_signal_info."""

    path: str
    size: int
    offset: int


@dataclass(frozen=True)
class Element:
    """One number of a signal. `mode` is "none" unless it is a control. See yoke_element_info."""

    label: str
    unit: str
    lower: float
    upper: float
    mode: str
    variance: float
    sets: str
    scale: float
    scaled_unit: str


@dataclass(frozen=True)
class Group:
    """Something to claim. Its controls are these `elements` of the signal `control`."""

    name: str
    control: str
    elements: tuple[int, ...]
    required: bool


@dataclass(frozen=True, eq=False)
class Shape:
    """A shape, with read-only arrays. `link` is None for the ground. See yoke_shape_info."""

    link: int | None
    type: ShapeType
    visual: bool
    pose: Numbers
    size: Numbers
    color: Numbers
    vertices: NDArray[np.float32] | None
    triangles: NDArray[np.uint32] | None
    texture_points: NDArray[np.float32] | None
    texture: NDArray[np.uint8] | None
    texture_size: float


@dataclass(frozen=True)
class Region:
    """A region of the shared-memory segment. See yoke_region_info."""

    name: str
    writer: str
    offset: int
    count: int
    stride: int


@dataclass(frozen=True)
class Participant:
    """One of the clients that are attached. See yoke_participant_info."""

    name: str
    address: str | None
    pid: int
    ticket: int
    role: Role
    period: float
    awaited: bool
    misses: int
    refused: int
    claims: tuple[str, ...]
    drops: int
    compute_median: float
    compute_p99: float
    wait_median: float
    wait_p99: float


@dataclass(frozen=True)
class Status:
    """What the simulation and its clients are doing now. See yoke_status_info."""

    state: State
    fault: str
    pid: int
    seed: int
    real_time_factor: float
    steps: int
    overruns: int
    lateness_median: float
    lateness_p99: float
    lateness_max: float
    waiting_for: tuple[str, ...]
    participants: tuple[Participant, ...]
    pending_steps: int = 0


@dataclass(frozen=True)
class Mark:
    """A reset, a command or a fault on the timeline. See yoke_mark."""

    kind: MarkKind
    position: float
    time: float
    text: str


@dataclass(frozen=True)
class Timeline:
    """The part of a run that you can rewind to. See yoke_timeline_info."""

    unavailable: str
    begin: float
    end: float
    dense_from: float
    position: float
    epoch: int
    offset: float
    seeking: bool
    is_replay: bool
    at_end: bool
    awaits_viewer: bool
    marks: tuple[Mark, ...]


def view(window: Any, dtype: Any, *shape: int) -> Any:
    return None if window is None else np.frombuffer(window, dtype).reshape(shape)


_copies: "WeakValueDictionary[tuple[Any, bytes], Any]" = WeakValueDictionary()


def _copy(window: Any, dtype: Any, *shape: int) -> Any:
    """The room of a mesh is used again once it has left the world, so a view would not last.
    Shapes with equal contents share one copy."""
    if window is None:
        return None
    data = bytes(window)
    return _copies.setdefault(((dtype, shape), data), view(data, dtype, *shape))


# The members that the extension gives in a rawer form than the classes above have.
_REFINEMENTS: dict[type, dict[str, Any]] = {
    World: {"mode": get_args(Mode).__getitem__, "capabilities": lambda text: tuple(text.split())},
    Sensor: {"optics": lambda members: members and Optics(**members)},
    Shape: {
        "type": get_args(ShapeType).__getitem__,
        "vertices": lambda window: _copy(window, np.float32, -1, 3),
        "triangles": lambda window: _copy(window, np.uint32, -1, 3),
        "texture_points": lambda window: _copy(window, np.float32, -1, 2),
        "texture": lambda window: _copy(window, np.uint8, -1),
    },
    Mark: {"kind": get_args(MarkKind).__getitem__},
    Timeline: {"marks": lambda rows: tuple(make_record(Mark, row) for row in rows)},
    Participant: {"role": get_args(Role).__getitem__},
    Status: {
        "state": get_args(State).__getitem__,
        "participants": lambda rows: tuple(make_record(Participant, row) for row in rows),
    },
}


def make_record(kind: type, members: dict[str, Any]) -> Any:
    if not members.pop("has_origin", True):
        members["origin"] = None
    refined = {name: refine(members[name]) for name, refine in _REFINEMENTS.get(kind, {}).items()}
    return kind(**members | refined)
