"""Plot the correct digits of a formula as SciPy computes it, and as a generated kernel does. It writes digits.png."""

import numpy as np
from matplotlib.figure import Figure
from scipy.special import gammaln

from closedform import numeric, report, verify

# The logarithm of the normaliser of Student's t density, over that of the normal.
FORMULA, WHERE = "loggamma((df + 1)/2) - loggamma(df/2) - log(df/2)/2", "1/10 <= df <= 10**10"


def as_written(df):
    return gammaln((df + 1) / 2) - gammaln(df / 2) - np.log(df / 2) / 2


if __name__ == "__main__":
    figure = Figure(figsize=(7, 3), layout="constrained")
    axes = figure.subplots(subplot_kw={"xscale": "log", "xlabel": "df", "ylabel": "correct digits", "title": FORMULA})
    for name, function in {"closedform": numeric.generate(FORMULA, where=WHERE), "as written": as_written}.items():
        found = verify.accuracy(function, FORMULA, where=WHERE, points=600)
        axes.scatter(found.rows, found.digits, s=6, label=name)
        print(f"{name}: at worst {found.worst_digits:.1f} digits")
    axes.legend(loc="lower left")
    report.save_figure(figure, "digits.png")
