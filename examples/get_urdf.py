"""Watch an object being worked, and write a URDF of its links and joints.

python examples/get_urdf.py laptop.mp4 laptop.urdf 0.31
python examples/get_urdf.py recording/ cabinet.urdf

The number is the object's longest side in metres. Frames with depth need none.
"""

import math
import sys

import jostle


def main(source: str, urdf: str, size: str | None = None) -> None:
    found = jostle.infer_joints(jostle.read_frames(source), size=float(size) if size else None)
    if not found.joints:
        sys.exit(f"No joints were found. {found.reason}")

    for joint in found.joints:
        low, high = joint.range
        if joint.type == "revolute":
            travel = f"{math.degrees(high - low):.0f} degrees"
        else:
            travel = f"{high - low:.3f} {'m' if found.metric else 'units'}"
        doubt = "" if joint.sure else ", which is too little to be sure"
        print(f"{joint.child} is {joint.type} on {joint.parent}, and moved by {travel}{doubt}")

    found.write_urdf(urdf)
    print(f"Wrote {urdf}")


if __name__ == "__main__":
    main(*sys.argv[1:])
