"""Find where SciPy's entropy of the Poisson distribution loses its digits. Run it with `python`; it takes seconds."""

from scipy import stats

from closedform import verify

# From a rate of 10⁴ on, the next term of this series is below 10⁻¹⁷ of the whole.
SERIES = "(1 + log(2*pi*rate))/2 - 1/(12*rate) - 1/(24*rate**2) - 19/(360*rate**3)"
# The definition, with Malmstén's integral for log k! and the sum over k done.
EXACT = "rate - rate*log(rate) + Integral((rate - expm1(rate*expm1(-t))/expm1(-t))*exp(-t)/t, (t, 0, oo))"

if __name__ == "__main__":
    found = verify.accuracy(stats.poisson.entropy, SERIES, where="10**4 <= rate <= 10**7", points=100)
    print(found)
    for rate in (found.worst_point["rate"], 4.98e6):
        true = verify.reference(EXACT, digits=12, at={"rate": rate})
        print(f"At a rate of {rate:g}, SciPy gives {stats.poisson.entropy(rate):.12g} and the definition {true}")
