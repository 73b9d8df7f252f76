"""The two papers: their claim files, and the cross-checks that the audit runs."""

from closedform.papers.auditing import PAPERS, Audit, audit, claim_file

__all__ = ["PAPERS", "Audit", "audit", "claim_file"]
