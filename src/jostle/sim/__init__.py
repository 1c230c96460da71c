"""A simulated table, and a camera that needs no display or OpenGL. The world's z axis points up."""
