"""What a build offers by name: commands, flags, JSON members, topics, functions, Python calls."""

import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import ros

from harness import BUILD, FIXTURES, YOKE, Harness
from robots import cube

FIRST_SCENE = Path(__file__).parent / "0.1.0/scene.yaml"


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout


def command_line():
    listed = re.findall(r"^  (\w+) ", output(YOKE, "--help"), re.M)
    for command in *listed, "optics":  # whose flags are keys of a scene
        yield f"yoke {command}"
        text = output(YOKE, command, "--help") if command != "help" else ""
        for flag in re.findall(r"^  (--[\w-]+)", text, re.M):
            yield f"yoke {command} {flag}"
        for action in re.findall(r"^  ([a-z][\w-]*) ", text, re.M) if command == "ctl" else ():
            yield f"yoke ctl {action}"


def members(path, value):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield f"{path}.{key}"
        yield from members(f"{path}.{key}", inner)
    for inner in value if isinstance(value, list) else ():
        yield from members(f"{path}[]", inner)


def json_members():
    name, scene = f"offers-{os.getpid()}", FIXTURES / "motor.yaml"
    beside = YOKE, "run", scene, "--path", BUILD, "--name", name, "--quiet", "--", YOKE
    for command in "dump", "ctl get gravity", "ctl pose pendulum", "version":
        yield from members(
            f"json {command} ", json.loads(output(*beside, *command.split(), "--json"))
        )
    ours = [x for x in json.loads(output(*beside, "ls", "--json")) if x["name"] == name]
    yield from members("json ls ", ours)


def contact_and_adapter_members(yoke):
    scene = {"ground": True, "objects": {"box": cube()}, "adapters": {"click": {"period": 0.01}}}
    yield from members("json check ", {"adapters": yoke.check(scene)["adapters"]})
    command = "--no-adapters", "--", YOKE, "ctl", "contacts", "--json"
    yield from members("json ctl contacts ", json.loads(yoke("run", "scene.yaml", *command).stdout))


def topics(yoke):
    yoke.run = yoke.start(FIRST_SCENE)
    yoke.spawn(YOKE, "rosbridge", "--name", yoke.name, "--listen", "127.0.0.1:0")
    peer = ros.Peer.to(ros.announced(yoke)["address"])
    with peer.socket:
        listed = peer.call("/rosapi/topics")
        yield from map("topic {} {}".format, listed["topics"], listed["types"])
        yield from map("service {}".format, peer.call("/rosapi/services")["services"])


def library():
    symbols = output("nm", "--dynamic", "--defined-only", BUILD / "lib/libyoke.so")
    for name, node in re.findall(r" (yoke_\w+)@+(\S+)", symbols):
        yield f"libyoke {name}@{node}"


def calls(path, thing):
    yield f"python {path}"
    if inspect.isfunction(thing):
        for index, parameter in enumerate(inspect.signature(thing).parameters.values()):
            place = index if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else "keyword"
            yield f"python {path} {place} {parameter.name}"
    elif inspect.isclass(thing):
        for owner in thing.__mro__:
            names = {*vars(owner), *vars(owner).get("__annotations__", ())}
            for name in names if owner.__module__.startswith("yoke") else ():
                if not name.startswith("_"):
                    yield from calls(f"{path}.{name}", getattr(thing, name, None))


def python():
    sys.path.insert(0, str(BUILD / "python"))
    import gymnasium
    import yoke.gym

    yield from calls("yoke.gym.SceneEnv", yoke.gym.SceneEnv)
    yield from calls("yoke.gym.SceneEnv()", yoke.gym.SceneEnv.__init__)
    yield from (f"gymnasium {name}" for name in gymnasium.registry if name.startswith("yoke/"))
    for name in yoke.__all__:
        yield from calls(f"yoke.{name}", getattr(yoke, name))
    for name, thing in vars(yoke.directory).items():
        if inspect.isclass(thing) and thing.__module__ == "yoke.directory" and name[0] != "_":
            yield from calls(f"yoke.directory.{name}", thing)


def main():
    offered = {*command_line(), *json_members(), *library(), *python()}
    with tempfile.TemporaryDirectory() as folder:
        yoke = Harness(Path(folder))
        try:
            offered |= {*contact_and_adapter_members(yoke), *topics(yoke)}
        finally:
            yoke.close()
    print(*sorted(offered), sep="\n")


if __name__ == "__main__":
    main()
