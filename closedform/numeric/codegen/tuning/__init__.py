"""Rewrites chosen by measurement, for code that has no guard. The search runs in a worker."""
