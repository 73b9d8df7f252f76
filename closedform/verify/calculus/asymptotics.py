"""How a formula behaves as t → ∞, with bounds that hold from a stated t onwards."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from flint import acb, arb
from gmpy2 import mpq

from closedform.formula import balls, tree
from closedform.formula.balls import INF, NAN, Ball
from closedform.formula.errors import NoValue
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node, Op
from closedform.verify.calculus.expanding import Expander
from closedform.verify.calculus.monomials import CONSTANT, Monomial
from closedform.verify.calculus.series import FRACTION, Cancelled, Leaf, NoExpansion, Series

# Taylor orders to try in turn, and whether an exponential may be merely bounded.
ATTEMPTS = ((0, False), (2, False), (4, False), (8, False), (2, True))
LATEST_ONSET = 2**14  # In t, the logarithm of the user's variable.


@dataclass(frozen=True)
class Form:
    """An enclosure of a function wherever the guards are positive: on the reals, and off them if `analytic`."""

    node: Node
    guards: tuple[Node, ...] = ()
    analytic: bool = True
    exact: bool = True  # Whether it equals the function, with no remainder.

    def mapped(self, change: Callable[[Node], Node], factor: Node) -> "Form":
        """The form in another variable, times a factor."""
        return replace(self, node=change(self.node) * factor, guards=tuple(map(change, self.guards)))


class Asymptote:
    """The formula as monomial·coefficient, where the coefficient stays bounded."""

    def __init__(self, expander: Expander, series: Series) -> None:
        self._expander, self.scale, self.phases = expander, expander.scale, expander.phases
        self.vanishes = not series
        self.monomial = series[0][0] if series else CONSTANT
        self.coefficient = expander.fold(series, self.monomial)
        self.guards = [guard for guard in dict.fromkeys(expander.guards) if guard.free]
        self.limit = expander.limit(self.coefficient)
        self.span = expander.span(self.coefficient)
        self.growth = -1 if self.vanishes else self.scale.growth(self.monomial)
        self.pace = 1 if self.vanishes else self.scale.pace(self.monomial)

    @property
    def sharp(self) -> bool:
        """Whether the monomial is the formula's true size, and not just a bound."""
        return not balls.has_zero(self.span)

    @property
    def sign(self) -> int:
        return 0 if type(self.span) is acb else (self.span > 0) - (self.span < 0)

    def range(self, start: arb) -> Ball:
        """A ball that holds the coefficient for all t ≥ start, or NaN."""
        ranges = {
            name: FRACTION * self.scale.supremum(leaf.small, start) if leaf.small else _extent(leaf)
            for name, leaf in self._expander.leaves.items()
        }
        if not all(type(value := self._expander.enclose(guard, ranges)) is arb and value > 0 for guard in self.guards):
            return NAN
        return self._expander.enclose(self.coefficient, ranges)

    def supremum(self, weight: Monomial, start: arb) -> arb:
        """A bound on |formula|·weight² for all t ≥ start."""
        size = balls.size(self.range(start))
        if self.vanishes or not size.is_finite():
            return size
        return balls.size(size * self.scale.supremum(self.scale.times(self.monomial, weight, 2), start))

    def onset(self) -> arb:
        """A t beyond which the formula has no features of its own, such as a pole or a peak."""
        start = arb(2)
        while start <= LATEST_ONSET:
            leaves = (leaf.small for leaf in self._expander.leaves.values() if leaf.small)
            settled = all(self.scale.supremum(small, start).is_finite() for small in leaves)
            values = self.range(start)
            if settled and values.is_finite() and not (self.sharp and balls.has_zero(values)):
                return start
            start += max(arb(1), (start / 4).floor())
        return INF

    @cached_property
    def enclosure(self) -> Form:
        """The formula with its large and small factors taken out."""
        name, leaves = self._expander.name, self._expander.leaves
        used = self.coefficient.free.union(*(guard.free for guard in self.guards))
        known = {
            key: self.scale.node(small, name) if (small := leaves[key].small) else leaves[key].formula for key in used
        }
        formulas = {key: formula or tree.ball(_extent(leaves[key])) for key, formula in known.items()}
        coefficient, *guards = (tree.substitute(part, formulas) for part in (self.coefficient, *self.guards))
        exact = not guards and all(formula and formula.op is not Op.BALL for formula in known.values())
        return Form(self.scale.node(self.monomial, name) * coefficient, tuple(guards), all(known.values()), exact)

    def in_linear_variable(self, exponent: int) -> Form:
        """The enclosure as a function of y = exp(t), times y^exponent. It serves for y > 1, and for bounds only."""
        name = self._expander.name
        y = tree.variable(name)
        form = self.enclosure.mapped(lambda node: with_powers(node, name, tree.log(y), y.__pow__), y**exponent)
        return replace(form, guards=(*form.guards, y - 1), exact=False)


def _extent(leaf: Leaf) -> Ball:
    return acb(balls.UNIT, balls.UNIT) if leaf.span.is_zero() else leaf.span


def asymptote(
    node: Node, name: str, evaluator: Evaluator, enough: Callable[[Asymptote], bool] = lambda _: False
) -> Asymptote | None:
    """The behaviour of `node` for large values of the variable, to as many terms as it takes for the leading one not
    to cancel, or until the bound is `enough`. None if no rule applies."""
    best = None
    for order, coarse in ATTEMPTS:
        try:
            expander = Expander(evaluator, name, order, coarse)
            found = Asymptote(expander, expander.expand(node))
        except Cancelled:
            continue
        except (NoExpansion, NoValue):
            break
        if not found.span.is_finite():
            break
        if found.vanishes or not found.span.is_zero() or enough(found):
            return found
        best = found if best is None or not coarse else best
    return best


def with_powers(node: Node, name: str, t: Node, power: Callable[[mpq], Node]) -> Node:
    """The node with `t` for its variable, and `power(rate)` for each exp(rate·variable)."""
    if name not in node.free or node.op is Op.VARIABLE:
        return t if name in node.free else node
    if node.data is tree.EXP and (rate := exponential_rate(node, name)):
        return tree.exp(with_powers(node.args[0] - tree.variable(name) * rate, name, t, power)) * power(rate)
    return tree.rebuild(node, [with_powers(arg, name, t, power) for arg in node.args])


def exponential_rate(node: Node, name: str) -> mpq:
    """The rational coefficient of the variable itself in the exponent of an exponential."""
    exponent = node.args[0]
    return dict(exponent.terms() if exponent.op is Op.ADD else [(exponent, mpq(1))]).get(tree.variable(name), mpq(0))


def exponentially(node: Node, name: str) -> Node:
    """The node as a function of the logarithm of its variable."""
    return tree.substitute(node, {name: tree.exp(tree.variable(name))})
