"""The table of mathematical functions: each one's names, evaluation, singularities and asymptotics, in one place."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from math import inf
from typing import Any

import sympy as sp
from flint import acb
from sympy.codegen import cfunctions

from closedform.formula import special
from closedform.formula.special_balls import (
    bessel_k,
    exponential_integral,
    inverse_sinh,
    lower_beta,
    lower_gamma,
    on_reals,
    tricomi_u,
    upper_gamma,
)

Cut = tuple[tuple[float, float], ...]
NEGATIVE_AXIS: Cut = ((-inf, 0),)
FROM_ONE: Cut = ((1, inf),)
OUTSIDE_UNIT: Cut = ((-inf, -1), (1, inf))


@dataclass(frozen=True, eq=False)
class Function:
    """One function with one number of arguments. Rules are plain-text formulas in the signature's parameters.

    Cuts, poles and asymptotics concern the parameter named z. In the asymptotic rules `bounded(r)` is some number
    of modulus at most |r|, and the rule is only used where |r| < 1/2. `disk(r)` is the same, in a rule that also
    holds for complex z in the right half plane.
    """

    signature: str
    head: Any = None  # The SymPy class. One is made for a function that has only a definition.
    aliases: tuple[str, ...] = ()  # Other names in plain text, and after \operatorname.
    latex: tuple[str, ...] = ()  # LaTeX commands.
    mpmath: str | None = None  # Its name in mpmath; without one, the definition is used.
    ball: str | Callable[..., Any] | None = None  # A method of both arb and acb, or a function of acb arguments.
    definition: str | None = None  # In terms of other functions, for one that has no `ball`.
    derivative: str | None = None  # In z, where SymPy's is missing or cancels badly.
    cut: Cut = ()  # Stretches of the real axis on which it is not analytic.
    imaginary_cut: Cut = ()
    monotone: float | None = None  # It is monotone for real z above this.
    order: str | None = None  # It has no cut when this parameter is an integer.
    branched: str | None = None  # A second parameter in which it has cuts.
    singular: tuple[str, ...] = ()  # It is singular only where one of these is zero.
    near: dict[int, str] = field(default_factory=dict)  # An elementary form close to a singular point.
    large: str | None = None  # An elementary form for large positive z.
    reflection: str | None = None  # In terms of -z, for large negative z.
    waves: str | None = None  # As smooth amplitudes times exponentials, for large positive z.

    def __post_init__(self) -> None:
        if self.head is None and self.definition:
            globals()[self.name] = type(self.name, (sp.Function,), {"__module__": __name__})  # Where pickle looks.
            object.__setattr__(self, "head", globals()[self.name])

    @cached_property
    def name(self) -> str:
        return self.signature.partition("(")[0]

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.signature.partition("(")[2].rstrip(")").split(", "))

    @cached_property
    def main(self) -> int:
        """The position of z."""
        return self.parameters.index("z")

    def __repr__(self) -> str:
        return self.name


def _hankel(sign: str) -> str:
    return f"exp({sign}sqrt(-1)*(z - pi*nu/2 - pi/4))*bessel_amplitude(nu, -({sign}sqrt(-1))*z)/sqrt(2*pi*z)"


_GAMMA_POLES = "Piecewise((sin(pi*z), z < 1/2), (1, True))"
_STIRLING = "(z - 1/2)*log(z) - z + log(2*pi)/2 + 1/(12*z) - 1/(360*z**3) + disk(z**-5)"
_BESSEL_ERROR = "bounded(2*(nu**2 + 1)/z)"
_EXPINT_WAVE = "exp({0}sqrt(-1)*z)*hyperu(1, 1, -({0}sqrt(-1))*z)"
_UP, _DOWN = _EXPINT_WAVE.format(""), _EXPINT_WAVE.format("-")

# fmt: off
FUNCTIONS: tuple[Function, ...] = (
    Function("exp(z)", sp.exp, latex=(r"\exp",), mpmath="exp", ball="exp", monotone=-inf),
    Function("log(z)", sp.log, ("ln",), (r"\log", r"\ln"), "log", "log", cut=NEGATIVE_AXIS, singular=("z",),
             monotone=0),
    Function("log(z, base)", sp.log, definition="log(z)/log(base)"),
    Function("log2(z)", cfunctions.log2, definition="log(z)/log(2)"),
    Function("log10(z)", cfunctions.log10, definition="log(z)/log(10)"),
    Function("log1p(z)", cfunctions.log1p, mpmath="log1p", ball="log1p", cut=((-inf, -1),), singular=("1 + z",),
             near={-1: "log(1 + z)"}, large="log(1 + z)", monotone=-1),
    Function("expm1(z)", cfunctions.expm1, mpmath="expm1", ball="expm1", large="exp(z) - 1", reflection="exp(z) - 1",
             monotone=-inf),
    Function("sin(z)", sp.sin, latex=(r"\sin",), mpmath="sin", ball="sin",
             waves="(exp(sqrt(-1)*z) - exp(-sqrt(-1)*z))/(2*sqrt(-1))"),
    Function("cos(z)", sp.cos, latex=(r"\cos",), mpmath="cos", ball="cos",
             waves="(exp(sqrt(-1)*z) + exp(-sqrt(-1)*z))/2"),
    Function("tan(z)", sp.tan, latex=(r"\tan",), mpmath="tan", definition="sin(z)/cos(z)"),
    Function("cot(z)", sp.cot, latex=(r"\cot",), mpmath="cot", definition="cos(z)/sin(z)"),
    Function("sec(z)", sp.sec, latex=(r"\sec",), mpmath="sec", definition="1/cos(z)"),
    Function("csc(z)", sp.csc, ("cosec",), (r"\csc",), "csc", definition="1/sin(z)"),
    Function("sinc(z)", sp.sinc, mpmath="sinc", definition="Piecewise((1, Eq(z, 0)), (sin(z)/z, True))"),
    Function("asin(z)", sp.asin, ("arcsin",), (r"\arcsin",), "asin", "asin", cut=OUTSIDE_UNIT,
             singular=("1 - z", "1 + z"), near={1: "pi/2 - 2*asin(sqrt((1 - z)/2))", -1: "-asin(-z)"}),
    Function("acos(z)", sp.acos, ("arccos",), (r"\arccos",), "acos", "acos", cut=OUTSIDE_UNIT,
             singular=("1 - z", "1 + z"), near={1: "2*asin(sqrt((1 - z)/2))", -1: "pi - acos(-z)"}),
    Function("atan(z)", sp.atan, ("arctan",), (r"\arctan",), "atan", "atan", imaginary_cut=OUTSIDE_UNIT,
             large="pi/2 - atan(1/z)", reflection="-atan(-z)", monotone=-inf),
    Function("acot(z)", sp.acot, ("arccot",), mpmath="acot",
             definition="Piecewise((pi/2, Eq(z, 0)), (atan(1/z), True))"),
    Function("asec(z)", sp.asec, ("arcsec",), mpmath="asec", definition="acos(1/z)"),
    Function("acsc(z)", sp.acsc, ("arccsc",), mpmath="acsc", definition="asin(1/z)"),
    Function("atan2(y, z)", sp.atan2, ("arctan2",), mpmath="atan2",
             definition="Piecewise((atan(y/z), z > 0), (pi/2 - atan(z/y), y > 0), (-pi/2 - atan(z/y), y < 0),"
                        " (pi, z < 0))"),
    Function("sinh(z)", sp.sinh, latex=(r"\sinh",), mpmath="sinh", ball="sinh",
             large="exp(z)*(1 - exp(-2*z))/2", reflection="-sinh(-z)", monotone=-inf),
    Function("cosh(z)", sp.cosh, latex=(r"\cosh",), mpmath="cosh", ball="cosh",
             large="exp(z)*(1 + exp(-2*z))/2", reflection="cosh(-z)", monotone=0),
    Function("tanh(z)", sp.tanh, latex=(r"\tanh",), mpmath="tanh", ball="tanh",
             large="1 - 2*exp(-2*z)/(1 + exp(-2*z))", reflection="-tanh(-z)", monotone=-inf),
    Function("coth(z)", sp.coth, latex=(r"\coth",), mpmath="coth", definition="1/tanh(z)"),
    Function("sech(z)", sp.sech, mpmath="sech", definition="1/cosh(z)"),
    Function("csch(z)", sp.csch, ("cosech",), mpmath="csch", definition="1/sinh(z)"),
    Function("asinh(z)", sp.asinh, ("arcsinh", "arsinh"), mpmath="asinh", ball=inverse_sinh, imaginary_cut=OUTSIDE_UNIT,
             large="log(z + sqrt(z**2 + 1))", reflection="-asinh(-z)", monotone=-inf),
    Function("acosh(z)", sp.acosh, ("arccosh", "arcosh"), mpmath="acosh", ball="acosh", cut=((-inf, 1),),
             singular=("1 - z", "1 + z"), near={1: "2*asinh(sqrt((z - 1)/2))"}, large="log(z + sqrt(z**2 - 1))"),
    Function("atanh(z)", sp.atanh, ("arctanh", "artanh"), mpmath="atanh", ball="atanh", cut=OUTSIDE_UNIT,
             singular=("1 - z", "1 + z"), near={1: "(log(1 + z) - log(1 - z))/2", -1: "-atanh(-z)"}),
    Function("acoth(z)", sp.acoth, ("arccoth", "arcoth"), mpmath="acoth", definition="atanh(1/z)"),
    Function("LambertW(z)", sp.LambertW, ("lambertw",), mpmath="lambertw", ball="lambertw",
             cut=((-inf, -0.36787944117144228),), singular=("z + exp(-1)",),
             large="log(z)*(1 + bounded(log(log(z))/log(z)))", monotone=0),

    Function("Abs(z)", sp.Abs, ("abs",), mpmath="fabs", ball=abs, monotone=0),
    Function("floor(z)", sp.floor, mpmath="floor", ball=lambda z: z.real.floor(), monotone=-inf),
    Function("ceiling(z)", sp.ceiling, ("ceil",), mpmath="ceil", definition="-floor(-z)"),
    Function("frac(z)", sp.frac, mpmath="frac", definition="z - floor(z)"),
    Function("Mod(z, m)", sp.Mod, ("mod",), definition="z - m*floor(z/m)"),
    Function("sign(z)", sp.sign, ("sgn",), mpmath="sign", definition="Piecewise((0, Eq(z, 0)), (z/Abs(z), True))"),
    Function("Heaviside(z, h)", sp.Heaviside, definition="Piecewise((0, z < 0), (h, Eq(z, 0)), (1, True))"),
    Function("Heaviside(z)", sp.Heaviside, definition="Heaviside(z, 1/2)"),
    Function("KroneckerDelta(z, w)", sp.KroneckerDelta, definition="Piecewise((1, Eq(z, w)), (0, True))"),
    Function("re(z)", sp.re, ("Re",), (r"\Re",), "re", lambda z: z.real),
    Function("im(z)", sp.im, ("Im",), (r"\Im",), "im", lambda z: z.imag),
    Function("arg(z)", sp.arg, latex=(r"\arg",), mpmath="arg", definition="im(log(z))"),
    Function("conjugate(z)", sp.conjugate, ("conj",), mpmath="conj", definition="re(z) - sqrt(-1)*im(z)"),

    Function("gamma(z)", sp.gamma, ("Gamma",), (r"\Gamma", r"\varGamma"), "gamma", "gamma",
             singular=(_GAMMA_POLES,), near={0: "gamma(z + 1)/z"}, large="exp(loggamma(z))",
             reflection="pi/(sin(pi*z)*gamma(1 - z))", monotone=1.5),
    Function("rgamma(z)", special.rgamma, mpmath="rgamma", ball="rgamma", large="exp(-loggamma(z))",
             reflection="sin(pi*z)*gamma(1 - z)/pi", monotone=1.5),
    Function("loggamma(z)", sp.loggamma, ("lgamma", "gammaln"), mpmath="loggamma", ball="lgamma", cut=NEGATIVE_AXIS,
             singular=(_GAMMA_POLES,), near={0: "loggamma(z + 1) - log(z)"}, large=_STIRLING, monotone=1.5),
    Function("digamma(z)", sp.digamma, ("psi",), (r"\psi",), "digamma", "digamma", derivative="polygamma(1, z)",
             singular=(_GAMMA_POLES,), near={0: "digamma(z + 1) - 1/z"}, reflection="digamma(1 - z) - pi*cot(pi*z)",
             large="log(z) - 1/(2*z) - 1/(12*z**2) + disk(z**-4)", monotone=0),
    Function("trigamma(z)", sp.trigamma, definition="polygamma(1, z)"),
    Function("polygamma(n, z)", sp.polygamma, mpmath="psi", ball=lambda n, z: z.polygamma(n),
             singular=(_GAMMA_POLES,), branched="n",
             near={0: "polygamma(n, z + 1) - (-1)**n*factorial(n)/z**(n + 1)"},
             large="-(-1)**n*factorial(n)*zeta(n + 1, z)"),
    Function("factorial(z)", sp.factorial, mpmath="factorial", definition="gamma(z + 1)"),
    Function("factorial2(z)", sp.factorial2, mpmath="fac2",
             definition="2**(z/2)*(pi/2)**((cos(pi*z) - 1)/4)*gamma(z/2 + 1)"),
    Function("binomial(z, k)", sp.binomial, ("binom", "choose"), mpmath="binomial",
             definition="Piecewise((gamma(z + 1)*rgamma(k + 1)*rgamma(z - k + 1), z > -1),"
                        " (0, Eq(rgamma(k + 1), 0)), (rf(z - k + 1, k)*rgamma(k + 1), True))"),
    Function("rf(z, k)", sp.RisingFactorial, ("RisingFactorial", "poch"), mpmath="rf", ball=acb.rising,
             large="gamma(z + k)/gamma(z)"),
    Function("ff(z, k)", sp.FallingFactorial, ("FallingFactorial",), mpmath="ff", definition="rf(z - k + 1, k)"),
    Function("harmonic(z)", sp.harmonic, mpmath="harmonic", definition="digamma(z + 1) + EulerGamma"),
    Function("harmonic(z, s)", sp.harmonic,
             definition="Piecewise((harmonic(z), Eq(s, 1)), (zeta(s) - zeta(s, z + 1), True))"),
    Function("beta(z, b)", sp.beta, ("Beta",), mpmath="beta", definition="gamma(z)*gamma(b)*rgamma(z + b)"),
    Function("uppergamma(a, z)", sp.uppergamma, ball=upper_gamma, cut=NEGATIVE_AXIS,
             mpmath="gammainc", singular=("z",), near={0: "gamma(a) - lowergamma(a, z)"},
             large="z**(a - 1)*exp(-z)*(1 + bounded(2*(Abs(a) + 1)/z))", monotone=0),
    Function("lowergamma(a, z)", sp.lowergamma, ball=lower_gamma, cut=NEGATIVE_AXIS,
             definition="z**a*hyper((a,), (a + 1,), -z)/a", singular=("z",),
             near={0: "z**a*hyper((a,), (a + 1,), -z)/a"}, large="gamma(a) - uppergamma(a, z)", monotone=0),
    Function("incomplete_beta(a, b, z)", special.incomplete_beta, ball=lower_beta,
             definition="z**a*hyper((a, 1 - b), (a + 1,), z)/a", derivative="z**(a - 1)*(1 - z)**(b - 1)",
             cut=NEGATIVE_AXIS + FROM_ONE, singular=("z", "1 - z"), monotone=0,
             near={0: "z**a*hyper((a, 1 - b), (a + 1,), z)/a", 1: "beta(a, b) - incomplete_beta(b, a, 1 - z)"}),
    Function("betainc(a, b, y, z)", sp.betainc, mpmath="betainc",
             definition="incomplete_beta(a, b, z) - incomplete_beta(a, b, y)"),
    Function("betainc_regularized(a, b, y, z)", sp.betainc_regularized, definition="betainc(a, b, y, z)/beta(a, b)"),

    Function("erf(z)", sp.erf, mpmath="erf", ball="erf", large="1 - erfc(z)", reflection="-erf(-z)",
             monotone=-inf),
    Function("erfc(z)", sp.erfc, mpmath="erfc", ball="erfc", reflection="2 - erfc(-z)",
             large="exp(-z**2)*(1 - 1/(2*z**2) + bounded(z**-4))/(z*sqrt(pi))", monotone=-inf),
    Function("erfi(z)", sp.erfi, mpmath="erfi", ball="erfi", reflection="-erfi(-z)",
             large="exp(z**2)*(1 + bounded(2/z**2))/(z*sqrt(pi))", monotone=-inf),
    Function("dawson(z)", special.dawson, ("dawsn",), definition="sqrt(pi)*exp(-z**2)*erfi(z)/2"),
    Function("erfinv(z)", sp.erfinv, mpmath="erfinv", ball=lambda z: on_reals(z, "erfinv"), cut=OUTSIDE_UNIT,
             singular=("1 - z", "1 + z"), near={1: "erfcinv(1 - z)", -1: "-erfinv(-z)"}),
    Function("erfcinv(z)", sp.erfcinv, ball=lambda z: on_reals(z, "erfcinv"), definition="erfinv(1 - z)",
             cut=((-inf, 0), (2, inf)), singular=("z", "2 - z"),
             near={0: "sqrt(-log(z))*(1 + bounded(log(-4*log(z))/log(z)))", 2: "-erfcinv(2 - z)"}),
    Function("fresnels(z)", sp.fresnels, mpmath="fresnels", ball="fresnel_s", large="1/2 + bounded(1/z)",
             reflection="-fresnels(-z)"),
    Function("fresnelc(z)", sp.fresnelc, mpmath="fresnelc", ball="fresnel_c", large="1/2 + bounded(1/z)",
             reflection="-fresnelc(-z)"),

    Function("logit(z)", special.logit, ("qlogis",), definition="log(z/(1 - z))"),
    Function("expit(z)", special.expit, ("sigmoid", "plogis"), definition="1/(1 + exp(-z))"),
    Function("normal_cdf(z)", special.normal_cdf, ("pnorm",), (r"\Phi", r"\varPhi"), "ncdf",
             definition="erfc(-z/sqrt(2))/2"),
    Function("normal_quantile(z)", special.normal_quantile, ("qnorm",), definition="-sqrt(2)*erfcinv(2*z)"),
    Function("t_cdf(z, df)", special.t_cdf, ("pt",),
             definition="Piecewise((betainc_regularized(df/2, 1/2, 0, df/(df + z**2))/2, z < 0),"
                        " (1/2 + betainc_regularized(1/2, df/2, 0, z**2/(df + z**2))/2, True))"),
    Function("t_quantile(z, df)", aliases=("qt",),
             definition="Piecewise((0, Eq(z, 1/2)), (-Root(t_cdf(-x, df) - z, (x, 0, oo)), z < 1/2),"
                        " (Root(t_cdf(-x, df) - (1 - z), (x, 0, oo)), True))"),
    Function("chi2_cdf(z, df)", aliases=("pchisq",),
             definition="Piecewise((lowergamma(df/2, z/2)/gamma(df/2), z > 0), (0, True))"),
    Function("chi2_quantile(z, df)", aliases=("qchisq",),
             definition="Piecewise((0, Eq(z, 0)), (Root(lowergamma(df/2, x/2)/gamma(df/2) - z, (x, 0, oo)), z <= 1/2),"
                        " (Root(uppergamma(df/2, x/2)/gamma(df/2) - (1 - z), (x, 0, oo)), True))"),

    Function("besselj(nu, z)", sp.besselj, ("jv",), mpmath="besselj", ball=lambda nu, z: z.bessel_j(nu), order="nu",
             cut=NEGATIVE_AXIS, singular=("z",), near={0: "(z/2)**nu*hyper((), (nu + 1,), -z**2/4)/gamma(nu + 1)"},
             large=f"sqrt(2/(pi*z))*(cos(z - pi*nu/2 - pi/4) + {_BESSEL_ERROR})",
             waves=f"{_hankel('')} + {_hankel('-')}"),
    Function("bessely(nu, z)", sp.bessely, ("yv",), mpmath="bessely", ball=lambda nu, z: z.bessel_y(nu),
             cut=NEGATIVE_AXIS, singular=("z",), large=f"sqrt(2/(pi*z))*(sin(z - pi*nu/2 - pi/4) + {_BESSEL_ERROR})",
             waves=f"({_hankel('')} - {_hankel('-')})/sqrt(-1)"),
    Function("besseli(nu, z)", sp.besseli, ("iv",), mpmath="besseli", ball=lambda nu, z: z.bessel_i(nu), order="nu",
             cut=NEGATIVE_AXIS, singular=("z",), near={0: "(z/2)**nu*hyper((), (nu + 1,), z**2/4)/gamma(nu + 1)"},
             large=f"exp(z)*(1 + {_BESSEL_ERROR})/sqrt(2*pi*z)"),
    Function("besselk(nu, z)", sp.besselk, ("kv",), mpmath="besselk", ball=bessel_k,
             cut=NEGATIVE_AXIS, singular=("z",), large="sqrt(pi/(2*z))*exp(-z)*(1 + disk(2*(nu**2 + 1)/z))",
             near={0: "Piecewise((-log(z/2) - EulerGamma + bounded(z), Eq(nu, 0)),"
                      " (gamma(Abs(nu))*(2/z)**Abs(nu)*(1 + bounded(2*z**Min(1, 2*Abs(nu))))/2, True))"},
             monotone=0),
    Function("bessel_amplitude(nu, z)",  # K_ν(z) over its leading asymptotic term, so it tends to 1.
             definition="(2*z)**(nu + 1/2)*hyperu(nu + 1/2, 2*nu + 1, 2*z)"),
    Function("airyai(z)", sp.airyai, ("Ai",), mpmath="airyai", ball="airy_ai",
             large="exp(-2*z**(3/2)/3)*(1 + bounded(1/z))/(2*sqrt(pi)*z**(1/4))",
             reflection="sqrt(-z)*(besselj(1/3, 2*(-z)**(3/2)/3) + besselj(-1/3, 2*(-z)**(3/2)/3))/3"),
    Function("airybi(z)", sp.airybi, ("Bi",), mpmath="airybi", ball="airy_bi",
             large="exp(2*z**(3/2)/3)*(1 + bounded(1/z))/(sqrt(pi)*z**(1/4))",
             reflection="sqrt(-z/3)*(besselj(-1/3, 2*(-z)**(3/2)/3) - besselj(1/3, 2*(-z)**(3/2)/3))"),
    Function("airyaiprime(z)", sp.airyaiprime, ball=lambda z: z.airy_ai(derivative=1),
             definition="z**2*hyper((), (5/3,), z**3/9)/(2*3**(2/3)*gamma(2/3))"
                        " - hyper((), (1/3,), z**3/9)/(3**(1/3)*gamma(1/3))"),
    Function("airybiprime(z)", sp.airybiprime, ball=lambda z: z.airy_bi(derivative=1),
             definition="z**2*hyper((), (5/3,), z**3/9)/(2*3**(1/6)*gamma(2/3))"
                        " + 3**(1/6)*hyper((), (1/3,), z**3/9)/gamma(1/3)"),

    Function("zeta(z)", sp.zeta, latex=(r"\zeta",), mpmath="zeta", ball="zeta", singular=("z - 1",),
             near={1: "1/(z - 1) + EulerGamma + bounded(z - 1)"}, large="1 + 2**-z*(1 + disk(4*(2/3)**z))",
             monotone=1),
    Function("zeta(s, z)", sp.zeta, mpmath="zeta", ball=acb.zeta, derivative="-s*zeta(s + 1, z)", cut=NEGATIVE_AXIS,
             singular=("s - 1", _GAMMA_POLES), near={0: "z**-s + zeta(s, z + 1)"},
             large="z**-s*(z/(s - 1) + 1/2 + s/(12*z) + disk((Abs(s) + 2)**3/z**3))"),
    Function("dirichlet_eta(z)", sp.dirichlet_eta, mpmath="altzeta", ball=acb.dirichlet_eta,
             large="1 - 2**-z*(1 + disk(4*(2/3)**z))"),
    Function("polylog(s, z)", sp.polylog, mpmath="polylog", ball=lambda s, z: z.polylog(s), cut=FROM_ONE,
             singular=("1 - z",), near={0: "z*(1 + bounded(2**(Abs(s) + 1)*z))"}),
    Function("lerchphi(z, s, a)", sp.lerchphi, mpmath="lerchphi", ball=acb.lerch_phi, cut=FROM_ONE, branched="a",
             singular=("1 - z",)),
    Function("Ei(z)", sp.Ei, mpmath="ei", ball="ei", singular=("z",), cut=NEGATIVE_AXIS,
             near={0: "EulerGamma + log(Abs(z)) + z*hyper((1, 1), (2, 2), z)"},
             large="exp(z)*(1 + bounded(3/z))/z", reflection="-expint(1, -z)"),
    Function("expint(s, z)", sp.expint, mpmath="expint", ball=exponential_integral, cut=NEGATIVE_AXIS,
             singular=("z",), large="exp(-z)*(1 + bounded(2*(Abs(s) + 1)/z))/z",
             near={0: "Piecewise((-Ei(-z), Eq(s, 1)), (z**(s - 1)*uppergamma(1 - s, z), True))"}, monotone=0),
    Function("li(z)", sp.li, mpmath="li", definition="Piecewise((0, Eq(z, 0)), (Ei(log(z)), True))"),
    Function("Si(z)", sp.Si, mpmath="si", ball="si", derivative="sinc(z)",
             near={0: "z*hyper((1/2,), (3/2, 3/2), -z**2/4)"},
             large="pi/2 - cos(z)/z + bounded(2/z**2)", reflection="-Si(-z)",
             waves=f"pi/2 + ({_DOWN} - {_UP})/(2*sqrt(-1))"),
    Function("Ci(z)", sp.Ci, mpmath="ci", ball="ci", cut=NEGATIVE_AXIS, singular=("z",),
             near={0: "EulerGamma + log(z) - z**2*hyper((1, 1), (2, 2, 3/2), -z**2/4)/4"},
             large="sin(z)/z + bounded(2/z**2)", waves=f"-({_UP} + {_DOWN})/2"),
    Function("Shi(z)", sp.Shi, mpmath="shi", ball="shi", derivative="hyper((), (3/2,), z**2/4)",
             large="(Ei(z) + expint(1, z))/2", reflection="-Shi(-z)"),
    Function("Chi(z)", sp.Chi, mpmath="chi", ball="chi", cut=NEGATIVE_AXIS, singular=("z",),
             near={0: "(Ei(z) - expint(1, z))/2"}, large="(Ei(z) - expint(1, z))/2"),

    Function("elliptic_k(z)", sp.elliptic_k, ("ellipk",), mpmath="ellipk", ball=acb.elliptic_k, cut=FROM_ONE,
             derivative="pi*hyper((3/2, 3/2), (2,), z)/8", singular=("1 - z",),
             near={1: "log(16/(1 - z))*(1 + bounded(1 - z))/2"}),
    Function("elliptic_e(z)", sp.elliptic_e, ("ellipe",), mpmath="ellipe", ball=acb.elliptic_e, cut=FROM_ONE,
             derivative="-pi*hyper((1/2, 3/2), (2,), z)/8", singular=("1 - z",),
             near={1: "1 + bounded((1 - z)*log(16/(1 - z)))"}),
    Function("elliptic_e(phi, z)", sp.elliptic_e, mpmath="ellipe", ball=acb.elliptic_e_inc, cut=FROM_ONE,
             branched="phi"),
    Function("elliptic_f(phi, z)", sp.elliptic_f, mpmath="ellipf", ball=acb.elliptic_f, cut=FROM_ONE,
             branched="phi"),
    Function("elliptic_pi(n, z)", sp.elliptic_pi, mpmath="ellippi", ball=acb.elliptic_pi, cut=FROM_ONE,
             singular=("1 - z", "1 - n"), branched="n"),
    Function("hyperu(a, b, z)", special.hyperu, mpmath="hyperu", ball=tricomi_u,
             derivative="-a*hyperu(a + 1, b + 1, z)", cut=NEGATIVE_AXIS, singular=("z",),
             large="z**-a*(1 + disk(4*(Abs(a) + Abs(b) + 1)**2/z))"),

    Function("legendre(n, z)", sp.legendre, mpmath="legendre", ball=lambda n, z: z.legendre_p(n),
             cut=((-inf, -1),), order="n",
             derivative="n*(n + 1)*hyper((1 - n, n + 2), (2,), (1 - z)/2)/2"),
    Function("chebyshevt(n, z)", sp.chebyshevt, mpmath="chebyt", ball=lambda n, z: z.chebyshev_t(n),
             cut=((-inf, -1),), order="n"),
    Function("chebyshevu(n, z)", sp.chebyshevu, mpmath="chebyu", ball=lambda n, z: z.chebyshev_u(n),
             cut=((-inf, -1),), order="n"),
    Function("hermite(n, z)", sp.hermite, mpmath="hermite", ball=lambda n, z: z.hermite_h(n)),
    Function("laguerre(n, z)", sp.laguerre, definition="assoc_laguerre(n, 0, z)"),
    Function("assoc_laguerre(n, a, z)", sp.assoc_laguerre, mpmath="laguerre", ball=lambda n, a, z: z.laguerre_l(n, a)),
    Function("gegenbauer(n, a, z)", sp.gegenbauer, mpmath="gegenbauer", ball=lambda n, a, z: z.gegenbauer_c(n, a),
             cut=((-inf, -1),), order="n"),
    Function("jacobi(n, a, b, z)", sp.jacobi, mpmath="jacobi", ball=lambda n, a, b, z: z.jacobi_p(n, a, b),
             cut=((-inf, -1),), order="n"),
    Function("fibonacci(z)", sp.fibonacci, mpmath="fibonacci",
             definition="(((1 + sqrt(5))/2)**z - cos(pi*z)*((1 + sqrt(5))/2)**-z)/sqrt(5)"),
    Function("bernoulli(z)", sp.bernoulli, definition="Piecewise((1, Eq(z, 0)), (-z*zeta(1 - z), True))"),
)
# fmt: on

BY_HEAD = {(function.head, len(function.parameters)): function for function in FUNCTIONS}
BY_NAME = {(function.name, len(function.parameters)): function for function in FUNCTIONS}


BOUNDED, DISK = Function("bounded(z)"), Function("disk(z)")
REMAINDERS = ("bounded function", "disk function")  # The declarations under which the rules are read.


@cache
def hypergeometric(p: int, q: int, whole: tuple[bool, ...] = ()) -> Function:
    """pFq. For 2F1, `whole` says which of a-b, a-c, b-c and a+b-c are integers, which balls cannot show."""
    names = [*(f"a{i}" for i in range(p)), *(f"b{i}" for i in range(q)), "z"]

    def ball(*args: acb) -> acb:
        if whole:
            return args[-1].hypgeom_2f1(*args[:-1], **dict(zip(("ab", "ac", "bc", "abc"), whole, strict=True)))
        return args[-1].hypgeom(list(args[:p]), list(args[p:-1]))

    cut, singular = ((), ()) if p <= q else (FROM_ONE, ("1 - z",)) if p == q + 1 else (((0, inf),), ("z",))
    return Function(f"hyper({', '.join(names)})", sp.hyper, ball=ball, cut=cut, singular=singular)
