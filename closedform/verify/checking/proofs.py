"""Symbolic and interval proofs. They are only sought for claims whose numbers already agree."""

from contextlib import suppress
from itertools import product

import sympy as sp
from flint import arb

from closedform.formula import balls, tree
from closedform.formula.domain_charts import SIGNS, Chart
from closedform.formula.errors import NoValue
from closedform.formula.evaluate import Evaluator
from closedform.formula.lifting import to_sympy
from closedform.formula.tree import Node, Op
from closedform.verify.checking.instances import problems
from closedform.verify.checking.scope import Scope

# SymPy's time grows fast with size. Under these sizes it nearly always ends well within the time limit.
LARGEST_TREE = 60
LARGEST_POWER = 12
MOST_BOXES = 1500
BOX_BITS = 64


def proof(scope: Scope) -> str | None:
    """The method that proves the step, in words, or None."""
    problem, *others = problems(scope)
    if others or problem.chosen or not problem.domain.is_complete:
        return None
    methods = set()
    for relation, chart in product(problem.entries.values() or [problem.relation], problem.domain.charts):
        left, right = (problem.domain.lowered(side, chart) for side in relation.args)
        if not (method := _method(left - right, SIGNS[relation.rel_op], chart)):
            return None
        methods.add(method)
    return " and ".join(sorted(methods))


def _method(gap: Node, signs: set[int], chart: Chart) -> str | None:
    if 0 in signs and _vanishes(gap, chart):
        return "algebra"
    if signs == {0}:
        return "induction" if _by_induction(gap, chart) else None
    if _has_sign(gap, chart, signs):
        return "algebra"
    return "interval arithmetic" if _on_boxes(gap, chart, signs) else None


def _symbolic(node: Node, chart: Chart) -> sp.Expr | None:
    """The tree for SymPy, with what the conditions plainly say of each variable, unless it is too large."""
    parts = tree.subtrees(node)
    powers = [weight for part in parts if part.op is Op.MUL for weight in part.weights]
    numbers = [arg.data for part in parts if part.op in (Op.CALL, Op.POWER) for arg in part.args if arg.op is Op.NUMBER]
    if len(parts) > LARGEST_TREE or any(abs(size) > LARGEST_POWER for size in powers + numbers):
        return None
    expr = to_sympy(node)
    return None if expr is None else expr.xreplace({x: _assuming(x.name, chart) for x in expr.free_symbols})


def _assuming(name: str, chart: Chart) -> sp.Expr:
    """The variable as its bound plus or minus a positive symbol, so that SymPy knows its range."""
    spans, facts = chart.line({}, name), {"integer" if name in chart.integers else "real": True}
    for end, side in ((spans[0].low, 1), (spans[0].high, -1)) if len(spans) == 1 and chart.is_algebraic else ():
        if end and end.value.op is Op.NUMBER:
            own = [each.given({name: end.value}) for each in chart.constraints if each.gap.free == {name}]
            closed = all(each.holds(chart.evaluator) for each in own)
            return to_sympy(end.value) + side * sp.Symbol(
                name, **facts, **{"nonnegative" if closed else "positive": True}
            )
    return sp.Symbol(name, **facts)


def _vanishes(gap: Node, chart: Chart) -> bool:
    if gap is tree.ZERO:
        return True
    expr = _symbolic(gap, chart)
    if expr is None or expr == 0:
        return expr is not None
    if expr.has(sp.Piecewise, sp.nan, sp.zoo):
        return False
    plain = sp.expand_log(sp.expand_func(expr) if expr.has(sp.gamma, sp.polygamma, sp.RisingFactorial) else expr)
    waves = plain.atoms(sp.sin, sp.cos, sp.sinh, sp.cosh, sp.tanh)
    return sp.expand(sp.numer(sp.together(plain.xreplace({wave: wave.rewrite(sp.exp) for wave in waves})))) == 0


def _by_induction(gap: Node, chart: Chart) -> bool:
    """For one sum up to an integer variable: the gap is zero at the start, and does not change from n to n + 1."""
    sums = [(arg, weight) for arg, weight in gap.terms() if arg.op is Op.SUM] if gap.op is Op.ADD else []
    if len(sums) != 1:
        return False
    total, weight = sums[0]
    (body, low, high), rest = total.args, gap - total * weight
    name = min(high.free, default="")
    offset = high - tree.variable(name)
    if (
        name not in chart.integers
        or not tree.is_integer(offset)
        or not tree.is_integer(low)
        or name in body.free - {total.data}
    ):
        return False
    step = (
        tree.substitute(rest, {name: tree.variable(name) + 1})
        - rest
        + tree.substitute(body, {total.data: high + 1}) * weight
    )
    plain = Chart(chart.names, {}, (), (), chart.integers, chart.evaluators)
    return _vanishes(tree.substitute(rest, {name: low - 1 - offset}), chart) and _vanishes(step, plain)


def _has_sign(gap: Node, chart: Chart, signs: set[int]) -> bool:
    expr = _symbolic(gap, chart)
    if expr is None or expr.has(sp.nan, sp.zoo):
        return False
    fact = {(1,): "positive", (0, 1): "nonnegative", (-1,): "negative", (-1, 0): "nonpositive"}.get(
        tuple(sorted(signs)), "nonzero"
    )
    forms = (sp.factor, sp.expand) if expr.is_rational_function() else ()
    return any(getattr(form(expr), f"is_{fact}") for form in (sp.S, *forms))


def _on_boxes(gap: Node, chart: Chart, signs: set[int]) -> bool:
    """Cut a bounded domain into boxes until the gap has the right sign on all of each."""
    names = sorted(gap.free)
    lines = [chart.line({}, name) for name in names]
    if (
        gap.risky
        or not 0 < len(names) < 3
        or not chart.is_algebraic
        or not all(line[0].low and line[-1].high for line in lines)
    ):
        return False
    evaluator = Evaluator(BOX_BITS)
    with suppress(NoValue), balls.precision(BOX_BITS):
        function = evaluator.function(gap, names)
        boxes = [
            [evaluator.value(line[0].ends[0].value).union(evaluator.value(line[-1].ends[-1].value)) for line in lines]
        ]
        for _ in range(MOST_BOXES):
            value = function(*(box := boxes.pop()))
            if not (type(value) is arb and ((value > 0) - (value < 0) or None) in signs):
                boxes += _halves(box)
            if not boxes:
                return evaluator.evidence.rigorous
    return False


def _halves(box: list[arb]) -> list[list[arb]]:
    widest = max(range(len(box)), key=lambda axis: box[axis].rad())
    side = box[widest]
    return [[*box[:widest], side.mid().union(end), *box[widest + 1 :]] for end in (side.lower(), side.upper())]
