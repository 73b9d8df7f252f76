"""Names: the alphabet that they are spelled in, and which of them a formula leaves free."""

from collections.abc import Iterable, Iterator

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

_LOWER = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi"
_UPPER = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = frozenset(f"{_LOWER} omega {_UPPER} varpi ell".split())
# Two shapes of one letter have one name, so that a formula and its conditions need not use the same shape.
SHAPES = {f"var{name}": name for name in f"epsilon theta kappa rho sigma phi {_UPPER}".split()}
ACCENTS = ("bar", "hat", "tilde", "dot", "ddot", "check", "breve")
INDEX_LETTERS = frozenset("ijklmn")
LENGTH = sp.Symbol("length")  # The upper limit of a sum over entries that states none.


def is_letter(name: str) -> bool:
    """Whether the name is one letter, perhaps with an accent or a subscript, and so cannot be a product."""
    stem = name.partition("_")[0].rstrip("0123456789")
    stem = next((stem.removesuffix(accent) for accent in ACCENTS if stem.endswith(accent)), stem)
    return len(stem) == 1 or stem in GREEK


def walk(expr: sp.Basic) -> Iterator[sp.Basic]:
    """Every node. SymPy's `args` sorts those of And and Max, which evaluates them, so this uses `_args`."""
    pending = [expr]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, sp.IndexedBase):
            pending.extend(node._args)


def free_names(expr: sp.Basic) -> set[str]:
    """The names of the free symbols, without indexed bases. SymPy's `free_symbols` evaluates bodies of integrals."""
    if isinstance(expr, sp.Symbol | sp.IndexedBase):
        return {expr.name} if isinstance(expr, sp.Symbol) else set()
    if isinstance(expr, sp.Limit | sp.Subs):
        body, names, points = map(free_names, expr.args[:3])
        return body - names | points
    if not isinstance(expr, ExprWithLimits):
        return set().union(*map(free_names, expr._args))
    names = free_names(expr.args[0])
    for name, *ends in expr.args[1:]:
        names = (names - {name.name}).union(*map(free_names, ends or [name]))
    return names


def bound_names(expr: sp.Basic) -> set[str]:
    """The names that some integral, sum, limit or substitution in `expr` binds."""
    binders = [node for node in walk(expr) if isinstance(node, ExprWithLimits | sp.Limit | sp.Subs)]
    ranges = [limit for node in binders if isinstance(node, ExprWithLimits) for limit in node.args[1:]]
    others = [free_names(node.args[1]) for node in binders if not isinstance(node, ExprWithLimits)]
    return {limit[0].name for limit in ranges if len(limit) > 1}.union(*others)


def listed_names(args: object) -> tuple[object, ...]:
    """The entries of an `args` parameter: a sequence, one symbol, or text such as "a, b" or "a b"."""
    if isinstance(args, str):
        return tuple(args.replace(",", " ").split())
    return tuple(args) if isinstance(args, Iterable) and not isinstance(args, sp.Expr) else (args,)
