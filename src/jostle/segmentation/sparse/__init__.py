"""Segmentation on sparse features: regular shapes as hypotheses, rigid motion as their test."""

from jostle.segmentation.sparse.method import SparseMethod

__all__ = ["SparseMethod"]
