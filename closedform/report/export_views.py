"""Exported code as JSON."""

from dataclasses import asdict
from typing import Any

from closedform.numeric.codegen.export import Digits, Explanation, Export


def export_data(export: Export, args: tuple[str, ...], explanation: Explanation) -> dict[str, Any]:
    return {
        "language": export.language,
        "args": list(args),
        "source": export.source,
        "digits": _digits(export.digits),
        "digits_as_written": _digits(explanation.before),
        "measured_in": export.measured_in,
        "rewrites": [*explanation.rewrites, *explanation.tuning],
        "warning": export.shortfall or None,
    }


def _digits(digits: Digits) -> dict[str, Any] | None:
    return asdict(digits) if digits.points else None
