"""Families of vectors and matrices, of a given or a symbolic dimension.

Each says how the mean of its log density comes down to expectations under families of one variable.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

import sympy as sp

from closedform.families import arrays
from closedform.families.arrays import INDEX, Given, entry, total
from closedform.families.bounded import Beta
from closedform.families.family import admitted, by_name, undecided
from closedform.families.half_line import ChiSquared
from closedform.families.law import COUNT, POSITIVE, PROBABILITY, REAL, Domain
from closedform.families.mixture import WEIGHT_ROUNDING
from closedform.families.real_line import Normal
from closedform.families.values import exact, substituted
from closedform.formula.errors import InputError

Mean = Callable[..., sp.Expr]  # mean(f, family, *parameters) is E[f(X)], in closed form or as an integral.
MULTIVARIATE: dict[str, type["Multivariate"]] = {}
_INNER = sp.Symbol("j")


class Chart(NamedTuple):
    """The log density in coordinates that each run between two numbers, and the logarithm of their Jacobian."""

    log_density: sp.Expr
    log_volume: sp.Expr
    limits: list[tuple[sp.Symbol, sp.Expr | int, sp.Expr | int]]


@cache
def _coordinate(*place: int, positive: bool = True) -> sp.Symbol:
    return sp.Dummy("u" + "_".join(map(str, place)), **{"positive" if positive else "real": True})


class Multivariate(ABC):
    """A parameter is a list (of lists), or a name that stands for a whole vector or matrix of `dimension` k."""

    ranks: ClassVar[dict[str, int]]  # Of each parameter: 0 for a positive number, 1 for a vector, 2 for a matrix.
    entries: ClassVar[Domain] = REAL  # Of its vectors.
    least_dimension: ClassVar[int] = 1

    def __init_subclass__(cls) -> None:
        MULTIVARIATE[cls.__name__] = cls

    def __init__(self, *values: Any, dimension: Any = None, **named: Any) -> None:
        given = {name: name for name in self.ranks} | by_name(self.signature(), self.ranks, values, named)
        self.parameters = {name: self._checked(name, value) for name, value in given.items()}
        sizes = {sp.Integer(value.rows) for value in self.parameters.values() if isinstance(value, sp.MatrixBase)}
        place = f"In {self.signature()}, the dimension"
        sizes |= set() if dimension is None else {admitted(exact(dimension, place), COUNT, place)}
        if len(sizes) > 1:
            raise InputError(f"{place} differs between the parameters: {' and '.join(sorted(map(str, sizes)))}.")
        self.dimension = sizes.pop() if sizes else sp.Symbol("k")
        self._require_conditions()

    def _checked(self, name: str, given: Any) -> Any:
        place, rank = f"In {self.signature()}, {name}", self.ranks[name]
        if not rank:
            return admitted(exact(given, place), POSITIVE, place)
        value = arrays.given_array(given, place, square=rank == 2)
        for item in value if isinstance(value, sp.MatrixBase) else ():
            admitted(item, self.entries if rank == 1 else REAL, f"{place}: each entry")
        if (
            rank == 2
            and isinstance(value, sp.MatrixBase)
            and (value != value.T or sp.false in arrays.definiteness(value))
        ):
            raise InputError(f"{place} must be symmetric and positive definite.")
        return value

    def _require_conditions(self) -> None:
        if sp.false in self.where:
            raise InputError(f"{self} needs {self.requirement}.")
        names = {symbol.name for symbol in self.free}
        if not self.dimension.is_Integer and (taken := names & {INDEX.name, _INNER.name}):
            raise InputError(f"In {self}, {min(taken)} is needed as an index. Give the parameter another name.")

    requirement: ClassVar[str] = ""

    @classmethod
    def signature(cls) -> str:
        return f"{cls.__name__}({', '.join(cls.ranks)})"

    def resized(self, dimension: sp.Expr) -> Self:
        other = copy(self)
        other.dimension = dimension
        other._require_conditions()
        return other

    @property
    def free(self) -> set[sp.Symbol]:
        return {symbol for value in (*self.parameters.values(), self.dimension) for symbol in value.free_symbols}

    @property
    def where(self) -> tuple[sp.Basic | str, ...]:
        k = self.dimension
        of_values = (c for name, value in self.parameters.items() for c in self._conditions(value, self.ranks[name]))
        return undecided([*of_values, sp.Contains(k, sp.S.Integers), k >= self.least_dimension, *self._relations()])

    def _conditions(self, value: Given, rank: int) -> list[sp.Basic | str]:
        if rank == 2:
            return [f"{value} positive definite"] if isinstance(value, sp.Symbol) else [*arrays.definiteness(value)]
        if rank == 0:
            return [*POSITIVE.relations(value)]
        items = [entry(value, INDEX)] if isinstance(value, sp.Symbol) else value
        return [relation for item in items for relation in self.entries.relations(item)]

    def _relations(self) -> list[sp.Basic]:
        return []

    def _matrix(self, name: str) -> sp.MatrixExpr:
        return arrays.matrix(self.parameters[name], self.dimension, self.dimension if self.ranks[name] == 2 else 1)

    @abstractmethod
    def mean_log_density(self, under: Self, mean: Mean) -> sp.Expr:
        """E[log density] of this member, for X drawn from the member `under`."""

    def mean_log_ratio(self, other: Self, mean: Mean) -> sp.Expr:
        return self.mean_log_density(self, mean) - other.mean_log_density(self, mean)

    @abstractmethod
    def log_affinity(self, other: Self, order: sp.Expr) -> tuple[sp.Expr, list[sp.Expr]]:
        """log ∫ p^order q^(1 - order), and the numbers and matrices that must be positive for it to be finite."""

    @property
    def coordinates(self) -> sp.Expr:
        """At least as many as `chart` has."""
        return self.dimension

    def chart(self) -> Chart:
        """For a continuous family with its parameters written out. The checker integrates this."""
        raise NotImplementedError

    def __repr__(self) -> str:
        shown = (f"{name}={_listed(value, self.ranks[name])}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({', '.join(shown)})"


def _listed(value: Any, rank: int) -> Any:
    return value if not isinstance(value, sp.MatrixBase) else value.tolist() if rank == 2 else list(value)


def _loggamma(z: sp.Expr) -> sp.Expr:
    return substituted(sp.loggamma(INDEX), {INDEX: z})


class Categorical(Multivariate):
    """Category i has probability p[i]."""

    ranks: ClassVar = {"p": 1}
    entries = PROBABILITY
    requirement = "probabilities that add to 1"

    def __init__(self, *values: Any, **named: Any) -> None:
        super().__init__(*values, **named)
        if (mass := self._mass()).is_number:
            self.parameters["p"] /= mass

    def probability(self, index: sp.Expr) -> sp.Expr:
        return entry(self.parameters["p"], index)

    def _mass(self) -> sp.Expr:
        return total(self.probability, self.dimension)

    def _relations(self) -> list[sp.Basic]:
        mass = self._mass()
        return [abs(mass - 1) <= WEIGHT_ROUNDING if mass.is_number else sp.Eq(mass, 1)]

    def mean_log_density(self, under: Self, mean: Mean) -> sp.Expr:
        return total(lambda i: _weighted_log(under.probability(i), self.probability(i), sp.S.One), self.dimension)

    def mean_log_ratio(self, other: Self, mean: Mean) -> sp.Expr:
        ours, theirs = self.probability, other.probability
        return total(lambda i: _weighted_log(ours(i), ours(i), theirs(i)), self.dimension)

    def log_affinity(self, other: Self, order: sp.Expr) -> tuple[sp.Expr, list[sp.Expr]]:
        def term(i: sp.Expr) -> sp.Expr:
            p, q = self.probability(i), other.probability(i)
            cases = (0, sp.Eq(p, 0)), (sp.oo, sp.Eq(q, 0) & (order > 1)), (0, sp.Eq(q, 0))
            return sp.Piecewise(*cases, (p**order * q ** (1 - order), True))

        affinity = total(term, self.dimension)
        return -sp.oo if affinity == 0 else sp.log(affinity), []


def _weighted_log(weight: sp.Expr, p: sp.Expr, q: sp.Expr) -> sp.Expr:
    """weight log(p/q), with 0 log 0 = 0."""
    limits = (0, sp.Eq(weight, 0)), (-sp.oo, sp.Eq(p, 0) & (p != weight)), (sp.oo, sp.Eq(q, 0))
    return sp.Piecewise(*limits, (weight * sp.log(p / q), True))


class Dirichlet(Multivariate):
    """On the simplex, density Π x[i]^(alpha[i] - 1)/B(alpha). Each x[i] has a beta distribution."""

    ranks: ClassVar = {"alpha": 1}
    entries = POSITIVE
    least_dimension = 2
    requirement = "at least two entries"

    def _alpha(self, index: sp.Expr) -> sp.Expr:
        return entry(self.parameters["alpha"], index)

    def _log_beta(self, alpha: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
        return total(lambda i: _loggamma(alpha(i)), self.dimension) - _loggamma(total(alpha, self.dimension, _INNER))

    def mean_log_density(self, under: Self, mean: Mean) -> sp.Expr:
        whole = total(under._alpha, self.dimension, _INNER)

        def term(i: sp.Expr) -> sp.Expr:
            return (self._alpha(i) - 1) * mean(sp.log, Beta, under._alpha(i), whole - under._alpha(i))

        return total(term, self.dimension) - self._log_beta(self._alpha)

    def log_affinity(self, other: Self, order: sp.Expr) -> tuple[sp.Expr, list[sp.Expr]]:
        def blend(i: sp.Expr) -> sp.Expr:
            return order * self._alpha(i) + (1 - order) * other._alpha(i)

        value = self._log_beta(blend) - order * self._log_beta(self._alpha) - (1 - order) * self._log_beta(other._alpha)
        indices = range(1, self.dimension + 1) if self.dimension.is_Integer else [INDEX]
        return value, [blend(i) for i in indices]

    def chart(self) -> Chart:
        """Entry i is the share u[i] of what the entries before it leave."""
        shares = [_coordinate(i) for i in range(1, self.dimension)]
        left = [sp.Add(*(sp.log(1 - u) for u in shares[:i])) for i in range(self.dimension)]
        logs = [rest + sp.log(u) for rest, u in zip(left, [*shares, 1], strict=True)]
        kernel = total(lambda i: (self._alpha(i) - 1) * logs[i - 1], self.dimension)
        return Chart(kernel - self._log_beta(self._alpha), sp.Add(*left[:-1]), [(u, 0, 1) for u in shares])


class MultivariateNormal(Multivariate):
    """Density exp(-(x - mean)ᵀ cov⁻¹ (x - mean)/2)/√det(2π cov)."""

    ranks: ClassVar = {"mean": 1, "cov": 2}

    def _log_det(self) -> sp.Expr:
        return sp.log(arrays.determinant(self._matrix("cov")))

    def mean_log_density(self, under: Self, mean: Mean) -> sp.Expr:
        precision = arrays.inverse(self._matrix("cov"))
        spread = mean(lambda z: z**2, Normal, 0, 1) * arrays.trace(precision * under._matrix("cov"))
        shift = arrays.quadratic_form(precision, under._matrix("mean") - self._matrix("mean"))
        return -(self.dimension * sp.log(2 * sp.pi) + self._log_det() + spread + shift) / 2

    def log_affinity(self, other: Self, order: sp.Expr) -> tuple[sp.Expr, list[sp.Expr]]:
        blend = order * other._matrix("cov") + (1 - order) * self._matrix("cov")
        if isinstance(blend, sp.MatrixBase) and sp.false in arrays.definiteness(blend):
            return sp.oo, []
        shift = arrays.quadratic_form(arrays.inverse(blend), self._matrix("mean") - other._matrix("mean"))
        volumes = (1 - order) * self._log_det() + order * other._log_det() - sp.log(arrays.determinant(blend))
        return volumes / 2 - order * (1 - order) * shift / 2, [blend]

    def chart(self) -> Chart:
        point = [_coordinate(i, positive=False) for i in range(self.dimension)]
        gap = sp.Matrix(point) - self._matrix("mean")
        form = sp.expand((gap.T * arrays.inverse(self._matrix("cov")) * gap)[0])
        log_density = -(form + self.dimension * sp.log(2 * sp.pi) + self._log_det()) / 2
        return Chart(log_density, sp.S.Zero, [(u, -sp.oo, sp.oo) for u in point])


class Wishart(Multivariate):
    """The sum of df products z zᵀ, for z normal with covariance `scale`. Its mean is df times `scale`."""

    ranks: ClassVar = {"df": 0, "scale": 2}
    requirement = "df > dimension - 1"

    def _relations(self) -> list[sp.Basic]:
        return [self.parameters["df"] > self.dimension - 1]

    def _log_det(self) -> sp.Expr:
        return sp.log(arrays.determinant(self._matrix("scale")))

    def _log_normaliser(self, df: sp.Expr, log_det: sp.Expr) -> sp.Expr:
        k = self.dimension
        gammas = k * (k - 1) * sp.log(sp.pi) / 4 + total(lambda i: _loggamma((df + 1 - i) / 2), k)
        return df * (k * sp.log(2) + log_det) / 2 + gammas

    def mean_log_density(self, under: Self, mean: Mean) -> sp.Expr:
        """By Bartlett's decomposition, det X over det scale is a product of independent χ² variables."""
        k, df, n = self.dimension, self.parameters["df"], under.parameters["df"]
        log_det = under._log_det() + total(lambda i: mean(sp.log, ChiSquared, n + 1 - i), k)
        spread = mean(lambda x: x, ChiSquared, n) * arrays.trace(
            arrays.inverse(self._matrix("scale")) * under._matrix("scale")
        )
        return (df - k - 1) * log_det / 2 - spread / 2 - self._log_normaliser(df, self._log_det())

    def log_affinity(self, other: Self, order: sp.Expr) -> tuple[sp.Expr, list[sp.Expr]]:
        shares = (order, self), (1 - order, other)
        df = sp.Add(*(share * law.parameters["df"] for share, law in shares))
        blend = order * arrays.inverse(self._matrix("scale")) + (1 - order) * arrays.inverse(other._matrix("scale"))
        own = sp.Add(*(share * law._log_normaliser(law.parameters["df"], law._log_det()) for share, law in shares))
        return self._log_normaliser(df, -sp.log(arrays.determinant(blend))) - own, [df - self.dimension + 1, blend]

    @property
    def coordinates(self) -> sp.Expr:
        return self.dimension * (self.dimension + 1) / 2

    def chart(self) -> Chart:
        """In the entries of the matrix's Cholesky factor."""
        k, df = self.dimension, self.parameters["df"]
        root = sp.Matrix(k, k, lambda i, j: _coordinate(i, j, positive=i == j) if i >= j else 0)
        logs = [sp.log(u) for u in root.diagonal()]
        spread = sp.expand((arrays.inverse(self._matrix("scale")) * root * root.T).trace())
        log_density = (df - k - 1) * sp.Add(*logs) - spread / 2 - self._log_normaliser(df, self._log_det())
        volume = k * sp.log(2) + sp.Add(*((k - i) * log for i, log in enumerate(logs)))
        return Chart(log_density, volume, [(u, 0 if u.is_positive else -sp.oo, sp.oo) for u in root if u != 0])
