"""The plain-text grammar: SymPy's names, Python's operators, and the everyday forms 2x, n! and |x|."""

import re
from typing import Any

import sympy as sp

from closedform.formula.build import bare
from closedform.formula.names import INDEX_LETTERS, SHAPES, free_names, is_letter
from closedform.formula.reading import calls, nodes, pasted
from closedform.formula.reading.grammar import RADICAL
from closedform.formula.reading.handwriting import Handwriting
from closedform.formula.reading.moments import MOMENTS, moment
from closedform.formula.reading.notation import Notation
from closedform.formula.reading.tokens import Token

_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>(?!(?:and|or)\b)[A-Za-z][A-Za-z0-9_]*)"
    r"""|(?P<string>(?<=[,=\s])(?:'[-+]{1,2}'|"[-+]{1,2}"))|(?P<sign>\*\*|[<>=!:]=|\.T\b|and|or|\S)"""
)
_SPELLINGS = {"==": "=", ":=": "=", "^": "**", "@": "*", "&": "and"} | SHAPES
_TRUTH = {"True": sp.true, "False": sp.false}
_POSTFIX = ("!", ".T")
_T = sp.Symbol("T")
_GREEK_FUNCTIONS = {"Φ": "normal_cdf", "γ": "lowergamma"}
_HANDWRITTEN_EXP = re.compile(rf"(?<![A-Za-z_])e\s*[\^{pasted.RAISED}]")
_SUMS = ("Sum", "Product", "sum", "summation", "product", "prod")


def tokenize(source: str) -> list[Token]:
    text, places = pasted.as_plain(source)
    new, spell = tuple.__new__, _SPELLINGS.get  # A third of a formula's time would go into Token's own constructor.
    matches = _TOKEN.finditer(text)
    return [new(Token, (m.lastgroup, spell(m[0], m[0]), places[m.start()], places[m.end() - 1] + 1)) for m in matches]


