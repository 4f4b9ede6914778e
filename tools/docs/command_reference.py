"""The reference of the commands, from their --help."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from prose import fenced, inline, page, paragraphs
from usage import Entry, Usage, parse, read

# `yoke help` leaves this out, since `yoke run` starts it. But its flags are keys of a scene.
UNLISTED = "optics"
INTRODUCTION = """\
# Command reference

This page has the text that `yoke COMMAND --help` prints for each command.
[The `yoke` command](../tools.md) shows how they are used, and gives the
[rules for flags and exit statuses](../tools.md#for-every-command) that they all share."""


def table(heading: str, rows: list[tuple[str, str]]) -> str:
    lines = [f"| {heading} | meaning |", "|---|---|"]
    for row in rows:
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |")
    return "\n".join(lines)


def rows_of(entries: list[Entry]) -> list[tuple[str, str]]:
    return [(f"`{f'{x.name} {x.operands}'.strip()}`", inline(x.text, {})) for x in entries]


def section(name: str, usage: Usage) -> Iterator[str]:
    yield f"## yoke {name}"
    yield fenced("text", usage.synopsis)
    yield from paragraphs("\n\n".join(usage.paragraphs), {})
    if usage.subcommands:
        yield table("action", rows_of(usage.subcommands))
    if flags := [x for x in usage.flags if x.name != "--help"]:
        yield table("flag", rows_of(flags))


def write(yoke: Path) -> str:
    overview, commands = read(str(yoke))
    commands[UNLISTED] = parse(subprocess.check_output([yoke, UNLISTED, "--help"], text=True))
    listed = [x for x in overview.subcommands if x.name in commands]
    rows = [(f"[`yoke {x.name}`](#yoke-{x.name})", inline(x.text, {})) for x in listed]
    sections = [block for each in commands.items() for block in section(*each)]
    return page("the commands' help texts", [INTRODUCTION, table("command", rows), *sections])
