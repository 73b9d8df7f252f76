"""A function of one variable, with the equivalent forms that give the tightest bounds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from flint import acb, arb

from closedform.formula import balls, tree
from closedform.formula.balls import INF, NAN, Ball
from closedform.formula.errors import NoValue
from closedform.formula.evaluate import Evaluator
from closedform.formula.lowering import derivative
from closedform.formula.tree import Node, Op
from closedform.verify.calculus.asymptotics import Asymptote, Form
from closedform.verify.calculus.intervals import largest_modulus

LARGE_POWER = 8
THOROUGH = 3
_LOOSE = ("zeta", "elliptic_k", "elliptic_e", "erfinv", "erfcinv", "airyai", "airybi", "re", "im")
_MIDDLE = tree.variable("#middle")


@dataclass(frozen=True)
class Edge:
    """An end of a range that looked regular. If panels crowd towards it, it is treated as singular after all."""

    node: Node
    value: arb
    narrow: arb  # The width of a panel that counts as crowding.


@dataclass(frozen=True)
class Integrand:
    """`place` is the user's variable as a function of ours, for messages. Without `waves`, the oscillation is known to
    be slow or has been dealt with."""

    node: Node
    name: str
    place: Node
    form: Form | None = None  # An enclosure that is tighter than the formula towards a singular end.
    waves: bool = True
    edges: tuple[Edge, ...] = ()

    def of(self, node: Node) -> "Integrand":
        """Another function of the same variable."""
        return Integrand(node, self.name, self.place, self.form if node is self.node else None, self.waves)

    def with_asymptote(self, asymptote: Asymptote | None) -> "Integrand":
        form = asymptote.enclosure if asymptote else None
        return replace(self, form=form) if form and form.node is not self.node else self

    def rewritten(self, rule: Callable[[Node], Node]) -> "Integrand":
        """The same function, where the rule's rewriting holds. It is this very object if nothing changes."""
        node, form = rule(self.node), self.form and replace(self.form, node=rule(self.form.node))
        return self if node is self.node and form == self.form else replace(self, node=node, form=form)

    def at(self, point: Node) -> Node:
        return tree.substitute(self.node, {self.name: point})

    def pulled_back(self, chart: Node, slope: Node) -> "Integrand":
        """The integrand in a new variable, of which the old one is `chart`."""
        moved = {self.name: chart}
        form = self.form and self.form.mapped(lambda node: tree.substitute(node, moved), slope)
        return Integrand(
            self.at(chart) * slope,
            self.name,
            tree.substitute(self.place, moved),
            form if chart.real else None,
            self.waves,
        )

    @cached_property
    def opaque(self) -> bool:
        return tree.is_opaque(self.node, self.name)

    @cached_property
    def phases(self) -> list[Node]:
        """The arguments of the functions in it that can oscillate."""
        calls = (part for part in tree.subtrees(self.node, self.name) if part.op in (Op.CALL, Op.POWER))
        return [part.args[-1] for part in calls if _can_oscillate(part)] if self.waves and not self.opaque else []

    @cached_property
    def needs_form(self) -> bool:
        """Whether it holds gamma or zeta functions, whose cancellations only the asymptotic form shows."""
        return any(
            part.op is Op.CALL and part.data.name.endswith(("gamma", "zeta"))
            for part in tree.subtrees(self.node, self.name)
        )

    @cached_property
    def loose(self) -> bool:
        """Whether it holds a function, such as Bessel's, for which Arb's bounds over wide balls are often useless."""
        calls = (part.data for part in tree.subtrees(self.node, self.name) if part.op is Op.CALL)
        return self.opaque or any(len(function.parameters) > 1 or function.name in _LOOSE for function in calls)

    @cached_property
    def forms(self) -> list[Form]:
        return [self.form, Form(self.node)] if self.form else [Form(self.node)]

    @cached_property
    def centred_forms(self) -> list[Form]:
        forms = (replace(form, node=centred(form.node, self.name)) for form in self.forms)
        return [form for form in forms if form not in self.forms]

    def modulus_between(self, evaluator: Evaluator, low: arb, high: arb, effort: int) -> arb:
        """A bound on a real interval: tighter and dearer with each step of `effort`, up to THOROUGH."""
        best = self.modulus(evaluator, balls.interval(low, high), effort >= THOROUGH)
        if (effort > 1 or not best.is_finite()) and not self.opaque:
            return min(best, largest_modulus(self.node, self.name, evaluator, low, high))
        return best

    def modulus(self, evaluator: Evaluator, region: Ball, thorough: bool) -> arb:
        """A bound on an interval, or on a complex box where it must be analytic too."""
        analytic = type(region) is acb
        best = INF
        for form in self.forms:
            if self._guarded(evaluator, form, region):
                best = best.min(balls.size(evaluator.function(form.node, (self.name,), analytic)(region)))
                if best.is_finite() and not thorough:
                    break
        for form in self.centred_forms if thorough else ():
            if self._guarded(evaluator, form, region):
                function = evaluator.function(form.node, (self.name, _MIDDLE.data), analytic)
                best = best.min(balls.size(function(region, region.mid())))
        return best

    def _guarded(self, evaluator: Evaluator, form: Form, region: Ball) -> bool:
        guards = (evaluator.function(guard, (self.name,))(region).real > 0 for guard in form.guards)
        return (form.analytic or type(region) is arb) and all(guards)

    def point_functions(self, evaluator: Evaluator, region: arb) -> Iterator[tuple[int, Callable[[arb], Ball]]]:
        """Ways to evaluate at points of the region, with the precision of each: the cheapest first."""
        if self.form and self.form.exact:
            yield evaluator.bits, evaluator.function(self.form.node, (self.name,))
        yield evaluator.bits, self.pointwise(evaluator)
        if self.form and not self.form.exact and self._guarded(evaluator, self.form, region):
            yield evaluator.bits, evaluator.function(self.form.node, (self.name,))
        for factor in (2,) if self.opaque else (2, 4, 8):
            yield factor * evaluator.bits, self.pointwise(evaluator.at_bits(factor * evaluator.bits))

    def pointwise(self, evaluator: Evaluator) -> Callable[[arb], Ball]:
        function = evaluator.function(self.node, (self.name,))
        if self.node.real:
            return function

        def maybe_complex(x: arb) -> Ball:
            value = function(x)
            return value if value.is_finite() else function(acb(x))

        return maybe_complex

    def describe(self, evaluator: Evaluator, point: Node) -> str:
        """Where a value of our variable is, in the user's terms."""
        try:
            place = evaluator.value(tree.substitute(self.place, {self.name: point}))
        except NoValue as failure:
            place = failure.sign * INF if failure.sign else NAN
        name = self.name.rstrip("'")
        if place.is_finite():
            return f"{name} = {0 if balls.has_zero(place) else float(place.real.mid()):.10g}"
        return f"{name} = {'-' * (place < 0)}oo"


