"""What is made from --help, as groff and each shell read it."""

import os
import pty
import re
import select

import pytest

from harness import BUILD, YOKE, wait_until

SHARE = BUILD / "share"
# What is typed, and what Tab makes of it.
TABS = {
    "yoke rosb": "yoke rosbridge",
    "yoke help du": "yoke help dump",
    "yoke run --ste": "yoke run --steps",
    "yoke top --fil": "yoke top --filter",
    "yoke run sc": "yoke run scene.yaml",
    "yoke run --quiet sc": "yoke run --quiet scene.yaml",
    "yoke run --mode r": "yoke run --mode realtime",
    "yoke run --mode=l": "yoke run --mode=lockstep",
    "yoke run --steps sc": "yoke run --steps sc",
    "yoke check --engine o": "yoke check --engine ode",
    "yoke check --path mo": "yoke check --path models",
    "yoke run scene.yaml -- ./co": "yoke run scene.yaml -- ./controller",
    "yoke ctl --json contac": "yoke ctl --json contacts",
    "yoke ctl restore sc": "yoke ctl restore scene.yaml",
    "yoke ls sc": "yoke ls sc",
}
SHELLS = {
    "bash": ("bash --norc -i", f". '{SHARE}/bash-completion/completions/yoke'; set -o emacs"),
    "zsh": (
        "zsh -f -i",
        f"fpath+=('{SHARE}/zsh/site-functions'); autoload compinit; compinit -uD; bindkey -e",
    ),
}


def test_the_man_page_has_every_line_of_every_commands_help(yoke):
    def squeezed(text):
        return re.sub(r"[\s`']", "", text)

    groff = "groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n"
    page = yoke.execute(*groff, SHARE / "man/man1/yoke.1")
    assert page.stderr == ""
    sections = dict(re.findall(r"^   yoke (\w+)\n((?:\n|    .*\n)*)", page.stdout, re.MULTILINE))
    assert {*sections, "help"} == set(re.findall(r"^  (\w+) ", yoke("help").stdout, re.MULTILINE))
    for command, section in sections.items():
        *lines, last = yoke(command, "--help").stdout.removeprefix("usage:").splitlines()
        assert last.startswith("  --help")
        assert [line for line in lines if squeezed(line) not in squeezed(section)] == []


@pytest.fixture
def tabs(yoke):
    """TABS, in a folder that has its files, and with the name of a simulation."""
    for name in "scene.yaml", "controller", "models/arm.urdf", "more.txt":
        yoke.write(name, "").chmod(0o755)
    yoke.segment.touch()
    path = f"{YOKE.parent}:{os.environ['PATH']}"
    yoke.environment = {"HOME": str(yoke.folder), "PATH": path, "TERM": "vt100"}
    return TABS | {f"yoke dump --name {yoke.name[:-1]}": f"yoke dump --name {yoke.name}"}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_flags_and_values(yoke, tabs, shell):
    command, setup = SHELLS[shell]
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = yoke.spawn("setsid", "--ctty", *command.split(), **streams)
    lines = [setup, *(f"{typed}\t\x01echo \x05 >>typed" for typed in tabs), "exit\n"]
    os.write(keyboard, "\n".join(lines).encode())

    def has_ended():
        if select.select([keyboard], [], [], 0)[0]:
            os.read(keyboard, 4096)
        return process.poll() is not None

    wait_until(has_ended, 120)
    os.close(keyboard)
    os.close(terminal)
    completed = (yoke.folder / "typed").read_text().splitlines()
    assert [line.rstrip("/=") for line in completed] == list(tabs.values())


def test_fish_completes_commands_flags_and_values(yoke, tabs):
    script = "source $argv[1]; for line in $argv[2..]; echo (complete -C $line | cut -f1)[1]; end"
    completion = SHARE / "fish/vendor_completions.d/yoke.fish"
    offers = yoke.execute("fish", "--no-config", "-c", script, completion, *tabs).stdout
    wanted = ["" if typed == whole else whole.split()[-1] for typed, whole in tabs.items()]
    assert [offer.rstrip("/") for offer in offers.splitlines()] == wanted
