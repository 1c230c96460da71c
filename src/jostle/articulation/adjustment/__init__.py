"""Bundle adjustment of a kinematic tree: its root's poses, its axes, its values and its points at once."""
