"""Objects on disk, and the `Library` that users hold."""

from jostle.library.library import Library

__all__ = ["Library"]
