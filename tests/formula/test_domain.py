from fractions import Fraction
from random import Random

import pytest
import sympy as sp
from gmpy2 import mpq

from closedform.formula.conditions import read_conditions
from closedform.formula.domain import Domain, EmptyDomain
from closedform.formula.domain_numbers import simplest_between
from closedform.formula.domain_spans import generic, ordinary, simple
from closedform.formula.errors import Undecided


def domain_of(where):
    conditions = read_conditions(where)
    names = sorted({symbol.name for relation in conditions.relations for symbol in relation.atoms(sp.Symbol)})
    return Domain(names, conditions.relations, conditions.integers, conditions.complexes), conditions


@pytest.mark.parametrize(
    "where",
    [
        ["0 < x < pi/2"],
        ["0 < x < 10**-40"],
        ["x**2 < a**2"],
        ["x**2 + y**2 = 1", "y > x"],
        ["1/p + 1/q = 1", "p > 1"],
        ["0 < a < b < c < d < 1"],
        ["(x - 100)**2 + (y - 200)**2 < 10**-4"],
        ["sin(x) > 1/2"],
        ["n, k integer", "0 <= k <= n", "Mod(n, 3) = 1"],
        ["z complex", "Abs(z) < 1", "re(z) > 0"],
    ],
    ids=str,
)
def test_drawn_points_are_exact_varied_and_inside(where):
    (domain, conditions), rng = domain_of(where), Random(0)
    points = [domain.sample(rng, draw) for draw in (ordinary, simple, generic(4)) for _ in range(5)]
    assert len({tuple(point.values()) for point in points}) > 5
    for point in points:
        values = {sp.Symbol(name): value for name, value in point.items()}
        assert not any(value.has(sp.Float) for value in point.values())
        assert all(point[name].is_Integer for name in conditions.integers)
        for relation in conditions.relations:
            assert relation.func(sp.expand((relation.lhs - relation.rhs).doit().subs(values)), 0) is sp.true


def test_a_contradiction_is_bad_input_but_a_hard_equation_is_not():
    with pytest.raises(EmptyDomain, match="x > y, y > x"):
        domain_of(["x > y", "y > x"])
    with pytest.raises(Undecided):
        domain_of(["x, y integer", "x**2 - 61*y**2 = 1", "y > 0"])


def test_simplest_between_has_the_least_denominator():
    rng = Random(0)
    for _ in range(200):
        low = Fraction(rng.randint(-300, 300), rng.randint(1, 60))
        high = low + Fraction(1, rng.randint(1, 200))
        least = next(q for q in range(1, 500) if Fraction(low * q // 1 + 1, q) < high)
        found = simplest_between(mpq(low), mpq(high))
        assert low < Fraction(int(found.numerator), int(found.denominator)) < high and found.denominator == least
