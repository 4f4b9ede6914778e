"""The manual's pages, and their fenced blocks with the marks that CONTRIBUTING.md describes."""

import re
import textwrap
from dataclasses import dataclass

from harness import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
MARKS = {"skip", "elsewhere", "file", "beside", "interrupt", "extends", "object", "run", "output"}
FENCED = re.compile(
    r"^(?:<!-- test:(?P<comment>(?:(?!-->).)*)-->\n)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Block:
    place: str
    language: str
    text: str
    marks: dict
    preamble: str  # lines that the page hides


def short_name(page):
    """Such as "scenes" or "guides/arm"."""
    return str(page.relative_to(ROOT).with_suffix("")).removeprefix("docs/")


def blocks(page):
    text = page.read_text()
    for match in FENCED.finditer(text):
        line = text.count("\n", 0, match.start("text"))
        place = f"{page.name}:{line}"
        first, _, preamble = (match["comment"] or "").partition("\n")
        marks = dict(x.strip().partition(" ")[::2] for x in first.split(";") if x.strip())
        assert marks.keys() <= MARKS, f"{place}: unknown mark; there are {sorted(MARKS)}"
        yield Block(place, match["language"], textwrap.dedent(match["text"]), marks, preamble)


def prose(page):
    return FENCED.sub("", page.read_text())
