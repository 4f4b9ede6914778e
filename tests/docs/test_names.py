"""What the manual links to or names exists, and every page can be reached."""

import re

import pytest

from harness import BUILD, ROOT
from manual import PAGES, prose, short_name

FOLDERS = "shm|kernel|adapters|proto|tools|tests|fixtures|examples|docs"
each_page = pytest.mark.parametrize("page", PAGES, ids=short_name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings}


def links(page):
    """The page's relative links, each as a file and an anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if "://" not in target:
            file, _, anchor = target.partition("#")
            yield (page.parent / file).resolve() if file else page, anchor


@each_page
def test_links_lead_somewhere(page):
    assert [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ] == []


@each_page
def test_named_files_exist(page):
    named = re.findall(rf"`((?:{FOLDERS})/[\w./*-]*)`", prose(page))
    patterns = [re.sub(r"\b[A-Z]{3,}\b", "*", x) for x in named]  # NAME stands for any
    assert [x for x in patterns if not any(ROOT.glob(x))] == []


@each_page
def test_named_functions_and_constants_exist(page):
    headers = [*BUILD.glob("include/*.h"), *BUILD.glob("include/**/engine.h")]
    declared = set(re.findall(r"\w+", "".join(x.read_text() for x in headers)))
    named = re.findall(r"`(yoke_[a-z_]+|YOKE_(?:ERROR|IN)_\w+)[`(]", prose(page))
    assert [x for x in named if x not in declared] == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) - {file for file, _ in links(PAGES[0])} == set()


def test_the_sites_menu_has_every_page():
    listed = re.findall(r"(\S+\.md)$", (ROOT / "mkdocs.yml").read_text(), re.MULTILINE)
    assert {ROOT / x for x in listed} == {*PAGES, ROOT / "CHANGELOG.md"}
