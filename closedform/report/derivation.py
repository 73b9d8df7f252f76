"""A derivation as terminal text, LaTeX or JSON data, with the parameterisation of each distribution."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import sympy as sp

from closedform.derive import Derivation, Mixture, Prior
from closedform.derive.printing import as_latex, as_text, condition_text, conditions_latex, with_density
from closedform.families import FAMILIES, Distribution
from closedform.families.multivariate import MULTIVARIATE, Multivariate

if TYPE_CHECKING:
    from closedform.verify import Reference, Verdict

Laws = Mapping[str, Distribution | Multivariate]  # By their labels, p and q.
Values = Mapping[str, "Reference"]
SHOWN_DIGITS = 15
_PRIOR_FIELDS = "divergence", "base", "q", "normaliser"
LEFT_OPEN = "No closed form was found. `closedform value` evaluates what is left."
NO_VALUE = "nan stands where the quantity does not exist."


def parameterisation(law: Distribution | Multivariate) -> str:
    """The parameters by name, and the density that they give."""
    return f"{law}: {_summary(type(law))}" if isinstance(law, Multivariate) else with_density(law)


def _summary(kind: type) -> str:
    return (kind.__doc__ or "").partition("\n")[0]


def families_data() -> dict[str, str]:
    """Each family's signature, and what its parameters mean."""
    kinds = [kind for kind in (*FAMILIES.values(), *MULTIVARIATE.values()) if kind is not Mixture]
    return {kind.signature(): _summary(kind) for kind in kinds} | {"Mixture(weights, parts)": _summary(Mixture)}  # type: ignore[attr-defined]


def derivation_text(
    result: Derivation,
    laws: Laws | None = None,
    verdict: "Verdict | None" = None,
    steps: bool = False,
    values: Values | None = None,
) -> str:
    return "\n".join(_text_lines(result, laws or {}, verdict, steps, values or {}))


def _text_lines(
    result: Derivation, laws: Laws, verdict: "Verdict | None", steps: bool, values: Values
) -> Iterator[str]:
    yield from (f"{label} = {parameterisation(law)}" for label, law in laws.items())
    yield from ("", repr(result.steps)) if steps else ()
    yield from ("", repr(result))
    yield from (f"  {name}: {as_text(value)}" for name, value in _prior_parts(result).items())
    yield from _value_lines(values)
    yield from () if result.closed else (LEFT_OPEN,)
    yield from (NO_VALUE,) if result.expr.has(sp.nan) else ()
    yield from ("", *_verdict_lines(verdict))


def _prior_parts(result: Derivation) -> dict[str, sp.Expr]:
    return {name: getattr(result, name) for name in _PRIOR_FIELDS} if isinstance(result, Prior) else {}


def numeric_values(result: Derivation, seconds: float) -> Values:
    """The decimal of the result, or of a prior's normaliser, if that is a finite number but no plain fraction."""
    from closedform.verify import reference

    name, expr = ("normaliser", result.normaliser) if isinstance(result, Prior) else ("value", result.expr)
    if expr.free_symbols or expr.is_Number or expr.is_Matrix:
        return {}
    found = reference(expr, SHOWN_DIGITS, seconds=seconds)
    return {} if found.value is None else {name: found}


def _value_lines(values: Values) -> list[str]:
    return [f"  {name} ≈ {found}" for name, found in values.items()]


def _verdict_lines(verdict: "Verdict | None") -> list[str]:
    if verdict is None:
        return ["Not checked."]
    evidence = [f"  {label}: {fact}" for label, fact in verdict.details() if label not in ("where", "reason")]
    return [f"Against the definition: {verdict.status} ({verdict.reason})", *evidence]


def derivation_latex(
    result: Derivation,
    laws: Laws | None = None,
    verdict: "Verdict | None" = None,
    steps: bool = False,
    values: Values | None = None,
) -> str:
    """Displayed mathematics for a document that loads amsmath, with the rest in comments."""
    notes = [*(f"{label} = {parameterisation(law)}" for label, law in (laws or {}).items()), result.name]
    displays = [result.steps.latex()] * steps + [as_latex(result.expr) + conditions_latex(result.where)]  # type: ignore[attr-defined]
    comments = (
        f"% {line}"
        for note in (*notes, *_value_lines(values or {}), *_verdict_lines(verdict))
        for line in note.splitlines()
    )
    return "\n".join([*comments, *(f"\\[\n{display}\n\\]" for display in displays)])


def derivation_data(
    result: Derivation, laws: Laws | None = None, verdict: "Verdict | None" = None, values: Values | None = None
) -> dict[str, Any]:
    from closedform.report.json_view import verdict_data  # It loads the checker, which the other views do without.

    return {
        "name": result.name,
        "distributions": {label: parameterisation(law) for label, law in (laws or {}).items()},
        "expr": as_text(result.expr),
        "latex": as_latex(result.expr),
        "where": list(map(condition_text, result.where)),
        "closed": result.closed,
        **{name: as_text(value) for name, value in _prior_parts(result).items()},
        "values": {name: {"decimal": found.decimal, "status": found.status} for name, found in (values or {}).items()},
        "steps": [
            {"rule": step.rule, "expr": as_text(step.expr), "latex": as_latex(step.expr)} for step in result.steps
        ],
        "check": None if verdict is None else verdict_data(verdict),
    }
