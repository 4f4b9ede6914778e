"""Turns the type of a key into JSON Schema. The manual prints a type as its table has it.

A type is one or more of these, with " or " between them:

    `word`                       that very word
    boolean, text, nothing       `nothing` is a key without a value
    entry                        a text, or a gap in a list
    infinity                     .inf or -.inf
    number, whole number         may go on with "from 0", "above 0", and then "to 1"
    angle, position              the same, or a text such as "45 deg"
    speed, value                 the same, or a text such as "45 deg/s"
    list of 3 numbers from 0     the count may also be left out, or be "3 to 4"
    [clock]                      the map of that name
    map of TYPE                  with any names; this comes last, since TYPE may have " or " too

"[control], or only its `mode`" is that map, or else the value of that one key.
"""

import re
from typing import Any

Schema = dict[str, Any]

DECIMAL = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
ANGLE = rf"{DECIMAL} *(rad|deg|degrees?|°)"
NUMBERS = r"(whole number|number|angle|position|speed|value)"
WITH_UNIT = {"angle": "angle", "position": "angle", "speed": "rate", "value": "rate"}

# Yoke takes the words of YAML 1.1 for true and false, which are texts to an editor.
BASIC: dict[str, Schema] = {
    "boolean": {"anyOf": [{"type": "boolean"}, {"enum": ["yes", "no", "on", "off"]}]},
    "text": {"type": ["string", "number", "boolean"]},
    "entry": {"type": ["string", "number", "boolean", "null"]},
    "nothing": {"type": "null"},
    "infinity": {"type": "string", "pattern": r"^[-+]?(\.?[iI]nf|\.?INF|[iI]nfinity)$"},
    "angle": {"type": "string", "pattern": f"^{ANGLE}$"},
    "rate": {"type": "string", "pattern": rf"^{ANGLE}(/s(\^2)?)?$"},
}


def identifier(name: str) -> str:
    return name.replace(" ", "-")


def reference(name: str, *path: str) -> Schema:
    return {"$ref": "/".join(["#/definitions", identifier(name), *path])}


def alternatives(text: str) -> list[str]:
    plain, mapping, rest = text.partition("map of ")
    found = [x for x in re.split("(?<!,) or ", plain) if x]
    return [*found, mapping + rest] if mapping else found


def number(kind: str, start: str | None, least: str | None, most: str | None) -> list[Schema]:
    plain: Schema = {"type": "integer" if kind == "whole number" else "number"}
    if least:
        plain["minimum" if start == "from" else "exclusiveMinimum"] = to_number(least)
    if most:
        plain["maximum"] = to_number(most)
    return [plain, reference(WITH_UNIT[kind])] if kind in WITH_UNIT else [plain]


def to_number(text: str) -> int | float:
    return int(float(text)) if float(text).is_integer() else float(text)


def forms(text: str) -> list[Schema]:
    """The schemas that one alternative allows."""
    if found := re.fullmatch(rf"{NUMBERS}(?: (from|above) (\S+))?(?: to (\S+))?", text):
        return number(*found.groups())
    if text in BASIC:
        return [reference(text)]
    if text.startswith("map of "):
        values = schema_of(text.removeprefix("map of "))
        return [{"type": ["object", "null"], "additionalProperties": values}]
    if found := re.fullmatch(r"\[(.+)\](?:, or only its `(\w+)`)?", text):
        short = [reference(found[1], "properties", found[2])] if found[2] else []
        return [reference(found[1]), *short]
    if found := re.fullmatch(r"list of (?:(\d+) (?:to (\d+) )?)?(.+?)s( .*)?", text):
        items = schema_of(re.sub("ie$", "y", found[3]) + (found[4] or ""))
        if not found[1]:
            return [{"type": ["array", "null"], "items": items}]
        counts = {"minItems": int(found[1]), "maxItems": int(found[2] or found[1])}
        return [{"type": "array", "items": items, **counts}]
    raise ValueError(f"'{text}' is not a type; see {__file__}")


def schema_of(text: str) -> Schema:
    words: list[object] = []
    found = []
    for one in alternatives(text):
        if word := re.fullmatch(r"`([^`]+)`", one):
            words.append(word_value(word[1]))
        else:
            found += forms(one)
    found = [{"enum": words}, *found] if words else found
    return found[0] if len(found) == 1 else {"anyOf": found}


def word_value(word: str) -> object:
    """What a YAML parser makes of it."""
    return (
        int(word)
        if re.fullmatch(r"-?\d+", word)
        else {"true": True, "false": False}.get(word, word)
    )
