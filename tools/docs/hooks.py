"""MkDocs hooks that lay the site out like the repository, so that relative links need no change.

MkDocs knows only docs/. These add the pages at the root, and a page for each source file or folder
that the manual links to.
"""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import (  # type: ignore[import-not-found, unused-ignore]
    File,
    Files,
    InclusionLevel,
)

ROOT = Path(__file__).resolve().parents[2]
LINK_TARGET = re.compile(r"(?<=\]\()[\w./-]+(?=[#)])")
LANGUAGES = {".h": "c", ".cc": "cpp", ".mk": "make", ".urdf": "xml", ".sdf": "xml"}


def source_at(target: str, page: str) -> Path | None:
    """What a link leads to, if that is in the repository but not in the manual."""
    path = (ROOT / page).parent.joinpath(target).resolve()
    in_manual = path.suffix == ".md" or path.is_relative_to(ROOT / "docs")
    return path if path.exists() and not in_manual else None


def contents(folder: Path) -> list[Path]:
    return sorted(x for x in folder.iterdir() if not x.name.startswith((".", "__")))


def source_page(path: Path) -> str:
    if path.is_dir():
        body = "\n".join(f"- [`{x.name}`]({path.name}/{x.name})" for x in contents(path))
    else:
        language = LANGUAGES.get(path.suffix, path.suffix[1:])
        try:
            body = f"````{language}\n{path.read_text(encoding='utf-8')}\n````"
        except UnicodeDecodeError:
            body = "This file is not text."
    return f"---\nsearch: {{exclude: true}}\n---\n# `{path.relative_to(ROOT)}`\n\n{body}\n"


def on_files(files: Any, config: Any) -> Any:
    site = Files(x for x in files if x.src_dir != config.docs_dir)  # the theme's own
    names = [f"docs/{x.src_uri}" for x in files if x.src_dir == config.docs_dir]
    for name in *names, *config.extra_css, *(x.name for x in ROOT.glob("*.md")):
        site.append(File(name, str(ROOT), config.site_dir, config.use_directory_urls))
    sources = [
        source
        for page in site.documentation_pages()
        for target in LINK_TARGET.findall(page.content_string)
        if (source := source_at(target, page.src_uri))
    ]
    for source in sources:  # which grows by the contents of each folder
        name = f"{source.relative_to(ROOT)}.md"
        if not site.get_file_from_path(name):
            unlisted = InclusionLevel.NOT_IN_NAV
            site.append(
                File.generated(config, name, content=source_page(source), inclusion=unlisted)
            )
            sources += contents(source) if source.is_dir() else []
    return site


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    def to_page(link: re.Match[str]) -> str:
        return f"{link[0].rstrip('/')}.md" if source_at(link[0], page.file.src_uri) else link[0]

    return LINK_TARGET.sub(to_page, markdown)


def on_page_content(html: str, **_: Any) -> str:
    """In a table, a `|` in code needs a backslash, which GitHub drops and MkDocs would show."""
    return re.sub(r"<td>.*?</td>", lambda cell: cell[0].replace(r"\|", "|"), html)
