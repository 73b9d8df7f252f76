"""Views of results: terminal, JSON and HTML."""

from importlib import import_module
from typing import Any

_MODULES = {
    "accuracy_data": "accuracy_views",
    "accuracy_svg": "accuracy_views",
    "audit_data": "json_view",
    "audit_html": "pages",
    "derivation_data": "derivation",
    "derivation_latex": "derivation",
    "derivation_text": "derivation",
    "errata_markdown": "pages",
    "export_data": "export_views",
    "files_data": "json_view",
    "files_html": "pages",
    "verdict_data": "json_view",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    """Import each view on first use, so that a command loads only the one that it shows."""
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
