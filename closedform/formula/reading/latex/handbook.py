"""Special functions and numbers that handbooks write as one letter, such as J_ν(x), B(a, b) and H_n."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import sympy as sp

from closedform.formula.names import INDEX_LETTERS
from closedform.formula.reading import calls, nodes
from closedform.formula.reading.latex import functions, scripts
from closedform.formula.reading.latex.terms import Span
from closedform.formula.reading.latex.vocabulary import GREEK_FUNCTIONS, GROUPING

if TYPE_CHECKING:
    from closedform.formula.reading.latex.letters import Name
    from closedform.formula.reading.latex.parser import LatexParser

# By letter and number of arguments.
_PLAIN = {(letter, 1): name for letter, name in GREEK_FUNCTIONS.items()} | {
    ("Gamma", 2): "uppergamma",
    ("gamma", 2): "lowergamma",
    ("zeta", 2): "zeta",
    ("Phi", 3): "lerchphi",
    ("B", 2): "beta",
    ("beta", 2): "beta",
    ("M", 3): "hyp1f1",
    ("U", 3): "hyperu",
}
_BESSEL = {"J": "besselj", "Y": "bessely", "I": "besseli", "K": "besselk"}
_POLYNOMIALS = {"P": "legendre", "T": "chebyshevt", "U": "chebyshevu", "H": "hermite", "L": "laguerre"}
# By letter and number of parameters in the superscript.
_FAMILIES = {("L", 1): "assoc_laguerre", ("C", 1): "gegenbauer", ("P", 2): "jacobi"}


def function(p: LatexParser, name: Name) -> sp.Basic | None:
    """The call, if the name and what follows it are a handbook's notation."""
    opener = p.tokens[functions.argument_span(p).start - 1].text
    if name.token.kind == "bold" or name.scripts.star or (opener != "(" and name.full not in GREEK_FUNCTIONS):
        return None
    call = _with_subscript(p, name) if name.scripts.below else _without_subscript(p, name)
    if call is not None and name.full not in ("gamma", "beta"):
        p.seen.called.add(name.full)
        if p.notation.is_variable(name.full):
            fix = f'write \\cdot, or declare "{name.full} real"'
            p.doubt(f"{name.full} is a function here and a variable in the conditions: {fix}", name.token)
    return call


def _without_subscript(p: LatexParser, name: Name) -> sp.Basic | None:
    letter, count = name.stem, functions.argument_count(p)
    if letter == "F" and (count == 4 or r"\atop" in p.texts(functions.argument_span(p))):
        return functions.hypergeometric(p, 2, 1, name.scripts, name.token)
    if letter == "B" and count == 3 and ";" in p.texts(p.outline(functions.argument_span(p))):
        return functions.finished(p, lambda args: _incomplete_beta("B", *args), name.scripts, name.token)
    if letter == "psi" and count == 1 and (name.scripts.primes or functions.is_order(p, name.scripts.above)):
        order, rest = functions.order(p, name.scripts)
        return functions.finished(p, lambda args: calls.call("polygamma", [order, *args]), rest, name.token)
    if count == 1 and letter in _NORMAL and _is_normal(p, letter):
        return functions.finished(p, lambda args: _NORMAL[letter](nodes.value(args[0])), name.scripts, name.token)
    if (letter, count) not in _PLAIN:
        return None
    return functions.known_call(p, _PLAIN[letter, count], [], name.scripts, name.token)


def _is_normal(p: LatexParser, letter: str) -> bool:
    """φ is the normal density only beside Φ, and if it is not also a variable."""
    own = "Phi" in p.notation.functions or letter in p.known.alone or p.notation.is_variable(letter)
    return not own and (letter == "Phibar" or "Phi" in p.known.called or "Phibar" in p.known.called)


