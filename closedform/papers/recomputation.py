"""A result computed again in mpmath. A Hellinger one comes from the model's density and the user's cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from closedform.derive.hellinger.divergences import chosen_phi
from closedform.formula.errors import InputError, NoValue
from closedform.formula.worker import OutOfTime, WorkerLost, isolated
from closedform.numeric.bayes.result import CommonMean
from closedform.numeric.hellinger.fitting import Fit
from closedform.numeric.hellinger.goodness import GoodnessOfFit
from closedform.numeric.hellinger.planning import Plan, SampleSize
from closedform.numeric.hellinger.pvalues import SMALLEST
from closedform.numeric.hellinger.quantiles import finite_parameters
from closedform.numeric.hellinger.selection import Selection
from closedform.papers.agreement import agreeing_digits
from closedform.papers.cross_checks import hellinger_references as exact
from closedform.papers.cross_checks.hellinger_references import mp
from closedform.papers.exact_fit import ExactFit

Result = CommonMean | Fit | GoodnessOfFit | Selection | Plan

REQUIRED_DIGITS = 8
ROUGH_DIGITS = 5  # For a standard error, whose curvature may come from differences, and for a fit that is a limit.
SMALL_DISTANCE = 1e-6  # A distance below this is a difference of roundings, so its error is measured against this.
SECONDS = 120.0


@dataclass(frozen=True)
class Figure:
    """One number beside mpmath's."""

    name: str
    computed: float
    reference: str
    digits: float
    required: float


@dataclass(frozen=True, repr=False)
class Recomputation:
    """`status` is "agrees", "disagrees" or "undecided". `left_out` says what was not recomputed, and why."""

    figures: tuple[Figure, ...]
    left_out: tuple[str, ...]
    reason: str = ""  # Why mpmath could not finish.

    @property
    def status(self) -> str:
        if any(figure.digits < figure.required for figure in self.figures):
            return "disagrees"
        return "undecided" if self.reason else "agrees"

    def __bool__(self) -> bool:
        return self.status == "agrees"

    def __repr__(self) -> str:
        width = max((len(figure.name) for figure in self.figures), default=0)
        lines = [f"Recomputed with mpmath: {self.status}" + f" ({self.reason})" * bool(self.reason)]
        for figure in self.figures:
            short = f", but {figure.required:g} are required" * (figure.digits < figure.required)
            lines.append(f"{figure.name:{width}}  {figure.reference:>24}  {figure.digits:4.1f} digits agree{short}")
        return "\n  ".join([*lines, *(f"Not recomputed: {text}." for text in self.left_out)])


def recompute(*results: Result, seconds: float = SECONDS) -> Recomputation:
    """Compare each figure of the results with its definition, which shares no numerical code with them.

    The minimum is found again near the estimate, and a scan along each parameter's axis looks for a lower one.

    >>> from closedform.numeric import fit
    >>> recompute(fit([0] * 23 + [1] * 7 + [2] * 3 + [91], "Poisson")).status
    'agrees'
    """
    claims = [_claim(result) for result in results]
    try:
        return isolated(_recomputed, claims, seconds=seconds)
    except (OutOfTime, WorkerLost):
        return Recomputation((), (), f"it takes more than {seconds:g} seconds, or too much memory")


@dataclass(frozen=True)
class _Fitted:
    """What a Fit states, as plain data for the worker."""

    exact: ExactFit
    params: dict[str, float]
    stderr: dict[str, float]
    distance: float


Claim = tuple[Any, list[_Fitted], dict[str, Any]]  # What recomputes it, its fits, and its other figures.


def _claim(result: Result) -> Claim:
    if isinstance(result, CommonMean):
        from closedform.papers.common_mean_recomputation import figures  # It builds on this module.

        return figures, [], {"result": result.single("Verifying")}
    if isinstance(result, Fit):
        return _of_fit, [_fitted(result)], {}
    if isinstance(result, GoodnessOfFit):
        fits = [_fitted(each) for each in (result.fit, result.alternative) if each]
        return _of_test, fits, _fields(result, "statistic df pvalue method")
    if isinstance(result, Selection):
        fits = [_fitted(result.first), _fitted(result.second)]
        return _of_selection, fits, _fields(result, "statistic pvalue gamma_squared relation bias cells")
    if isinstance(result, Plan):
        size = result.root if isinstance(result, SampleSize) else result.n
        return _of_plan, [_fitted(result.fit)], _fields(result, "power alpha method df critical_value") | {"n": size}
    raise InputError(f"Only Bayes factors, a fit, a test, a selection or a plan can be recomputed, not {result!r}.")


def _fields(result: Result, names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names.split()}


