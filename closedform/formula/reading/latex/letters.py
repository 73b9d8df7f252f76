"""A name with its scripts: a variable, an entry, a constant or a function."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import sympy as sp

from closedform.formula.names import GREEK, is_letter
from closedform.formula.reading import calls, nodes
from closedform.formula.reading.latex import functions, handbook, scripts, subscripts
from closedform.formula.reading.latex.scripts import Scripts
from closedform.formula.reading.latex.terms import Span
from closedform.formula.reading.latex.vocabulary import NAMES
from closedform.formula.reading.moments import MOMENTS
from closedform.formula.reading.notation import CONSTANTS, DECLARABLE_CONSTANTS
from closedform.formula.reading.tokens import Token

if TYPE_CHECKING:
    from closedform.formula.reading.latex.parser import LatexParser

# Before a bracket these are functions more often than factors, so they need evidence to be read as factors.
_FUNCTION_LIKE = {*"fghuvwBDEFGHIJKLOPQRSTUVWo", "phi", "psi", "chi", "zeta", "eta", "ell", "delta"}
_FUNCTION_LIKE |= {name for name in GREEK if name.istitle()}
_ALWAYS_FUNCTIONS = ("f", "g", "h")  # Where a factor would not need the brackets.
_UNCLEAR = {
    "i": r'i may be the imaginary unit or a variable: write \mathrm{i}, or declare "i constant" or "i integer"',
    "gamma": 'γ may be Euler\'s constant or a variable: declare "gamma constant" or "gamma real"',
}


@dataclass
class Name:
    token: Token
    position: int
    scripts: Scripts
    stem: str  # With its star.
    full: str  # With its subscript, too.


def named(p: LatexParser) -> sp.Basic:
    name = _name(p)
    if name.token.kind == "upright" and name.stem == "d" and not p.notation.knows("d"):
        raise p.error("this differential belongs to no integral or derivative", name.token)
    if p.token.text == "[" and name.full in p.notation.indexed:
        return nodes.indexed(name.full, functions.arguments(p))
    bracket = functions.at_arguments(p)
    if bracket and (call := _called(p, name)) is not None:
        return call
    if name.full == "E" and p.notation.distributions and not p.notation.knows("E") and p.at_operand():
        return functions.statistic(p, "E", name.scripts, name.token)
    if bracket:
        _check_factor(p, name)
    elif (number := handbook.sequence(p, name)) is not None:
        return number
    else:
        _note_variable(p, name)
    return scripts.raised(p, _value(p, name), name.scripts.above)


def variable(p: LatexParser) -> tuple[sp.Expr, Scripts]:
    """One that is being bound or differentiated by. Its superscript is left to the caller."""
    if p.token.kind not in NAMES:
        raise p.unexpected("a variable")
    name = _name(p)
    p.seen.alone.add(name.full)
    return _value(p, name), name.scripts


def _name(p: LatexParser) -> Name:
    position, token = p.position, p.take()
    found = scripts.gather(p)
    stem = token.text + "star" * found.star
    full = f"{stem}_{subscripts.label(p.texts(found.below))}" if found.below else stem
    return Name(token, position, found, stem, full)


def _note_variable(p: LatexParser, name: Name) -> None:
    token, full = name.token, name.full
    is_function = full in p.notation.functions or full in p.known.called
    if name.scripts.primes and full not in p.notation.matrices:
        suspect = p.known.continuous or name.scripts.primes > 1 or full in (*_ALWAYS_FUNCTIONS, "y")
        if is_function or (suspect and not p.notation.knows(name.stem + "prime" * name.scripts.primes)):
            p.doubt(f"a derivative needs its argument, as in {full}'(x)", token)
        return
    if is_function:
        p.doubt(f"{full} is a function elsewhere, so it needs its arguments here", token)
    p.seen.alone.add(full)
    (p.seen.bold if token.kind == "bold" else p.seen.light).add(full)
    if full in p.known.bold and full in p.known.light:
        p.doubt(f"bold and plain {full} have one name: rename one of them", token)
    if token.kind == "bold" and not p.notation.knows(name.stem) and (p.at_operand() or p.token.text == "*"):
        p.doubt(f'a bold factor may be a matrix: declare "{name.stem} matrix" or "{name.stem} real"', token)
    if _may_be_operator(p, name):
        p.doubt(f'{full} may act on what follows it: add brackets or \\cdot, or declare "{full} real"', token)


def _may_be_operator(p: LatexParser, name: Name) -> bool:
    r"""As in Δx, Γx and \mathrm{sn}\,u."""
    worded = name.token.kind == "upright" and not is_letter(name.full) and name.full not in CONSTANTS
    symbolic = name.full in ("Delta", "Gamma") and p.position not in p.spaced
    return (worded or symbolic) and p.at_operand() and not p.notation.knows(name.full)


def _value(p: LatexParser, name: Name) -> sp.Expr:
    found, stem = name.scripts, name.stem
    if found.primes == 1 and name.full in p.notation.matrices:
        return calls.call("transpose", [sp.Symbol(name.full)])
    stem += "prime" * found.primes
    if found.below is not None:
        full, indices = subscripts.resolve(p, stem, found.below)
        return nodes.indexed(full, indices) if indices else sp.Symbol(full)
    original = stem.removesuffix("bar").removesuffix("star")
    if original != stem and original in p.notation.complexes and not p.notation.knows(stem):
        return calls.call("conjugate", [sp.Symbol(original)])
    return _alone(p, name.token, stem)


def _alone(p: LatexParser, token: Token, name: str) -> sp.Expr:
    if name in ("e", "i") and token.kind == "upright":
        return DECLARABLE_CONSTANTS[name]
    if token.kind in ("italic", "bold"):
        return sp.Symbol(name)
    if name in p.known.unclear:
        p.doubt(_UNCLEAR[name], token)
    if name in p.known.constants or (name == "e" and name not in p.notation.variables):
        return DECLARABLE_CONSTANTS[name]
    return p.notation.meaning(name)


def _called(p: LatexParser, name: Name) -> sp.Basic | None:
    """The call, if this name before a bracket is a function."""
    above = name.scripts.above
    labelled = f"{name.full}_{subscripts.label(p.texts(above))}" if above else ""
    if labelled in p.notation.functions:
        name.scripts.above = None
        return functions.user_call(p, labelled, [], name.scripts, name.token)
    if {name.full, name.stem} & p.notation.functions:
        return _user_function(p, name)
    if name.full in p.notation.variables and not _is_list(p):
        return None
    if (name.full in MOMENTS and p.notation.distributions) or (functions.at_event(p) and name.full in ("P", "I")):
        return functions.statistic(p, "indicator" if name.full == "I" else name.full, name.scripts, name.token)
    if (call := handbook.function(p, name)) is not None:
        return call
    return _user_function(p, name) if _is_function(p, name) else None


def _is_list(p: LatexParser) -> bool:
    return functions.argument_count(p) > 1


def _is_function(p: LatexParser, name: Name) -> bool:
    """Whether the notation shows it: a list of arguments, f(x), f'(x), or the left side of a definition."""
    span = functions.argument_span(p)
    if p.tokens[span.start - 1].text != "(":
        return False
    lone = functions.is_lone(p, span) and p.tokens[span.stop + 1].text != "_"
    free = not p.notation.is_variable(name.full)
    defined = name.position == 0 and p.tokens[span.stop + 1].text == "=" and free
    usual = name.stem in _ALWAYS_FUNCTIONS and free and (lone or not _is_needed(p, span))
    if not (_is_list(p) or name.full in p.known.called or usual or (lone and (defined or name.scripts.primes))):
        return False
    if _ends_a_word(p, name):
        p.doubt(r"the letters before this bracket may be one name: write it in \mathrm{}, and declare it", name.token)
    p.seen.called.add(name.full)
    return True


