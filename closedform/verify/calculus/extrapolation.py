"""Series whose terms have no asymptotic form that we know, summed on the evidence of the terms alone."""

import math
from collections.abc import Callable
from itertools import pairwise

from flint import arb

from closedform.formula import balls
from closedform.formula.balls import Ball
from closedform.formula.errors import Undecided
from closedform.formula.evaluate import Evaluator
from closedform.verify.calculus.ledger import GUARD_BITS

FIRST_TERMS = 16
MOST_TERMS = 2**17
LOOK_AHEAD = (2, 3, 4, 8, 16)  # Multiples of the last index at which a later peak is looked for.
LEAST_GAIN = 0.08  # That of the eighth root of k!. Less may come from terms that oscillate.
LASTING_GAIN = 0.8  # From one doubling to the next. A power's falls to 0.5 of itself, and that of exp(-√k) to 0.71.
SLOW_TERMS = 64  # From here on, terms that fall like a power are extrapolated.
LEAST_DECAY = 1.02  # A power this close to -1 is not told from it.

Terms = Callable[[Evaluator, int], Ball]


def sampled_series(term: Terms, low: int, evaluator: Evaluator, variant: int) -> Ball:
    evaluator.evidence.rigorous = False
    total, scale, done, count = arb(0), arb(0), 0, FIRST_TERMS + max(0, -low) + 3 * variant
    while count <= MOST_TERMS:
        values = [term(evaluator, low + k) for k in range(done, count)]
        total, scale = sum(values, total), max(scale, *(value.abs_lower() for value in values))
        last = max(map(balls.size, values[-len(values) // 4 :]))
        if last * count <= scale * arb(2) ** (GUARD_BITS - evaluator.bits) and scale > 0:
            ahead = {
                factor: max(term(evaluator, low + count * factor + k).abs_lower() for k in (0, 1))
                for factor in LOOK_AHEAD
            }
            if _turns_to_grow([ahead[factor] for factor in (2, 4, 8, 16)], 2 * count):
                raise Undecided("the terms of the sum fall ever more slowly, so it may be only an asymptotic series")
            if max(ahead.values()) <= last:
                return total + arb(0, last * count)
        if count >= SLOW_TERMS and _falls_like_a_power(term, evaluator, low + count):
            return total + _levin(term, evaluator, low + count)
        done, count = count, count + count // 2
    raise Undecided("the terms of the sum have no asymptotic form that is known to us, and do not die away")


def _turns_to_grow(sizes: list[arb], index: int) -> bool:
    """Whether terms at 1, 2, 4 and 8 times the index fall ever more slowly, as those of an asymptotic series do.

    In k!·r^k the logarithm of the terms' ratio gains log 2 with each doubling. In a convergent series the gain fades.
    """
    if not all(size > 0 and size.is_finite() for size in sizes):
        return False
    rates = [float((later / earlier).log()) / (index << n) for n, (earlier, later) in enumerate(pairwise(sizes))]
    first, second = (later - earlier for earlier, later in pairwise(rates))
    return min(first, second) > LEAST_GAIN and second > LASTING_GAIN * first


def _falls_like_a_power(term: Terms, evaluator: Evaluator, index: int) -> bool:
    """Whether the terms keep one sign and are summable, or alternate and fall, with a steady exponent."""
    index += index % 2
    first, second, *later = (term(evaluator, k) for k in (index, index + 1, 2 * index, 4 * index, 8 * index))
    values = [first, *later]
    if any(type(value) is not arb for value in (second, *values)) or not all(value * first > 0 for value in values):
        return False
    powers = [float((a / b).log() / arb.const_log2()) for a, b in pairwise(values)]
    steady = abs(powers[2] - powers[1]) <= 0.6 * abs(powers[1] - powers[0]) + 1e-9
    return steady and 2 * powers[2] - powers[1] > (LEAST_DECAY if first * second > 0 else LEAST_DECAY - 1)


def _levin(term: Terms, evaluator: Evaluator, start: int) -> Ball:
    """The sum from `start` on by Levin's u transformation, if two orders of it agree to half the working digits."""
    order = evaluator.bits // 3 + 8
    sharp = evaluator.at_bits(evaluator.bits + order * (start.bit_length() + 1) // 2 + 2 * order)
    with balls.precision(sharp.bits):
        values = [term(sharp, start + k) for k in range(order + 1)]
        estimates = []
        for n in (order, order - order // 8):
            partial = top = bottom = arb(0)
            for k, value in enumerate(values[: n + 1]):
                partial += value
                weight = (-1) ** k * math.comb(n, k) * arb(start + k) ** (n - 2) / value
                top, bottom = top + weight * partial, bottom + weight
            estimates.append(top / bottom)
    gap = balls.size(estimates[0] - estimates[1])
    if not gap < abs(estimates[0]) * arb(2) ** (-evaluator.bits // 2):
        raise Undecided("the sum converges slowly, and extrapolation does not settle")
    return estimates[0] + arb(0, gap)
