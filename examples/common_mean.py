"""Do four laboratories' measurements of a reference material fit its certified value? The data are illustrative."""

from pathlib import Path

from closedform import numeric, report, tables

CERTIFIED = 10.2

laboratories = tables.read_groups(Path(__file__).with_name("laboratories.csv"))
result = numeric.common_mean(laboratories, mu0=CERTIFIED)
print(result)

too_high = numeric.common_mean(laboratories, mu0=CERTIFIED, alternative="greater")
print(too_high.sentence)

report.save_figure(report.common_mean_figure(result), "common-mean.png")
