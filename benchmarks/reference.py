"""`verify.reference` against `mpmath.quad` on ordinary integrals, side by side.

Our time includes reading the text and the round trip to the worker. mpmath gets a ready Python function, gmpy2 and
warm nodes. Every repeat has a new factor and a new variable, so that nothing we cache about a formula is used twice.
"""

import statistics
import time

import mpmath
import sympy as sp

from closedform import read, verify

INTEGRALS = [
    ("x*log(1+x)", "0", "1"),
    ("x**2*atan(x)", "0", "1"),
    ("exp(x)*cos(x)", "0", "pi/2"),
    ("atan(sqrt(2+x**2))/((1+x**2)*sqrt(2+x**2))", "0", "1"),
    ("sqrt(x)*log(x)", "0", "1"),
    ("sqrt(1-x**2)", "0", "1"),
    ("log(x)**2", "0", "1"),
    ("log(cos(x))", "0", "pi/2"),
    ("1/(1+x**2)", "0", "oo"),
    ("exp(-x**2/2)", "0", "oo"),
    ("exp(-x)*cos(x)", "0", "oo"),
    ("x**2/sin(x)**2", "0", "pi/4"),
    ("x**2*log(x)/((x**2-1)*(x**4+1))", "0", "1"),
    ("log(x)/(1+x)", "0", "1"),
    ("x**(-3)", "100", "10000000"),
    ("x**3*exp(-2*x)", "0", "oo"),
    ("x**(3/2)*(1-x)**(5/2)", "0", "1"),
    ("x**2*exp(-(x-1)**2/2)", "-oo", "oo"),
    ("erf(x)*exp(-x)", "0", "3"),
    ("1/(2+cos(x))", "0", "2*pi"),
]
REPEATS = {50: 9, 300: 2}


def seconds(call, *args):
    started = time.perf_counter()
    result = call(*args)
    return time.perf_counter() - started, result


def compare(body, low, high, digits):
    """The least times of mpmath and of closedform."""
    mpmath.mp.dps = digits
    function = sp.lambdify(sp.Symbol("x"), read(body), "mpmath")
    ends = [sp.lambdify([], read(end), "mpmath")() for end in (low, high)]
    theirs, ours = [], []
    for repeat in range(REPEATS[digits] + 1):
        name = f"x{digits}_{repeat}"
        text = f"Integral({repeat + 2}*({body}), (x, {low}, {high}))".replace("exp", "EXP").replace("x", name)
        theirs.append(seconds(mpmath.quad, function, ends)[0])
        spent, result = seconds(verify.reference, text.replace("EXP", "exp"), digits)
        assert result.digits == digits, (body, result)
        ours.append(spent)
    return min(theirs[1:]), min(ours[1:])


def ratios():
    for digits, target in ((50, 2), (300, 5)):
        each = [theirs / ours for theirs, ours in (compare(*integral, digits) for integral in INTEGRALS)]
        yield (
            f"{len(each)} ordinary integrals to {digits} digits",
            "`mpmath.quad`",
            statistics.geometric_mean(each),
            target,
        )
        yield "the median of them", "`mpmath.quad`", statistics.median(each), None
        yield "the worst of them", "`mpmath.quad`", min(each), None


def main():
    assert mpmath.libmp.BACKEND == "gmpy"
    for digits in REPEATS:
        each = []
        for body, low, high in INTEGRALS:
            theirs, ours = compare(body, low, high, digits)
            each.append(theirs / ours)
            print(f"{body:45} mpmath {theirs * 1e3:7.1f} ms   closedform {ours * 1e3:6.1f} ms   {each[-1]:5.1f}x")
        print(f"{digits} digits: geometric mean {statistics.geometric_mean(each):.1f}x, least {min(each):.1f}x\n")


if __name__ == "__main__":
    main()
