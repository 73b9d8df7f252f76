"""A test of a common mean as text and as JSON."""

from dataclasses import asdict
from typing import Any

from closedform.numeric.bayes.result import CommonMean
from closedform.numeric.bayes.wording import located
from closedform.report.strict import strict

MOST_LISTED, LONGEST_NAME = 20, 40


def group_names(result: CommonMean) -> list[str]:
    names = result.data.names
    return list(map(str, range(1, result.data.groups.n.shape[1] + 1) if names is None else names))


def common_mean_text(result: CommonMean) -> list[str]:
    """The result, and then the groups as they were read."""
    rows = [("group", "n", "mean", "sd")]
    for name, n, mean, sd in _groups(result.single("A report"))[:MOST_LISTED]:
        shown = "".join(filter(str.isprintable, name))[:LONGEST_NAME]
        rows.append((shown, f"{n:.0f}", located(mean, sd / n**0.5), f"{sd:.4g}"))
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join(["", name.ljust(first), *map(str.rjust, figures, widths)]) for name, *figures in rows]
    more = len(group_names(result)) - MOST_LISTED
    return [repr(result), "", *lines, *[f"  and {more} more"] * (more > 0)]


def common_mean_data(result: CommonMean) -> dict[str, Any]:
    """The result's attributes under their own names."""
    names = (
        "sentence mu0 alternative log_bf_db log_bf_fractional log_bf_flat error_db error_fractional error_flat"
        " prior_odds posterior_null log_posterior_null log_posterior_null_fractional posterior_mean posterior_median"
        " level credible_interval groups_conflict notes"
    )
    check = result.single("A report").classical
    data = {name: getattr(result, name) for name in names.split()}
    data["classical"] = asdict(check) | {"pvalue": check.pvalue, "heterogeneity_pvalue": check.heterogeneity_pvalue}
    data["groups"] = [{"name": name, "n": int(n), "mean": mean, "sd": sd} for name, n, mean, sd in _groups(result)]
    return strict(data | {"reading": result.data.reading, "skipped": result.data.skipped})


def _groups(result: CommonMean) -> list[tuple[str, float, float, float]]:
    return list(zip(group_names(result), *(column.tolist() for column in result.data.summaries), strict=True))
