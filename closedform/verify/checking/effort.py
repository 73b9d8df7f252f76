"""How hard a problem is searched. Budgets are counts, so runs repeat exactly; time is only a backstop."""

import math
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from closedform.formula import tree
from closedform.formula.tree import Node, Op
from closedform.verify.checking.binding import nodes
from closedform.verify.checking.comparison import Precision

# Arb evaluates these quickly at any precision and at any size of argument.
ELEMENTARY = {"exp", "log", "log1p", "expm1", "sin", "cos", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh"}
ELEMENTARY |= {"acosh", "atanh", "Abs", "floor", "re", "im", "erf", "erfc", "gamma", "rgamma", "loggamma", "digamma"}
FEWEST_POINTS = 3  # Ordinary ones that a verified claim needs, unless its domain has fewer.
PLAIN_SIZE = 60  # Operations in a claim that gets a whole budget. A longer one gets fewer points.
PLAIN_BINDERS = 1.5  # Likewise its integrals and sums.


@dataclass(frozen=True)
class Effort:
    precision: Precision
    deep: Precision  # For one ordinary point.
    constants: Precision  # For a claim without variables.
    ordinary: int  # Points with nothing special about them.
    simple: int  # Points whose coordinates are short numbers or ends.
    mixed: int  # Points whose coordinates are of all sizes.
    lines: int  # Along which one variable is swept.
    per_line: int  # Simple values and landmarks on each.
    decades: tuple[int, ...]  # How closely the ends, zero and infinity are approached,
    far_decades: tuple[int, ...]  # and how closely once the rest is safely done.
    descent: int  # Evaluations for minimising a margin,
    descent_bits: int  # their precision,
    reach: float  # and how far from zero they go.
    listed: int  # A finite domain of no more points is checked at all of them.
    instances: int  # Sizes that are tried.
    is_cheap: bool = True

    @property
    def is_elementary(self) -> bool:
        """Whether the claim can be evaluated quickly at any size of argument."""
        return self.reach == math.inf

    @property
    def extreme(self) -> Precision:
        """Special functions of extreme arguments are too slow to chase cancellation far."""
        return self.precision if self.is_elementary else replace(self.precision, most=3 * self.precision.wanted)

    def between_constants(self) -> "Effort":
        return replace(self, precision=replace(self.constants, wanted=self.precision.wanted), deep=self.constants)

    def shared(self, parts: float) -> "Effort":
        """The budget for one of several problems, or for a long one."""
        if parts <= 1:
            return self
        changes: dict[str, Any] = {
            name: math.ceil(getattr(self, name) / min(parts, most)) for name, most in _SHARED.items()
        }
        changes["ordinary"] = max(changes["ordinary"], FEWEST_POINTS)
        if parts > 2:
            changes["deep"] = replace(self.deep, wanted=min(self.deep.wanted, 2 * self.precision.wanted))
            changes |= {"decades": self.decades[-1:], "far_decades": self.far_decades[: self.is_cheap]}
        return replace(self, **changes)


# The counts that are shared, each with the most that it is divided by.
_SHARED = {"ordinary": 8, "simple": 6, "mixed": 24, "lines": 8, "per_line": 16, "descent": 3}

CHEAP = Effort(
    Precision(20, 40, 1500), Precision(20, 300, 1500), Precision(30, 3000, 30_000),
    ordinary=16, simple=64, mixed=48, lines=8, per_line=48, decades=(1, 2, 3), far_decades=(6, 12, 30, 100, 1000),
    descent=300, descent_bits=384, reach=math.inf, listed=1000, instances=10,
)  # fmt: skip
SPECIAL = Effort(
    Precision(20, 30, 500), Precision(20, 120, 500), Precision(30, 1000, 5000),
    ordinary=16, simple=48, mixed=24, lines=6, per_line=32, decades=(1, 2, 3), far_decades=(5, 9),
    descent=160, descent_bits=160, reach=200, listed=1000, instances=10,
)  # fmt: skip
SUMMED = replace(SPECIAL, simple=32, mixed=12, decades=(1, 2), far_decades=(3,), descent=40, listed=300)
DEAR = Effort(
    Precision(12, 18, 70), Precision(12, 135, 200), Precision(15, 960, 1500),
    ordinary=8, simple=10, mixed=4, lines=4, per_line=8, decades=(1, 2), far_decades=(4,),
    descent=40, descent_bits=56, reach=50, listed=40, instances=3, is_cheap=False,
)  # fmt: skip
NESTED = Effort(
    Precision(6, 8, 14), Precision(6, 8, 14), Precision(6, 20, 30),
    ordinary=3, simple=3, mixed=0, lines=1, per_line=2, decades=(1,), far_decades=(),
    descent=0, descent_bits=56, reach=50, listed=6, instances=2, is_cheap=False,
)  # fmt: skip


def effort_for(*sides: Node) -> Effort:
    """The budget that suits the kind of work in one evaluation of these sides."""
    parts = [part for side in sides for part in tree.subtrees(side)]
    if depth := max(map(_depth, sides)):
        return DEAR if depth == 1 else NESTED
    if any(part.op in tree.BINDERS for part in parts):
        return SUMMED
    return CHEAP if all(part.data.name in ELEMENTARY for part in parts if part.op is Op.CALL) else SPECIAL


def length(relation: sp.Basic, *sides: Node) -> float:
    """The work in one evaluation, as a multiple of that in a plain claim of the same kind."""
    binders = len({part for side in sides for part in tree.subtrees(side) if part.op in tree.BINDERS})
    return max(1, binders / PLAIN_BINDERS, sum(1 for _ in nodes(relation)) / (PLAIN_SIZE * (1 + 3 * bool(binders))))


def _depth(node: Node) -> int:
    """How many endless processes are nested, each run afresh for every step of the one around it."""
    depths: dict[Node, int] = {}
    for part in tree.subtrees(node):
        depths[part] = max([part.op is Op.LIMIT, *(depths[arg] for arg in part.args)])
        if part.op is Op.INTEGRAL or (part.op in (Op.SUM, Op.PRODUCT) and _is_endless(part)):
            inner = [depths[each] for each in tree.subtrees(part.args[0], part.data) if each.op in tree.BINDERS]
            depths[part] = max(depths[part], 1 + max(inner, default=0))
    return depths[node]


def _is_endless(total: Node) -> bool:
    return any(tree.INFINITY in tree.subtrees(end) for end in total.args[1:])
