"""Learning views, and finding them in pictures."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from jostle.recognition.canvas import Canvas, unit_frame
from jostle.recognition.cells import cut_cells
from jostle.recognition.gallery import Entry, Gallery
from jostle.recognition.model import ViewModel
from jostle.recognition.places import Places, fit_places
from jostle.recognition.pose import estimate_pose
from jostle.recognition.results import Detection, Explanation, Stage
from jostle.recognition.scene import Scene
from jostle.recognition.settings import Settings
from jostle.recognition.verification import Candidate
from jostle.recognition.view import View
from jostle.recognition.votes import cast_votes, find_bursts, pack_geometry
from jostle.recognition.warps import Samples
from jostle.recognition.winners import Winner, choose_winners
from jostle.geometry.transforms import apply
from jostle.runtime.arrays import Array, Transform
from jostle.runtime.errors import InputError, UnknownObjectError
from jostle.sensing.frame import Frame


class Recogniser:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._entries: list[Entry] = []
        self._gallery: Gallery | None = None
        self._lock = threading.Lock()

    def learn(self, view: View) -> ViewModel:
        canvas, unit_m = Canvas.of(view), math.nan
        samples = self.settings.warps.sample(canvas, self.settings.descriptor, None)
        if len(samples.units) < 20:
            raise InputError("The object is blank: it shows no corner, print or edge to recognise it by.")
        cells = cut_cells(canvas)
        return ViewModel(
            np.append(canvas.extent, unit_m).astype(np.float32), canvas.outline(), cells.facts, cells.colours, cells.templates,
            pack_geometry(samples.units, samples.patch_from_unit), self.settings.search.encode(samples.descriptors),
        )

    def add(self, name: str, model: ViewModel, load_view: Callable[[], View]) -> None:
        with self._lock:
            self._entries.append(Entry(name, model, load_view))
            self._gallery = None

    def find(self, frame: Frame, min_score: float | None = None, only: Collection[str] | None = None) -> list[Detection]:
        if not self._entries:
            return []
        with self._lock:
            gallery = self._gallery = self._gallery or Gallery.of(self._entries, self.settings.search)
        s = self.settings
        scene = Scene.of(frame, s.descriptor, s.looking)
        matches = gallery.index.match(scene.descriptors)
        votes = cast_votes(*matches, scene.pixels, scene.axes, gallery.geometry)
        places = fit_places(find_bursts(votes, gallery.view_of_patch[matches.learned], np.hypot(*gallery.extents.T), s.bins, 500))
        bar = s.min_score if min_score is None else min_score
        winners = choose_winners([c for c in s.verifier.verify(places, gallery, scene) if c.score >= bar], gallery)
        out = []
        for w in winners:
            if only is None or w.name in only:
                outline, pose = scene.to_frame(w.outline), None
                view = gallery.entries[w.sides[0].view].load_view() if frame.camera else None
                if view is not None and view.T_object_view is not None:
                    centre, size, _ = unit_frame(view)
                    m = w.sides[0].matched
                    pose = estimate_pose(apply(view.T_object_view, view.points_at(m[:, :2] * size + centre)), scene.to_frame(m[:, 2:]), frame)
                box = np.clip([outline.min(0), outline.max(0)], 0, frame.rgb.shape[1::-1]).ravel().tolist()
                out.append(Detection(w.name, w.sides[0].score, tuple(box), outline, pose))
        return out

    def explain(self, frame: Frame, name: str, min_score: float | None = None) -> Explanation:
        count = len(self.find(frame, min_score, [name]))
        return Explanation(name, (Stage("detections", count, f"{count} detections."),))
