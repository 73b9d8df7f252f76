"""The two papers: their claim files, the cross-checks that the audit runs, and the printed simulation study."""

from closedform.formula.lazy import exports

_MODULES = {
    "Audit": "auditing",
    "PAPERS": "auditing",
    "Recomputation": "recomputation",
    "audit": "auditing",
    "claim_file": "auditing",
    "hellinger_tables": "hellinger_study",
    "recompute": "recomputation",
}
__all__ = list(_MODULES)
__getattr__ = exports(__name__, _MODULES)
