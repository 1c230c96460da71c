"""Learning how a view looks, and finding it with its pose."""
