"""Reading and changing the world.

A link is named "OBJECT/LINK", or just "OBJECT" for the object's root link, and a joint is named
"OBJECT/JOINT". A pose is x y z qw qx qy qz. Twists, accelerations and wrenches have three linear
values and then three angular ones. `reference` chooses the axes and the point of a quantity, as
yoke_reference describes, and `point` is an offset from there in the link's own axes. A `duration`
of 0 is one step, and `math.inf` lasts until a reset.
"""

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Array, File, Method, Overrides, Reference, Side, choice, doubles, pairs
from ._native import Connection, Frame
from .copies import CopyConnection
from .errors import ResetError

# A link is an index into Simulation.links(), or -1 for the ground.
CONTACT = np.dtype(
    {
        "names": ["links", "position", "normal", "depth", "force"],
        "formats": ["2p", "3d", "3d", "d", "3d"],
        "itemsize": 128,  # includes yoke_contact's reserved members
    }
)
"""The NumPy type of a contact, with the fields `links`, `position`, `normal`, `depth` and `force`
of yoke_contact. Each of `links` is an index into `Simulation.links()`, or -1 for the ground.
"""

Entry = str | Mapping[str, Any]
Point = ArrayLike | None


def _reference(word: Reference) -> int:
    return choice("reference", word, Reference)


def _point(point: Point) -> bytes | None:
    return None if point is None else doubles("the point", point, 3)


def _text(entry: Entry) -> str:
    if isinstance(entry, str):
        return entry
    return json.dumps(
        dict(entry),
        ensure_ascii=False,
        default=lambda x: x.tolist() if hasattr(x, "tolist") else os.fspath(x),
    )


