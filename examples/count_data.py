"""Fit, test and compare models for illustrative counts with two outliers, and plan the next study."""

from closedform import numeric

# Insects found in each of 80 traps: value and frequency.
traps = {0: 19, 1: 17, 2: 13, 3: 10, 4: 6, 5: 5, 6: 3, 7: 2, 9: 2, 11: 1, 140: 1, 260: 1}
geometric = "Geometric(p, start=0)"

fitted = numeric.fit(traps, geometric)
print(fitted, f"  maximum likelihood: p = {fitted.mle['p']:.3f}", sep="\n")
print("Poisson:", numeric.goodness_of_fit(traps, "Poisson", rng=0).summary)

choice = numeric.select(traps, "Poisson", geometric)
print(f"Poisson or geometric: HI = {choice.statistic:.2f}, p = {choice.pvalue:.3f}, preferred: {choice.preferred}")

plan = numeric.confirmed(numeric.sample_size("NegativeBinomial(4, 0.6)", "Poisson"), rng=0)
print(f"To reject the Poisson for milder clumping with a power of 80%, set {plan.n} traps.")
