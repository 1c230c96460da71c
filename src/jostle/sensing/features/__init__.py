"""Sparse features with 3-D points: Harris corners with SIFT descriptors, and colour MSERs."""
