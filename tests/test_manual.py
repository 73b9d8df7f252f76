"""What doctests cannot show about the manual."""

import re
import shlex
from itertools import takewhile
from pathlib import Path

import pytest

from closedform.cli.program import parsed
from closedform.formula import limits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
UNITS = {"": 1, "MiB": 2**20, "GiB": 2**30}


def number(text):
    digits, _, unit = text.replace(",", "").replace("10^", "1e").partition(" ")
    return float(digits) * UNITS[unit]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {"", *(re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles)}


def test_every_limit_is_stated_with_its_value():
    rows = re.findall(r"\| ([^|]+) \| `(\w+)` \|$", (ROOT / "docs" / "limits.md").read_text("utf-8"), re.MULTILINE)
    enforced = {name: value for name, value in vars(limits).items() if isinstance(value, int | float)}
    assert {name: number(value) for value, name in rows} == enforced


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []


def test_every_command_shown_has_real_options():
    texts = [page.read_text("utf-8") for page in [*PAGES, *(ROOT / "closedform" / "cli").glob("*.py")]]
    shown = [
        line
        for text in texts
        for line in re.findall(r"^(?:\$ | +)?closedform (.*--.*)", text.replace("\\\n", ""), re.MULTILINE)
    ]
    assert len(shown) > 30
    for line in shown:
        words = takewhile(lambda word: word not in (">", "|"), shlex.split(line, comments=True))
        assert callable(parsed(list(words)).run)
