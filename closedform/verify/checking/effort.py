"""How hard a problem is searched. Budgets are counts, so runs repeat exactly; time is only a backstop."""

import math
from dataclasses import dataclass, replace

from closedform.formula import tree
from closedform.formula.tree import Node, Op
from closedform.verify.checking.comparison import Precision

# Arb evaluates these quickly at any precision and at any size of argument.
ELEMENTARY = frozenset(
    ["exp", "log", "log1p", "expm1", "sin", "cos", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "Abs", "floor", "re", "im"]
    + ["erf", "erfc", "gamma", "rgamma", "loggamma", "digamma"]
)


@dataclass(frozen=True)
class Effort:
    precision: Precision
    deep: Precision  # For one ordinary point, or for a claim between constants.
    ordinary: int  # Points with nothing special about them.
    simple: int  # Points whose coordinates are short numbers or ends.
    mixed: int  # Points whose coordinates are of all kinds.
    lines: int  # Along which one variable is swept.
    per_line: int  # Simple values and landmarks on each.
    decades: tuple[int, ...]  # How closely the ends, zero and infinity are approached,
    far_decades: tuple[int, ...]  # and how closely once the rest is safely done.
    descent: int  # Evaluations for minimising a margin.
    listed: int  # A finite domain of no more points is checked at all of them.

    @property
    def is_cheap(self) -> bool:
        return self.descent > DEAR.descent

    def shared(self, problems: int) -> "Effort":
        """The part for one of several problems. Together they get somewhat more than one would alone."""
        share = problems**-0.75
        counts = {name: math.ceil(getattr(self, name) * share) for name in _SHARED}
        return (
            replace(self, **counts)
            if problems == 1
            else replace(
                self, **counts, deep=self.precision, decades=self.decades[-1:], far_decades=self.far_decades[:1]
            )
        )


_SHARED = ("ordinary", "simple", "mixed", "lines", "per_line", "listed")

CHEAP = Effort(
    Precision(20, 40, 1500), Precision(20, 300, 1500), 16, 64, 48, 8, 48, (1, 2, 3), (6, 12, 30, 100, 1000), 300, 1000
)
SPECIAL = replace(
    CHEAP,
    precision=Precision(20, 30, 500),
    deep=Precision(20, 120, 500),
    simple=48,
    mixed=32,
    per_line=32,
    far_decades=(6, 12),
    descent=150,
)
SUMMED = replace(SPECIAL, simple=32, mixed=12, decades=(1, 2), far_decades=(3,), descent=40, listed=300)
DEAR = Effort(Precision(12, 18, 70), Precision(12, 40, 70), 8, 10, 4, 4, 8, (1, 2), (4,), 40, 40)
NESTED = Effort(Precision(6, 8, 14), Precision(6, 8, 14), 3, 2, 0, 1, 2, (1,), (), 0, 6)

CONSTANTS = {
    CHEAP: Precision(30, 3000, 30_000),
    SPECIAL: Precision(30, 1000, 5000),
    SUMMED: Precision(30, 1000, 5000),
    DEAR: Precision(15, 320, 1000),
    NESTED: Precision(6, 20, 30),
}


def effort_for(*sides: Node) -> Effort:
    """The budget that suits what one evaluation of these sides costs."""
    parts = [part for side in sides for part in tree.subtrees(side)]
    if depth := max(map(_depth, sides)):
        return DEAR if depth == 1 else NESTED
    if any(part.op in tree.BINDERS for part in parts):
        return SUMMED
    return CHEAP if all(part.data.name in ELEMENTARY for part in parts if part.op is Op.CALL) else SPECIAL


def _depth(node: Node) -> int:
    """How many infinite processes are nested, each run afresh for every step of the one around it."""
    depths: dict[Node, int] = {}
    for part in tree.subtrees(node):
        inner = [depths[arg] for arg in part.args]
        endless = (
            any(tree.INFINITY in tree.subtrees(end) for end in part.args[1:])
            if part.op in (Op.SUM, Op.PRODUCT)
            else False
        )
        own = part.op is Op.INTEGRAL or endless
        moving = (
            [depths[each] for each in tree.subtrees(part.args[0], part.data) if each.op in tree.BINDERS] if own else []
        )
        depths[part] = max(*inner, own + max(moving, default=0), part.op is Op.LIMIT, 0)
    return depths[node]
