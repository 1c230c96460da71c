"""Links from a few unrelated views: Gaussians that rigid motions tie across the views, in 2-D or 3-D."""
