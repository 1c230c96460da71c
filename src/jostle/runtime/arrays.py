"""Names for the arrays that pass between layers."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Rgb: TypeAlias = Array
"""(height, width, 3) uint8."""

Grey: TypeAlias = Array
"""(height, width) uint8."""

Mask: TypeAlias = Array
"""(height, width) bool, true on the object."""

Depth: TypeAlias = Array
"""(height, width) float32, along the optical axis in [m], NaN in holes."""

Pixels: TypeAlias = Array
"""(n, 2) x and y in [px]; whole numbers are the centres of pixels."""

Points: TypeAlias = Array
"""(n, 3) in [m]."""

Transform: TypeAlias = Array
"""(4, 4); `T_a_b` maps points in frame b to frame a."""
