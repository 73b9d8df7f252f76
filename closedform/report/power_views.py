"""A power or a sample size, with the simulation that confirms it, in words and as data for JSON."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from closedform.numeric.hellinger.confirming import Confirmed
from closedform.numeric.hellinger.planning import METHODS, SampleSize
from closedform.report.cell_tables import aligned, cell_table
from closedform.report.fit_views import assigned, estimate_data, percent
from closedform.report.strict import strict

NOTICEABLE = 1.01  # The factor on the size from which a pilot's noise is worth a remark.


def power_text(confirmed: Confirmed) -> str:
    plan, fitted = confirmed.plan, confirmed.plan.fit
    nearest = f"The nearest member has {assigned(fitted.params)}" if fitted.params else "The model is"
    lines = [
        f"{nearest}{',' * bool(fitted.params)} at distance D = {fitted.distance:.6g} (h = {fitted.h:g}).",
        f"The study is to be tested on these cells, with df = {plan.df}, at the {percent(plan.alpha)} level.",
        *cell_table([fitted], "population", "model"),
        "",
        *_powers(confirmed),
        "",
    ]
    return "\n".join([*lines, *_pilot_caution(confirmed), power_verdict(confirmed)])


def _powers(confirmed: Confirmed) -> list[str]:
    plan, simulated = confirmed.plan, confirmed.simulated
    columns = [["n", *(f"{n:.15g}" for n in np.ravel(plan.n))]]
    if plan.method != "simulation":
        columns.append([f"power by {METHODS[plan.method]}", *(f"{x:.1%}" for x in np.ravel(plan.at(plan.n).power))])
    columns.append([f"in {simulated.replications} simulated studies", *(f"{x:.1%}" for x in np.ravel(simulated.power))])
    return aligned(columns)


def power_verdict(confirmed: Confirmed) -> str:
    plan, found = confirmed.plan, np.ravel(confirmed.simulated.power)
    if not isinstance(plan, SampleSize):
        each = ", ".join(f"{power:.0%} at n = {n:.15g}" for n, power in zip(np.ravel(plan.n), found, strict=True))
        return f"The test rejects {plan.fit.model} with a probability of about {each}."
    advice = f"Take n = {confirmed.n} for a power of {percent(plan.power)}."
    if confirmed.corrected is None:
        return f"{advice} Simulation confirms it."
    return f"{advice} That size is by simulation: at n = {plan.n} the power is {found[0]:.0%}."


def _pilot_caution(confirmed: Confirmed) -> Iterator[str]:
    plan = confirmed.plan
    if not plan.pilot_noise or confirmed.inflation < NOTICEABLE:
        return
    noise = (
        f"The pilot is taken for the population, but noise alone gives a sample of its size D ≈ {plan.pilot_noise:.3g}."
    )
    if math.isinf(confirmed.inflation):
        yield f"{noise} So the pilot shows no departure from the model, and cannot say how large a study must be."
    else:
        yield f"{noise} Without that part, a study needs about {confirmed.inflation:.2f} times the size given here."


def power_data(confirmed: Confirmed) -> dict[str, Any]:
    plan, simulated = confirmed.plan, confirmed.simulated
    figures = {name: getattr(plan, name) for name in ("n", "power", "alpha", "method", "df", "critical_value")}
    figures |= {"root": plan.root, "recommended_n": confirmed.n} if isinstance(plan, SampleSize) else {}
    figures |= {"simulated": {"power": simulated.power, "replications": simulated.replications}}
    pilot = {"noise": plan.pilot_noise, "inflation": confirmed.inflation} if plan.pilot_noise else None
    return strict(figures | {"pilot": pilot, "verdict": power_verdict(confirmed), "fit": estimate_data(plan.fit)})
