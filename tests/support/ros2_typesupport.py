"""Gives rclpy the types of a package that has no wheel, without generating or compiling code.

rclpy reaches a type through C tables of functions. These are copies of a shipped type's, with other
names and with Python functions for the fields. Each field is then written and read by the generated
code of a shipped message, so every byte still comes from ROS. The hashes are the shipped type's.
"""

import itertools
from ctypes import (
    CFUNCTYPE,
    PYFUNCTYPE,
    addressof,
    c_bool,
    c_char_p,
    c_uint32,
    c_void_p,
    cast,
    create_string_buffer,
    py_object,
    pythonapi,
)
from types import SimpleNamespace

from action_msgs.msg import GoalStatusArray
from action_msgs.srv import CancelGoal
from builtin_interfaces.msg import Time
from rclpy.type_support import check_for_type_support
from std_msgs import msg as std_msgs
from unique_identifier_msgs.msg import UUID

FAST_DDS = b"rosidl_typesupport_fastrtps_c"
LARGEST_BYTES = 1 << 16
# As a field's kind, each of these stands for its bare `data`. [KIND] is a sequence.
Bool, Int8, UInt8, UInt16, Int32, UInt32, UInt64, Float64, String = PRIMITIVES = (
    std_msgs.Bool, std_msgs.Int8, std_msgs.UInt8, std_msgs.UInt16, std_msgs.Int32, std_msgs.UInt32,
    std_msgs.UInt64, std_msgs.Float64, std_msgs.String,
)  # fmt: skip

FIND = CFUNCTYPE(c_void_p, c_void_p, c_char_p)
CODEC = CFUNCTYPE(c_bool, c_void_p, c_void_p)
CREATE, DESTROY = PYFUNCTYPE(c_void_p), PYFUNCTYPE(None, c_void_p)
FROM_PYTHON, TO_PYTHON = PYFUNCTYPE(c_bool, py_object, c_void_p), PYFUNCTYPE(py_object, c_void_p)
capsule = PYFUNCTYPE(py_object, c_void_p, c_void_p, c_void_p)(("PyCapsule_New", pythonapi))
unwrap = PYFUNCTYPE(c_void_p, py_object, c_void_p)(("PyCapsule_GetPointer", pythonapi))

kept = []  # all that C has a pointer to
contents = {}  # of each message that C holds, by the number that stands for its address
numbers = itertools.count(1)


def pointer(thing):
    kept.append(create_string_buffer(thing.encode()) if isinstance(thing, str) else thing)
    return cast(kept[-1], c_void_p).value


def words(address, count):
    return list((c_void_p * count).from_address(address))


def table(*items):
    kept.append((c_void_p * len(items))(*items))
    return addressof(kept[-1])


def part(kind, name="_TYPE_SUPPORT"):
    check_for_type_support(kind)
    return unwrap(getattr(type(kind), name), None)


def lookup(handle, identifier=FAST_DDS):
    """A handle begins with an identifier, its data, and the function that finds its siblings."""
    return FIND(words(handle, 3)[2])(handle, identifier)


def handle_like(kind, size, data, *members):
    """A copy of a shipped type's handle, of `size` words, in which Fast DDS finds this data."""
    shipped = part(kind)
    rest = [*members, *words(shipped, size)[3 + len(members) :]]
    find = pointer(FIND(lambda _, name: own if name == FAST_DDS else lookup(shipped, name)))
    own = table(words(lookup(shipped), 1)[0], data, find, *rest)
    return own


