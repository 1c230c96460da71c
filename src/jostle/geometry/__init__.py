"""Transforms and robust fits."""
