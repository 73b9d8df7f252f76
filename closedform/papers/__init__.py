"""The two papers: their claim files, and the cross-checks that the audit runs."""
