"""usage: completion.py YOKE bash|zsh|fish    prints a shell's completion of the program YOKE"""

import re
import shlex
import sys
from pathlib import Path

from usage import Entry, Usage, read

# Commands that print a flag's possible values when Tab is pressed. They suit all three shells.
VALUE_COMMANDS = {
    "--name": r"command ls /dev/shm | sed -n 's/^yoke\.//p'",
    "--engine": "yoke version 2>/dev/null | grep '^engine ' | cut -d' ' -f2",
}


def value_command(flag: Entry) -> str | None:
    if choices := flag.choices():
        return r"printf '%s\n' " + " ".join(choices)
    return VALUE_COMMANDS.get(flag.name)


def operand_type(flag: Entry) -> str:
    """FILE, DIR, COMMAND or GROUP, which the shell completes by itself; otherwise empty."""
    word = flag.operands.partition(".")[0]
    return word if word in ("FILE", "DIR", "COMMAND", "GROUP") else ""


def takes_file(word: Entry) -> bool:
    return "FILE" in word.operands


def bash(overview: Usage, commands: dict[str, Usage]) -> str:
    def names(rows: list[Entry]) -> str:
        return shlex.quote(" ".join(row.name for row in rows))

    usages, values = [], []
    for name, usage in commands.items():
        file_actions = [word for word in usage.subcommands if takes_file(word)]
        usages.append(
            f"    {name}) flags={names(usage.flags)} actions={names(usage.subcommands)}"
            f" file_actions={names(file_actions)} takes_files={usage.takes_files():d}"
            f" takes_command={usage.takes_command():d} ;;"
        )
        for flag in usage.flags:
            if flag.operands:
                builtin = operand_type(flag)
                action = value_command(flag) or (f"_yoke_paths {builtin}" if builtin else ":")
                values.append(f"    '{name} {flag.name}') {action} ;;")
    usages.append(f"    help | '') actions={names(overview.subcommands)} ;;")
    parts = {"USAGES": usages, "VALUES": values}
    template = Path(__file__).with_name("completion.bash.in").read_text()
    return re.sub(r" *# @([A-Z]+)@", lambda found: "\n".join(parts[found[1]]), template)


def zsh(overview: Usage, commands: dict[str, Usage]) -> str:
    actions = {"FILE": "_files", "DIR": "_files -/", "COMMAND": "_cmdstring", "GROUP": "_groups"}

    def escape(text: str) -> str:
        return re.sub(r"([][:\\])", r"\\\1", text)

    def describe(what: str, rows: list[Entry]) -> str:
        table = " ".join(shlex.quote(f"{row.name}:{row.text}") for row in rows)
        return f"{{local -a rows=({table}); _describe {what} rows}}"

    def option(flag: Entry) -> str:
        if not flag.operands:
            return f"{flag.name}[{escape(flag.text)}]"
        values = value_command(flag)
        action = f"{{compadd -- $({values})}}" if values else actions.get(operand_type(flag), " ")
        repeats = "*" if "repeatable" in flag.text else ""
        return f"{repeats}{flag.name}=[{escape(flag.text)}]:{escape(flag.operands)}:{action}"

    lines = [
        "#compdef yoke",
        "if ((CURRENT == 2)) || [[ $words[2] == help ]]; then",
        f"    {describe('command', overview.subcommands)}",
        "    return",
        "fi",
        "shift words; ((CURRENT--))",
        "case $words[1] in",
    ]
    for name, usage in commands.items():
        specs = [option(flag) for flag in usage.flags]
        if usage.subcommands:
            specs.append(f"1:action:{describe('action', usage.subcommands)}")
        if usage.takes_files() or any(map(takes_file, usage.subcommands)):
            specs.append("*:file:_files")
        lines.append(f"{name})")
        if usage.takes_command():
            lines += [
                "    local dashes=$words[(i)--]",
                "    if ((dashes < CURRENT)); then",
                "        shift dashes words; ((CURRENT -= dashes)); _normal; return",
                "    fi",
            ]
        lines.append(" \\\n        ".join(["    _arguments", *map(shlex.quote, specs)]) + " ;;")
    return "\n".join([*lines, "*) _default ;;", "esac", ""])


def fish(overview: Usage, commands: dict[str, Usage]) -> str:
    actions = {
        "FILE": "-rF",
        "DIR": "-xa '(__fish_complete_directories)'",
        "COMMAND": "-xa '(__fish_complete_command)'",
        "GROUP": "-xa '(__fish_complete_groups)'",
    }

    def quote(text: str) -> str:
        return "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"

    def add(condition: str, *words: str) -> None:
        lines.append(" ".join(["complete -c yoke -n", quote(condition), *filter(None, words)]))

    lines = [
        "function __yoke_is",
        "    set -l words (commandline -opc)",
        '    test "$words[2]" = "$argv"; and not contains -- -- $words',
        "end",
        "complete -c yoke -f",
    ]
    for row in overview.subcommands:
        add("__yoke_is; or __yoke_is help", "-a", row.name, "-d", quote(row.text))
    for name, usage in commands.items():
        here = f"__yoke_is {name}"
        for flag in usage.flags:
            values = value_command(flag)
            action = (
                f"-xa {quote(f'({values})')}" if values else actions.get(operand_type(flag), "-x")
            )
            add(here, "-l", flag.name[2:], action if flag.operands else "", "-d", quote(flag.text))
        chosen = "__fish_seen_subcommand_from " + " ".join(word.name for word in usage.subcommands)
        for word in usage.subcommands:
            add(f"{here}; and not {chosen}", "-a", word.name, "-d", quote(word.text))
            if takes_file(word):
                add(f"{here}; and __fish_seen_subcommand_from {word.name}", "-F")
        if usage.takes_files():
            add(here, "-F")
    add("contains -- -- (commandline -opc)", "-Fa '(__fish_complete_command)'")
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    print({"bash": bash, "zsh": zsh, "fish": fish}[sys.argv[2]](*read(sys.argv[1])), end="")