class Physics:
    """The methods of `Simulation` that read and change the world. They return new arrays.

    Each calls the C function of the same name, whose description has the details. A command raises
    `ResetError` if someone else's reset came first.
    """

    def __init__(self, connection: Connection | CopyConnection) -> None:
        self._call = connection.call

    def _command(self, name: str, *arguments: object) -> None:
        if self._call(name, arguments):
            raise ResetError(f"someone else reset the world first, so '{name}' was dropped")

    def _fetch(self, name: str, count: int, *arguments: object) -> Array:
        values = np.empty(count)
        self._call(name, (*arguments, values))
        return values

    def _fetch_all(self, name: str, dtype: Any, *arguments: object) -> NDArray[Any]:
        capacity = 64
        while True:
            values = np.empty(capacity, dtype)
            count = self._call(name, (*arguments, values))
            if count <= capacity:
                return values[:count]
            capacity = 2 * count

    def get_pose(
        self, frame: Frame, link: str, reference: Reference = "world", point: Point = None
    ) -> Array:
        """Returns the position and orientation of a link, or of a point on it."""
        return self._fetch("get_pose", 7, frame, link, _reference(reference), _point(point))

    def get_twist(
        self, frame: Frame, link: str, reference: Reference = "world", point: Point = None
    ) -> Array:
        """Returns the linear and angular velocity of a link, or of a point on it."""
        return self._fetch("get_twist", 6, frame, link, _reference(reference), _point(point))

    def get_point(self, frame: Frame, link: str, world: ArrayLike) -> Array:
        """Converts a position in the world into a `point` of the link, for the other methods."""
        return self._fetch("get_point", 3, frame, link, doubles("the place", world, 3))

    def get_coordinates(self, frame: Frame, object: str, reference: Reference = "world") -> Array:
        """Returns the root's pose, unless the base is fixed, and then each joint's position."""
        return self._fetch_all("get_coordinates", float, frame, object, _reference(reference))

    def get_velocities(self, frame: Frame, object: str, reference: Reference = "world") -> Array:
        """Returns the root's twist, unless the base is fixed, and then each joint's velocity."""
        return self._fetch_all("get_velocities", float, frame, object, _reference(reference))

    def watch(self, object: str) -> None:
        """Makes the kernel compute this object's forces and accelerations. See yoke_watch."""
        self._command("watch", object)

    def get_acceleration(
        self, frame: Frame, link: str, reference: Reference = "world", point: Point = None
    ) -> Array:
        """Returns the linear and angular acceleration of a link. Call `watch` first."""
        return self._fetch("get_acceleration", 6, frame, link, _reference(reference), _point(point))

    def get_wrench(
        self, frame: Frame, link: str, reference: Reference = "world", point: Point = None
    ) -> Array:
        """Returns the net force and torque on a link. Call `watch` first."""
        return self._fetch("get_wrench", 6, frame, link, _reference(reference), _point(point))

    def get_joint_wrench(
        self, frame: Frame, joint: str, side: Side = "parent", reference: Reference = "world"
    ) -> Array:
        """Returns what a joint and its motor exert on the link on `side`. Call `watch` first."""
        on = choice("side", side, Side)
        return self._fetch("get_joint_wrench", 6, frame, joint, on, _reference(reference))

    def set(self, changes: Overrides) -> None:
        """Changes properties, such as `{"box/mass": 2, "gravity": [0, 0, -1.6]}`.

        All are changed at once, or on an error none is. The paths are listed with yoke_set.
        """
        self._command("set", pairs(changes))

    def get(self, path: str) -> Array:
        """Returns the values of a property, such as "box/mass"."""
        return self._fetch_all("get", float, path)

    def set_coordinates(
        self, object: str, values: ArrayLike, reference: Reference = "world"
    ) -> None:
        """Sets an object's generalised coordinates, in the form that `get_coordinates` gives."""
        self._command("set_coordinates", object, _reference(reference), doubles("values", values))

    def set_velocities(
        self, object: str, values: ArrayLike, reference: Reference = "world"
    ) -> None:
        """Sets an object's generalised velocities, in the form that `get_velocities` gives."""
        self._command("set_velocities", object, _reference(reference), doubles("values", values))

    def set_pose(
        self, link: str, pose: ArrayLike, reference: Reference = "world", method: Method = "welded"
    ) -> None:
        """Moves a link to a pose.

        `method` says what the other links do, and "solved" is inverse kinematics; see yoke_method.
        To leave out the position or the quaternion, start that part with NaN.
        """
        values, how = doubles("the pose", pose, 7), choice("method", method, Method)
        self._command("set_pose", link, _reference(reference), values, how)

    def set_twist(
        self, link: str, twist: ArrayLike, reference: Reference = "world", method: Method = "welded"
    ) -> None:
        """Sets the linear and angular velocity of a link, in the same way as `set_pose`."""
        values, how = doubles("the twist", twist, 6), choice("method", method, Method)
        self._command("set_twist", link, _reference(reference), values, how)

    def set_acceleration(
        self, link: str, acceleration: ArrayLike, reference: Reference = "world"
    ) -> None:
        """Adds, for one step, the wrench that comes nearest to giving this acceleration."""
        values = doubles("the acceleration", acceleration, 6)
        self._command("set_acceleration", link, _reference(reference), values)

    def assemble(self, object: str) -> None:
        """Closes the object's loops, by the least motion of its joints."""
        self._command("assemble", object)

    def set_joint_position(self, joint: str, position: float, axis: int = 0) -> None:
        """Puts a joint at this position at once, and moves its children with it."""
        self._command("set_joint_position", joint, axis, position)

    def set_joint_velocity(self, joint: str, velocity: float, axis: int = 0) -> None:
        """Sets a joint's velocity, and keeps it there until a reset or until you set NaN."""
        self._command("set_joint_velocity", joint, axis, velocity)

    def move_joints(self, paths: Overrides, start: float = np.nan, max_effort: float = 0) -> None:
        """Makes joints follow paths, and then hold the last point.

        `paths` maps each "OBJECT/JOINT" to rows of time, position, velocity and acceleration. See
        yoke_move_joints.
        """
        self._command("move_joints", pairs(paths), start, max_effort)

    def add_wrench(
        self,
        link: str,
        wrench: ArrayLike,
        reference: Reference = "world",
        point: Point = None,
        duration: float = 0,
    ) -> None:
        """Pushes a link with a force and a torque, for `duration` seconds."""
        values = doubles("the wrench", wrench, 6)
        self._command("add_wrench", link, _reference(reference), _point(point), values, duration)

    def set_wrench(
        self,
        link: str,
        wrench: ArrayLike,
        reference: Reference = "world",
        point: Point = None,
        duration: float = 0,
    ) -> None:
        """Like `add_wrench`, but replaces all wrenches that were added to the link."""
        values = doubles("the wrench", wrench, 6)
        self._command("set_wrench", link, _reference(reference), _point(point), values, duration)

    def add_effort(self, joint: str, effort: float, axis: int = 0, duration: float = 0) -> None:
        """Adds a force or a torque to a joint, on top of its motor, for `duration` seconds."""
        self._command("add_effort", joint, axis, effort, duration)

    def contacts(self) -> NDArray[np.void]:
        """Returns the contacts at the present poses, as an array of the type `CONTACT`."""
        return self._fetch_all("contacts", CONTACT)

    def create(self, object: str, entry: Entry) -> None:
        """Adds an object, from its entry in a scene (a dict or YAML) or from URDF or SDF text."""
        self._command("create", object, _text(entry))

    def remove(self, object: str) -> None:
        """Takes an object out of the world. A reset brings it back."""
        self._command("remove", object)

    def add_link(self, object: str, name: str, entry: Entry) -> None:
        """Adds a link to an object. It hangs from a new passive joint."""
        self._command("add_link", object, name, _text(entry))

    def add_shape(self, link: str, entry: Entry) -> None:
        """Adds a shape to a link. The link's mass stays as it was."""
        self._command("add_shape", link, _text(entry))

    def add_joint(self, object: str, name: str, entry: Entry) -> None:
        """Adds a joint between two links, the second of which may belong to another object."""
        self._command("add_joint", object, name, _text(entry))

    def break_joint(self, joint: str) -> None:
        """Breaks a joint as an overload would, so that its child comes loose."""
        self._command("break_joint", joint)

    def load(self, file: File | None = None) -> None:
        """Starts a new epoch from another scene or model, or from the same one read again."""
        self._command("load", None if file is None else os.fspath(file))

    def save(self, file: File, *, overwrite: bool = False) -> None:
        """Writes the world as SDF. `overwrite` lets it replace a file that Yoke did not write."""
        self._command("save_with", os.fspath(file), int(overwrite))

    def snapshot(self, file: File, *, overwrite: bool = False) -> None:
        """Writes the whole state to a file, for `restore`. `overwrite` is as for `save`."""
        self._command("snapshot_with", os.fspath(file), int(overwrite))

    def restore(self, file: File, *, restart_fmus: bool = False) -> None:
        """Starts a new epoch at a snapshot's step, in the scene as it now is.

        With `restart_fmus`, FMUs whose state the snapshot lacks start afresh at that time.
        """
        self._command("restore_with", os.fspath(file), 2 if restart_fmus else 0)
