"""A planned study checked by simulation, and given another size if the approximation was poor."""

import math
from dataclasses import dataclass
from typing import Any

from closedform.numeric.hellinger.bootstrap import generator
from closedform.numeric.hellinger.planning import STUDIES, Plan, Power, SampleSize, sample_size

TOLERANCE = 0.03  # In power. With the simulation's own error, a size that passes is then within 5 points of its aim.


@dataclass(frozen=True, eq=False)
class Confirmed:
    """`simulated` is the power at the plan's size. `corrected` is the size by simulation, if that misses the aim."""

    plan: Plan
    simulated: Power
    corrected: SampleSize | None

    @property
    def n(self) -> Any:
        return (self.corrected or self.plan).n

    @property
    def inflation(self) -> float:
        """By what factor the size grows, once a pilot sample's noise is taken off its distance."""
        real = self.plan.fit.distance - self.plan.pilot_noise
        return self.plan.fit.distance / real if real > 0 else math.inf


def confirmed(plan: Plan, rng: Any = None, replications: int = STUDIES) -> Confirmed:
    """Simulate a `power` or a `sample_size` of one population.

    >>> plan = sample_size("Geometric(0.2, start=0)", "Poisson", h=1, edges=range(8))
    >>> plan.n, confirmed(plan, rng=0).n > 25
    (19, True)
    """
    rng = generator(rng)
    simulated = plan if isinstance(plan, Power) and plan.replications else plan.simulated(rng, replications)
    if (
        not isinstance(plan, SampleSize)
        or plan.method == "simulation"
        or abs(simulated.power - plan.power) <= TOLERANCE
    ):
        return Confirmed(plan, simulated, None)
    fitted, effort = plan.fit, {"rng": rng, "replications": replications}
    corrected = sample_size(fitted.histogram, fitted.model, plan.power, plan.alpha, fitted.h, "simulation", **effort)
    return Confirmed(plan, simulated, corrected)
