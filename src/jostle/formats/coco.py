"""Pictures with masks, boxes and names, as a COCO data set."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jostle.formats.json_stream import JsonStream
from jostle.formats.labels import Label, xywh_of
from jostle.formats.outputs import OutputFolder
from jostle.formats.pictures import encode_picture
from jostle.formats.streams import label as frame_label
from jostle.runtime.arrays import Mask
from jostle.sensing.frame import Frame


class CocoWriter:
    """Fills `folder` with `annotations.json` and `images`. Categories count from 1, `names` first."""

    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        self._pictures = OutputFolder(folder / "images")
        self._categories = {name: number for number, name in enumerate(names, start=1)}
        self._path, self._rest = folder / "annotations.json", folder / "annotations.part"
        info = json.dumps({"description": "Model-labelled by jostle"})
        self._images = JsonStream(self._path, f'{{"info": {info}, "licenses": [], "images": [')
        self._annotations = JsonStream(self._rest, '"annotations": [')

    def add(self, frame: Frame, labels: Sequence[Label]) -> None:
        """The picture is saved anew, upright: few readers of COCO heed EXIF or open a phone's formats."""
        image_id, (height, width) = self._images.count + 1, frame.rgb.shape[:2]
        path = self._pictures.claim(frame_label(frame.source, frame.number)[1] or f"{image_id:06d}", ".jpg")
        path.write_bytes(encode_picture(frame.rgb, ".jpg"))
        image = {"id": image_id, "file_name": path.name, "width": width, "height": height}
        self._images.add(image | {"source": frame.source, "frame": frame.number})
        for label in labels:
            extras = {"score": label.score and round(label.score, 4), "track_id": label.track}
            self._annotations.add(
                {
                    "id": self._annotations.count + 1,
                    "image_id": image_id,
                    "category_id": self._categories.setdefault(label.name, len(self._categories) + 1),
                    "bbox": xywh_of(label.mask),
                    "area": int(np.count_nonzero(label.mask)),
                    "iscrowd": 0,
                    "segmentation": {"size": [height, width], "counts": run_lengths(label.mask)},
                }
                | {key: value for key, value in extras.items() if value is not None}
            )

    @property
    def has_images(self) -> bool:
        return self._images.count > 0

    def close(self) -> None:
        categories = [
            {"id": n, "name": name, "supercategory": "object"} for name, n in self._categories.items()
        ]
        self._images.close("],\n")
        self._annotations.close(f'],\n"categories": {json.dumps(categories)}}}\n')
        with self._path.open("ab") as whole, self._rest.open("rb") as rest:
            shutil.copyfileobj(rest, whole)
        self._rest.unlink()


def run_lengths(mask: Mask) -> list[int]:
    """Down each column in turn, starting with a run of background, which may be empty."""
    x, _, width, _ = xywh_of(mask)
    padded = np.concatenate([[False], mask[:, x : x + width].T.ravel(), [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1]) + x * len(mask)
    counts: list[int] = np.diff(edges, prepend=0, append=mask.size).tolist()
    return counts if counts[-1] else counts[:-1]
