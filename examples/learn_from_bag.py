"""Learn whatever moves in a ROS bag, and check that it is found again there.

python examples/learn_from_bag.py table.bag table.jostle

The bag needs colour, depth and `camera_info` topics. If it has several cameras, name one as
`table.bag:/left/color/image_raw`. Reading bags takes the extra `ros`, but no ROS.
"""

import sys

import jostle


def main(bag: str, library_path: str) -> None:
    with jostle.Library(library_path) as library:
        # Frames are read one by one, so the bag may be larger than memory.
        objects = jostle.learn_moved(library, jostle.read_frames(bag))
        if not objects:
            print("Nothing moved.")
        for learned in objects:
            status = "new" if learned.new else "known"
            print(f"{learned.name} is {status}, and has {library.view_counts[learned.name]} views")

            last = learned.sightings[-1].frame
            [frame] = jostle.read_frames(bag, frames=range(last, last + 1))
            for detection in library.find(frame, only=learned.name):
                print(f"  found again in frame {frame.number}, with a score of {detection.score:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
