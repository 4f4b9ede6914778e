"""Includes point the way that the folder table of docs/architecture.md says."""

import re
from graphlib import TopologicalSorter

from harness import ROOT

FOLDERS = ("shm", "kernel", "adapters", "proto", "tools", "examples")
COMMON = ["shm/yoke", "shm/util/"]
MODEL = [*COMMON, "kernel/model/"]
ENGINE = [*MODEL, "kernel/engine/engine.h"]
SHARED_BY_ENGINES = [
    "kernel/engine/(free_flight|half_kick).h",
    "kernel/engine/solver/(solver|contacts).h",
    "kernel/engine/collision/(collision|contact_law).h",
]
SCENE = [*ENGINE, "kernel/devices/sensors.h", "kernel/scene/"]
SIMULATION = [*SCENE, "kernel/devices/", "kernel/physics/", r"kernel/\w+\.h", "shm/order.h"]

# The first pattern that a file's path starts with gives what its includes may start with. OWN is
# what the pattern matched.
RULES = {
    "shm/util/": COMMON,
    "shm/python/": ["shm/"],
    "shm/": [*COMMON, r"shm/\w+\.h"],
    "kernel/model/": MODEL,
    r"kernel/engine/\w+/": [*ENGINE, "OWN", *SHARED_BY_ENGINES],
    "kernel/engine/": ENGINE,
    "kernel/devices/motors": [*SCENE, "kernel/devices/"],
    "kernel/devices/": [*ENGINE, "OWN"],
    "kernel/scene/": [*SCENE, "shm/layout.h"],  # what a segment can hold
    "kernel/server/|kernel/main.c": [*SIMULATION, "kernel/server/", r"shm/\w+\.h"],
    "kernel/": SIMULATION,
    r"adapters/\w+/": [*COMMON, "proto/", "OWN"],
    "proto/": ["shm/util/", "OWN"],
    "tools/bench/": ["shm/", "adapters/", "proto/", "OWN"],  # it times their insides
    r"tools/\w+/": [*COMMON, "OWN"],
    "examples/engine/": ["kernel/engine/engine.h"],
    "examples/motor_fmu/": ["adapters/fmi/fmi2.h"],
    "examples/": [],
}
LIBRARIES = {"mujoco/": ("kernel/engine/mujoco/", "tools/bench/"), "ode/": ("kernel/engine/ode/",)}


def includes():
    files = [x for folder in FOLDERS for x in (ROOT / folder).rglob("*.[ch]")]
    return {
        str(x.relative_to(ROOT)): re.findall(r'^# *include ["<](.*)[">]', x.read_text(), re.M)
        for x in files
        if "node_modules" not in x.parts
    }


def may_include(file, header):
    for library, users in LIBRARIES.items():
        if header.startswith(library):
            return file.startswith(users)
    if not header.startswith((*(f"{x}/" for x in FOLDERS), "tests/", "../")):
        return True
    own = next(filter(None, (re.match(pattern, file) for pattern in RULES)))
    return any(re.match(x.replace("OWN", own[0]), header) for x in RULES[own.re.pattern])


def test_each_folder_includes_only_what_it_may():
    found = [(file, header) for file, headers in includes().items() for header in headers]
    assert ("kernel/main.c", "kernel/server/server.h") in found
    assert [x for x in found if not may_include(*x)] == []


def test_the_rules_refuse_what_points_the_wrong_way():
    assert not may_include("adapters/click/main.c", "adapters/fmi/units.h")
    assert not may_include("adapters/click/main.c", "shm/layout.h")
    assert not may_include("kernel/physics/verbs.c", "kernel/server/server.h")
    assert not may_include("kernel/model/urdf.c", "kernel/scene/scene.h")
    assert not may_include("kernel/engine/ode/bodies.c", "mujoco/mujoco.h")


def test_no_header_includes_itself_through_others():
    graph = includes()
    graph.pop("shm/yoke.h")  # it and its companions bring each other in
    TopologicalSorter(graph).prepare()
