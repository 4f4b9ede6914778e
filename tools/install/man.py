"""usage: man.py YOKE VERSION    prints the man page of the program YOKE"""

import re
import sys
from pathlib import Path

from usage import Entry, Usage, read


def escape(text: str) -> str:
    """Turns plain text into roff. Text in `backquotes` becomes bold."""
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    text = re.sub(r"`(.*?)`", r"\\fB\1\\fR", text, flags=re.DOTALL)
    return re.sub(r"^\.", r"\\&.", text, flags=re.MULTILINE)


def table(rows: list[Entry]) -> list[str]:
    lines = []
    for row in rows:
        operands = rf" \fI{escape(row.operands)}\fR" if row.operands else ""
        lines += [".TP", rf"\fB{escape(row.name)}\fR{operands}", escape(row.text)]
    return lines


def section(name: str, usage: Usage) -> list[str]:
    lines = [f".SS yoke {escape(name)}", rf"\fB{escape(usage.synopsis)}\fR"]
    for paragraph in usage.paragraphs:
        lines += [".PP", escape(paragraph)]
    return lines + table(
        usage.subcommands + [flag for flag in usage.flags if flag.name != "--help"]
    )


def page(yoke: str, version: str) -> str:
    overview, commands = read(yoke)
    parts = {
        "VERSION": version,
        "SYNOPSIS": escape(overview.synopsis),
        "DESCRIPTION": "\n.PP\n".join(map(escape, overview.paragraphs)),
        "OVERVIEW": "\n".join(table(overview.subcommands)),
        "COMMANDS": "\n".join(line for each in commands.items() for line in section(*each)),
    }
    template = Path(__file__).with_name("yoke.1.in").read_text()
    return re.sub(r"@([A-Z]+)@", lambda found: parts[found[1]], template)


if __name__ == "__main__":
    print(page(*sys.argv[1:]), end="")
