"""Generated pictures, and the main job run and scored on them."""
