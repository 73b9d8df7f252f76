"""The values of one variable at which a claim may change: kinks, poles, branch points and the centres of bumps."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from gmpy2 import mpq

from closedform.formula import tree
from closedform.formula.breaks import breaks
from closedform.formula.domain_numbers import height, simplest_between
from closedform.formula.domain_spans import Span
from closedform.formula.domain_zeros import Mark, zeros
from closedform.formula.evaluate import Evaluator
from closedform.formula.tree import Node, Op
from closedform.verify.checking.magnitudes import numbers_in

MOST_TESTS = 12
OFFSETS = (mpq(1, 10**2), mpq(1, 10**12))  # Relative. A scan places a zero to about 1e-19.
NOTABLE_HEIGHT = 12  # A number in the claim that is longer than this is not among the simple values already.


def tests(sides: Sequence[Node], name: str) -> list[Node]:
    """Formulas in the variable alone whose zeros are its landmarks. Breaks come first."""
    found = [test for side in sides for test in _at_ends(side) if name in test.free]
    found += [part for test in found if _is_complex(test) for part in [tree.call(tree.IM, test)]]
    plain = [
        test for test in dict.fromkeys(found) if test.free == {name} and not test.positive and not _has_binder(test)
    ]
    return plain[:MOST_TESTS]


def _at_ends(side: Node) -> list[Node]:
    """Inside an integral or a sum, a break matters where it crosses an end of the range."""
    found = [each.test for each in breaks(side)]
    parts = tree.subtrees(side)
    found += [part.args[part.data.main] for part in parts if part.op is Op.CALL]
    found += [base for part in parts if part.op is Op.MUL for base, weight in part.terms() if weight != 1]
    for binder in (part for part in parts if part.op in tree.BINDERS):
        ends = [end for end in binder.args[1:] if not end.risky]
        found += [
            tree.substitute(test, {binder.data: end}) for test in found if binder.data in test.free for end in ends
        ]
        found += [binder.args[2] - binder.args[1]] * (len(ends) == 2)
    return list(dict.fromkeys(found))


def _has_binder(node: Node) -> bool:
    return any(part.op in tree.BINDERS for part in tree.subtrees(node))


def _is_complex(node: Node) -> bool:
    return any(part.op is Op.MUL and tree.number(-1) in part.args for part in tree.subtrees(node))


def landmarks(sides: Sequence[Node], name: str, spans: Sequence[Span], evaluator: Evaluator) -> list[Mark]:
    """The zeros of the tests inside the spans, nearest to the origin first."""
    grid = sorted({place for span in spans for place in Span(span.low, span.high).grid()})
    found = {mark.near: mark for test in tests(sides, name) for mark in zeros(test, name, grid, evaluator)}
    inside = [mark for mark in found.values() if any(Span(span.low, span.high).covers(mark.near) for span in spans)]
    return sorted(inside, key=lambda mark: abs(mark.near))


def around(marks: Sequence[Mark], spans: Sequence[Span]) -> Iterator[Mark]:
    """A value between each two neighbouring landmarks, then each landmark with values on both sides of it."""
    if marks and spans[0].integer:
        yield from (Mark.at(round(mark.near) + step) for mark in marks for step in (0, 1, -1))
    elif marks:
        cuts = sorted({mark.near for mark in [*marks, *(end for span in spans for end in span.ends)]})
        gaps = pairwise([cuts[0] - 2 - abs(cuts[0]), *cuts, cuts[-1] + 2 + abs(cuts[-1])])
        yield from map(Mark.at, sorted((simplest_between(*gap) for gap in gaps), key=height))
        yield from (mark for mark in marks if mark.is_named)
        for offset in OFFSETS:
            for mark in marks:
                room = offset * (abs(mark.near) or 1)
                yield Mark.at(simplest_between(mark.near + room / 2, mark.near + room))
                yield Mark.at(simplest_between(mark.near - room, mark.near - room / 2))


def notable_numbers(sides: Sequence[Node]) -> list[Mark]:
    """The claim's own larger numbers, where a bound that it states is likely to be reached."""
    notable = dict.fromkeys(abs(number) for number in numbers_in(sides) if NOTABLE_HEIGHT < height(number) < 10**12)
    return [Mark.at(value) for number in notable for value in (number, 2 * number + 1, -number - 1, 1 / number)]
