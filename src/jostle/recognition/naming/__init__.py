"""Saying which learned object a segmented view shows."""
