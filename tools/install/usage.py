"""Parses the programs' --help, from which the man page and the shell completions are made."""

import re
import subprocess
from dataclasses import dataclass


@dataclass
class Entry:
    """One indented line of a help text: a subcommand or a flag."""

    name: str
    operands: str
    text: str

    def choices(self) -> list[str]:
        """A flag's values, if its operand reads "a|b" or its text ends in ": a, b or c"."""
        if re.fullmatch(r"[a-z0-9]+(\|[a-z0-9]+)+", self.operands):
            return self.operands.split("|")
        listing = re.sub(r" \(.*?\)", "", self.text).rpartition(": ")[2]
        return re.split(", | or ", listing) if re.fullmatch(r"(\w+, )*\w+ or \w+", listing) else []


@dataclass
class Usage:
    synopsis: str
    paragraphs: list[str]
    subcommands: list[Entry]  # the choices for the first operand, as `step` is for `yoke ctl`
    flags: list[Entry]

    def takes_files(self) -> bool:
        return bool(re.search(r"(?<!\S)\[?(FILE|SCENE)", re.sub(r" --?\w+ \S+", "", self.synopsis)))

    def takes_command(self) -> bool:
        return "-- COMMAND" in self.synopsis


def parse(text: str) -> Usage:
    synopsis, _, body = text.partition("\n\n")
    usage = Usage(synopsis.removeprefix("usage: "), [], [], [])
    prose = []
    for line in body.splitlines():
        if flag := re.fullmatch(r"  (--\S+) (\S*) +(.*)", line):
            usage.flags.append(Entry(flag[1], flag[2].strip("'"), flag[3]))
        elif word := re.fullmatch(r"  ([a-z][a-z0-9-]*)((?: \S+)*)  +(.*)", line):
            usage.subcommands.append(Entry(word[1], word[2].strip(), word[3]))
        else:
            prose.append(line)
    usage.paragraphs = re.split(r"\n\n+", "\n".join(prose).strip())
    return usage


def read(yoke: str) -> tuple[Usage, dict[str, Usage]]:
    """The usage of the program `yoke`, and that of each command that it lists."""

    def ask(*words: str) -> Usage:
        return parse(subprocess.check_output([yoke, "help", *words], encoding="utf-8"))

    overview = ask()
    commands = {row.name: ask(row.name) for row in overview.subcommands if row.name != "help"}
    return overview, commands
