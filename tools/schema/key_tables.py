"""Asks the kernel and the adapters for their tables of keys."""

import json
import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Key:
    name: str  # `lift.alpha` stands for `lift: {alpha: ...}`
    type: str  # as key_types.py describes
    default: str
    help: str
    required: bool = False
    shared: str | None = None  # what it is part of, if many types of device have it alike


@dataclass
class Map:
    """A kind of map in a scene."""

    chapter: str
    name: str
    help: str
    keys: list[Key]
    also: str | None = None  # another map, whose keys it takes too


FLAG_TYPES = {
    "switch": "`true` or `false`",
    "text": "text",
    "number": "number from 0",
    "whole": "whole number from 0",
    "list": "text or list of entries",
}
UNITS = {"HZ": " (Hz)", "SECONDS": " (seconds)"}


def ask(*command: str) -> str:
    return subprocess.check_output(command, encoding="utf-8")


def flag_key(name: str, kind: str, placeholder: str | None, text: str) -> Key:
    """A flag's help has parts between semicolons, of which one may give the default."""
    default, parts = "`false`" if kind == "switch" and "default" not in text else "", []
    for part in text.split("; "):
        if given := re.fullmatch(r"default:? (.*)", part):
            default = given[1]
        elif not part.startswith("repeatable"):
            parts.append(part)
    text = re.sub(r"--([a-z-]+)", lambda x: f"`{x[1].replace('-', '_')}`", "; ".join(parts))
    if marked := re.search(r"(\w+) \(default\)", text):
        default, text = marked[1], text.replace(" (default)", "")
    form = (placeholder or "").replace("|", "` or `")
    note = UNITS.get(form) or (f" (`{form}`)" if re.search(r"[:=/`]|\.\.", form) else "")
    sentence = f"{text[:1].upper()}{text[1:]}{note}."
    return Key(name.replace("-", "_"), FLAG_TYPES[kind], default, sentence)


def adapter_map(program: str) -> Map:
    usage = json.loads(ask(program, "--help=json"))
    summary = " ".join(usage["description"].split()).partition(". ")[0].rstrip(".")
    keys = [flag_key(*flag) for flag in usage["flags"]]
    return Map("adapter", Path(program).name.removeprefix("yoke-"), f"{summary}.", keys)


def read(kernel: str, *adapters: str) -> dict[str, Map]:
    """Every map by its name, in the order of the manual."""
    maps = []
    for line in ask(kernel, "--keys").splitlines():
        found = json.loads(line)
        maps.append(Map(**found | {"keys": [Key(**key) for key in found["keys"]]}))
    maps += map(adapter_map, adapters)
    for one in maps:  # a device that is still being written may lack its sentences
        one.help = one.help or ""
        one.keys = [replace(key, help=key.help or "") for key in one.keys]
    return {one.name: one for one in maps}