def _ends_a_word(p: LatexParser, name: Name) -> bool:
    """As the L of KL(p, q) does."""
    run = [name.token]
    while name.position >= len(run) and len(run) < 3:
        before = p.tokens[name.position - len(run)]
        if before.kind != "letter" or len(before.text) > 1 or before.end != run[-1].start:
            break
        run.append(before)
    return len(run) > 2 or (len(run) == 2 and run[1].text.isupper() and len(name.token.text) == 1)


def _user_function(p: LatexParser, name: Name) -> sp.Basic:
    found = name.scripts
    full, indices = subscripts.resolve(p, name.stem, found.below) if found.below else (name.stem, [])
    if found.above and _is_label(p, name, full, found.above):
        full, found.above = f"{full}_{p.tokens[found.above.start].text}", None
    return functions.user_call(p, full, indices, found, name.token)


def _is_label(p: LatexParser, name: Name, full: str, above: Span) -> bool:
    """Whether a function's superscript is a label: a Latin letter, used nowhere else, as in B_{21}^N(x)."""
    letter = p.tokens[above.start].text
    if len(above) > 1 or p.tokens[above.start].kind not in NAMES:
        return False
    if letter in p.known.index_letters | p.known.counters or p.notation.is_variable(letter):
        return False
    stray, may_be_label = letter not in p.known.alone, full != name.stem and len(letter) == 1
    if stray != may_be_label:
        p.doubt(f'this may be a label or a power: declare "{full}_{letter} function" or "{letter} real"', name.token)
    return stray


def _is_needed(p: LatexParser, span: Span) -> bool:
    """Whether a factor would need these brackets."""
    return p.tokens[span.stop + 1].text in ("^", "!", "_") or p.has_sign(span)


def _check_factor(p: LatexParser, name: Name) -> None:
    """A name before a bracket is a factor if it is a variable elsewhere, or if nothing suggests a function."""
    span, full = functions.argument_span(p), name.full
    p.seen.brackets[full].add(" ".join(p.texts(span)))
    if full in p.notation.variables or p.tokens[span.stop + 1].text == "_" or (name.scripts.above and full == "e"):
        return
    certain = full in p.known.alone or p.notation.is_variable(full) or full in ("e", "i", "pi")
    certain |= name.stem in p.notation.indexed and name.scripts.below is not None
    likely = (_is_needed(p, span) or p.position in p.spaced) and not _looks_like_function(p, name)
    if functions.is_lone(p, span) or not (certain or likely):
        fix = f'write \\cdot before the bracket, or declare "{name.stem} function" or "{full} real"'
        p.doubt(f"{full}(...) may be a function or a product: {fix}", name.token)


def _looks_like_function(p: LatexParser, name: Name) -> bool:
    found = name.scripts
    bessel = name.stem == "Y" and found.below is not None and name.full not in ("Y_i", "Y_j")
    varying = len(p.known.brackets[name.full]) > 1 or name.stem == "sigma"  # σ(a + bx) is often the logistic function.
    varying &= found.above is None and found.below is None
    worded = not is_letter(name.stem) or _ends_a_word(p, name)
    weight = name.stem == "w" and found.below is not None and bool(p.counting & set(p.texts(found.below)))
    return (name.stem in _FUNCTION_LIKE and not weight) or bessel or varying or worded or found.primes > 0
