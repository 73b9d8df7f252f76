"""Rates of growth as t → ∞: t^a, (log t)^a, exp(a·t), exp(a·exp(t)), and their products."""

from functools import cmp_to_key

from flint import arb

from closedform.formula import tree
from closedform.formula.balls import INF
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node, Op


class Monomial:
    """exp(Σ coefficient·basis). Each basis is a monomial that tends to infinity; the fastest comes first."""

    __slots__ = ("terms",)

    def __init__(self, terms: tuple[tuple["Monomial", Node], ...]) -> None:
        self.terms = terms


CONSTANT = Monomial(())
# t, log t, log log t ...: each is the exponential of the next, down to one that is only ever a basis.
LOGS = [Monomial(())]
for _ in range(5):
    LOGS.insert(0, Monomial(((LOGS[0], tree.ONE),)))
T = LOGS[0]


class Scale:
    """Arithmetic on monomials, in which equal ones are one object."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self._known = {monomial.terms: monomial for monomial in (*LOGS[:-1], CONSTANT)}
        self._products: dict[tuple[Monomial, Monomial, int], Monomial] = {}
        self.descending = cmp_to_key(self._compare_terms)

    def _compare_terms(self, a: tuple[Monomial, Node], b: tuple[Monomial, Node]) -> int:
        return self.compare(b[0], a[0])

    def monomial(self, exponent: dict[Monomial, Node]) -> Monomial:
        terms = tuple(sorted((term for term in exponent.items() if self.evaluator.sign(term[1])), key=self.descending))
        if terms not in self._known:
            irrational = any(coefficient.op is not Op.NUMBER for _, coefficient in terms)
            new = Monomial(terms)
            others = (old for old in self._known.values() if irrational and not self.compare(old, new))
            self._known[terms] = next(others, new)
        return self._known[terms]

    def times(self, a: Monomial, b: Monomial, exponent: int = 1) -> Monomial:
        """a·b^exponent."""
        if b is CONSTANT:
            return a
        if (a, b, exponent) not in self._products:
            terms = dict(a.terms)
            for basis, coefficient in b.terms:
                terms[basis] = tree.add(((terms.get(basis, tree.ZERO), 1), (coefficient, exponent)))
            self._products[a, b, exponent] = self.monomial(terms)
        return self._products[a, b, exponent]

    def power(self, a: Monomial, exponent: Node) -> Monomial:
        return self.monomial({basis: coefficient * exponent for basis, coefficient in a.terms})

    def growth(self, a: Monomial) -> int:
        """1 if it tends to infinity, -1 if to zero, 0 for the constant."""
        return self.evaluator.sign(a.terms[0][1]) if a.terms else 0

    def compare(self, a: Monomial, b: Monomial) -> int:
        if a is b:
            return 0
        if LOGS[-1] in (a, b):
            return 1 if b is LOGS[-1] else -1
        sign = self.evaluator.sign
        for (basis, coefficient), (other, rival) in zip(a.terms, b.terms, strict=False):
            if faster := self.compare(basis, other):
                return sign(coefficient) if faster > 0 else -sign(rival)
            if coefficient is not rival and (gap := sign(coefficient - rival)):
                return gap
        shared = min(len(a.terms), len(b.terms))
        return sign(a.terms[shared][1]) if a.terms[shared:] else -sign(b.terms[shared][1]) if b.terms[shared:] else 0

    def pace(self, a: Monomial) -> int:
        """Whether it changes faster than every exp(c·t) (1), like one of them (0), or more slowly than all (-1)."""
        return self.compare(a.terms[0][0], T) if a.terms else -1

    def node(self, a: Monomial, name: str) -> Node:
        if a in LOGS:
            return tree.variable(name) if a is T else tree.log(self.node(LOGS[LOGS.index(a) - 1], name))
        result = tree.ONE
        for basis, coefficient in a.terms:
            if basis in LOGS[1:]:
                result *= self.node(LOGS[LOGS.index(basis) - 1], name) ** coefficient
            else:
                result *= tree.exp(self.node(basis, name) * coefficient)
        return result

    def supremum(self, a: Monomial, start: arb) -> arb:
        """An upper bound for all t ≥ start: infinite unless the monomial is seen to be falling from there on."""
        if a is CONSTANT:
            return arb(1)
        (leading, rate), *others = ((basis, self.evaluator.value(c).real) for basis, c in a.terms)
        offset = arb(0)
        for basis, coefficient in others:
            if coefficient < 0:
                offset += coefficient * self._infimum(basis, start)
            else:
                rate += coefficient * self._ratio(basis, leading, start)
        exponent = (rate * self._infimum(leading, start) + offset).upper()
        return exponent.exp().abs_upper() if rate < 0 and exponent.is_finite() else INF

    def _infimum(self, basis: Monomial, start: arb) -> arb:
        if basis not in LOGS:
            return (1 / self.supremum(self.times(CONSTANT, basis, -1), start)).lower()
        for _ in range(LOGS.index(basis)):
            start = start.log()
        return start.lower() if start > 0 else arb("nan")

    def _ratio(self, slower: Monomial, faster: Monomial, start: arb) -> arb:
        if slower in LOGS and faster in LOGS:
            least = self._infimum(faster, start).max(arb.const_e())
            return least.log() / least if self._infimum(LOGS[LOGS.index(slower) - 1], start) > 0 else INF
        return self.supremum(self.times(slower, faster, -1), start)
