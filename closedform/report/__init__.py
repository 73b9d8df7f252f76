"""Views of results: terminal, JSON and HTML."""

from closedform.formula.lazy import exports

_MODULES = {
    "accuracy_data": "accuracy_views",
    "accuracy_figure": "accuracy_plot",
    "audit_data": "json_view",
    "audit_html": "pages",
    "common_mean_data": "common_mean_views",
    "common_mean_figure": "common_mean_plot",
    "common_mean_study_figure": "common_mean_study_plot",
    "common_mean_text": "common_mean_views",
    "derivation_data": "derivation",
    "derivation_latex": "derivation",
    "derivation_text": "derivation",
    "errata_markdown": "pages",
    "export_data": "export_views",
    "files_data": "json_view",
    "files_html": "pages",
    "hellinger_study_figure": "hellinger_study_plot",
    "save_figure": "figures",
    "study_data": "study_views",
    "verdict_data": "json_view",
}
__all__ = list(_MODULES)
__getattr__ = exports(__name__, _MODULES)
