"""Special functions on balls, where Arb's own routine needs help. Arguments are acb."""

import itertools

from flint import acb, arb, ctx

LARGE_SHAPE = 50


def on_reals(z: acb, method: str) -> acb:
    return acb(getattr(z.real, method)()) if z.imag.is_zero() else acb("nan")


def inverse_sinh(z: acb) -> acb:
    """Arb's formula fails on a box that straddles the real axis."""
    value = z.asinh()
    if value.is_finite():
        return value
    if z.real.contains(0):
        return (z + (z * z + 1).sqrt(analytic=True)).log(analytic=True)
    sign = 1 if z.real > 0 else -1
    return sign * ((sign * z).log() + (1 + (1 + z**-2).sqrt(analytic=True)).log())


def upper_gamma(a: acb, z: acb) -> acb:
    """Far out, exp(-z) has few accurate bits, and Arb would spend up to a second on quadrature to get more."""
    return (-z).exp() * tricomi_u(1 - a, 1 - a, z) if _is_far_out(a, z) else z.gamma_upper(a)


def exponential_integral(s: acb, z: acb) -> acb:
    return (-z).exp() * tricomi_u(acb(1), 2 - s, z) if _is_far_out(s, z) else z.expint(s)


def _is_far_out(a: acb, z: acb) -> bool:
    return bool(z.real > 4 * ctx.prec + 16 * abs(a))


def lower_beta(a: acb, b: acb, z: acb) -> acb:
    """Past the mean Arb can take seconds and still lose its digits, so there the other tail is taken from the whole."""
    positive = all(x.imag.is_zero() and x.real > 0 for x in (a, b, z))
    if positive and z.real <= 1 and (z * (a + b + 2) - a).real > 1:
        return a.gamma() * b.gamma() * (a + b).rgamma() - (1 - z).beta_lower(b, a)
    return z.beta_lower(a, b)


def lower_gamma(a: acb, z: acb) -> acb:
    """Arb's series alternates, and loses everything for large a and z. Kummer's transformation of it does not."""
    if _is_far_out(a, z):
        return a.gamma() - upper_gamma(a, z)
    if not (a.real > LARGE_SHAPE and z.real > 0 and a.imag.is_zero() and z.imag.is_zero()):
        return z.gamma_lower(a)
    if z.real > a.real - 3 * a.real.sqrt():
        return a.gamma() - z.gamma_upper(a)
    term = total = acb(1)
    for count in itertools.count(1):
        ratio = z / (a + count)
        if not abs(ratio) < 1 or abs(term) < abs(total.mid()) * arb(2) ** -ctx.prec:
            break
        term *= ratio
        total += term
    return z**a * (-z).exp() * (total + arb(0, abs(term) / (1 - abs(ratio)))) / a if abs(ratio) < 1 else acb("nan")


def bessel_k(nu: acb, z: acb) -> acb:
    """For positive z, Arb's series cancels about 3z bits and magnifies the arguments' radii as much.

    So we work at the midpoints with more bits. log K moves by at most 1 + (2|ν| + 1)/z for a unit of z or of ν.
    """
    if not (z.imag.is_zero() and nu.imag.is_zero() and z.real > 0 and z.is_finite()):
        return z.bessel_k(nu)
    before = ctx.prec
    slope = (1 + (2 * abs(nu.real) + 1) / z.real.lower()).upper()
    spread = arb(0, slope * z.real.rad() + slope.log() * nu.real.rad()).exp()
    try:
        ctx.prec += 3 * int(float(z.real)) + 16 if z.real < before else 0
        return z.mid().bessel_k(nu.mid()) * spread
    finally:
        ctx.prec = before


def tricomi_u(a: acb, b: acb, z: acb) -> acb:
    """Arb's automatic choice fails on wide balls far from zero, where a few asymptotic terms do."""
    value = z.hypgeom_u(a, b)
    return value if value.is_finite() else z.hypgeom_u(a, b, n=2, asymp=True)
