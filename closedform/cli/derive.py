"""Derive a divergence, entropy, expectation, Fisher information or DB prior, and check it by quadrature.

examples:
  closedform derive kl "Gamma(a, b)" "Weibull(k, s)" --steps
  closedform derive renyi "Normal(m, s)" "Normal(0, 1)" --order 2 --latex
  closedform derive phi "Poisson(a)" "Poisson(b)" --phi "(sqrt(t) - 1)**2"
  closedform derive expectation "Gamma(a, b)" --of "x*log(x)"
  closedform derive entropy "Density(x**(a - 1)*exp(-x**2), x, [0, oo])" --where "a > 0"
  closedform derive prior "Exponential(rate=1/mu)" --parameter mu --null 5 --base 1/mu
  closedform derive kl "Beta(a, b)" "Beta(c, d)" --gradient a,b --code python > kl_gradient.py
  closedform derive families
"""

import argparse
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

from closedform.cli import options
from closedform.cli.exits import Exit
from closedform.cli.output import as_json
from closedform.formula.errors import InputError, Undecided

if TYPE_CHECKING:
    from closedform.derive import Derivation
    from closedform.verify import Verdict


class Measure(NamedTuple):
    function: str  # In `closedform.derive`.
    laws: int
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


MEASURES = {
    **{name: Measure(name, 2) for name in ("kl", "jeffreys", "hellinger2", "bhattacharyya", "chi2")},
    "renyi": Measure("renyi", 2, ("order",)),
    "phi": Measure("phi_divergence", 2, ("phi",)),
    "entropy": Measure("entropy", 1),
    "expectation": Measure("expectation", 1, ("of",)),
    "fisher": Measure("fisher_information", 1, (), ("wrt",)),
    "prior": Measure("db_prior", 1, ("parameter", "null"), ("kind", "base", "q", "range")),
}
OPTIONS = {
    "order": "renyi: its order",
    "phi": "phi: a formula in t, or cressie_read(POWER)",
    "of": "expectation: a formula in x",
    "wrt": "fisher: the names to take it in, with commas (default: the family's parameters)",
    "parameter": "prior: the parameter that is tested",
    "null": "prior: its null value",
    "kind": "prior: sum (the default) or min",
    "base": "prior: the base prior (default: Jeffreys's)",
    "range": 'prior: a narrower alternative, such as "mu > 0"',
    "q": "prior: the exponent, if not the derived one",
}
LEADING = "phi", "of"  # These come before the distributions in the library's calls.
OF_STATUS = {"refuted": Exit.FAILED, "undecided": Exit.UNDECIDED}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("measure", metavar="MEASURE", help=f"{', '.join(MEASURES)}, or families for a list of them")
    parser.add_argument("laws", nargs="*", metavar="DISTRIBUTION", help='such as "Gamma(a, rate=2)"')
    for name, text in OPTIONS.items():
        parser.add_argument(f"--{name}", help=text)
    derivatives = parser.add_mutually_exclusive_group()
    for name in ("gradient", "hessian"):
        derivatives.add_argument(f"--{name}", metavar="NAMES", help=f"the {name} in these parameters, with commas")
    parser.add_argument("--steps", action="store_true", help="show the steps")
    parser.add_argument("--no-check", action="store_true", help="skip quadrature: the check, and the decimal value")
    views = parser.add_mutually_exclusive_group()
    views.add_argument("--latex", action="store_true", help="print LaTeX")
    views.add_argument("--code", metavar="LANGUAGE", help="print generated code; the derivation goes to standard error")
    views.add_argument("--json", action="store_true", help="print the result as JSON")
    options.add_where(parser)
    options.add_seconds(parser, "derivation and check")


def run(arguments: argparse.Namespace) -> Exit:
    from closedform.derive import distribution

    if arguments.measure == "families":
        return _list_families(arguments)
    measure = _measure(arguments)
    laws = {label: distribution(text, arguments.where) for label, text in zip("pq", arguments.laws, strict=False)}
    try:
        stages = _derived(measure, [*laws.values()], arguments)
    except Undecided as failure:
        print(as_json({"undecided": str(failure)}) if arguments.json else f"undecided: {failure}")
        return Exit.UNDECIDED
    verdict = None if arguments.no_check else _verdict(stages, arguments.seconds)
    _show(stages[-1], laws, verdict, arguments)
    return Exit.DONE if verdict is None else OF_STATUS.get(verdict.status, Exit.DONE)


def _list_families(arguments: argparse.Namespace) -> Exit:
    from closedform.report.derivation import families_data

    listed = families_data()
    print(as_json(listed) if arguments.json else "\n".join(f"{k}: {v}" for k, v in listed.items()))
    return Exit.DONE


def _measure(arguments: argparse.Namespace) -> Measure:
    from closedform.families.family import nearest

    name = arguments.measure.lower().replace("-", "_")
    if not (measure := MEASURES.get(name) or next((m for m in MEASURES.values() if m.function == name), None)):
        raise InputError(f"There is no measure called {arguments.measure!r}. {nearest(name, MEASURES)}")
    if len(arguments.laws) != measure.laws:
        wanted = "two distributions" if measure.laws == 2 else "one distribution"
        raise InputError(f'{name} takes {wanted}, each in quotes as in "Gamma(a, b)", not {len(arguments.laws)}.')
    for option in OPTIONS:
        if getattr(arguments, option) is None and option in measure.required:
            raise InputError(f"{name} needs --{option}.")
        if getattr(arguments, option) is not None and option not in measure.required + measure.optional:
            raise InputError(f"--{option} does not go with {name}.")
    return measure


def _derived(measure: Measure, laws: list[Any], arguments: argparse.Namespace) -> list["Derivation"]:
    """The measure, and then its derivatives if they were asked for."""
    from closedform import derive

    given = {name: getattr(arguments, name) for name in OPTIONS if getattr(arguments, name) is not None}
    leading = [given.pop(name) for name in LEADING if name in given]
    result = getattr(derive, measure.function)(*leading, *laws, **given, seconds=arguments.seconds)
    result = result.given(arguments.where) if arguments.where else result
    asked = [(name, names) for name in ("gradient", "hessian") if (names := getattr(arguments, name)) is not None]
    return [result, *(getattr(derive, name)(result, names, seconds=arguments.seconds) for name, names in asked)]


def _verdict(stages: list["Derivation"], seconds: float) -> "Verdict | None":
    """None where there is nothing to compare, because the result is its definition."""
    from closedform.derive.checks import checked

    claims = [claim for stage in stages for claim in stage.claims()]
    comparable = [claim for claim in claims if claim[0] != claim[1]]
    return None if claims and not comparable else checked(comparable, seconds)


def _show(result: "Derivation", laws: dict[str, Any], verdict: "Verdict | None", arguments: argparse.Namespace) -> None:
    from closedform.report import derivation as views

    values = {} if arguments.no_check else views.numeric_values(result, arguments.seconds)
    if arguments.json:
        print(as_json(views.derivation_data(result, laws, verdict, values)))
        return
    view = views.derivation_latex if arguments.latex else views.derivation_text
    print(view(result, laws, verdict, arguments.steps, values), file=sys.stderr if arguments.code else sys.stdout)
    if arguments.code and not (verdict is not None and verdict.status == "refuted"):
        from closedform.numeric import generate

        print(generate(result).source(arguments.code), end="")
