"""Objects from photos with no depth, by their motion alone."""

from jostle.segmentation.plain.method import PlainMethod

__all__ = ["PlainMethod"]
