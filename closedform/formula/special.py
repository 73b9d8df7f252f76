"""SymPy classes for notions that SymPy lacks. The table in `functions` says how each is evaluated."""

from typing import Any

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits


class Root(ExprWithLimits):
    """`Root(f, (x, a, b))`: the x between a and b at which f is zero."""

    __slots__ = ()

    def __new__(cls, function: sp.Expr, bracket: tuple[Any, Any, Any]) -> "Root":
        root = sp.Expr.__new__(cls, function, sp.Tuple(*bracket))
        root.is_commutative = True
        return root

    def _sympystr(self, printer: Any) -> str:
        return f"Root({printer._print(self.function)}, {printer._print(self.limits[0])})"

    def _latex(self, printer: Any) -> str:
        x, low, high = map(printer._print, self.limits[0])
        return rf"\operatorname*{{root}}_{{{low} \le {x} \le {high}}}\left({printer._print(self.function)}\right)"


class normal_cdf(sp.Function):
    """The standard normal distribution function."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.exp(-(self.args[0] ** 2) / 2) / sp.sqrt(2 * sp.pi)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return rf"\Phi\left({printer._print(self.args[0])}\right)" + (f"^{{{exp}}}" if exp else "")


class normal_quantile(sp.Function):
    """The inverse of the standard normal distribution function."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.sqrt(2 * sp.pi) * sp.exp(self**2 / 2)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return rf"\Phi^{{-1}}\left({printer._print(self.args[0])}\right)" + (f"^{{{exp}}}" if exp else "")


class t_cdf(sp.Function):
    """`t_cdf(x, df)`: Student's distribution function."""


class logit(sp.Function):
    """The log odds, log(p/(1 - p))."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return 1 / (self.args[0] * (1 - self.args[0]))


class expit(sp.Function):
    """The logistic function 1/(1 + exp(-z)), which inverts `logit`."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self * expit(-self.args[0])


class dawson(sp.Function):
    """Dawson's integral, exp(-z²) times the integral of exp(t²) from 0 to z."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return 1 - 2 * self.args[0] * self


class rgamma(sp.Function):
    """1/Γ(z), which is zero at the poles of Γ."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -self * sp.digamma(self.args[0], evaluate=False)


class incomplete_beta(sp.Function):
    """`incomplete_beta(a, b, z)`: the integral of t^(a-1) (1-t)^(b-1) from 0 to z."""


class hyperu(sp.Function):
    """`hyperu(a, b, z)`: Tricomi's confluent hypergeometric function U."""
