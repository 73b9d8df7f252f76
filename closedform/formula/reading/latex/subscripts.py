"""Whether a subscript is part of a name, as in μ_0, or an index, as in x_i."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

import sympy as sp

from closedform.formula.names import INDEX_LETTERS
from closedform.formula.reading import nodes
from closedform.formula.reading.latex.terms import Span
from closedform.formula.reading.latex.vocabulary import NAMES

if TYPE_CHECKING:
    from closedform.formula.reading.latex.parser import LatexParser

GUESSED_PAIR = -2  # The rank of a subscript such as 1j: two indices, unless the base has one elsewhere.
_SIGN_LABELS = {"+": "plus", "-": "minus", "*": "star", r"\infty": "oo"}
_PUNCTUATION = {",", "_", "{", "}", "(", ")"}


def label(texts: list[str]) -> str:
    r"""A script as part of a name: 1_theta_0 for 1\theta_0. Empty if it is a computation."""
    if len(texts) == 1 and texts[0] in _SIGN_LABELS:
        return _SIGN_LABELS[texts[0]]
    if _is_computed(texts):
        return ""
    runs = groupby(texts, key=lambda text: len(text) == 1 and text.isalnum())
    parts = [part for short, run in runs for part in (["".join(run)] if short else run)]
    return "_".join(part for part in parts if part not in _PUNCTUATION)


def _is_computed(texts: list[str]) -> bool:
    signs = [text for text in texts if not text[0].isalnum() and text not in _PUNCTUATION]
    return bool(signs) and not (len(texts) == 1 and texts[0] in _SIGN_LABELS)


def resolve(p: LatexParser, base: str, span: Span) -> tuple[str, list[sp.Expr]]:
    """The full name, and the indices if there are any."""
    texts, token = p.texts(span), p.tokens[span.start]
    p.seen.subscripts[base].append(texts)
    if texts[0] == "(" and "," not in texts and p.partner.get(span.start) == span.stop - 1:
        raise p.error("order statistics are not read: give this a name of its own", token)
    name = f"{base}_{label(texts)}"
    if _is_computed(texts):
        p.seen.index_letters.update(text for text in texts if text.isalpha())
        p.seen.reaches_zero |= "-" in texts
        return base, p.within(span, lambda: p.items(""))
    if _is_label(p, base, name, texts):
        if p.known.continuous & set(texts) and not p.notation.knows(name):
            p.doubt(f'this subscript may be a label or the variable: declare "{name} real" or "{base} indexed"', token)
        return name, []
    return _indices(p, base, span)


def _is_label(p: LatexParser, base: str, name: str, texts: list[str]) -> bool:
    if p.known.counters & set(texts):
        return False
    if (
        name in p.notation.variables | p.notation.functions and not _has_only_ij(texts)
    ) or name in p.notation.functions:
        return True
    if not is_indexed(p, base) and not _is_index(p, texts):
        return True
    if texts == ["0"]:
        return bool(p.known.counters) and not p.known.reaches_zero
    indices = INDEX_LETTERS | p.known.index_letters | p.notation.integers | p.known.continuous
    return not all(text.isdigit() or text in indices or text in _PUNCTUATION for text in texts)


def _has_only_ij(texts: list[str]) -> bool:
    letters = {text for text in texts if text.isalpha()}
    return bool(letters & {"i", "j"}) and letters <= INDEX_LETTERS


def _is_index(p: LatexParser, texts: list[str]) -> bool:
    return _is_computed(texts) or _has_only_ij(texts) or bool(p.known.counters & set(texts))


def is_indexed(p: LatexParser, base: str) -> bool:
    """Declared so, or used so somewhere in the formula."""
    return base in p.notation.indexed or base in p.notation.matrices or base in p.known.indexed


def settle_indexed(p: LatexParser) -> None:
    """After the first reading: the bases that have an index somewhere, and how many."""
    p.known = p.seen
    for base, subscripts in p.seen.subscripts.items():
        indices = [texts for texts in subscripts if _is_index(p, texts)]
        if indices:
            p.seen.indexed[base] = {rank for rank in map(_plain_rank, indices) if rank}


def _plain_rank(texts: list[str]) -> int:
    """The number of indices, or 0 where that is open, as in 2k."""
    if "," in texts or _is_computed(texts) or "_" in texts:
        return texts.count(",") + 1
    if texts[0].isdigit():
        return GUESSED_PAIR if texts[0] == "1" and not texts[1].isdigit() else 0
    return len(_atoms(texts))


def _atoms(texts: list[str]) -> list[str]:
    return [atom for digits, run in groupby(texts, key=str.isdigit) for atom in (["".join(run)] if digits else run)]


def _indices(p: LatexParser, base: str, span: Span) -> tuple[str, list[sp.Expr]]:
    texts, token = p.texts(span), p.tokens[span.start]
    if "," in texts or "_" in texts or not all(p.tokens[at].kind in (*NAMES, "digit") for at in span):
        if "," not in texts and len([at for at in p.outline(span) if p.tokens[at].kind in NAMES]) > 1:
            p.doubt("it is unclear how many indices these are: put commas between them", token)
        return base, p.within(span, lambda: p.items(""))
    ranks = {2} if base in p.notation.matrices else p.known.indexed.get(base, set())
    double = 2 in ranks or ranks == {GUESSED_PAIR}
    atoms = _atoms(texts)
    if atoms[0].isdigit() and len(atoms) == 1 and len(texts) > 1:
        if double == (1 in ranks) or (double and len(texts) > 2):
            p.doubt("this may be one index or two: write x_{1,2} for two, and x[12] for one", token)
        atoms = texts if double else atoms
    elif atoms[0].isdigit() and len(atoms) > 1 and not double:
        if atoms[0] in ("0", "1"):
            return f"{base}_{atoms[0]}", [_atom(atom) for atom in atoms[1:]]
        return base, [nodes.product([_atom(atom) for atom in atoms])]
    return base, [_atom(atom) for atom in atoms]


def _atom(text: str) -> sp.Expr:
    return nodes.number(text.lstrip("0") or "0") if text.isdigit() else sp.Symbol(text)
