"""Robots that are no part of the package, to copy from."""
