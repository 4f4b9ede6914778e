"""Prints the JSON Schema of scenes: json_schema.py KERNEL ADAPTER..."""

import itertools
import json
import sys

from key_tables import Key, Map, read
from key_types import BASIC, Schema, identifier, reference, schema_of


def described(text: str, schema: Schema) -> Schema:
    """In draft 7, which editors know best, nothing may stand beside a $ref."""
    return {"description": text} | ({"allOf": [schema]} if "$ref" in schema else schema)


def property_of(key: Key) -> Schema:
    default = f" Default: {key.default}." if key.default else ""
    return described(key.help + default, schema_of(key.type))


def closed(properties: dict[str, Schema], required: list[str]) -> Schema:
    """A key without a value is an empty map."""
    kind = {"type": "object", "required": required} if required else {"type": ["object", "null"]}
    return {**kind, "additionalProperties": False, "properties": properties}


def properties_of(keys: list[Key]) -> dict[str, Schema]:
    """Keys such as `noise.force` make a map, which may be left out if it has only one key."""
    found = {}
    for name, group in itertools.groupby(keys, lambda key: key.name.partition(".")[0]):
        first, *others = group
        if first.name == name:
            found[name] = property_of(first)
            continue
        inner = {x.name.partition(".")[2]: property_of(x) for x in (first, *others)}
        whole = closed(inner, [])
        text = first.help if first.shared else f"The terms of the {name} coefficient."
        found[name] = described(
            text, whole if others else {"anyOf": [whole, schema_of(first.type)]}
        )
    return found


def map_schema(one: Map, maps: dict[str, Map]) -> Schema:
    keys, last = list(one.keys), one
    while last.also:
        last = maps[last.also]
        keys += last.keys
    properties = properties_of(keys)
    if one.chapter in ("sensor", "drive", "device"):
        properties = {"type": {"const": one.name}, **properties}
    return described(one.help, closed(properties, [x.name for x in keys if x.required]))


def adapter_schema(one: Map) -> Schema:
    """An adapter also takes `-` for `_`, and the opposite of a switch. Editors offer neither."""
    properties, spellings = properties_of(one.keys), {}
    for key in one.keys:
        stem = key.name.removeprefix("no_")
        pattern = f"(no_)?{stem}" if key.type == "`true` or `false`" else key.name
        if "_" in pattern:
            spellings[f"^{pattern.replace('_', '[-_]')}$"] = schema_of(key.type)
    settings = closed(properties, []) | {"patternProperties": spellings}
    return described(one.help, {"anyOf": [settings, reference("boolean")]})


def choice_of(types: list[Map]) -> Schema:
    """An entry without a `type` changes a device of the model's file, which could be of any."""
    own = {x.name.partition(".")[0] for one in types for x in one.keys if x.shared != "placement"}
    cases: list[Schema] = [
        {
            "if": {"required": ["type"], "properties": {"type": {"const": one.name}}},
            "then": reference(f"{one.name} {one.chapter}"),
        }
        for one in types
    ]
    cases.append({"if": {"required": ["type"]}, "else": {"propertyNames": {"enum": sorted(own)}}})
    return {
        "type": "object",
        "properties": {"type": {"enum": [one.name for one in types]}},
        "allOf": cases,
    }


def definitions_of(maps: dict[str, Map]) -> dict[str, Schema]:
    def of(*chapters: str) -> list[Map]:
        return [x for x in maps.values() if x.chapter in chapters]

    found = BASIC | {x.name: map_schema(x, maps) for x in of("world", "object")}
    found |= {f"{x.name} {x.chapter}": map_schema(x, maps) for x in of("sensor", "drive", "device")}
    found["sensor"] = choice_of(of("sensor"))
    found["drive"] = choice_of(of("drive"))
    found["device"] = choice_of(of("drive", "device"))
    settings = [x for x in maps["rotor"].keys if x.shared != "placement"]
    found["rotor settings"] = closed(properties_of(settings), [])
    found["adapters"] = {
        "type": ["object", "null"],
        "properties": {x.name: adapter_schema(x) for x in of("adapter")},
        "additionalProperties": schema_of("boolean or map of text or list of entries"),
    }
    return {identifier(name): schema for name, schema in found.items()}


def share_repeats(definitions: dict[str, Schema]) -> None:
    """Many devices have the same keys. Each later copy of one becomes a reference to the first."""
    first: dict[str, Schema] = {}
    for name, schema in definitions.items():
        for key, value in schema.get("properties", {}).items():
            here = reference(name, "properties", key)
            if (earlier := first.setdefault(json.dumps(value), here)) is not here:
                schema["properties"][key] = earlier


def to_text(value: object, depth: int = 0) -> str:
    """JSON with a line for each key of a scene, so that its changes are easy to read."""
    if not isinstance(value, dict) or not value or depth == 4:
        return json.dumps(value, ensure_ascii=False)
    indent = " " * depth
    rows = (f"{indent} {json.dumps(key)}: {to_text(x, depth + 1)}" for key, x in value.items())
    return "{\n" + ",\n".join(rows) + f"\n{indent}}}"


def main() -> None:
    definitions = definitions_of(read(*sys.argv[1:]))
    share_repeats(definitions)
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "description": "A scene for the simulator Yoke.",
        "allOf": [reference("scene")],
        "definitions": definitions,
    }
    print(to_text(schema))


if __name__ == "__main__":
    main()
