"""Two eyes to depth: rectification, dense disparity and matched features."""