class PlainParser(Handwriting):
    def __init__(self, source: str, notation: Notation) -> None:
        super().__init__(source, tokenize(source), notation)
        self.in_bars = False
        # In e^x the caret shows handwritten habits, in which e is Euler's number. In e**x it is a name like any other.
        self.euler = "e" in source and _HANDWRITTEN_EXP.search(source) and "e" not in notation.variables

    def comparison(self) -> Any:
        node = super().comparison()
        if self.token.text == "|" and isinstance(node, nodes.STATEMENTS):
            self.token = self.token._replace(text="or")
        return node

    def sum(self) -> Any:
        terms = [self.term()]
        while self.token.text in ("+", "-"):
            terms.append(self.term() if self.take().text == "+" else nodes.negative(self.term()))
        if self.token.text == "!=" and self.may_be_factorial():
            raise self.error("this may be a factorial or 'not equal': write n! = ... or n != ...")
        return nodes.total(terms)

    def term(self) -> Any:
        negated = self.accept("-")
        factors, after_slash = [self.signed()], False
        while True:
            if self.token.text in ("*", "/"):
                after_slash = self.take().text == "/"
                factors = nodes.divided(factors, self.signed()) if after_slash else [*factors, self.signed()]
            elif self._juxtaposed(factors[-1]):
                self.check_juxtaposition(after_slash)
                factors.append(self.signed())
            else:
                return nodes.negative(nodes.product(factors)) if negated else nodes.product(factors)

    def _juxtaposed(self, last: Any) -> bool:
        if self.token.text == "|":
            return not self.in_bars and isinstance(last, sp.Expr)
        return self.token.kind in ("name", "number") or self.token.text in ("(", "√")

    def signed(self) -> Any:
        outer = self.depth
        self.descend()
        if self.token.text in ("+", "-"):
            node = nodes.value(self.signed()) if self.take().text == "+" else nodes.negative(self.signed())
        else:
            node = self.atom()
            while self.token.text in _POSTFIX:
                node = self._postfix(node)
            if self.token.text == "**":
                node = self._power(node)
        self.depth = outer
        return node

    def _postfix(self, node: Any) -> sp.Basic:
        self.descend()
        return calls.call("transpose", [node]) if self.accept(".T") else self.factorial(node)

    def _power(self, base: Any) -> sp.Basic:
        self.take()
        exponent = self.signed()
        if exponent == _T and self.notation.matrices and not self.notation.is_variable("T"):
            return calls.call("transpose", [base])
        return self.raised(base, exponent)

    def atom(self) -> Any:
        token = self.token
        if token.kind == "name":
            return self._named(self.take())
        if token.kind == "number":
            return nodes.number(self.take().text)
        if token.kind == "string":
            return self.take().text[1:-1]
        if self.accept("("):
            items = self.arguments(")")
            return items[0] if len(items) == 1 and self.peek(-2).text != "," else self._tuple(items)
        if self.accept("["):
            return self._tuple(self.arguments("]"))
        if self.accept("|"):
            return self._absolute()
        if self.accept("√"):
            return self._radical()
        raise self.unexpected("a value")

    def _tuple(self, items: list[Any]) -> sp.Tuple:
        return bare(sp.Tuple, *(nodes.value(item) if isinstance(item, str) else item for item in items))

    def arguments(self, closer: str, item: Any = None) -> list[Any]:
        outer, self.in_bars = self.in_bars, False
        items = self.items(closer, item)
        self.in_bars = outer
        return items

    def _absolute(self) -> sp.Basic:
        outer, self.in_bars = self.in_bars, True
        inside = self.sum()
        self.expect("|")
        self.in_bars = outer
        return calls.absolute(inside, self.notation)

    def _radical(self) -> sp.Basic:
        self.descend()
        bracketed, radicand = self.token.text in ("(", "|"), self.atom()
        if not bracketed and (self.token.text in ("**", "!") or self._juxtaposed(radicand)):
            raise self.error(RADICAL)
        return calls.call("sqrt", [radicand])

    def _named(self, token: Token) -> Any:
        name = token.text
        if self.token.text == "(":
            return self._called(token)
        if self.accept("["):
            return self._entry(token, self.arguments("]"))
        if name == "E" and self.token.text == "|" and not self.in_bars and self._is_moment(name):
            return moment(name, [self.signed()], self.notation)
        if self.token.text == "'":
            return self._primed(token)
        return self._alone(name)

    def _entry(self, token: Token, indices: list[Any]) -> sp.Basic:
        name = token.text
        if self._is_moment(name):
            return moment(name, indices, self.notation)
        entry = nodes.indexed(name, indices)
        called = name.lower() in calls.TABLE or name in ("sqrt", "Sqrt", "E", "Var")
        if called and not self.notation.knows(name) and not free_names(entry) <= INDEX_LETTERS and _is_wordy(name):
            raise self.error(f'a function takes round brackets; for entries, declare "{name} indexed"', token)
        return entry

    def _alone(self, name: str) -> sp.Basic:
        if len(name) == 1:
            return sp.E if name == "e" and self.euler else self.notation.meaning(name)
        if name in _TRUTH:
            return _TRUTH[name]
        base, _, suffix = name.rpartition("_")
        if base in self.notation.indexed and name not in self.notation.variables and (indices := _indices(suffix)):
            return nodes.indexed(base, indices)
        if letters := self.letters(name):
            return self._split(letters)
        self.check_one_name(self.peek(-1))
        return self.notation.meaning(name)

    def _split(self, letters: list[str]) -> sp.Basic:
        """Only the last letter takes a power, and the letters cannot be a denominator or an exponent."""
        if self.peek(-2).text in ("/", "**", "√") or self.after_signed_exponent():
            raise self.error("it is unclear what belongs together here: write * and add brackets", self.peek(-1))
        *factors, last = map(self._alone, letters)
        while self.token.text in _POSTFIX:
            last = self._postfix(last)
        return nodes.product([*factors, self._power(last) if self.token.text == "**" else last])

    def _is_moment(self, name: str) -> bool:
        return name in MOMENTS and bool(self.notation.distributions) and not self.notation.knows(name)

    def _called(self, token: Token) -> Any:
        name = _GREEK_FUNCTIONS.get(self.written(token), token.text)
        if token.text in self.notation.functions:
            name = token.text
        elif self.is_factor(token) or (not calls.is_known(name) and self.is_run_of_factors(name)):
            return self._alone(token.text)
        elif not calls.is_known(name) and not self._is_moment(name):
            raise self.error(calls.unknown_function(token.text), token)
        self.take()
        args = self.arguments(")", self._argument_reader(name))
        if name in _SUMS and "_" in self.source:
            self._check_indices(args, token)
        return self._applied(name, args)

    def _applied(self, name: str, args: list[Any]) -> sp.Basic:
        if name in self.notation.functions:
            return calls.user_call(name, args)
        return moment(name, args, self.notation) if self._is_moment(name) else calls.call(name, args)

    def _argument_reader(self, name: str) -> Any:
        return {"Expectation": self._body_or_law, "Limit": self._direction, "limit": self._direction}.get(name)

    def _direction(self) -> Any:
        if self.token.text == "dir" and self.peek().text == "=":
            self.seek(self.position + 2)
        return self.statement()

    def _body_or_law(self) -> Any:
        if self.peek(-1).text != ",":
            return self.statement()
        self.expect("(")
        name = self.sum()
        self.expect(",")
        law = self._tuple([name, self.family()])
        self.expect(")")
        return law

    def _check_indices(self, args: list[Any], token: Token) -> None:
        """SymPy would take the x_i of Sum(x_i, (i, 1, n)) for a constant."""
        ranges = [limit for limit in args[1:] if isinstance(limit, sp.Tuple) and limit]
        bound = {limit[0].name for limit in ranges if isinstance(limit[0], sp.Symbol)}
        for name in sorted(free_names(nodes.value(args[0])) - self.notation.variables) if bound else ():
            base, _, suffix = name.rpartition("_")
            if base and (suffix in bound or (_indices(suffix) and bound & set(suffix))):
                raise self.error(f'{name} is one name: write {base}[...], or declare "{base} indexed"', token)

    def _primed(self, token: Token) -> sp.Basic:
        order = 0
        while self.accept("'"):
            order += 1
        if not (token.text in self.notation.functions or token.text in calls.TABLE) or not self.accept("("):
            raise self.error(f'a prime needs a function and its argument: declare "{token.text} function"', token)
        point = nodes.value(self.sum())
        self.expect(")")
        return calls.derivative_at(lambda x: self._applied(token.text, [x]), point, sp.Integer(order))


def _is_wordy(name: str) -> bool:
    """Unlike beta and gamma, which are as often variables."""
    return name in ("E", "Gamma") or not is_letter(name)


def _indices(suffix: str) -> list[sp.Expr]:
    """The indices that a subscript such as 1, i or ij stands for, if any."""
    if len(suffix) == 1 and suffix.isdigit():
        return [sp.Integer(int(suffix))]
    return [sp.Symbol(letter) for letter in suffix] if INDEX_LETTERS.issuperset(suffix) and len(suffix) < 3 else []
