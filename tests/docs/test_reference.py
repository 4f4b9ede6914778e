"""The generated reference is current, and has all that the build offers."""

import re
import sys

from harness import BUILD, ROOT

REFERENCE = ROOT / "docs/reference"


def test_the_reference_is_what_the_source_gives(yoke):
    yoke.execute(sys.executable, "-B", ROOT / "tools/docs/reference.py", BUILD, yoke.folder)
    for name in "commands.md", "c.md", "python.md":
        written = (yoke.folder / name).read_text().splitlines()
        assert (REFERENCE / name).read_text().splitlines() == written, "run `make reference`"


def test_the_reference_has_each_function_that_the_library_exports(yoke):
    symbols = yoke.execute("nm", "--dynamic", "--defined-only", BUILD / "lib/libyoke.so").stdout
    exported = set(re.findall(r" T (yoke_\w+)", symbols))
    headings = re.findall(r"^#+ (\w+)$", (REFERENCE / "c.md").read_text(), re.MULTILINE)
    assert "yoke_step" in exported
    assert exported - set(headings) == set()


def test_the_reference_has_each_flag_of_each_command(yoke):
    page = (REFERENCE / "commands.md").read_text()
    sections = dict(re.findall(r"^## yoke (\w+)\n((?:(?!##).*\n)*)", page, re.MULTILINE))
    commands = set(re.findall(r"^  (\w+) ", yoke("help").stdout, re.MULTILINE)) - {"help"}
    for command in *commands, "optics":
        flags = re.findall(r"^  (--[\w-]+)", yoke(command, "--help").stdout, re.MULTILINE)
        assert [*re.findall(r"^\| `(--[\w-]+)", sections[command], re.MULTILINE), "--help"] == flags
