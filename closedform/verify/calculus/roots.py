"""The root of a function in a bracket."""

from collections.abc import Callable
from itertools import pairwise

from flint import arb

from closedform.formula import balls, tree
from closedform.formula.balls import INF, Ball
from closedform.formula.breaks import breaks
from closedform.formula.errors import Divergent, Undecided, Undefined
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node

UNIFORM_SAMPLES = 24
OCTAVES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 96, 128, 256, 1024, 4096, 16384)
STEPS_PER_BIT = 4  # Bisection takes one, and the safeguard can waste three.


def end_value(evaluator: Evaluator, node: Node) -> arb:
    """A limit of a range: a real ball, or an infinity."""
    try:
        value = evaluator.value(node)
    except Divergent as infinite:
        if not infinite.sign:
            raise
        return infinite.sign * INF
    if not value.imag.contains(0):
        raise Undecided("a limit of the range is not real")
    if not value.is_finite():
        raise Undecided("a limit of the range could not be evaluated")
    return value.real


def grid(low: arb, high: arb) -> list[arb]:
    """Exact points strictly inside a range, at every scale about its ends and about zero."""
    steps = [arb(2) ** (sign * octave) * 1.0625 for octave in (0, *OCTAVES) for sign in (1, -1)]
    points = [arb(0), *steps, *(-step for step in steps)]
    width = high - low
    unit = width if width.is_finite() else arb(1)
    points += [low + unit * step for step in steps] + [high - unit * step for step in steps]
    points += [low + width * (k + 0.382) / UNIFORM_SAMPLES for k in range(UNIFORM_SAMPLES)]
    inside = sorted(point.mid() for point in points if point.is_finite() and low < point < high)
    return [a for a, b in pairwise([*inside, INF]) if a != b]


def bracketed_root(node: Node, evaluator: Evaluator) -> Ball:
    """`Root(f, (x, a, b))`. The function must change sign once, and be continuous there."""
    body, name = node.args[0], node.data
    low, high = sorted((end_value(evaluator, end) for end in node.args[1:]), key=arb.mid)
    function = evaluator.function(body, (name,))
    ends = [end for end in node.args[1:] if not end.risky and _vanishes_at(evaluator, body, name, end)]
    points = [point for point in (low.upper(), *grid(low, high), high.lower()) if point.is_finite()]
    samples = [(x, value) for x in points if (value := _real(function, x)) > 0 or value < 0]
    brackets = [(a, b) for (a, left), (b, right) in pairwise(samples) if left * right < 0]
    roots = [_continuous(body, name, evaluator, solve(function, *each, evaluator.bits)) for each in brackets[:8]]
    roots = [root for root in roots if root is not None] + [evaluator.value(end) for end in ends]
    if len(roots) > 1:
        raise Undecided(f"the bracket holds more than one root: near {float(roots[0]):.6g} and {float(roots[1]):.6g}")
    if not roots:
        reason = "changes sign only at a pole or jump" if brackets else "does not change sign"
        raise Undecided(f"the function {reason} in the bracket")
    return roots[0]


def _vanishes_at(evaluator: Evaluator, body: Node, name: str, point: Node) -> bool:
    try:
        return bool(evaluator.is_zero(tree.substitute(body, {name: point})))
    except (Divergent, Undefined):
        return False


def _real(function: Callable[[arb], Ball], x: arb) -> arb:
    value = balls.narrowed(function(x))
    return value if type(value) is arb else balls.NAN


def _continuous(body: Node, name: str, evaluator: Evaluator, root: arb) -> arb | None:
    """The root, unless the change of sign is a pole or a jump."""
    function = evaluator.function(body, (name,))
    if root.is_exact():
        return root
    smooth = not tree.is_opaque(body, name) and function(root).is_finite()
    if smooth and not any(
        balls.has_zero(evaluator.function(b.test, (name,))(root)) for b in breaks(body, name) if b.kink
    ):
        return root
    evaluator.evidence.rigorous = False
    far = root.rad() * arb(2) ** (evaluator.bits // 2)
    near_size, far_size = (
        sum(balls.size(function((root.mid() + sign * step).mid())) for sign in (1, -1)) for step in (root.rad(), far)
    )
    return root if near_size * 2**8 < far_size else None


def solve(function: Callable[[arb], Ball], low: arb, high: arb, bits: int) -> arb:
    """A ball over which the function changes sign, as it does from low to high: by secant steps and bisection."""
    rising = _real(function, high) > 0
    (x, value), (last, last_value) = ((point, _real(function, point)) for point in (low, high))
    steps = [INF, INF]
    for _ in range(STEPS_PER_BIT * bits):
        new = (x - value * (x - last) / (value.mid() - last_value.mid())).mid()
        if abs(new - x) < abs(x) * arb(2) ** -bits:
            break
        if (
            low < 0 < high
            or not (low < new < high and abs(new - x) < steps[-2] / 2)
            or high > 4 * low > 0
            or low < 4 * high < 0
        ):
            new = _middle(low, high)
        steps.append(abs(new - x).mid())
        last, last_value, x, value = x, value, new, _real(function, new)
        if value.is_zero():
            return x
        if not (value > 0 or value < 0) or not low < x < high:
            break
        low, high = (low, x) if (value > 0) == rising else (x, high)
    return _bracket_around(function, x, low, high, rising, bits)


def _middle(low: arb, high: arb) -> arb:
    if low < 0 < high:
        return arb(0)
    if high <= 0:
        return -_middle(-high, -low)
    if low.is_zero():
        return (high * high.min(arb(0.5))).mid()
    return ((low * high).sqrt() if high > 4 * low else (low + high) / 2).mid()


def _bracket_around(function: Callable[[arb], Ball], x: arb, low: arb, high: arb, rising: bool, bits: int) -> arb:
    step = (abs(x) if x != 0 else high - low) * arb(2) ** (2 - bits)
    direction = 1 if rising else -1
    growth = 4
    while step < high - low:
        left, right = (x - step).mid(), (x + step).mid()
        if _real(function, left) * direction < 0 and _real(function, right) * direction > 0:
            return balls.interval(left, right)
        step, growth = step * growth, min(growth**2, 2 ** (8 + bits // 16))
    return balls.interval(low, high)
