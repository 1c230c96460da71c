"""Sizes past which input is refused, all well above real use."""

MAX_PIXELS = 160_000_000
"""Of one picture: above a 108-megapixel photo, and below the 179 million at which Pillow refuses."""

MAX_CALIBRATION_BYTES = 1 << 20
"""Of a calibration, or of the description of an exported view."""

MAX_NESTING = 32
"""Of the lists and mappings in a calibration. Real ones have four levels."""

MAX_POSES_BYTES = 1 << 28
"""Of a file of poses: about seven hours at 30 frames a second."""

MAX_MESH_BYTES = 1 << 26
"""Of a scan: about half a million faces."""

MAX_JOINT_FRAMES = 10_000
"""In which joints are sought: over five minutes at 30 frames a second, whose tracks take about 1 GB."""
