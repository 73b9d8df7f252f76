"""Limits on users' input, each set well above what real work needs."""

DEFAULT_SECONDS = 30.0
MAX_DIGITS = 100_000
MAX_WORKER_BYTES = 4 * 2**30
