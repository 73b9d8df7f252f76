"""Lay out the range of an integral: panels where it is regular, and a tail for each singular or infinite end."""

from dataclasses import replace
from itertools import pairwise

from flint import acb, arb

from closedform.formula import tree
from closedform.formula.breaks import breaks
from closedform.formula.errors import Undecided
from closedform.formula.tree import Node
from closedform.verify.calculus.branches import is_regular, linear_root, resolved
from closedform.verify.calculus.integrand import Edge, Integrand
from closedform.verify.calculus.landmarks import landmarks
from closedform.verify.calculus.ledger import Ledger
from closedform.verify.calculus.panels import Panel
from closedform.verify.calculus.roots import end_value
from closedform.verify.calculus.sampled import SampledPanel
from closedform.verify.calculus.tails import End, add_end

# How much narrower than its range a failing panel at an end must be, for the end to be treated as singular.
CROWDED, CROWDED_OPAQUE = 20, 3
DECADES_APART = 1000  # A range with ends in a larger ratio is integrated in the logarithm.


class Ranges:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.evaluator = ledger, ledger.evaluator

    def panel(self, integrand: Integrand, low: arb, high: arb) -> None:
        if integrand.node is not tree.ZERO:
            self.ledger.push((SampledPanel if self.ledger.sampled else Panel)(self, integrand, low, high))

    def stretch(self, integrand: Integrand, low: arb, high: arb) -> None:
        """Panels for a finite stretch. Where samples must be trusted, the panels close in on every sharp feature."""
        inner = landmarks(integrand, self.evaluator, low, high) if self.ledger.sampled else []
        if self.ledger.variant and not inner:
            inner = [(low + (high - low) * 0.4375).mid()]
        for start, stop in pairwise([low, *(point for point in inner if low < point < high), high]):
            self.panel(integrand, start, stop)

    def regular(self, integrand: Integrand, low: Node, high: Node) -> None:
        """A finite range whose ends look regular."""
        start, stop = self.evaluator.value(low).real, self.evaluator.value(high).real
        if stop > DECADES_APART * start > 0 and not integrand.phases and not integrand.form:
            x = tree.exp(tree.variable(integrand.name))
            return self.stretch(integrand.pulled_back(x, x), start.log(), stop.log())
        narrow = (stop - start) / (CROWDED_OPAQUE if integrand.opaque else CROWDED)
        return self.stretch(replace(integrand, edges=(Edge(low, start, narrow), Edge(high, stop, narrow))), start, stop)

    def singular_end(self, integrand: Integrand, end: Node, width: Node, crowded: bool = False) -> None:
        """The integral over the range between `end` and `end + width`."""
        add_end(self, End(integrand, end, width, outward=False, crowded=crowded))

    def add(self, integrand: Integrand, low: Node, high: Node) -> None:
        """The integral from low up to high. Breaks at exactly known points are cut at once."""
        for each in breaks(integrand.node, integrand.name):
            root = linear_root(each.test, integrand.name)
            if root is None or type(self.evaluator.value(root)) is acb:
                continue
            if self._before(low, root) and self._before(root, high):
                self.add(integrand, low, root)
                return self.add(integrand, root, high)
            if each.kink:
                inside = root + (1 if self._before(root, high) else -1)
                node = resolved(integrand.node, integrand.name, self.evaluator, each.test, inside)
                if node is not integrand.node:
                    return self.add(integrand.of(node), low, high)
        return self._add_unbroken(integrand, low, high)

    def _before(self, first: Node, second: Node) -> bool:
        try:
            return self.evaluator.sign(second - first) > 0
        except Undecided:
            if second.risky or first.risky:
                raise
            self.evaluator.evidence.rigorous = False
            return False

    def _add_unbroken(self, integrand: Integrand, low: Node, high: Node) -> None:
        start, stop = end_value(self.evaluator, low), end_value(self.evaluator, high)
        if integrand.node is tree.ZERO:
            return
        if not start.is_finite() and not stop.is_finite():
            self._add_unbroken(integrand, low, tree.ZERO)
            self._add_unbroken(integrand, tree.ZERO, high)
        elif not stop.is_finite():
            self._add_half_line(integrand, low, start)
        elif not start.is_finite():
            self._add_half_line(integrand.pulled_back(-tree.variable(integrand.name), tree.ONE), -high, -stop)
        else:
            self._add_finite(integrand, low, high)

    def _add_half_line(self, integrand: Integrand, low: Node, start: arb) -> None:
        foot = tree.ONE if start < 0.75 else low
        if start >= 0.75 and not self._regular(integrand, low):
            foot = low * 2
        if foot is not low:
            self._add_unbroken(integrand, low, foot)
        add_end(self, End(integrand, tree.ZERO, foot, outward=True))

    def _add_finite(self, integrand: Integrand, low: Node, high: Node) -> None:
        left, right = self._regular(integrand, low), self._regular(integrand, high)
        if left and right:
            return self.regular(integrand, low, high)
        width = high - low if left or right else (high - low) / 2
        if not left:
            self.singular_end(integrand, low, width)
        if not right:
            self.singular_end(integrand, high, -width)
        return None

    def _regular(self, integrand: Integrand, end: Node) -> bool:
        return is_regular(integrand.node, integrand.name, self.evaluator, self.evaluator.value(end).real)
