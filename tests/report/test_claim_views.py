from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from closedform import report
from closedform.report import terminal
from closedform.report.mathml import mathml
from closedform.verify.checking.verdict import Verdict
from closedform.verify.claim_file import Claim, ClaimFile, Statement, Unchecked
from closedform.verify.claim_file_results import ClaimFileResult, ClaimResult, NoVerdict

MARKUP = '"><img src=picture.png> [bold]x[/bold] \x1b[31m'


@pytest.fixture
def file():
    """Markup in every field that a user fills."""
    latex = rf"\text{{{MARKUP}}} \href{{page.html}}{{x}} \style{{color:red}}{{y}}"
    statement = Statement(MARKUP, (MARKUP,), (MARKUP,), latex, MARKUP)
    claim = Claim(MARKUP, statement, MARKUP, MARKUP, "refuted", statement)
    result = ClaimResult(claim, Verdict("refuted", MARKUP, MARKUP, {}, latex=latex), NoVerdict("invalid", MARKUP))
    unchecked = (Unchecked(MARKUP, MARKUP, MARKUP),)
    return ClaimFileResult(ClaimFile(MARKUP, (claim,), unchecked, MARKUP, MARKUP, MARKUP), (result,))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_users_text_stays_text_in_a_page(file):
    page = Page(report.files_html([file]))
    assert MARKUP in page.text
    assert "math" in page.tags
    assert not page.tags & {"img", "script", "link"}
    assert all(value.startswith("#") for name, value in page.attributes if name in ("href", "src", "style"))


def test_users_text_stays_text_in_a_notebook(file):
    assert "img" not in Page(file._repr_html_()).tags


def test_users_text_stays_text_in_a_terminal(file, capsys):
    terminal.show(terminal.files_lines([file]))
    out = capsys.readouterr().out
    assert "[bold]x[/bold]" in out
    assert "\x1b" not in out


def test_a_fraction_is_typeset_and_a_line_can_break_at_each_term():
    math = ElementTree.fromstring(mathml(r"\frac{\mu}{2} < -a + b"))
    assert ["".join(part.itertext()) for part in math] == ["μ2", "<−a", "+b"]
    assert math[0][0].tag == "mfrac"


@pytest.mark.parametrize("latex", [r"\left( x < 1", "x^", r"\def\a{\a\a}\a", "{" * 5000 + "^"])
def test_what_cannot_be_typeset_is_shown_as_text(latex):
    page = Page(mathml(latex))
    assert (page.tags, page.text) == ({"code"}, latex)
