"""Learn a folder of photos, and tell when each object comes into a video and when it leaves.

python examples/find_in_video.py photos/ shelf.mp4
python examples/find_in_video.py photos/ camera:0
"""

import sys
from pathlib import Path

import jostle


def learn(photos: str) -> jostle.Library:
    """Each photo shows one object on a plain background, and is named after it."""
    library = jostle.Library()
    for photo in jostle.read_frames(photos):
        library.add(Path(photo.source).stem, photo)
    return library


def main(photos: str, video: str) -> None:
    follower = jostle.Follower(learn(photos))
    before: dict[int, str] = {}
    for frame in jostle.read_frames(video):
        # A track is one copy of an object. It keeps its number while it is hidden for a moment.
        now = {detection.track: detection.name for detection in follower.find(frame)}
        for track in sorted(now.keys() - before.keys()):
            print(f"frame {frame.number}: {now[track]} #{track} is in view")
        for track in sorted(before.keys() - now.keys()):
            print(f"frame {frame.number}: {before[track]} #{track} has gone")
        before = now


if __name__ == "__main__":
    main(*sys.argv[1:])
