"""Includes point the way that the folder table of docs/architecture.md says."""

import re
from graphlib import TopologicalSorter

from harness import ROOT

FOLDERS = ("shm", "kernel", "adapters", "proto", "tools", "examples")
COMMON = ["shm/yoke", "shm/base/"]
MODEL = [*COMMON, "kernel/model/"]
ENGINE = [*MODEL, "kernel/engine/engine.h"]
PLUGIN = [
    *ENGINE,
    r"kernel/engine/\w+\.h",
    "kernel/engine/collision/(collision|contact_law).h",
    "kernel/engine/solver/(solver|contacts).h",
]
DEVICES = [*ENGINE, "kernel/devices/"]
FORMATS = [*DEVICES, "kernel/formats/", "proto/xml/"]
SCENE = [*FORMATS, "kernel/scene/", "shm/layout/layout.h"]  # what a segment can hold
SIM = [*SCENE, "kernel/sim/"]
COMMANDS = [*SIM, "kernel/commands/", "shm/layout/order.h"]

# The first pattern that a file's path starts with gives what its includes may start with. OWN is
# what the pattern matched.
RULES = {
    "shm/base/": COMMON,
    "shm/layout/": [*COMMON, "OWN"],
    "shm/client/": [*COMMON, "shm/layout/", "OWN"],
    "shm/": ["shm/"],
    "kernel/model/": MODEL,
    r"kernel/engine/\w+/": [*PLUGIN, "OWN"],
    "kernel/engine/": PLUGIN,
    "kernel/devices/sensors/rays.c": [*DEVICES, "kernel/engine/collision/bvh.h"],
    "kernel/devices/": DEVICES,
    "kernel/formats/mjcf/": [*FORMATS, "kernel/engine/mujoco/"],  # part of that engine's library
    "kernel/formats/": FORMATS,
    "kernel/scene/": SCENE,
    "kernel/sim/": SIM,
    "kernel/commands/": COMMANDS,
    "kernel/server/": [*COMMANDS, "shm/layout/", "OWN"],
    "adapters/ros2_control/": [],  # colcon builds it against an installation
    r"adapters/\w+/": [*COMMON, "proto/", "adapters/lib/", "OWN"],
    "proto/": ["shm/base/", "OWN"],
    "tools/bench/": ["shm/", "adapters/", "proto/", "OWN"],  # it times their insides
    r"tools/\w+/": [*COMMON, "OWN"],
    "examples/engine/": ["kernel/engine/engine.h"],
    "examples/motor_fmu/": ["adapters/fmi/fmi2.h"],
    "examples/": [],
}
LIBRARIES = {
    "mujoco/": ("kernel/engine/mujoco/", "kernel/formats/mjcf/", "tools/bench/"),
    "ode/": ("kernel/engine/ode/",),
}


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


def test_each_folder_includes_only_the_layers_below_it():
    graph = includes()
    assert "kernel/server/server.h" in graph["kernel/server/main.c"]
    assert not may_include("adapters/click/main.c", "shm/layout/layout.h")
    assert not may_include("kernel/formats/load.c", "kernel/scene/scene.h")
    assert [(f, x) for f, headers in graph.items() for x in headers if not may_include(f, x)] == []
    graph.pop("shm/yoke.h")  # it and its companions bring each other in
    TopologicalSorter(graph).prepare()
