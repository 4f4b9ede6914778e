"""Turns the plain text of comments, docstrings and help texts into Markdown."""

import re
import textwrap
from collections.abc import Iterable, Mapping

# What is set as code, unless it is a link: text in backquotes or quotes, a name of the C API, a
# variable of the environment, or a flag.
CODE = re.compile(
    r'`[^`]+`|"[^"]*"|\$?\b(?:yoke|YOKE)_\w+(?:\.h)?|\$[A-Z_]+|(?<![\w-])--[a-z][a-z0-9-]*'
)


def inline(text: str, links: Mapping[str, str]) -> str:
    """`links` has the target of each name that is to be a link."""
    escaped = [re.sub(r"[*\[]", r"\\\g<0>", x).replace("<", "&lt;") for x in CODE.split(text)]
    names = [x.strip("`") for x in CODE.findall(text)]
    code = [f"[`{x}`]({links[x]})" if x in links else f"`{x}`" for x in names]
    return "".join(x + y for x, y in zip(escaped, [*code, ""], strict=True))


def fenced(language: str, code: str) -> str:
    return f"```{language}\n{code}\n```"


def paragraphs(text: str, links: Mapping[str, str]) -> list[str]:
    """A paragraph that is indented keeps its layout."""
    return [
        fenced("text", textwrap.dedent(x))
        if x.startswith("    ")
        else inline(" ".join(x.split()), links)
        for x in text.split("\n\n")
        if x.strip()
    ]


def page(source: str, blocks: Iterable[str]) -> str:
    """The notice follows the first block, since MkDocs wants the title on the first line."""
    first, *rest = blocks
    notice = f"<!-- Written by `make reference` from {source}. Edit those, not this file. -->"
    return "\n\n".join([first, notice, *rest]) + "\n"