def _normal_density(x: sp.Expr) -> sp.Expr:
    exponent = nodes.negative(nodes.quotient(nodes.power(x, sp.Integer(2)), sp.Integer(2)))
    return nodes.quotient(nodes.power(sp.E, exponent), calls.call("sqrt", [nodes.product([sp.Integer(2), sp.pi])]))


_NORMAL = {"phi": _normal_density, "Phibar": lambda x: calls.call("normal_cdf", [nodes.negative(x)])}


def _with_subscript(p: LatexParser, name: Name) -> sp.Basic | None:
    letter, found, count = name.stem, name.scripts, functions.argument_count(p)
    below = found.below or range(0)
    if letter in ("B", "I") and count == 2:
        x = p.value(below)
        return functions.finished(p, lambda args: _incomplete_beta(letter, x, *args), found, name.token)
    if count > 1 or not _is_order(p, name, below):
        return None
    if functions.is_order(p, found.above) and letter in ("L", "C", "P", "H"):
        return _with_parameters(p, name)
    if (letter == "E" and p.texts(below) == ["1"]) or (letter == "psi" and p.texts(below)[0].isdigit()):
        return functions.known_call(p, "expint" if letter == "E" else "polygamma", [p.value(below)], found, name.token)
    if letter in _BESSEL or (letter in _POLYNOMIALS and _is_degree(p, name, below)):
        if letter in _POLYNOMIALS and _has_lone_variable(p):
            _check_index(p, name, rf"\operatorname{{{_POLYNOMIALS[letter]}}}(n, x)", "function")
        return functions.known_call(p, (_BESSEL | _POLYNOMIALS)[letter], [p.value(below)], found, name.token)
    return None


def _has_lone_variable(p: LatexParser) -> bool:
    span = functions.argument_span(p)
    return functions.is_lone(p, span) and p.tokens[span.start].kind != "digit"


def _check_index(p: LatexParser, name: Name, spelled: str, kind: str) -> None:
    """In statistics H_n and P_n(x) belong to a sample of size n. Then n is nothing but a subscript, or is X_n's too."""
    texts = p.texts(name.scripts.below or range(0))
    written = [token.text for token in p.tokens if token.text not in ("{", "}")]
    used = any(text == texts[0] and before != "_" for before, text in pairwise(["", *written]))
    used |= p.notation.is_variable(texts[0]) or texts[0] in p.known.counters
    shared = any(texts in subscripts for subscripts in p.known.subscripts.values())
    if len(texts) == 1 and texts[0].isalpha() and (not used or (shared and kind == "indexed")):
        fix = f'write {spelled}, or declare "{name.stem} {kind}"'
        p.doubt(f"{name.full} may be the handbooks' or your own: {fix}", name.token)


def _is_order(p: LatexParser, name: Name, below: Span) -> bool:
    """Whether the subscript is an order: not in I_A(x), K_h(x) and Y_i(1 - p), nor on a letter that is a variable."""
    texts, prefix = p.texts(below), f"{name.stem}_"
    if name.stem in p.notation.indexed or "," in texts or texts[0] in GROUPING:
        return False
    if any(other.startswith(prefix) for other in p.known.alone):
        return False
    if name.stem == "J" or any(other.startswith(prefix) for other in p.known.called):
        return not _is_label(p, below)
    return not (_is_label(p, below) or texts in (["i"], ["j"]) or _may_be_factor(p, texts))


def _is_label(p: LatexParser, below: Span) -> bool:
    token = p.tokens[below.start]
    odd = token.text.isupper() or token.kind == "upright" or token.text in ("h", "theta")
    return len(below) == 1 and odd and token.text not in p.known.alone - {"h", "theta"}


def _may_be_factor(p: LatexParser, subscript: list[str]) -> bool:
    """As in P_0(1 + r)^t. Or it is the information I_n(θ)."""
    span = functions.argument_span(p)
    initial = all(text.isdigit() or text == "t" for text in subscript)
    return (initial and p.has_sign(span)) or (functions.is_lone(p, span) and p.tokens[span.start].text == "theta")


