"""Turn the pose of each package into a target for a gripper.

python examples/use_poses.py kitchen.jostle recording/

Poses need a calibration, such as `recording/camera.json`, and objects that were learned with a size.
"""

import sys

import numpy as np
from scipy.spatial.transform import Rotation

import jostle

# From your own hand-eye calibration. This camera looks straight down from 0.9 m, 0.5 m before the base.
T_BASE_CAMERA = np.array([[0, -1, 0, 0.5], [-1, 0, 0, 0], [0, 0, -1, 0.9], [0, 0, 0, 1]])

# An object has the axes of the camera that learned it, so z points into its front. Wait 10 cm before that.
T_OBJECT_GRIPPER = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, -0.1], [0, 0, 0, 1]])


def main(library_path: str, pictures: str) -> None:
    with jostle.Library(library_path, create=False) as library:
        for frame in jostle.read_frames(pictures):
            for detection in library.find(frame):
                if detection.T_camera_object is None:
                    print(f"{frame.number} {detection.name}: its pose is not known")
                    continue
                # Neighbouring names cancel, as units do.
                T_base_gripper = T_BASE_CAMERA @ detection.T_camera_object @ T_OBJECT_GRIPPER
                xyz = T_base_gripper[:3, 3].round(3).tolist()
                xyzw = Rotation.from_matrix(T_base_gripper[:3, :3]).as_quat().round(3).tolist()
                print(f"{frame.number} {detection.name}: position {xyz}, quaternion {xyzw}")


if __name__ == "__main__":
    main(*sys.argv[1:])
