"""A reference value as text and as JSON."""

from typing import Any

from closedform.verify import Reference

_EVIDENCE = {"certified": "a rigorous enclosure", "estimated": "independent computations agree"}


def value_text(found: Reference, reading: str) -> str:
    """The value stands alone on the first line, for scripts."""
    if found.value is None:
        return f"{found!r}\n  reading: {reading}"
    trust = f"{found.digits} digit{'s' * (found.digits != 1)}" if found.value else "zero"
    return (
        f"{found.decimal}\n  {found.status}, {trust}: {found.reason or _EVIDENCE[found.status]}\n  reading: {reading}"
    )


def value_data(found: Reference, reading: str) -> dict[str, Any]:
    """The value is a string, so that no digit is lost."""
    value = None if found.value is None else found.decimal
    trust = {"status": found.status, "digits": found.digits, "reason": found.reason, "infinity": found.infinity}
    return {"value": value, **trust, "reading": reading}