def _is_degree(p: LatexParser, name: Name, below: Span) -> bool:
    """P_0(t) and L_n(μ) are as likely to be someone's own functions, and P_n^m is another one."""
    above, span = name.scripts.above, functions.argument_span(p)
    if above is not None and name.stem in ("P", "L") and p.texts(above) != ["2"]:
        return False
    first, degree = p.tokens[span.start], p.tokens[below.start]
    if functions.is_lone(p, span) and first.kind != "digit" and (first.text not in "xyz" or first.kind == "bold"):
        return False
    whole = INDEX_LETTERS | p.known.counters | p.notation.integers | {"nu", "ell"}
    return len(below) > 1 or degree.kind == "digit" or degree.text in whole


def _with_parameters(p: LatexParser, name: Name) -> sp.Basic | None:
    found = name.scripts
    inside = (found.above or range(0))[1:-1]
    family = _FAMILIES.get((name.stem, p.texts(p.outline(inside)).count(",") + 1))
    if family is None:
        raise p.error("this superscript may be a parameter or the order of a derivative", name.token)
    parameters = [p.value(found.below or range(0)), *p.within(inside, lambda: p.items(""))]
    return functions.known_call(p, family, parameters, replace(found, above=None), name.token)


def _incomplete_beta(letter: str, x: sp.Expr, a: sp.Expr, b: sp.Expr) -> sp.Basic:
    if letter == "B":
        return calls.call("incomplete_beta", [a, b, x])
    return calls.call("betainc_regularized", [a, b, sp.S.Zero, x])


def sequence(p: LatexParser, name: Name) -> sp.Basic | None:
    """Harmonic and Bernoulli numbers, Kronecker's delta, and Euler's constant as γ_E."""
    found, letter = name.scripts, name.stem
    if found.below is None or found.primes or p.notation.knows(letter) or p.notation.knows(name.full):
        return None
    texts = [text for text in p.texts(found.below) if text != ","]
    counted = bool(set(texts) & (INDEX_LETTERS - {"i", "j"} | p.known.counters)) and "," not in p.texts(found.below)
    if name.full == "gamma_E":
        return scripts.raised(p, sp.EulerGamma, found.above)
    if letter == "delta" and len(texts) == 2 and set(texts) & INDEX_LETTERS and all(text.isalnum() for text in texts):
        pair = [nodes.number(text) if text.isdigit() else sp.Symbol(text) for text in texts]
        p.seen.index_letters.update(texts)
        return scripts.raised(p, calls.call("KroneckerDelta", pair), found.above)
    if letter == "C" and counted and found.above is not None and not p.texts(found.above)[0].isdigit():
        p.doubt(r'this may be a binomial coefficient: write \binom{n}{k}, or declare "C indexed"', name.token)
    if letter in ("H", "B") and counted and sum(text.isalpha() for text in texts) == 1:
        return _harmonic(p, name) if letter == "H" else _bernoulli(p, name, texts)
    return None


def _harmonic(p: LatexParser, name: Name) -> sp.Basic:
    below, above = name.scripts.below or range(0), name.scripts.above
    if above is not None and functions.is_order(p, above):
        return calls.call("harmonic", [p.value(below), p.value(above)])
    _check_index(p, name, r"\operatorname{harmonic}(n)", "indexed")
    return scripts.raised(p, calls.call("harmonic", [p.value(below)]), above)


def _bernoulli(p: LatexParser, name: Name, texts: list[str]) -> sp.Basic:
    """Conventions differ in the sign of B_1, so only an even index is clear."""
    if texts[0] != "2" or (len(texts) > 2 and texts[-1] not in "02468"):
        p.doubt(r'B_n may be a Bernoulli number: write \operatorname{bernoulli}(n), or declare "B indexed"', name.token)
    number = calls.call("bernoulli", [p.value(name.scripts.below or range(0))])
    return scripts.raised(p, number, name.scripts.above)
