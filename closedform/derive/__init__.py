"""Closed forms derived from definitions: expectations, divergences, and the formulas of the two papers."""

from closedform.derive.derivation import Derivation, Step
from closedform.derive.expectations import entropy, expectation, jeffreys, kl
from closedform.families import *  # noqa: F403  The families are public through this package.
from closedform.families import __all__ as _families

__all__ = ["Derivation", "Step", "entropy", "expectation", "jeffreys", "kl", *_families]
