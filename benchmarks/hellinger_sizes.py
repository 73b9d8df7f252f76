"""Simulated sizes of the default 5% Hellinger tests, and the real power at the default sample sizes.

    python benchmarks/hellinger_sizes.py [goodness raw selection overlap power] [--effort 10]

The effort multiplies the number of samples. Each row ends with the standard error of its figures.
"""

import argparse
import math

import numpy as np
from scipy import optimize, stats

from closedform.derive import Geometric, Mixture, Poisson
from closedform.numeric import Histogram, cell_probabilities, fit, goodness_of_fit, sample_size, select

SIZES = 20, 50, 300
BOOTSTRAP = 19  # The least that gives a 5% test. Its size is the same as with 999, at a fiftieth of the fits.
PAPER = [*range(8), np.inf]
TIMES = [0, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2.5, np.inf]
LINE = [-np.inf, -2, -1, -0.5, 0, 0.5, 1, 2, np.inf]
G0, ZIP = "Geometric(p, start=0)", "Mixture([w, 1 - w], [Poisson(0), Poisson(rate)])"
rng = np.random.default_rng(0)

# Population, model, cells, samples.
GOODNESS = (
    ("Poisson(4)", "Poisson", PAPER, 1000),
    ("Poisson(0.4)", "Poisson", PAPER, 1000),
    ("Poisson(20)", "Poisson", [*range(45), np.inf], 500),
    ("Geometric(0.2)", "Geometric", PAPER, 1000),
    ("Geometric(0.2, start=0)", G0, [*range(30), np.inf], 500),
    ("Geometric(0.05, start=0)", G0, [*range(100), np.inf], 300),
    ("Geometric(0.15, start=0)", G0, [*range(10), np.inf], 1000),
    ("Binomial(10, 0.4)", "Binomial(10, p)", range(12), 1000),
    ("Exponential(1)", "Exponential", TIMES, 1000),
    ("Normal(0, 1)", "Normal", LINE, 200),
    ("Weibull(1.5, 1)", "Weibull", TIMES, 200),
    ("NegativeBinomial(3, 0.5)", "NegativeBinomial", PAPER, 100),
    ("Mixture([0.3, 0.7], [Poisson(0), Poisson(3)])", ZIP, PAPER, 200),
)
# The name of a population, a function that samples it, the model, samples.
RAW = (
    ("Poisson(4)", stats.poisson(4).rvs, "Poisson", 120),
    ("Geometric(0.05)", stats.geom(0.05).rvs, "Geometric", 120),
    ("Exponential(1)", stats.expon().rvs, "Exponential", 120),
    (
        "Rayleigh(1), rounded to 0.5",
        lambda *a, **k: np.round(2 * stats.rayleigh.rvs(0, 1, *a, **k)) / 2,
        "Rayleigh",
        120,
    ),
)
# The population is the mixture of the first two that is equally far from the two models.
SELECTION = (
    ("Poisson(4)", "Geometric(0.2, start=0)", "Poisson", G0, PAPER, 4000),
    ("Poisson(4)", "Geometric(0.2)", "Poisson", "Geometric", PAPER, 4000),
    ("Poisson(1)", "Geometric(0.5, start=0)", "Poisson", G0, PAPER, 4000),
    ("Poisson(4)", "Geometric(0.2, start=0)", "Poisson", G0, [*range(40), np.inf], 2000),
    ("Poisson(20)", "Geometric(1/21, start=0)", "Poisson", G0, [*range(150), np.inf], 1000),
    ("Poisson(4)", "Binomial(8, 0.5)", "Poisson", "Binomial(8, p)", [*range(9), np.inf], 4000),
    ("Exponential(1)", "Rayleigh(0.8)", "Exponential", "Rayleigh", TIMES, 4000),
    ("Exponential(1)", "LogNormal(-0.4, 1)", "Exponential", "LogNormal", TIMES, 1000),
    ("Normal(0, 1)", "Laplace(0, 0.8)", "Normal", "Laplace", LINE, 1000),
)
# Both models hold the population.
OVERLAP = (
    ("Exponential(1)", "Gamma", "Weibull", TIMES, 200),
    ("Poisson(3)", "NegativeBinomial", ZIP, PAPER, 200),
    ("Normal(0, 1)", "Normal(mean, 1)", "Normal(0, sd)", LINE, 1000),
)


def samples(population, n, count):
    return Histogram(rng.multinomial(n, population.proportions, count), population.edges)


def row(title, shares, count, near=0.05):
    error = math.sqrt(near * (1 - near) / count)
    print(f"{title:78}", *(f"{share:6.1%}" for share in shares), f" ± {error:.1%}", flush=True)


def rejected(data, model, replications=BOOTSTRAP):
    return np.mean(goodness_of_fit(data, model, rng=rng, replications=replications).pvalue <= 0.05)


def goodness(effort):
    """Size of the goodness-of-fit test on given cells, at n = 20, 50, 300."""
    for name, model, edges, count in GOODNESS:
        population, count = cell_probabilities(name, edges), round(count * effort)
        row(f"{name}, {len(edges) - 1} cells", [rejected(samples(population, n, count), model) for n in SIZES], count)


def raw(effort):
    """Size of the goodness-of-fit test on raw samples, at n = 20, 50, 300."""
    for name, draw, model, count in RAW:
        count = round(count * effort)
        row(name, [np.mean([rejected(x, model) for x in draw((count, n), random_state=rng)]) for n in SIZES], count)


def equidistant(one, other, models, edges):
    a, b = (cell_probabilities(name, edges).counts for name in (one, other))

    def mixed(weight):
        return Histogram(weight * a + (1 - weight) * b, edges)

    return mixed(optimize.brentq(lambda w: np.subtract(*(fit(mixed(w), m, 1).distance for m in models)), 0, 1))


def selection(effort):
    """Size of the selection test between equidistant models, at n = 20, 50, 300."""
    for one, other, *models, edges, count in SELECTION:
        population, count = equidistant(one, other, models, edges), round(count * effort)
        shares = [np.mean(select(samples(population, n, count), *models).preferred != "undecided") for n in SIZES]
        row(f"{one} and {other}, {len(edges) - 1} cells", shares, count)


def overlap(effort):
    """How often models that both hold the population get a p-value at all, at n = 20, 50, 300."""
    for name, *models, edges, count in OVERLAP:
        population, count = cell_probabilities(name, edges), round(count * effort)
        shares = [np.mean(select(samples(population, n, count), *models).relation == "distinct") for n in SIZES]
        row(" and ".join(models), shares, count, 0.01)


def power(effort):
    """Power at the default size for 80%: against the χ² quantile, of the default test, and as `simulated` has it."""
    count = round(1000 * effort)
    for start in (0, 1):
        for weight in (0, 0.25, 0.535, 0.75, 1):
            population = cell_probabilities(Mixture([weight, 1 - weight], [Poisson(4), Geometric(0.2, start)]), PAPER)
            for model in [Poisson()] * (weight < 1) + [Geometric(start=start)] * (weight > 0):
                plan = sample_size(population, model)
                data = samples(population, plan.n, count)
                plain = np.mean(goodness_of_fit(data, model, method="chi2").pvalue <= 0.05)
                shares = plain, rejected(data, model, 199), plan.simulated(rng).power
                row(f"{weight} Poisson, geometric from {start}: {model}, n = {plan.n}", shares, count, 0.8)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (goodness, raw, selection, overlap, power)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--effort", type=float, default=1)
    arguments = parser.parse_args()
    for chosen in arguments.parts or parts:
        print(f"\n{parts[chosen].__doc__}")
        parts[chosen](arguments.effort)
