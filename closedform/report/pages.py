"""Results as documents: a self-contained web page, and a list of errata in Markdown."""

import re
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from closedform.papers.agreement import FLOAT_DIGITS, REQUIRED_DIGITS
from closedform.papers.auditing import Audit
from closedform.report.findings import findings
from closedform.report.mathml import mathml
from closedform.verify.claim_file_results import ClaimFileResult


def files_html(files: Sequence[ClaimFileResult]) -> str:
    """One page that needs no network and runs no script."""
    return _render("claims.html", files)


def audit_html(audit: Audit) -> str:
    """The claims' page, with the derivations and the cross-checks."""
    return _render("audit.html", audit.papers, audit=audit, required=REQUIRED_DIGITS, most=FLOAT_DIGITS)


def errata_markdown(files: Sequence[ClaimFileResult]) -> str:
    """The refuted claims, each with its counterexample and correction, and what was not checked."""
    return _render("errata.md.jinja", files)


def _render(template: str, files: Sequence[ClaimFileResult], **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("closedform.report"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"mathml": mathml, "markdown": _as_markdown_text}
    return environment.get_template(template).render(files=[(file, findings(file)) for file in files], **values)


def _as_markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_<\[$|&]", r"\\\g<0>", " ".join(text.split()))
