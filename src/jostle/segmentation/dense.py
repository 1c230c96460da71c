"""The default method, for frames with dense depth."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from jostle.runtime.arrays import Array
from jostle.segmentation.bodies import MoveSettings, find_change
from jostle.segmentation.distinct import Pairs, kept_apart, renumbered, told_apart
from jostle.segmentation.linking import LinkSettings, link_objects
from jostle.segmentation.method import Comparison, Shape
from jostle.segmentation.outlines import snapped_to_edges
from jostle.segmentation.pixels import pixel_labels
from jostle.segmentation.scene import Scene, SceneSettings
from jostle.segmentation.shapes import ShapeSettings, classify_shapes
from jostle.sensing.frame import Frame


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """The objects of a scene, as the user's pixels."""

    scene: Scene
    settings: ShapeSettings
    distinct: Pairs = frozenset()
    """What earlier moves showed to be two things."""

    @property
    def frame(self) -> Frame:
        return self.scene.frame

    @cached_property
    def labels(self) -> Array:
        if self.frame.has_own_depth:
            return self._by_depth
        return snapped_to_edges(self._by_depth, self.frame.rgb, self.scene.background.cells)

    @cached_property
    def support(self) -> Array:
        """Where colour alone says that a pixel is an object's, its depth is not the object's."""
        return np.asarray(self.labels * (self.labels == self._by_depth))

    @cached_property
    def _by_depth(self) -> Array:
        return pixel_labels(self.scene)

    @cached_property
    def shapes(self) -> Mapping[int, Shape]:
        return classify_shapes(
            self.scene.surface, self.scene.objects, self.scene.background.roughness, self.settings
        )


@dataclass(frozen=True)
class DenseMethod:
    """Masks from the shape of the surface, tested by moving all of their points onto the next frame."""

    scene: SceneSettings = field(default_factory=SceneSettings)
    shapes: ShapeSettings = field(default_factory=ShapeSettings)
    moves: MoveSettings = field(default_factory=MoveSettings)
    links: LinkSettings = field(default_factory=LinkSettings)

    def observe(self, frame: Frame, rng: np.random.Generator) -> Hypotheses:
        return Hypotheses(Scene.from_frame(frame, self.scene, rng), self.shapes)

    def compare(
        self, before: Hypotheses, after: Hypotheses, rng: np.random.Generator
    ) -> Comparison[Hypotheses]:
        change = kept_apart(find_change(before.scene, after.scene, self.moves, rng), before.distinct)
        old, new, motions = link_objects(change, self.links)
        first, second = before.scene.with_objects(old), after.scene.with_objects(new)
        distinct = renumbered(before.distinct, before.scene.objects, old)
        distinct |= told_apart(first, second, motions, self.moves.verifier.claims.gaps)
        return Comparison(
            Hypotheses(first, self.shapes, distinct),
            Hypotheses(second, self.shapes, distinct),
            change.T_after_before,
            motions,
        )
