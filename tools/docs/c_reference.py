"""The reference of the C API, from the declarations and comments of the public headers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from prose import fenced, page, paragraphs

# In the order of the page. A header that is missing here is an error.
TITLES = {
    "yoke.h": "Basics",
    "yoke_directory.h": "What is in the world",
    "yoke_physics.h": "Physics",
    "yoke_optics.h": "Images and clouds",
    "yoke_timeline.h": "The timeline",
    "yoke_copies.h": "Copies",
    "yoke_journal.h": "The journal",
}
INTRODUCTION = """\
# C reference

This page lists everything that `#include <yoke.h>` declares. [The C API](../c-api.md) shows how the
calls are used together, and [Concepts](../concepts.md) explains the terms."""

SCAFFOLDING = re.compile(
    r"^#ifdef __cplusplus\n.*\n#endif$|^#(?:ifndef|include|endif|define \w+_H$).*", re.MULTILINE
)
# A comment, a declaration, or a comment directly above its declaration. A declaration starts in the
# first column, and has all the lines after it that are indented or start with a brace.
ITEM = re.compile(
    r"^(?=\S)(?:/\*(?P<comment>(?s:.*?))\*/\n)?(?P<code>[\w#].*\n(?:\n?[ {}].*\n)*)?", re.MULTILINE
)
SECTION = re.compile(r"---- (.*?) -+\n?")


@dataclass
class Item:
    text: str
    code: str  # "" for the text of a header or of a section

    def names(self) -> list[str]:
        """The name that it declares, followed by any values of an enumeration."""
        code = re.sub(r"/\*.*?\*/", "", self.code, flags=re.DOTALL)
        declarator = r"\b(yoke_\w+)\(|\b(yoke_\w+);$|(YOKE_\w+)"
        if code.startswith("typedef enum"):
            return re.findall(r"yoke_\w+", code)[:1] + re.findall(r"YOKE_\w+", code)
        if code.startswith("typedef struct"):
            return re.findall(r"yoke_\w+", code)[:1]
        names = ["".join(x) for x in re.findall(declarator, code)]
        return names if code.startswith("enum") else names[:1]

    def title(self) -> str:
        """Anchors ignore case, so the suffix keeps YOKE_VERSION apart from yoke_version."""
        return self.names()[0] + (" macro" if self.code.startswith("#define") else "")


def items(header: Path) -> Iterator[Item]:
    for found in ITEM.finditer(SCAFFOLDING.sub("", header.read_text())):
        text = re.sub(r"^ \*( |$)", "", found["comment"] or "", flags=re.MULTILINE).strip()
        code = re.sub(r"\n\{\n.*", ";", (found["code"] or "").rstrip(), flags=re.DOTALL)
        if not text:
            raise SystemExit(f"{header}: `{code}` has no comment; write one directly above it")
        yield Item(text, code)


def anchors(root: Path) -> dict[str, str]:
    """The anchor on the page of each name that the headers declare."""
    return {
        name: "#" + item.title().lower().replace(" ", "-")
        for header in TITLES
        for item in items(root / "shm" / header)
        for name in item.names()
    }


def write(root: Path) -> str:
    if unknown := {x.name for x in root.glob("shm/yoke*.h")} - TITLES.keys():
        raise SystemExit(f"{__file__}: TITLES lacks {', '.join(unknown)}")
    links, blocks = anchors(root), [INTRODUCTION]
    for header, title in TITLES.items():
        blocks += [f"## {title}", f"From [`{header}`](../../shm/{header})."]
        level = "###"
        for item in items(root / "shm" / header):
            if section := SECTION.match(item.text):
                blocks += [f"### {section[1]}", *paragraphs(item.text[section.end() :], links)]
                level = "####"
            elif item.code:
                others = {x: link for x, link in links.items() if x not in item.names()}
                # The manual's tests would try to run a block that is marked `c`.
                blocks += [f"{level} {item.title()}", fenced("cpp", item.code)]
                blocks += paragraphs(item.text, others)
            else:
                blocks += paragraphs(item.text, links)
    return page("the headers in shm/", blocks)
