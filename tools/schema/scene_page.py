"""Prints the manual's reference of scene keys: scene_page.py KERNEL ADAPTER..."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace

from key_tables import Key, Map, read
from key_types import alternatives

OPENING = """<!-- Made by `make reference` from the tables in the source. Do not edit. -->

# Scene keys

This page lists every key of a scene. [Scenes](../scenes.md) explains how to write one, and how to
make your editor [complete and check](../scenes.md#completion-in-an-editor) these keys.

Units are SI and radians. An *angle* is a number that may also be written in degrees, as `45 deg`.
So may a *position*, a *speed* or a *value* wherever it stands for a turn, as on a revolute joint.
*Infinity* is written `.inf`. A *map of* something has names of your choice as its keys, and
`lift.alpha` stands for `lift: {alpha: ...}`."""

# The heading of each chapter, and its introduction.
CHAPTERS = {
    "world": ("The world", ""),
    "object": ("Objects", ""),
    "shared": (
        "Keys of many devices",
        "Each type of sensor, drive and device below says which of these it takes. "
        "[Realistic sensors](../sensors.md) shows how to use the errors and delays.",
    ),
    "sensor": (
        "Sensors",
        "An entry of an object's `sensors` has one of these names as its `type`. Without a `type` "
        "it changes the sensor of that name in the model's file. [Signals](../signals.md) lists "
        "what each publishes.",
    ),
    "drive": (
        "Drives",
        "An object's `drive` has one of these names as its `type`, or without one changes the "
        "drive in the model's file. [Wheeled bases](../drives.md) explains them.",
    ),
    "device": (
        "Devices",
        "An entry of an object's `devices` has one of these names as its `type`, or is a "
        "[drive](#drives). Without a `type` it changes the device of that name in the model's "
        "file. An entry of `rotors` has the keys of a [rotor](#rotor) except `type` and `joint`. "
        "[Flight](../flight.md) gives the equations of those that feel the air.",
    ),
    "adapter": (
        "Adapters",
        "Each entry of `adapters` is `true`, `false` or a map of settings. These are the adapters "
        "that come with Yoke. Any other name starts "
        "[a program of your own](../scenes.md#adapters).",
    ),
    "edit": (
        "Additions to a running scene",
        "These are not part of a scene file, but of the texts that "
        "[add to a simulation](../scenes.md#adding-to-a-running-scene) while it runs.",
    ),
}
ANCHORS = {"sensor": "sensors", "drive": "drives", "device": "devices", "rotor settings": "rotor"}


def listing(items: Iterable[str], last: str) -> str:
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


def link(name: str) -> str:
    return f"[{name}](#{ANCHORS.get(name, name).lower().replace(' ', '-')})"


def type_text(text: str) -> str:
    """Limits are exact in the schema, and rounded here."""
    text = re.sub(r"^(\w+)(.+) or list of (3 )?\1s\2$", r"\1\2 or a list of \3such", text)
    text = re.sub(r"\d\.\d{6,}", lambda x: f"{float(x[0]):.2f}", listing(alternatives(text), "or"))
    text = re.sub(r"\b1(0{6,})\b", lambda x: f"1e{len(x[1])}", text)
    text = re.sub(r"e\+?(-?)0*(\d)", r"e\1\2", text)
    text = re.sub(r"from (\S+) to \1\b(?!\.)", r"equal to \1", text)
    text = re.sub(r"from ([\d.]+)(?=$|,| or)", r"≥ \1", text)
    return re.sub(r"\[(.+?)\]", lambda x: link(x[1]), text).replace("entries", "texts")


def table(keys: list[Key]) -> str:
    """Keys that differ only in name share a row."""
    rows: dict[tuple[str, ...], list[str]] = {}
    for key in keys:
        cells = type_text(key.type), "required" if key.required else key.default, key.help
        rows.setdefault(cells, []).append(f"`{key.name}`")
    lines = [(", ".join(dict.fromkeys(names)), *cells) for cells, names in rows.items()]
    return "| key | type | default | meaning |\n|---|---|---|---|\n" + "\n".join(
        "| " + " | ".join(x.replace("|", r"\|") for x in line) + " |" for line in lines
    )


def shared_maps(maps: list[Map]) -> Iterator[Map]:
    """Gathers the keys that devices have alike. Their units differ from one device to the next."""
    texts = {
        "placement": "Where a device sits.",
        "errors and delays": "A key that is set *by quantity* is a map from the names of the "
        "device's quantities to a value in the unit of each. A quantity with three axes also takes "
        "a list of three. If the device has only one quantity, the value may stand alone.",
    }
    for name, text in texts.items():
        keys: dict[tuple[str, str], Key] = {}
        for key in (x for one in maps for x in one.keys if x.shared == name):
            stem, dot, _ = key.name.partition(".")
            kind = alternatives(key.type)[0]
            if dot or stem == "backlash":
                kind = re.sub(r"^\w+", "by quantity, value" if dot else "value", kind)
            keys.setdefault((stem, key.help), replace(key, name=stem, type=kind))
        yield Map("shared", name, text, list(keys.values()))


def further_keys(one: Map) -> Iterator[str]:
    if one.also:
        yield f"It also takes the keys of a {link(one.also)}."
    for name in dict.fromkeys(x.shared for x in one.keys if x.shared and one.chapter != "shared"):
        keys = [x.name.partition(".") for x in one.keys if x.shared == name]
        stems = dict.fromkeys(f"`{stem}`" for stem, _, _ in keys)
        yield f"For its {link(name)} it takes {listing(stems, 'and')}."
        if quantities := dict.fromkeys(f"`{x}`" for _, _, x in keys if x):
            yield f"Errors can be set for {listing(quantities, 'and')}."


def paragraphs(maps: list[Map]) -> Iterator[str]:
    yield OPENING
    maps = [*maps, *shared_maps(maps)]
    for chapter, (heading, introduction) in CHAPTERS.items():
        yield from (f"## {heading}", introduction)
        for one in (x for x in maps if x.chapter == chapter):
            own = [x for x in one.keys if not x.shared or chapter == "shared"]
            yield from (f"### {one.name}", one.help, table(own) if own else "")
            yield "\n".join(further_keys(one))


if __name__ == "__main__":
    print("\n\n".join(filter(None, paragraphs(list(read(*sys.argv[1:]).values())))))