def _can_oscillate(node: Node) -> bool:
    if node.op is Op.POWER or node.data is tree.EXP:
        return not node.real
    return bool(node.data.waves or node.data.name in ("airyai", "airybi"))


def centred(node: Node, name: str) -> Node:
    """Steep factors that nearly cancel, as in x^n·exp(-x), as G(m)·exp((log G)'(x)·(x - m)) about the middle m."""
    if node.op is Op.ADD:
        return tree.rebuild(node, [centred(arg, name) for arg in node.args])
    steep, rest = [], []
    for base, exponent in tree.split_product(node)[1].items():
        exponential = base.op is Op.POWER or (base.op is Op.CALL and base.data.name in ("exp", "gamma", "rgamma"))
        if base.free and (exponential or abs(exponent) >= LARGE_POWER):
            steep.append((base, exponent))
        else:
            rest.append((centred(base, name) if base.op is Op.ADD and exponent == 1 else base, exponent))
    if not steep or tree.is_opaque(node, name):
        return node
    slope = tree.add([(_log_slope(base, name), exponent) for base, exponent in steep])
    middle = tree.substitute(tree.multiply(steep), {name: _MIDDLE})
    return tree.multiply(rest) * middle * tree.exp(slope * (tree.variable(name) - _MIDDLE))


def _log_slope(base: Node, name: str) -> Node:
    if base.op is Op.POWER:
        return derivative(base.args[1] * tree.log(base.args[0]), name)
    return derivative(base, name) / base
