"""Users' data files in, tables out."""

from importlib import import_module
from typing import Any

_MODULES = {
    "ReferenceTable": "reference_rows",
    "read_columns": "columns",
    "read_table": "reference_files",
    "reference_table": "reference_tables",
    "table_text": "reference_files",
    "write_table": "reference_files",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    """Import each part on first use, so that writing a file does not load SymPy."""
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
