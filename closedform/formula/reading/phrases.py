"""The shapes that one entry of `where` can have, found before any formula in it is read."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import sympy as sp

from closedform.formula.errors import InputError
from closedform.formula.reading import calls, nodes
from closedform.formula.reading.text import checked
from closedform.formula.reading.tokens import Unreadable

Reader = Callable[[str], sp.Basic]

_SIGNS = {"positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<=", "nonzero": "!="}
_REMAINDERS = {"even": 0, "odd": 1}
_KINDS = ("real", "integer", "complex", "function", "indexed", "matrix", "constant", "variable")
_SYNONYMS = {"matrices": "matrix", "natural": "positive integer", "even": "even integer", "odd": "odd integer"}
_WORD = "|".join([*_SIGNS, *_SYNONYMS, *(f"{kind}s?" for kind in _KINDS), "numbers?"])
_DECLARATION = re.compile(rf"(.+?)(?: (?:is|are))?(?: an?(?= ))??((?: (?:{_WORD}))+)")
_NUMBER_SETS = {"R": "real", "Z": "integer", "C": "complex", "N": "integer"}
_SET_SIGNS = {"+": "positive", ">0": "positive", "-": "negative", "<0": "negative", ">=0": "nonnegative"}
_SET_SIGNS |= {"<=0": "nonpositive"}
_RAYS = {">=": "[{}, oo)", ">": "({}, oo)", "<=": "(-oo, {}]", "<": "(-oo, {})"}
_RUNS = {"positive": (1, "<"), "nonnegative": (0, "<"), "negative": (-1, ">"), "nonpositive": (0, ">")}
_NATURALS = {"": "positive", "*": "positive", "0": "nonnegative"}  # Without a mark, N starts at 1.
_RELATION = re.compile(
    r"[<>=!]=|[<>=≤≥≠⩽⩾∈∉~∼]|\\(?:[lgn]eq?(?:slant)?|[lg]t|in|sim)(?![A-Za-z])|\bin\b|^(?:Eq|Ne|[LG][te]|And|Or|Not)\("
)
_DIRECTED = re.compile(r"[<>≤≥⩽⩾]|\\[lg][et]")
_MEMBER = re.compile(r"(.+?)(?:\\in(?![A-Za-z])|∈| in )(.+)")
_OUTSIDER = re.compile(r"(.+?)∉(.+)")
_WITHOUT = re.compile(r"(.+?)(?:\\(?:setminus|backslash|smallsetminus)|∖)(.+)")
_BOUNDED_SET = re.compile(r"(.)(>=|<=|>|<)(-?[0-9]{1,9})")
_LAW = re.compile(r"([^<>=]+?)(?:\\sim(?![A-Za-z])|[~∼])([^<>]+[)\]])")
_DOTS = re.compile(r"\\[lc]?dots[bc]?|\.\.\.|…")
_LISTING = re.compile(r"([^<>=!]+?)(=|!=|≠|\\neq?(?![A-Za-z])|(?:\\in|∈| in )(?= ?\\?\{))([^<>=]+)")
_FOLLOWS, _SQUARE, _DEGREES = r"(\\sim|[~∼]) ?", r"\^(?:2|\{2\})", r"(\{[^{}]+\}|\\[a-z]+\b|\w)"
_TIDYING = (
    (r"\\(?:text|textrm|mbox|hbox) ?\{([^{}]*)\}|\\mathrm ?\{ ?(" + _WORD + r") ?\}", r" \1\2 "),
    (r"\\mathbin ?\{\\operatorname ?\{(and|or)\}\}", r" \1 "),
    (r"\\land(?![A-Za-z])", " and "),
    (r"\\notin(?![A-Za-z])|\\not ?\\in(?![A-Za-z])| not in ", " ∉ "),
    (r"(?<=[RZNC]) \\ (?=\\?\{)", " ∖ "),
    (r"\$|\\[()\[\]]|\\[,;:! ]|\\q?quad|\\(?:left|right|[bB]igg?[lr]?)(?=[][()]|\\[{}])", " "),
    (_FOLLOWS + r"\\chi ?" + _SQUARE + "_" + _DEGREES, r"\1 \\mathrm{ChiSquared}(\2)"),
    (_FOLLOWS + r"\\chi ?_" + _DEGREES + _SQUARE, r"\1 \\mathrm{ChiSquared}(\2)"),
    (_FOLLOWS + r"\\chi ?" + _SQUARE + r"(?=\()", r"\1 \\mathrm{ChiSquared}"),
    (_FOLLOWS + "t_" + _DEGREES + r"(?! ?\()", r"\1 \\mathrm{StudentT}(\2)"),
    (r"non-(?=negative|positive|zero)", "non"),
    (r"\s+", " "),
    (r"^ ?(?:for all|for|if|where|with|\\forall|∀) |(?<!\.\.)[.,;] ?$", ""),
)


@dataclass(frozen=True)
class Phrase:
    """`subjects` are described by `words`, lie in a `domain` or follow a `family`. Or this is a `relation`."""

    subjects: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    domain: str = ""
    members: tuple[str, ...] = ()
    beyond: tuple[int, str] | None = None  # A run of whole numbers to avoid.
    outside: str = ""  # An interval to avoid.
    family: str = ""
    relation: str = ""

    def statements(self, read: Reader) -> Iterator[sp.Basic]:
        if self.relation:
            yield read(self.relation)
        for subject in self.subjects:
            yield from (_described(read(subject), word) for word in self.words if word in _SIGNS | _REMAINDERS)
            if self.members:
                yield nodes.connected(sp.Or, [nodes.chain([read(subject), read(one)], ["="]) for one in self.members])
            if self.beyond:
                yield _avoiding(read(subject), *self.beyond)
            if self.outside:
                yield _outside(read(subject), self.outside, read)
            if self.domain:
                yield _within(read(subject), self.domain, read)


@lru_cache(maxsize=1024)
def phrases(entry: str) -> tuple[Phrase, ...]:
    """An entry may list several conditions, and "a, b > 0" has two subjects."""
    text = checked(entry)
    for pattern, replacement in _TIDYING:
        text = re.sub(pattern, replacement, text)
    clauses = _clauses(text)
    for clause, following in pairwise(clauses):
        if _is_open_ended(clause) and len(_RELATION.findall(following)) == 1 and following[0] not in "-0123456789":
            raise InputError(f"It is unclear which bounds apply to which names in {entry!r}. Give each on its own.")
    return tuple(phrase for clause in clauses for phrase in _phrases(clause, entry))


def _is_open_ended(clause: str) -> bool:
    """As the first half of "0 < x, y < 1" is."""
    return clause[:1] in "-0123456789" and len(_RELATION.findall(clause)) == 1 and bool(_DIRECTED.search(clause))


def _clauses(text: str) -> list[str]:
    """The comma-separated parts, each joined with the subjects before it and the list of values after it."""
    clauses: list[list[str]] = []
    waiting: list[str] = []
    for part in _parts(text):
        if _is_complete(part):
            clauses.append([*waiting, part])
            waiting = []
        elif clauses and (_DOTS.search(part + clauses[-1][-1]) or part[:1] in "-0123456789") and not waiting:
            clauses[-1].append(part)
        else:
            waiting.append(part)
    *others, last = clauses or [[]]
    return [", ".join(clause) for clause in [*others, last + waiting]]


def _is_complete(part: str) -> bool:
    return bool(_RELATION.search(part) or _DECLARATION.fullmatch(part))


def _parts(text: str) -> list[str]:
    """Split at commas and semicolons outside brackets."""
    depth, cuts = 0, [-1]
    for place, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        if character in ",;" and depth == 0:
            cuts.append(place)
    return [text[start + 1 : end].strip() for start, end in pairwise([*cuts, len(text)])]


def _phrases(clause: str, entry: str) -> list[Phrase]:
    if len(conjuncts := _conjuncts(clause)) > 1:
        return [phrase for conjunct in conjuncts for phrase in _phrases(conjunct, entry)]
    if match := _OUTSIDER.fullmatch(clause):
        return _excluded(_subjects(match[1]), match[2].strip(), entry)
    if (match := _MEMBER.fullmatch(clause)) and (sets := _WITHOUT.fullmatch(match[2])):
        return _phrases(f"{match[1]} ∈ {sets[1].strip()}", entry) + _phrases(f"{match[1]} ∉ {sets[2]}", entry)
    if (match := _LISTING.fullmatch(clause)) and _is_list(match[3]):
        values = _parts(_unbraced(match[3]))
        return _listed(_subjects(match[1]), values, match[2].strip() not in ("=", r"\in", "∈", "in"), entry)
    if (match := _DECLARATION.fullmatch(clause)) and not _RELATION.search(clause):
        return [Phrase(_subjects(match[1]), _words(match[2]))]
    if match := _LAW.fullmatch(clause):
        return [Phrase(_subjects(match[1]), family=match[2].strip())]
    if match := _MEMBER.fullmatch(clause):
        return [Phrase(_subjects(match[1]), *_set(match[2].strip()))]
    return [Phrase(relation=relation) for relation in _for_each_subject(clause, entry)]


def _is_list(text: str) -> bool:
    return len(_parts(_unbraced(text))) > 1 or bool(re.fullmatch(r" ?\\?\{[^{}]+\\?\}", text))


def _conjuncts(clause: str) -> list[str]:
    """The parts of "n in Z and x > 0". Relations alone are left to the grammar, which also knows "or"."""
    parts = [part.strip() for part in clause.split(" and ")]
    declares = any(pattern.fullmatch(part) for part in parts for pattern in (_MEMBER, _OUTSIDER, _DECLARATION))
    return parts if declares and " or " not in clause and all(map(_is_complete, parts)) else [clause]


def _excluded(subjects: tuple[str, ...], excluded: str, entry: str) -> list[Phrase]:
    if _unbraced(excluded) != excluded:
        return _listed(subjects, _parts(_unbraced(excluded)), True, entry)
    words, interval = _set(excluded)
    if not words:
        return [Phrase(subjects, outside=interval)]
    if words == ("integer",) and not interval:
        return [Phrase(subjects, beyond=(0, ""))]
    if words[0] != "integer" or interval or words[1] not in _RUNS:
        raise InputError(f"Cannot read the set to avoid in {entry!r}. List it, as in {{0, -1, ...}}.")
    return [Phrase(subjects, beyond=_RUNS[words[1]])]


def _for_each_subject(clause: str, entry: str) -> list[str]:
    *others, last = _parts(clause)
    signs = list(_RELATION.finditer(last))
    if others and len(signs) != 1:
        raise InputError(f"Cannot read the list in the condition {entry!r}. Give each relation on its own.")
    return [*(f"{other} {last[signs[0].start() :]}" for other in others), last]


def _subjects(text: str) -> tuple[str, ...]:
    return tuple(_parts(text.replace(" and ", ", ")))


def _words(text: str) -> tuple[str, ...]:
    words = " ".join(_SYNONYMS.get(word, word.removesuffix("s")) for word in text.split())
    return tuple(word for word in words.split() if word != "number") or ("real",)


def _set(written: str) -> tuple[tuple[str, ...], str]:
    """The words for a set such as R, ℕ₀ or \\mathbb{Z}_{>1}, and the interval that it lies in or is."""
    text = re.sub(r"\\leq?|≤", "<=", written)
    text = re.sub(r"\\geq?|≥", ">=", unicodedata.normalize("NFKC", text).replace(r"\ast", "*").replace("−", "-"))
    text = re.sub(r"\\math(?:bb|bf|rm)|[{}^_ ]", "", text)
    kind, mark = _NUMBER_SETS.get(text[:1]), text[1:]
    sign = (_SET_SIGNS | _NATURALS if text[:1] == "N" else _SET_SIGNS).get(mark)
    if kind and not sign and (bounded := _BOUNDED_SET.fullmatch(text)):
        return (kind,), _RAYS[bounded[2]].format(bounded[3])
    if not kind or (mark and not sign):
        return (), written
    return (kind, sign) if sign else (kind,), ""


def _unbraced(text: str) -> str:
    braced = re.fullmatch(r"\\?\{(.*?)\\?\}", text.strip())
    return braced[1] if braced else text


def _listed(subjects: tuple[str, ...], values: list[str], excluded: bool, entry: str) -> list[Phrase]:
    """As in x = 1, 2 and n = 0, 1, ... and i = 1, ..., k and z != 0, -1, -2, ..."""
    dots = next((place for place, value in enumerate(values) if _DOTS.fullmatch(value)), None)
    if dots is None and not excluded:
        return [Phrase(subjects, members=tuple(values))]
    if dots is None:
        return [Phrase(relation=f"{subject} != {value}") for subject in subjects for value in values]
    start, last = [int(value) for value in values[:dots] if re.fullmatch(r"-?[0-9]{1,9}", value)], values[dots + 1 :]
    steps = {after - before for before, after in pairwise(start)} or {1}
    if not start or len(start) < dots or steps not in ({1}, {-1}) or len(last) > (not excluded and steps == {1}):
        raise InputError(f"Dots are read only after consecutive whole numbers, unlike in {entry!r}.")
    if excluded:
        return [Phrase(subjects, beyond=(start[0], "<" if steps == {1} else ">"))]
    upward = f"[{start[0]}, {last[0]}]" if last else f"[{start[0]}, oo)"
    return [Phrase(subjects, ("integer",), domain=upward if steps == {1} else f"(-oo, {start[0]}]")]


def _avoiding(subject: sp.Basic, first: int, side: str) -> sp.Basic:
    """Not a whole number from `first` on: it lies on the other `side`, if there is one, or is not whole."""
    fractional = nodes.chain([calls.call("floor", [subject]), subject], ["!="])
    return nodes.connected(sp.Or, [*([nodes.chain([subject, sp.Integer(first)], [side])] if side else []), fractional])


def _outside(subject: sp.Basic, interval: str, read: Reader) -> sp.Basic:
    """Not in the interval. That includes every number that is not real."""
    unreal = nodes.chain([calls.call("im", [subject]), sp.S.Zero], ["!="])
    inside = nodes.connected(sp.And, _within(subject, interval, read).args or [sp.true])
    return nodes.connected(sp.Or, [unreal, calls.call("Not", [inside])])


def _described(subject: sp.Basic, word: str) -> sp.Basic:
    if word in _SIGNS:
        return nodes.chain([subject, sp.S.Zero], [_SIGNS[word]])
    return nodes.chain([calls.call("Mod", [subject, sp.Integer(2)]), sp.Integer(_REMAINDERS[word])], ["="])


def _within(subject: sp.Basic, domain: str, read: Reader) -> sp.Basic:
    ends = _parts(domain[1:-1])
    if len(ends) != 2 or domain[0] not in "([]" or domain[-1] not in ")[]":
        raise Unreadable("a set is an interval such as (0, 1], a list such as {1, 2}, or one of R, Z, N and C")
    low, high = map(read, ends)
    above = [] if low is -sp.oo else [nodes.chain([subject, low], [">=" if domain[0] == "[" else ">"])]
    below = [] if high is sp.oo else [nodes.chain([subject, high], ["<=" if domain[-1] == "]" else "<"])]
    return sp.Tuple(*above, *below)