def transfer(kind, value, cdr, writes):
    """Writes the value to a Fast CDR stream, or reads one into it. Returns the value."""
    if isinstance(kind, list):
        count = transfer(UInt32, len(value), cdr, writes)
        items = value if writes else [default(kind[0]) for _ in range(count)]
        return [transfer(kind[0], item, cdr, writes) for item in items]
    if hasattr(kind, "kinds"):
        for name, inner in (kind.kinds or {"placeholder": UInt8}).items():
            setattr(value, name, transfer(inner, getattr(value, name, 0), cdr, writes))
        return value
    _, _, write, read = words(words(lookup(part(kind)), 2)[1], 4)
    struct = CREATE(part(kind, "_CREATE_ROS_MESSAGE"))()
    if writes:
        whole = kind(data=value) if kind in PRIMITIVES else value
        assert FROM_PYTHON(part(kind, "_CONVERT_FROM_PY"))(whole, struct)
    assert CODEC(write)(struct, cdr) if writes else CODEC(read)(cdr, struct)
    whole = TO_PYTHON(part(kind, "_CONVERT_TO_PY"))(struct)
    DESTROY(part(kind, "_DESTROY_ROS_MESSAGE"))(struct)
    return whole.data if kind in PRIMITIVES else whole


def default(kind):
    return [] if isinstance(kind, list) else kind().data if kind in PRIMITIVES else kind()


def new_class(name, members, **pointers):
    """rclpy looks for the capsules in a type's metaclass."""
    meta = type("Meta", (type,), {k: capsule(v, None, None) for k, v in pointers.items()})
    return meta(name, (SimpleNamespace,), members)


def message(path, /, **kinds):
    """The path is such as "control_msgs/msg/JointTolerance"."""
    space, name = path.replace("/", "::").rsplit("::", 1)

    def start(self, **given):
        vars(self).update({field: default(kind) for field, kind in kinds.items()} | given)

    def write(number, cdr):
        return bool(transfer(made, contents[number], cdr, True))

    def read(cdr, number):
        contents[number] = transfer(made, made(), cdr, False)
        return True

    size = CFUNCTYPE(c_uint32, c_void_p)(lambda _: LARGEST_BYTES)
    unbounded = words(words(lookup(part(String)), 2)[1], 6)[5]
    callbacks = table(*map(pointer, (space, name, CODEC(write), CODEC(read), size)), unbounded, 0)
    made = new_class(
        name,
        {"kinds": kinds, "__init__": start},
        _TYPE_SUPPORT=handle_like(String, 6, callbacks),
        _CREATE_ROS_MESSAGE=pointer(CREATE(numbers.__next__)),
        _DESTROY_ROS_MESSAGE=pointer(DESTROY(lambda at: contents.pop(at, None) and None)),
        _CONVERT_FROM_PY=pointer(FROM_PYTHON(lambda value, at: not contents.update({at: value}))),
        _CONVERT_TO_PY=pointer(TO_PYTHON(contents.get)),
    )
    return made


def service(path, request, response):
    members = {
        "Request": message(f"{path}_Request", **request),
        "Response": message(f"{path}_Response", **response),
    }
    space, name = path.replace("/", "::").rsplit("::", 1)
    halves = [part(half) for half in members.values()]
    callbacks = table(pointer(space), pointer(name), *halves)
    return new_class(name, members, _TYPE_SUPPORT=handle_like(CancelGoal, 11, callbacks, *halves))


def action(path, goal, result, feedback):
    parts = {"Goal": goal, "Result": result, "Feedback": feedback}
    parts = {name: message(f"{path}_{name}", **kinds) for name, kinds in parts.items()}
    impl = SimpleNamespace(
        SendGoalService=service(
            f"{path}_SendGoal",
            {"goal_id": UUID, "goal": parts["Goal"]},
            {"accepted": Bool, "stamp": Time},
        ),
        GetResultService=service(
            f"{path}_GetResult", {"goal_id": UUID}, {"status": Int8, "result": parts["Result"]}
        ),
        CancelGoalService=CancelGoal,
        FeedbackMessage=message(
            f"{path}_FeedbackMessage", goal_id=UUID, feedback=parts["Feedback"]
        ),
        GoalStatusMessage=GoalStatusArray,
    )
    handle = table(*map(part, vars(impl).values()), *words(part(CancelGoal), 11)[8:])
    return new_class(path, parts | {"Impl": impl}, _TYPE_SUPPORT=handle)