def _fitted(fitted: Fit) -> _Fitted:
    if np.ndim(fitted.distance):
        raise InputError("A batch cannot be recomputed. Give one sample.")
    histogram, estimate = fitted.histogram, finite_parameters(fitted).tolist()
    interior = 0 < len(estimate) == fitted.cell_model.k and not fitted.on_boundary and fitted.cell_model.regular
    spreads = [error * histogram.n**0.5 for error in fitted.stderr.values()]
    scales = [float(spread if spread > 0 else abs(x) or 1) for x, spread in zip(estimate, spreads, strict=True)]
    cells = histogram.edges.tolist(), histogram.counts.tolist()
    problem = ExactFit(fitted.model, *cells, fitted.h, chosen_phi(fitted.divergence), estimate, scales, interior)
    return _Fitted(problem, fitted.params, fitted.stderr, fitted.distance)


def _recomputed(claims: list[Claim]) -> Recomputation:
    found: list[Figure | str] = []
    reason = ""
    for check, fits, figures in claims:
        try:
            for entry in check(*fits, **figures):
                found.append(entry)  # One by one, so that a disagreement outlives a later failure.
        except NoValue as failure:
            reason = str(failure)
    left_out = dict.fromkeys(entry for entry in found if isinstance(entry, str))
    return Recomputation(tuple(entry for entry in found if isinstance(entry, Figure)), tuple(left_out), reason)


def figure(name: str, computed: float, reference: Any, floor: Any = 0, required: float = REQUIRED_DIGITS) -> Figure:
    """The error is relative to the reference, or to `floor` if that is larger."""
    size = max(abs(reference), floor)
    digits = agreeing_digits(mp.convert(computed) - reference + size, size)
    return Figure(name, float(computed), mp.nstr(mp.convert(reference), 17), digits, required)


def _of_fit(fitted: _Fitted, label: str = "") -> Iterator[Figure | str]:
    problem = fitted.exact
    yield figure(f"{label}distance", fitted.distance, problem.least_distance(), SMALL_DISTANCE, _required(fitted))
    if problem.interior:
        for (name, value), reference, scale in zip(
            fitted.params.items(), problem.parameters, problem.scales, strict=True
        ):
            yield figure(label + name, value, reference, scale)
    elif fitted.params:
        yield f"the parameters of {problem.model}, which are at no stationary point; the scan tested them"
    if problem.interior and np.isfinite(list(fitted.stderr.values())).all():
        for (name, error), reference in zip(fitted.stderr.items(), problem.standard_errors(), strict=True):
            yield figure(f"{label}standard error of {name}", error, reference, required=ROUGH_DIGITS)


def _required(*fits: _Fitted) -> float:
    return REQUIRED_DIGITS if all(each.exact.interior or not each.params for each in fits) else ROUGH_DIGITS


def _of_test(*fits: _Fitted, statistic: float, df: int, pvalue: float, method: str) -> Iterator[Figure | str]:
    distances, n = [each.exact.least_distance() for each in fits], mp.fsum(fits[0].exact.weights)
    reference = 2 * n * max(distances[0] - mp.fsum(distances[1:]), 0)
    yield figure("test statistic", statistic, reference, 1, _required(*fits))
    if method == "chi2":
        yield figure("p-value", pvalue, exact.chi2_tail(reference, df), SMALLEST, _required(*fits) - 2)
    elif method == "support":
        problem = fits[0].exact
        yield figure("p-value", pvalue, min(q for p, q in zip(problem.p, problem.q, strict=True) if p), SMALLEST)
    else:
        yield "the bootstrap's p-value, which is random"


def _of_selection(first: _Fitted, second: _Fitted, **stated: Any) -> Iterator[Figure | str]:
    yield from (*_of_fit(first, "first: "), *_of_fit(second, "second: "))
    if stated["relation"] != "distinct":
        return
    fits: Any = first.exact, second.exact  # The references ask of a problem only what these have too.
    (one, other), required = fits, _required(first, second)
    variance = (
        exact.gamma_squared_over_all_cells(one, other) if stated["cells"] == "all" else one.variance_against(other)
    )
    statistic = exact.indicator(one, other, variance)
    pvalue = 2 * mp.ncdf(-max(abs(statistic) - abs(stated["bias"]), 0))
    yield figure("Γ²", stated["gamma_squared"], variance, required=required)
    yield figure("HI", stated["statistic"], statistic, 1, required)
    yield figure("p-value", stated["pvalue"], pvalue, SMALLEST, required - 2)
    if stated["bias"]:
        yield "the bias of HI, which is an approximation"


def _of_plan(fitted: _Fitted, **stated: Any) -> Iterator[Figure | str]:
    yield from _of_fit(fitted)
    problem, df, critical = fitted.exact, stated["df"], exact.critical_value(stated["alpha"], stated["df"])
    yield figure("critical value", stated["critical_value"], critical)
    if stated["method"] == "simulation":
        yield "the simulated power, which is random"
        return
    for n, power in np.broadcast(stated["n"], stated["power"]):
        if stated["method"] == "normal":
            reference = exact.normal_power(float(n), problem.distance, mp.sqrt(problem.omega_squared()), critical)
        else:
            certain = (mp.sqrt(critical) + 20) ** 2  # Beyond it the power is 1 to 80 digits.
            reference = exact.noncentral_power(min(2 * float(n) * problem.distance, certain), df, critical)
        yield figure(f"power at n = {n:.10g}", power, reference, required=_required(fitted))
