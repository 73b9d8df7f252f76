"""Users' data files in, tables out."""

from closedform.formula.lazy import exports

_MODULES = {
    "ReferenceTable": "reference_rows",
    "read_columns": "columns",
    "read_counts": "data_files",
    "read_groups": "data_files",
    "read_table": "reference_files",
    "reference_table": "reference_tables",
    "study_csv": "study_files",
    "table_text": "reference_files",
    "write_study": "study_files",
    "write_table": "reference_files",
}
__all__ = list(_MODULES)
__getattr__ = exports(__name__, _MODULES)
