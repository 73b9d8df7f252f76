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
    "fit_data": "fit_views",
    "fit_figure": "fit_plots",
    "fit_text": "fit_views",
    "hellinger_study_figure": "hellinger_study_plot",
    "power_data": "power_views",
    "power_figure": "fit_plots",
    "power_text": "power_views",
    "save_figure": "figures",
    "selection_data": "fit_views",
    "selection_figure": "fit_plots",
    "selection_text": "fit_views",
    "study_data": "study_views",
    "verdict_data": "json_view",
}
__all__ = list(_MODULES)
__getattr__ = exports(__name__, _MODULES)
