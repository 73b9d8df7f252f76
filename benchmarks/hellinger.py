"""Speed of Hellinger fits, and simulated sizes of the tests: the figures of docs/hellinger.md."""

import time

import numpy as np
from scipy import optimize, stats

from closedform.derive import Exponential, Gamma, Geometric, Mixture, NegativeBinomial, Poisson
from closedform.numeric import Histogram, cell_probabilities, fit, goodness_of_fit, select

EDGES = [*range(8), np.inf]
EQUIDISTANT = Mixture([0.549963, 0.450037], [Poisson(4), Geometric(0.2, start=0)])
rng = np.random.default_rng(0)


def samples(population, n, count):
    return Histogram(rng.multinomial(n, cell_probabilities(population, EDGES).counts, count), EDGES)


def seconds(job, repeats=1):
    started = time.process_time()
    for _ in range(repeats):
        job()
    return (time.process_time() - started) / repeats


def scipy_fit(p):
    def distance(rate):
        q = np.append(stats.poisson.pmf(np.arange(7), rate), stats.poisson.sf(6, rate))
        return 2 * np.where(p > 0, (np.sqrt(p) - np.sqrt(q)) ** 2, q / 2).sum()

    return optimize.minimize_scalar(distance, bounds=(0, 64))


def speed():
    batch = samples(Poisson(4), 20, 20_000)
    one = Histogram(batch.counts[0], EDGES)
    for model in (Poisson(), NegativeBinomial(), Gamma()):
        first, later = seconds(lambda model=model: fit(one, model)), seconds(lambda model=model: fit(one, model), 20)
        print(f"{model}: first fit {first:.2f} s, later ones {later * 1e3:.1f} ms")
    print(f"Poisson in a batch: {seconds(lambda: fit(batch, Poisson())) / 20_000 * 1e6:.1f} µs a fit")
    print(f"minimize_scalar: {seconds(lambda: scipy_fit(one.proportions), 100) * 1e3:.1f} ms")


def size(tests):
    return f"{np.mean([test.pvalue <= 0.05 for test in tests]):.1%}"


def sizes():
    for n in (20, 50, 300):
        data = samples(Poisson(4), n, 4000)
        fitted = fit(data, Poisson())
        print(
            f"n = {n}: goodness of fit {size([goodness_of_fit(data, Poisson(), rng=rng, replications=199)])},",
            f"selection {size([select(samples(EQUIDISTANT, n, 10_000), Poisson(), Geometric(start=0))])},",
            f"coverage {np.mean(abs(fitted.params['rate'] - 4) < 1.96 * fitted.stderr['rate']):.1%}",
        )
    for model, law in ((Geometric(), stats.geom(0.1)), (Exponential(), stats.expon())):
        raw = law.rvs((1000, 20), random_state=rng)
        print(f"raw {model}, n = 20: {size(goodness_of_fit(x, model, rng=rng, replications=199) for x in raw)}")


if __name__ == "__main__":
    speed()
    sizes()
