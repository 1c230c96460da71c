"""From the tracks of a sequence to its links: what moves, what is no hand, and what a joint explains."""
