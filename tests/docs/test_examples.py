"""Every example in the manual works as it is written."""

import contextlib

import pytest

from harness import ROOT
from manual import PAGES, blocks, short_name
from newcomer import Newcomer

RUNNABLE = ("sh", "c", "python", "yaml")


@pytest.fixture
def newcomer(yoke):
    with contextlib.closing(Newcomer(yoke)) as someone:
        yield someone


def is_to_follow(block):
    if other_test := block.marks.get("elsewhere"):
        assert (ROOT / other_test).exists(), f"{block.place}: there is no {other_test}"
        return False
    return "skip" not in block.marks and (block.language in RUNNABLE or bool(block.marks))


@pytest.mark.parametrize(
    "page", [x for x in PAGES if any(map(is_to_follow, blocks(x)))], ids=short_name
)
def test_a_newcomer_can_follow(newcomer, page):
    for block in filter(is_to_follow, blocks(page)):
        try:
            newcomer.follow(block)
        except AssertionError as error:
            pytest.fail(f"{block.place}: {error}", pytrace=False)


def test_few_examples_are_skipped_and_each_says_why():
    examples = [x for page in PAGES for x in blocks(page) if x.language in RUNNABLE]
    skipped = [x for x in examples if "skip" in x.marks]
    assert [x.place for x in skipped if not x.marks["skip"]] == []
    assert len(skipped) <= len(examples) / 10


@pytest.mark.parametrize(
    ("block", "complaint"),
    [
        ("```sh\nyoke dump --jsno && true\n```", "unknown flag"),
        ("```sh\nmake tset\n```", "unknown tset"),
        ("<!-- test: interrupt dump -->\n```sh\nyoke dump --watch 1\n```", "ended by itself"),
        ("```yaml\ngruond: true\n```", "did you mean 'ground'"),
        ("<!-- test: output -->\n```text\nnever said\n```", "was not printed"),
        (
            '<!-- test: beside fixtures/box.yaml -->\n```c\nyoke_remove(sim, "bax");\n```',
            "did you mean 'box'",
        ),
    ],
)
def test_a_wrong_example_is_noticed(yoke, newcomer, block, complaint):
    with pytest.raises(AssertionError, match=complaint):
        newcomer.follow(next(blocks(yoke.write("page.md", block))))
