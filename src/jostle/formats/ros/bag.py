"""A bag as a stream of frames."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from jostle.formats.calibration import Calibration
from jostle.formats.pairing import MAX_OFFSET_S, Stamped, paired
from jostle.formats.ros.images import Image
from jostle.formats.ros.sensors import Sensors
from jostle.formats.ros.storage import TF, Log, open_log
from jostle.formats.ros.tf import FrameTree, seconds
from jostle.formats.ros.topics import NONE, Choice, Wishes, choose_topics
from jostle.formats.shots import Parts, Shot
from jostle.runtime.arrays import Transform
from jostle.runtime.errors import InputError, warn


@dataclass(frozen=True)
class Bag:
    path: Path
    choice: Choice
    sensors: Sensors
    world: str
    """The frame that poses are in; empty to find it."""
    numbers: range
    """The frames to take, counted along the colour topic."""

    @classmethod
    def open(
        cls,
        path: Path,
        wishes: Wishes,
        calibration: Calibration | None,
        baseline_m: float | None,
        numbers: range,
    ) -> Bag:
        with open_log(path) as log:
            choice = choose_topics(log, wishes)
            sensors = Sensors(log, choice, calibration, baseline_m)
        if choice.right and not wishes.right and not sensors.has_right_eye:
            choice = choice._replace(right=None)
        return cls(path, choice, sensors, wishes.world, numbers)

    def shots(self) -> Iterator[Shot]:
        """A colour picture whose partner or whose TF is missing is left out, with a warning at the end."""
        alone, tree = not (self.choice.depth or self.choice.right), FrameTree()
        number, taken, lacking, lack = -1, 0, 0, None
        faults: list[InputError] = []
        with open_log(self.path) as log:
            for number, (colour, partner) in enumerate(paired(self._pictures(log, tree, faults), alone)):
                if number >= self.numbers.stop:
                    break
                try:
                    if number in self.numbers:
                        yield self._shot(number, colour, partner, tree)
                        taken += 1
                except InputError as error:
                    lacking, lack = lacking + 1, error
                tree.forget_before(colour.time)
        if faults and number + 1 < self.numbers.stop:
            raise faults[0]
        if not taken:
            raise lack or InputError(f"{self.path} has frames 0 to {number}. Ask for some of those.")
        if lack:
            warn(f"{lacking} of {lacking + taken} frames were left out. For the last of them, {lack}")

    def _pictures(self, log: Log, tree: FrameTree, faults: list[InputError]) -> Iterator[Stamped[Image]]:
        """Fills `tree` on the way. Damage ends it and goes into `faults`, so no picture is lost."""
        tf = [topic.name for topic in log.topics.values() if topic.type == TF]
        static = [name for name in tf if name.endswith("tf_static")]
        moving = [name for name in tf if name.rpartition("/")[2] == "tf"]
        with suppress(InputError):  # It comes again below, in its place.
            for _, fields in log.messages(static):
                tree.add(fields, static=True)
        try:
            for message, fields in log.messages([*moving, *(feed.name for feed in self.choice if feed)]):
                if message.topic in moving:
                    tree.add(fields, static=False)
                    continue
                time = seconds(fields.header) or message.logged
                image = Image.of(fields, f"{self.path}:{message.topic} at {time:.3f} s")
                yield Stamped(time, image, leads=message.topic == self.choice.colour.name)
        except InputError as error:
            faults.append(error)

    def _shot(self, number: int, colour: Stamped[Image], partner: Image | None, tree: FrameTree) -> Shot:
        if partner is None and (second := self.choice.depth or self.choice.right):
            raise InputError(
                f"{self.path} has no message on {second.name} within {MAX_OFFSET_S} s of the colour. "
                f"Record both on one clock, or give --{'depth' if self.choice.depth else 'right'} {NONE}."
            )
        depth = partner.depth if partner and self.choice.depth else None
        right = partner.picture if partner and self.choice.right else None
        return Shot(
            self.path,
            number,
            self.sensors.at(colour.time, tree),
            time=colour.time,
            T_world_camera=self._pose(colour.time, tree),
            parts=Parts(colour.value.picture, depth, right),
        )

    def _pose(self, time: float, tree: FrameTree) -> Transform | None:
        camera = self.choice.colour.frame
        if self.world and not tree.are_linked(self.world, camera):
            raise InputError(
                f"{self.path} has no TF from {camera!r} to {self.world!r}. "
                f"The frames that it has: {', '.join(tree.frames) or 'none'}."
            )
        world = self.world or tree.world_of(camera)
        return tree.between(world, camera, time) if world else None
