"""Errors, limits, threads, progress and compiled kernels."""
