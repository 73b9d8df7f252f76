import pickle

import pytest
import sympy as sp

from closedform import read
from closedform.formula.printing import text
from closedform.formula.worker import dumps


@pytest.mark.parametrize("written", ["Subs(x + x + y, x, 1)", "Derivative(x*x, (x, 0))", "Limit(x - x, x, 0, '+')"])
def test_a_pickle_keeps_a_binder_as_written(written):
    formula = read(written)
    copy = pickle.loads(dumps(formula))
    assert copy == formula and type(copy) is type(formula) and text(copy) == text(formula)


def test_substitutions_differ_where_their_points_do():
    assert read("Subs(x, x, 1)") != read("Subs(x, x, 2)")
    assert sp.Add(read("Subs(x**2, x, 2)"), read("Subs(x**2, x, 3)")).doit() == 13
