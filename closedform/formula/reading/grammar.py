"""The part of the grammar that plain text and LaTeX share: conditions, relations and lists."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp

from closedform.formula.build import bare
from closedform.formula.reading import calls, nodes
from closedform.formula.reading.notation import Notation
from closedform.formula.reading.tokens import Cursor, Token

SLASH = "it is unclear how far the denominator reaches: add brackets, as in a/(b*c) or (a/b)*c"
RADICAL = "it is unclear how far the root reaches: add brackets, as in √(2x) or (√2)x"

_PRINTED_NORMALS = ("n", "ncal")
_NORMALS = (*_PRINTED_NORMALS, "normal", "lognormal")
_SHORT_NAMES = {"Binomial": "Bin Binom", "Bernoulli": "Ber Bern", "Poisson": "Po Poi Pois", "Beta": "Be"}
_SHORT_NAMES |= {"Uniform": "U Ucal Unif", "Exponential": "Exp", "StudentT": "t"}
_ABBREVIATIONS = {short: name for name, shorts in _SHORT_NAMES.items() for short in shorts.split()}


class Grammar(Cursor):
    """Recursive descent, with one method for each level of precedence. A subclass reads sums and what is below."""

    def __init__(self, source: str, tokens: Sequence[Token], notation: Notation) -> None:
        super().__init__(source, tokens)
        self.notation = notation

    def formula(self) -> sp.Basic:
        return self.whole(lambda: nodes.finished(self.statement()))

    def statement(self) -> Any:
        groups = [[self.comparison()]]
        while self.token.text in ("and", "or") and self.token.kind == "sign":
            if self.take().text == "or":
                groups.append([])
            groups[-1].append(self.comparison())
        if len(groups) == len(groups[0]) == 1:
            return groups[0][0]
        return nodes.connected(sp.Or, [nodes.connected(sp.And, group) for group in groups])

    def comparison(self) -> Any:
        sides, signs = [self.sum()], []
        while self.token.text in nodes.RELATIONS:
            signs.append(self.take().text)
            sides.append(self.sum())
        return nodes.chain(sides, signs) if signs else sides[0]

    def sum(self) -> Any:
        raise NotImplementedError

    def items(self, closer: str, item: Callable[[], Any] | None = None) -> list[Any]:
        """Up to and including `closer`."""
        items = []
        while not self.accept(closer):
            items.append((item or self.statement)())
            if self.token.text != closer and not self.accept(","):
                raise self.unexpected(f"an operator, ',' or '{closer}'")
        return items

    def factorial(self, node: Any) -> sp.Basic:
        self.expect("!")
        double = self.accept("!")
        if self.token.text == "!":
            raise self.error("factorials of higher order are not read: add brackets")
        return calls.call("factorial2" if double else "factorial", [node])

    def raised(self, base: Any, exponent: Any) -> sp.Basic:
        """A power. That of a matrix keeps its place in a product, so it is not written as a division."""
        if isinstance(exponent, sp.Integer) and exponent.p < 0 and calls.is_matrix(base, self.notation):
            inverse = calls.call("inverse", [base])
            return inverse if exponent.p == -1 else nodes.power(inverse, -exponent)
        return nodes.power(base, exponent)

    def family(self) -> sp.Expr:
        """A call such as Gamma(a, rate=b), kept as data."""
        if not self.token.text[:1].isalpha() or self.peek().text not in ("(", "["):
            raise self.unexpected("a family, such as Gamma(a, b)")
        name = _ABBREVIATIONS.get(self.token.text, self.token.text)
        self.take()
        closer = ")" if self.take().text == "(" else "]"
        self.descend()
        parameters = self.items(closer, self._named_parameter)
        self.depth -= 1
        if name == "StudentT" and len(parameters) == 1 and isinstance(parameters[0], sp.Expr):
            parameters += [sp.S.Zero, sp.S.One]  # The standard one, where the family would keep a location and a scale.
        if name.lower() in _NORMALS and len(parameters) == 2 and isinstance(parameters[1], sp.Expr):
            return self._normal(name, *parameters)
        return calls.user_call(name, parameters)

    def _normal(self, name: str, mean: Any, spread: sp.Expr) -> sp.Expr:
        """The families take a standard deviation, and print has a variance in its place."""
        printed, squared = name.lower() in _PRINTED_NORMALS, _holds_square(spread)
        if printed and (squared or spread == 1):
            return calls.user_call("Normal", [mean, nodes.root(spread, sp.Integer(2)) if squared else spread])
        if printed or squared:
            call = "LogNormal(mu, sigma=...)" if name.lower() == "lognormal" else "Normal(mu, sd=...)"
            raise self.error(f"this may be a variance or a standard deviation: write {call}")
        return calls.user_call(name, [mean, spread])

    def _named_parameter(self) -> Any:
        if not self.token.text[:1].isalpha() or self.peek().text != "=":
            return self._parameter()
        name = self.take().text
        self.take()
        return calls.keyword(name, self._parameter())

    def _parameter(self) -> Any:
        """A value, or the list of families that a mixture takes."""
        inner = self.peek().text
        if self.token.text == "[" and self.peek(2).text == "(" and _is_family(inner):
            self.take()
            return bare(sp.Tuple, *self.items("]", self.family))
        return self.statement()


def _holds_square(node: sp.Basic) -> bool:
    """As σ², σ²/n and a² + b² do."""
    if node.is_Pow:
        return node.args[1] in (2, -2) or (node.args[1] == -1 and _holds_square(node.args[0]))
    return (node.is_Add or node.is_Mul) and any(map(_holds_square, node.args))


def _is_family(name: str) -> bool:
    return name in ("Gamma", "Beta") or (name[:1].isupper() and len(name) > 1 and not calls.is_known(name))
