"""An exploration as labelled frames."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from jostle.formats.labels import Label
from jostle.geometry.transforms import inverse
from jostle.library import Library
from jostle.report.labelling import LibraryLabeller
from jostle.robot.events import Event, ExploredObject, Finished, Observed
from jostle.runtime.arrays import Array, Transform
from jostle.sensing.camera import Camera
from jostle.sensing.frame import Frame


class _Look(NamedTuple):
    arrays: Path
    source: str
    number: int
    camera: Camera | None
    T_world_camera: Transform | None
    moved: tuple[int, ...]


class LookLabeller:
    """A listener. Names and models are final only at the end, so the looks wait on disk until then."""

    def __init__(self, library: Library, add: Callable[[Frame, Sequence[Label]], None]) -> None:
        self._library, self._add = library, add
        self._folder = TemporaryDirectory(prefix="jostle-")
        self._looks: list[_Look] = []

    def __call__(self, event: Event) -> None:
        match event:
            case Observed(frame=frame):
                path = Path(self._folder.name) / f"{len(self._looks)}.npz"
                depth = np.zeros(0) if frame.depth is None else frame.depth
                np.savez(path, rgb=frame.rgb, depth=depth, ids=event.labels)
                source = frame.source or f"look_{frame.number:04d}"
                self._looks.append(
                    _Look(path, source, frame.number, frame.camera, frame.T_world_camera, event.moved)
                )
            case Finished():
                with self._folder:
                    self._finish(event.exploration.objects)

    def _finish(self, objects: Sequence[ExploredObject]) -> None:
        labeller = LibraryLabeller(self._library)
        poses = [list(self._poses(entry)) for entry in objects]
        for index, look in enumerate(self._looks):
            with np.load(look.arrays) as arrays:
                rgb, depth, ids = arrays["rgb"], arrays["depth"], arrays["ids"]
            frame = Frame(
                rgb,
                depth if depth.size else None,
                look.camera,
                source=look.source,
                number=look.number,
                T_world_camera=look.T_world_camera,
            )
            labels = [
                Label(
                    entry.name,
                    _mask(entry, look, ids),
                    False,
                    entry.thing,
                    None,
                    pose[index],
                    labeller.shape(entry.name),
                )
                for entry, pose in zip(objects, poses, strict=True)
            ]
            self._add(frame, labels)

    def _poses(self, entry: ExploredObject) -> Iterator[Transform | None]:
        """`T_camera_object` in each look. A sighting's holds in the world from one move to the next."""
        spells = np.cumsum([entry.thing in look.moved for look in self._looks]).tolist()
        spell_of = {look.number: spell for look, spell in zip(self._looks, spells, strict=True)}
        own = {
            seen.frame: seen.T_camera_object for seen in entry.sightings if seen.T_camera_object is not None
        }
        rests = {
            spell_of.get(seen.frame): seen.T_world_object
            for seen in entry.sightings
            if seen.T_world_object is not None
        }
        for look, spell in zip(self._looks, spells, strict=True):
            if look.number in own or (rest := rests.get(spell)) is None or look.T_world_camera is None:
                yield own.get(look.number)
            else:
                yield inverse(look.T_world_camera) @ rest


def _mask(entry: ExploredObject, look: _Look, ids: Array) -> Array:
    """A sighting's comes first: it holds also where the object had another id at the time."""
    return next((seen.mask for seen in entry.sightings if seen.frame == look.number), ids == entry.thing)
