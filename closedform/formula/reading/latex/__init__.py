"""The LaTeX reader. It reads twice: first to learn how each name is used, then to decide, or to refuse."""

import sympy as sp

from closedform.formula.reading.latex import scripts, subscripts
from closedform.formula.reading.latex.lexer import tokenize
from closedform.formula.reading.latex.parser import LatexParser
from closedform.formula.reading.latex.spacing import without_layout
from closedform.formula.reading.latex.usage import Usage
from closedform.formula.reading.latex.vocabulary import NAMES
from closedform.formula.reading.notation import Notation


def read(source: str, notation: Notation) -> sp.Basic:
    tokens, spaced = without_layout(tokenize(source, notation))
    first = LatexParser(source, tokens, spaced, notation, None)
    first.seen.settle_constants(first.formula(), notation)
    subscripts.settle_indexed(first)
    return LatexParser(source, tokens, spaced, notation, first.seen).formula()


def fragment_parser(source: str, notation: Notation) -> LatexParser:
    """For a piece too short to need a first reading."""
    return LatexParser(source, *without_layout(tokenize(source, notation)), notation, Usage())


def name(source: str) -> str:
    """The name that a declaration gives, with its scripts as labels, or nothing if it is not a name."""
    parser = fragment_parser(source, Notation())
    token = parser.take()
    found = parser.whole(lambda: scripts.gather(parser))
    labels = [subscripts.label(parser.texts(span)) for span in (found.below, found.above) if span]
    stem = token.text + "star" * found.star + "prime" * found.primes
    return "_".join([stem, *filter(None, labels)]) if token.kind in (*NAMES, "word", "prose") else ""
