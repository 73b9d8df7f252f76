"""Plain text as people write it by hand, with products that have no sign. They are read only where that is clear."""

import re
from functools import cached_property
from itertools import pairwise

from closedform.formula.names import INDEX_LETTERS, free_names, is_letter
from closedform.formula.reading import calls, pasted
from closedform.formula.reading.grammar import SLASH, Grammar
from closedform.formula.reading.notation import CONSTANTS
from closedform.formula.reading.tokens import Token

LONGEST_RUN = 3  # More letters than this in a row are a name.
_NOT_PYTHON = re.compile(rf"[\^{pasted.RAISED}]|\b[0-9]+[a-df-z(]|\b[a-z]\(|\)\(")
_NOT_A_FACTOR = re.compile(r"0[A-Za-z]|[0-9.]+[jJ]$")  # Python's 0x1f and 2j.
_WITHOUT_BRACKETS = re.compile(r"(?:sin|cos|tan|ln|sqrt)[0-9]*[xyz]")
_SUBSCRIPTED_PAIR = re.compile(r"(?:[A-Za-z]_[0-9i-n]){2,}")  # As in n_1n_2.
_TAKES_BRACKETS = ("(", "[", "'")


class Handwriting(Grammar):
    """The judgements that the plain parser needs about such text."""

    def check_juxtaposition(self, after_slash: bool) -> None:
        left, right = self.peek(-1), self.token
        glued = left.end == right.start
        if after_slash:
            raise self.error(SLASH)
        if right.kind == "number" or (glued and left.kind == "number" and _NOT_A_FACTOR.match(left.text + right.text)):
            raise self.error("an operator is missing here: write * for a product")
        if glued and self.written(left) in ("Δ", "∆") and not self.notation.knows("Delta"):
            raise self.error("this may be an increment or a product: use a name such as dx, or write Δ*x", left)
        if (glued and self.peek(-2).text == "**" and right.kind == "name") or self.after_signed_exponent():
            raise self.error("it is unclear how far the exponent reaches: write x^(2*y) or x^2*y")
        for token in (left,) if self.peek().text in _TAKES_BRACKETS else (left, right):
            self._check_one_factor(token)

    def after_signed_exponent(self) -> bool:
        return self.peek(-2).text in ("+", "-") and self.peek(-3).text == "**"

    def _check_one_factor(self, token: Token) -> None:
        name = token.text
        if token.kind != "name" or name in CONSTANTS or self.notation.is_variable(name) or self.letters(name):
            return
        if calls.is_known(name) and (name == "Gamma" or not is_letter(name)):
            raise self.error(f"a function needs brackets, as in {name}(x)", token)
        if not is_letter(name):
            raise self.error(f"it is unclear whether {name} is one name: write * between all factors", token)

    def may_be_factorial(self) -> bool:
        """At a != sign: as in n!=n*(n-1)!, but not in s!=1."""
        last, after_operand = self.peek(-1), self.peek(2 + (self.peek().text == "-"))
        if last.end < self.token.start or self.written(self.token) != "!=":
            return False
        lone = after_operand.text in ("", ")", ",", "and", "or", "|")
        return self.peek().start > self.token.end or not lone or last.kind == "number"

    def is_factor(self, token: Token) -> bool:
        """Whether a name before a bracket is a variable, as in n(n + 1): it also stands alone, or is declared."""
        name = token.text
        if (calls.is_known(name) and self.written(token) not in ("γ", "β")) or not is_letter(name):
            return False
        certain = name == "pi" or name in self._names or self.notation.is_variable(name)
        return certain and self.peek(2).text not in (")", ",")

    def is_run_of_factors(self, name: str) -> bool:
        """Whether a name before a bracket is a product, as in np(1 - p)."""
        return bool(self.letters(name)) and self.peek(2).text in ("+", "-")

    def letters(self, name: str) -> list[str]:
        """The factors of xy in text without *, where each letter also stands alone or belongs to a distribution."""
        if "*" in self.source or len(name) > LONGEST_RUN or not name.isalpha() or self._is_one_name(name):
            return []
        laws = dict(self.notation.distributions)
        return list(name) if self._names.union(laws, *map(free_names, laws.values())).issuperset(name) else []

    def check_one_name(self, token: Token) -> None:
        """Refuse the first name of ax^2 + bx + c, a_nx^n, ae^x and sinx."""
        name = token.text
        if "*" not in self.source and _WITHOUT_BRACKETS.fullmatch(name) and not self.notation.knows(name):
            raise self.error("a function needs brackets, as in sin(x)", token)
        if "*" not in self.source and _SUBSCRIPTED_PAIR.fullmatch(name) and not self.notation.knows(name):
            raise self.error(f'{name} may be one name or a product: write * or declare "{name} real"', token)
        if not self._is_handwritten:
            return
        others = (other for other in self._names - {name} if len(other) == 1 or self._is_pair(other))
        shared = self._is_pair(name) and any(set(name) & set(other) for other in others)
        suffix = name.partition("_")[2]
        glued = len(suffix) > 1 and suffix[0] in INDEX_LETTERS and suffix[1] in "xyz" and not self.notation.knows(name)
        scaled_exp = name[1:] == "e" and self.token.text == "**" and self.peek().kind != "number"
        if shared or glued or (scaled_exp and not self.notation.knows(name)):
            fix = f'write * between factors, or declare "{name} real"'
            raise self.error(f"it is unclear whether {name} is one name or a product: {fix}", token)

    def _is_pair(self, name: str) -> bool:
        return len(name) == 2 and name.isalpha() and name.islower() and self._may_be_several(name)

    def _may_be_several(self, name: str) -> bool:
        return self._is_handwritten and not self._is_one_name(name)

    def _is_one_name(self, name: str) -> bool:
        return name in CONSTANTS or is_letter(name) or self.notation.knows(name)

    @cached_property
    def _names(self) -> set[str]:
        """Those that occur without arguments or indices."""
        pairs = pairwise(self.tokens)
        return {one.text for one, after in pairs if one.kind == "name" and after.text not in _TAKES_BRACKETS}

    @cached_property
    def _is_handwritten(self) -> bool:
        """Whether the text has no * at all, and some form that Python lacks."""
        marks = () if "*" in self.source else _NOT_PYTHON.findall(self.source)
        return any(mark.removesuffix("(") not in self.notation.functions for mark in marks)
