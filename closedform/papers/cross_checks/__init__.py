"""The cross-checks that the audit runs, one module for each paper."""
