"""Measurements of jostle beside its peers."""
