"""Reads the command line from the programs' own --help, so that it is described only there."""

import re
import subprocess
from dataclasses import dataclass


@dataclass
class Row:
    """One line of a table: a command, a flag or an action."""

    name: str
    operands: str
    text: str

    def choices(self) -> list[str]:
        """A flag's values, where its placeholder or the whole of its text is a list of them."""
        if re.fullmatch(r"[a-z0-9]+(\|[a-z0-9]+)+", self.operands):
            return self.operands.split("|")
        listing = re.sub(r" \(.*?\)", "", self.text).rpartition(": ")[2]
        return re.split(", | or ", listing) if re.fullmatch(r"(\w+, )*\w+ or \w+", listing) else []


@dataclass
class Usage:
    synopsis: str
    paragraphs: list[str]
    words: list[Row]  # one of these is the first operand
    flags: list[Row]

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
            usage.flags.append(Row(flag[1], flag[2].strip("'"), flag[3]))
        elif word := re.fullmatch(r"  ([a-z][a-z-]*)((?: \S+)*)  +(.*)", line):
            usage.words.append(Row(word[1], word[2].strip(), word[3]))
        else:
            prose.append(line)
    usage.paragraphs = re.split(r"\n\n+", "\n".join(prose).strip())
    return usage


def read(yoke: str) -> tuple[Usage, dict[str, Usage]]:
    """The usage of the program `yoke`, and that of each command that it lists."""

    def ask(*words: str) -> Usage:
        return parse(subprocess.check_output([yoke, "help", *words], encoding="utf-8"))

    overview = ask()
    commands = {row.name: ask(row.name) for row in overview.words if row.name != "help"}
    return overview, commands
