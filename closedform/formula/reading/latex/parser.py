"""The LaTeX grammar from sums down to brackets. Names, functions and operators have modules of their own."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from closedform.formula.errors import InputError
from closedform.formula.names import free_names
from closedform.formula.reading import calls, nodes
from closedform.formula.reading.grammar import Grammar
from closedform.formula.reading.latex import (
    calculus,
    functions,
    letters,
    numbers,
    operators,
    primaries,
    scripts,
)
from closedform.formula.reading.latex import vocabulary as words
from closedform.formula.reading.latex.spacing import partners
from closedform.formula.reading.latex.terms import Factor, Span, check_term, multiplied, out_of_reach
from closedform.formula.reading.latex.usage import Usage
from closedform.formula.reading.latex.vocabulary import NAMES
from closedform.formula.reading.notation import Notation
from closedform.formula.reading.tokens import END, Token

_OPERATORS = (r"\sum", r"\prod", r"\int", r"\lim", r"\partial")
_OPERAND_SIGNS = {*words.BRACKETS, *_OPERATORS, r"\frac", r"\binom", r"\sqrt", "√", r"\infty", r"\overline", r"\bar"}


class LatexParser(Grammar):
    """`known` is what an earlier reading found out. Without it, doubts are passed over."""

    def __init__(self, source: str, tokens: list[Token], spaced: set[int], notation: Notation, known: Usage | None):
        super().__init__(source, tokens, notation)
        self.spaced, self.partner = spaced, partners(tokens)
        self.is_final, self.known, self.seen = known is not None, known or Usage(), Usage()
        self.upright_d = any(token.kind == "upright" and token.text == "d" for token in tokens)
        self.in_bars = False
        self.counting: frozenset[str] = frozenset()  # The indices of the sums and products that are open.
        self.integrals = 0  # Those that are open at this level of brackets.
        self.differentials: list[sp.Symbol] = []  # Read, and not yet taken by an integral.

    def doubt(self, cause: str, token: Token | None = None) -> None:
        if self.is_final:
            raise self.error(cause, token)

    def unexpected(self, wanted: str) -> InputError:
        token = self.token
        if token.kind == "prose":
            fix = "give a command its backslash, space out a product, or declare a name"
            return self.error(f"'{token.text[:30]}' is not mathematics that can be read: {fix}")
        if token.text in words.ADVICE and (token.text not in ",;" or self.depth == 0):
            return self.error(words.ADVICE[token.text])
        return super().unexpected(wanted)

    def within(self, span: Span, rule: Callable[[], Any], integrals: int = 0) -> Any:
        """Read exactly the tokens of `span`, as if they stood in brackets, and come back."""
        saved = self.position, self.tokens[span.stop], self.in_bars, self.integrals
        self.tokens[span.stop] = saved[1]._replace(kind="end", text=END)
        self.in_bars, self.integrals = False, integrals
        self.seek(span.start)
        node = rule()
        if self.position != span.stop:
            raise self.unexpected("an operator or the end of the brackets")
        position, self.tokens[span.stop], self.in_bars, self.integrals = saved
        self.seek(position)
        return node

    def inside(self, position: int | None = None) -> Span:
        """The span between the bracket at `position` and its partner."""
        position = self.position if position is None else position
        if position not in self.partner:
            opener = self.tokens[position]
            cause = "this bracket is never closed" if opener.text in words.BRACKETS else "a bracket is needed here"
            raise self.error(cause, opener)
        return range(position + 1, self.partner[position])

    def skip(self) -> Span:
        """Pass over a pair of brackets, to read what is inside later."""
        span = self.inside()
        self.seek(span.stop + 1)
        return span

    def outline(self, span: Span) -> list[int]:
        """The positions in `span` that are not inside further brackets."""
        positions, position = [], span.start
        while position < span.stop:
            positions.append(position)
            position = self.partner.get(position, position) + 1
        return positions

    def texts(self, span: Span | list[int]) -> list[str]:
        return [self.tokens[position].text for position in span]

    def has_sign(self, span: Span) -> bool:
        """Whether the span is a sum or a difference."""
        return bool({"+", "-"} & set(self.texts(self.outline(span)[1:])))

    def value(self, span: Span) -> sp.Expr:
        return nodes.value(self.within(span, self.content))

    def content(self) -> Any:
        r"""What braces can hold: a formula, or two with \over or \choose between them."""
        start, node = self.position, self.statement()
        if self.accept(r"\over"):
            bar, denominator = self.position, self.sum()
            calculus.check_quotient(self, range(start, bar - 1), range(bar, self.position))
            return nodes.quotient(nodes.value(node), denominator)
        return calls.call("binomial", [node, self.sum()]) if self.accept(r"\choose") else node

    def sum(self) -> Any:
        terms: list[Any] = []
        escaped: set[str] = set()
        while not terms or self.token.text in ("+", "-"):
            first, negated = self.token, self.token.text in ("+", "-") and self.take().text == "-"
            factors = self.factors()
            term = scripts.after_bar(self, multiplied(factors), terms)
            if escaped and escaped & free_names(term):
                self.doubt(out_of_reach(min(escaped & free_names(term))), first)
            escaped.update(*(factor.binds for factor in factors))
            terms.append(nodes.negative(term) if negated else term)
        return nodes.total(terms)

    def factors(self) -> list[Factor]:
        """The rest of a term."""
        factors = self.factor()
        while self.token.text in ("*", "/", r"\bmod") or self.at_operand():
            joint = self.take().text if self.token.text in ("*", "/", r"\bmod") else ""
            if not joint:
                numbers.check_juxtaposition(self)
            if joint == "*" and calculus.at_differential(self):
                break
            first, *others = self.factor()
            factors += [first._replace(joint=joint), *others]
        check_term(self, factors)
        return factors

    def at_operand(self) -> bool:
        token = self.token
        if token.text == "|":
            return not self.in_bars and self.peek().text not in ("_", "^")
        if token.kind in NAMES:
            return not calculus.at_differential(self)
        decimal = token.text == "." and self.peek().kind == "digit"
        return token.kind in ("digit", "word", "hyper") or token.text in _OPERAND_SIGNS or decimal

    def factor(self) -> list[Factor]:
        """One factor. An operator such as a sum reads to the end of the term, and hands back what is not its own."""
        outer, token = self.depth, self.token
        self.descend()
        if token.text in ("+", "-"):
            self.take()
            first, *others = self.factor()
            factors = [first._replace(node=nodes.negative(first.node)) if token.text == "-" else first, *others]
        elif token.text in (r"\sum", r"\prod", r"\lim"):
            factors = operators.operator(self)
        elif token.text == r"\int":
            factors = calculus.integral(self)
        elif calculus.at_derivative(self):
            factors = calculus.derivative(self)
        else:
            factors = [self._decorated()]
        self.depth = outer
        return factors

    def _decorated(self) -> Factor:
        start, token, pending = self.position, self.token, len(self.differentials)
        node = self.primary()
        loose = token.text == "{" and isinstance(node, sp.Add) and self.has_sign(self.inside(start))
        if self.token.text in ("^", "_", "!") and (loose or len(self.differentials) > pending or self._is_row(start)):
            self.doubt("it is unclear what this applies to: add brackets")
        if loose and self.tokens[start - 1].text == "-":
            self.doubt("braces do not show in print: put brackets around this sum", token)
        return Factor(scripts.postfixed(self, node, token), token, is_loose=loose)

    def _is_row(self, start: int) -> bool:
        """Whether these are braces around a plain product, as in {2x}^2, which prints as 2x²."""
        inside = range(start + 1, self.partner[start]) if self.tokens[start].text == "{" else range(0)
        tokens = [self.tokens[position] for position in self.outline(inside)]
        plain = all(token.kind in (*NAMES, "digit") or token.text in "-*/" for token in tokens)
        return plain and len(tokens) > 1 and not all(token.kind == "digit" for token in tokens)

    def primary(self) -> Any:
        token = self.token
        if token.kind in NAMES:
            return letters.named(self)
        if token.kind in ("word", "hyper"):
            return functions.applied(self)
        if token.kind == "digit" or (token.text == "." and self.peek().kind == "digit"):
            return numbers.number(self)
        if token.text in primaries.RULES:
            return primaries.RULES[token.text](self)
        if token.text.startswith("\\") and token.text[1:].isalpha() and token.text not in words.ADVICE:
            raise self.error(f"{self.written(token)[:30]} is not a command that can be read here")
        raise self.unexpected("a value")
