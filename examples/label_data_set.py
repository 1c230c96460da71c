"""Label pictures for training a network, and set the doubtful ones aside for a person.

python examples/label_data_set.py kitchen.jostle pictures/ labelled/

It writes `labelled/coco`, and `labelled/bop` too, for which the pictures need a calibration.
"""

import sys
from collections import Counter

import jostle
from jostle.runtime.threads import use_single_threaded_libraries
from jostle.runtime.workers import Workers

SURE = 0.7
"""A picture with a lower score in it is left out: a wrong label does more harm than a missing picture."""


def main(library_path: str, pictures: str, out: str) -> None:
    counts: Counter[str] = Counter()
    with (
        jostle.Library(library_path, create=False) as library,
        jostle.Dataset(out, library, bop=True) as dataset,
        Workers() as workers,
    ):
        searches = workers.map(lambda frame: (frame, library.find(frame)), jostle.read_frames(pictures))
        for frame, detections in searches:
            if any(detection.score < SURE for detection in detections):
                print(f"Doubtful: {frame.source}")
            else:
                dataset.add(frame, detections)
                counts.update(detection.name for detection in detections)
    for name, count in counts.most_common():
        print(f"{count:5} {name}")
    print("Wrote", *dataset.written)


if __name__ == "__main__":
    use_single_threaded_libraries()
    main(*sys.argv[1:])
