"""The generated code of the divergence that a fit minimises: the Hellinger distance, or another φ-divergence."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from closedform import numeric
from closedform.formula.errors import InputError
from closedform.numeric.codegen.store import stored

if TYPE_CHECKING:
    from closedform.numeric.codegen.kernel import Kernel

HELLINGER = "hellinger"


@dataclass(frozen=True, eq=False)
class Divergence:
    """Kernels of shares p, probabilities q and the penalty h. Derivatives of q come as scores, over q.

    The factors separate a cell's term into parts in p and in q. They are None if it cannot be separated.
    """

    is_hellinger: bool
    value: "Kernel"
    slopes: "Kernel"
    response: "Kernel"
    sample_factors: "Kernel | None"
    model_factors: "Kernel | None"


def divergence_of(given: Any) -> Divergence:
    if not isinstance(given, Hashable) or isinstance(given, bool):
        raise InputError(f"divergence is a name, a Cressie-Read power or a formula, not {given!r}.")
    return _generated(given)


@stored
def _generated(given: Any) -> Divergence:
    from closedform.derive.hellinger import distances, estimator, notation
    from closedform.derive.hellinger.divergences import chosen_phi

    phi = chosen_phi(given)
    separated = distances.separated_distance(phi)
    slopes = [estimator.in_scores(derivation(phi)) for derivation in (estimator.estimating_function, estimator.hessian)]
    where = estimator.REGULAR
    # q is a result too, so that it is taken as an array even where the response has no q in it.
    response = [estimator.in_scores(estimator.parameter_response(phi)), notation.q[notation.j]]
    return Divergence(
        phi == distances.HELLINGER_PHI,
        numeric.generate(distances.penalized_divergence(phi), "p q h"),
        numeric.generate(slopes, "p q dq d2q h", where),
        numeric.generate(response, "p q dq W", where[:2], backend="numpy"),
        numeric.generate(separated[0], "p h") if separated else None,
        numeric.generate(separated[1], "q", backend="numpy") if separated else None,
    )
