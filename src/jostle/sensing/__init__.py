"""Cameras, frames, and the features seen in them."""
