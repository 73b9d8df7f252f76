"""LaTeX as MathML, which browsers typeset without scripts or downloads."""

import html
import re
from xml.etree.ElementTree import Element, SubElement, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

# Those that only shape a formula. LaTeX can also ask for links, classes and styles, which users' text may not have.
ATTRIBUTES = re.compile(
    "accent|columnalign|depth|displaystyle|fence|form|height|linethickness|[lr]space|mathvariant|(max|min)size"
    "|movablelimits|scriptlevel|separator|stretchy|width"
)
BREAK_BEFORE = frozenset("=<>≤≥≠+−")
TALL = frozenset(["mfrac", "msqrt", "mroot", "mtable", "msubsup", "munder", "munderover"])
MACRO_DEFINITION = re.compile(r"\\(def|(re)?newcommand|newenvironment|DeclareMathOperator)")
MAX_LATEX_CHARACTERS = 20_000  # Nobody reads more as typeset mathematics.


def mathml(latex: str, fallback: str = "") -> Markup:
    """A formula that can break between its terms. What cannot be typeset is shown as text.

    >>> print(mathml("x^2 < 1"))
    <math displaystyle="true"><mrow><msup><mi>x</mi><mn>2</mn></msup></mrow><mrow><mo form="infix">&lt;</mo>...
    """
    row = _converted(latex)
    if row is None:
        return Markup("<code>{}</code>").format(fallback or latex)
    for element in row.iter():
        _clean(element)
        _tighten(element)
    return Markup(tostring(_in_parts(row), encoding="unicode", short_empty_elements=False))


def _converted(latex: str) -> Element | None:
    # A macro can expand without bound.
    if not 0 < len(latex) <= MAX_LATEX_CHARACTERS or MACRO_DEFINITION.search(latex):
        return None
    try:
        return convert_to_element(latex, display="block")[0]
    except Exception:  # noqa: BLE001  The library's syntax errors have no other common base.
        return None


def _clean(element: Element) -> None:
    """The library leaves character references in the text, and its own serializer would not escape the rest."""
    element.text = html.unescape(element.text or "")
    element.attrib = {name: value for name, value in element.attrib.items() if ATTRIBUTES.fullmatch(name)}


def _tighten(element: Element) -> None:
    """Browsers put wide spaces around an operator, and around a bracket that may stretch."""
    if element.text in ("∞", "/") and element.tag == "mo":
        element.tag = "mi"
    if element.tag == "mrow" and not any(part.tag in TALL for part in element.iter()):
        for bracket in element.findall("mo[@fence]"):
            bracket.set("stretchy", "false")


def _in_parts(row: Element) -> Element:
    """Browsers do not break lines within a row, so each term gets a row of its own."""
    math = Element("math", displaystyle="true")
    part = SubElement(math, "mrow")
    for element in row:
        if element.tag == "mo" and element.text in BREAK_BEFORE and len(part) and part[-1].tag != "mo":
            part = SubElement(math, "mrow")
            element.set("form", "infix")
        part.append(element)
    return math
