"""Fitting, testing and choosing models by the penalized Hellinger distance, on kernels generated from `derive`."""
