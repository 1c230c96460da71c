"""Labelled frames, handed to a user's own tools."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from jostle.formats.bop import BopWriter
from jostle.formats.coco import CocoWriter
from jostle.formats.labels import Label
from jostle.formats.staging import StagedFolder
from jostle.library import Library
from jostle.recognition.results import Detection
from jostle.report.labelling import LibraryLabeller
from jostle.runtime.errors import warn
from jostle.sensing.frame import Frame


class Dataset:
    """Writes `coco` under `folder`, and `bop` too if that is asked for. Both appear when it is closed.

    `library` numbers the names and gives BOP its models. No folder is replaced that holds a frame's source
    or any of `inputs`.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        library: Library | None = None,
        *,
        bop: bool = False,
        inputs: Iterable[Path] = (),
    ) -> None:
        self.written: list[Path] = []
        self._labeller = LibraryLabeller(library)
        self._spared, self._closing = {path.parent for path in inputs}, ExitStack()
        self._coco = CocoWriter(
            (staged := StagedFolder(Path(folder), "coco")).path, library.names if library else ()
        )
        self._closing.callback(self._close_coco, staged)
        self._bop = BopWriter((staged := StagedFolder(Path(folder), "bop")).path) if bop else None
        if self._bop is not None:
            self._closing.callback(self._close_bop, self._bop, staged)

    def add(self, frame: Frame, detections: Sequence[Detection]) -> None:
        self.add_labels(frame, self._labeller.labels(frame, detections))

    def add_labels(self, frame: Frame, labels: Sequence[Label]) -> None:
        self._spared.add(Path(frame.source).parent)
        labels = [label for label in labels if label.mask.any()]
        self._coco.add(frame, labels)
        if self._bop is not None:
            self._bop.add(frame, labels)

    def close(self) -> None:
        self._closing.close()

    def __enter__(self) -> Dataset:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _close_coco(self, staged: StagedFolder) -> None:
        self._coco.close()
        if self._coco.has_images:
            self.written.append(staged.publish(self._spared))
        else:  # A run that failed at once leaves the last one's results alone.
            staged.discard()

    def _close_bop(self, writer: BopWriter, staged: StagedFolder) -> None:
        writer.close()
        if writer.has_poses:
            self.written.append(staged.publish(self._spared))
        else:
            staged.discard()
            warn(
                "Nothing has a pose, so no BOP data set is written. Poses need --camera, and a size or depth."
            )
