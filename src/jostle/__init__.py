"""Learn objects from a photo or a move, and find them again."""
