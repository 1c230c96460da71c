"""What moved between frames, and how."""
