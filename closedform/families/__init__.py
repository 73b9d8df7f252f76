"""Distributions as data: parameters with their domains, support, density, distribution function and transforms."""

from closedform.families.bounded import Beta, Kumaraswamy, Uniform, VonMises
from closedform.families.discrete import Bernoulli, Binomial, Geometric, NegativeBinomial, Poisson
from closedform.families.family import FAMILIES, Distribution, Family, Member, family
from closedform.families.half_line import (
    ChiSquared,
    Exponential,
    Frechet,
    Gamma,
    HalfNormal,
    InverseGamma,
    InverseGaussian,
    LogNormal,
    Lomax,
    Maxwell,
    Nakagami,
    Pareto,
    Rayleigh,
    Weibull,
)
from closedform.families.mixture import Mixture
from closedform.families.multivariate import Categorical, Dirichlet, MultivariateNormal, Wishart
from closedform.families.real_line import Cauchy, Gumbel, Laplace, Logistic, Normal, StudentT

__all__ = [
    "FAMILIES",
    "Bernoulli",
    "Beta",
    "Binomial",
    "Categorical",
    "Cauchy",
    "ChiSquared",
    "Dirichlet",
    "Distribution",
    "Exponential",
    "Family",
    "Frechet",
    "Gamma",
    "Geometric",
    "Gumbel",
    "HalfNormal",
    "InverseGamma",
    "InverseGaussian",
    "Kumaraswamy",
    "Laplace",
    "LogNormal",
    "Logistic",
    "Lomax",
    "Maxwell",
    "Member",
    "Mixture",
    "MultivariateNormal",
    "Nakagami",
    "NegativeBinomial",
    "Normal",
    "Pareto",
    "Poisson",
    "Rayleigh",
    "StudentT",
    "Uniform",
    "VonMises",
    "Weibull",
    "Wishart",
    "family",
]
