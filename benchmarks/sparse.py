"""The paper's sparse pipeline on the segmentation benchmarks: `python -m benchmarks.sparse [DATA]`."""

import sys
from pathlib import Path

import numpy as np

import jostle
from benchmarks import hypotheses, rendered, verification
from jostle.geometry.transforms import inverse, rotation_angle
from jostle.segmentation.sparse import SparseMethod


def measure(data: Path) -> dict:
    method = SparseMethod()
    results = hypotheses.measure(data, method) | verification.measure(data, method, repeats=1)
    return results | {f"motion_found_{degrees}": motion_found(data, degrees) for degrees in (40, 50, 60)}


def motion_found(data: Path, degrees: float) -> float:
    """Percent of the printed scans whose turn is found, whatever the masks: nearer to the paper's measure."""
    found = []
    for name, before, after in verification.turned_pairs(data, degrees):
        if name in rendered.PRINTED:
            T_true = after.T_camera_objects[0] @ inverse(before.T_camera_objects[0])
            objects = jostle.segment(before.frame, after.frame, method=SparseMethod()).objects
            errors = [
                rotation_angle(inverse(T_true) @ thing.T_after_before) for thing in objects if thing.moved
            ]
            found.append(min(errors, default=np.pi) < verification.WRONG)
    return 100 * np.mean(found)


if __name__ == "__main__":
    hypotheses.report(measure(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")))
