"""The type of joint behind each of Sturm's named 3-D tracks of doors and drawers."""

import json
import time
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from jostle.articulation.bodies import Body
from jostle.articulation.fitting import fit_articulation
from jostle.geometry.transforms import from_rotation_translation

CORNERS = np.array([[-1, -1, 0], [-1, 1, 0], [1, 1, 0], [1, -1, 0]]) / 2

STEREO_NOISE_M = 0.02
"""Of the rectangles, which a stereo camera saw from 1.5 to 2 m."""


def body_of(track):
    """A track is a handle's places, or the poses and sizes of a rectangle."""
    if track.shape[1] == 3:
        return Body.from_points(track[:, None])
    poses = from_rotation_translation(Rotation.from_quat(track[:, 3:7]).as_matrix(), track[:, :3])
    return Body.from_poses(
        CORNERS * np.append(np.median(track[:, 7:], axis=0), 0), poses, noise=STEREO_NOISE_M
    )


def by_bic(points):
    """The peer: a line or a circle by least squares, whichever has the lower information criterion."""
    centred = points - points.mean(axis=0)
    x, y, z = (centred @ np.linalg.svd(centred, full_matrices=False)[2].T).T
    a, b, c = np.linalg.lstsq(np.column_stack([2 * x, 2 * y, np.ones(len(x))]), x * x + y * y)[0]
    off = np.hypot(x - a, y - b) - np.sqrt(c + a * a + b * b)
    line, circle = (
        2 * len(x) * np.log(np.mean(e * e + z * z)) + k * np.log(len(x)) for e, k in ((y, 4), (off, 6))
    )
    return "revolute" if circle < line else "prismatic"


def measure(data: Path) -> dict:
    """The kitchen tracks are left out, as their types were derived from the tracks themselves."""
    index = json.loads((data / "sturm_tracks/index.json").read_text())
    tracks = np.load(data / "sturm_tracks/tracks.npz")
    named = {
        name: about["joint"] for name, about in index.items() if about["label_from"].startswith("source")
    }
    wrong, sure, seconds = [], [], []
    for name, kind in named.items():
        body, start = body_of(tracks[name].astype(float)), time.process_time()
        joints = fit_articulation([body.ground(), body]).joints
        seconds.append(time.process_time() - start)
        sure += [name] * any(joint.sure for joint in joints)
        wrong += [name] * ([joint.type for joint in joints] != [kind])
    return {
        "tracks": len(named),
        "right": len(named) - len(wrong),
        "sure": len(sure),
        "sure_and_wrong": len(set(sure) & set(wrong)),
        "right_by_bic": sum(
            by_bic(tracks[name][:, :3].astype(float)) == kind for name, kind in named.items()
        ),
        "median_cpu_ms": round(1000 * float(np.median(seconds))),
        "wrong": wrong,
    }


if __name__ == "__main__":
    print(json.dumps(measure(Path("../shared/data")), indent=2))
