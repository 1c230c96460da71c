"""What a look means for each thing, once its hypotheses have been shared out."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from jostle.robot.completion import Completion
from jostle.robot.glimpses import Glimpse, joined
from jostle.robot.kinship import Kinship
from jostle.robot.things import Changes, Move, Shove, Thing
from jostle.sensing.frame import Frame


@dataclass
class Look:
    """A new frame, while its hypotheses are shared out."""

    free: dict[int, Glimpse]
    """Those that no thing has yet, by number."""
    shown: dict[Thing, list[Glimpse]] = field(default_factory=dict)
    moves: dict[Thing, Move] = field(default_factory=dict)
    changes: Changes = field(default_factory=Changes)


@dataclass(frozen=True)
class Settler:
    kinship: Kinship
    completion: Completion | None
    min_shared: float

    def settle(
        self, things: list[Thing], look: Look, frame: Frame, floor: float, shove: Shove | None
    ) -> None:
        """`floor` is the table's z in [m]."""
        earlier = {
            thing: thing.glimpse for thing in things if thing.present and thing not in look.changes.new
        }
        self._take_glimpses(things, look, frame, floor)
        self._note_strangers(look)
        self._miss(things, look, frame)
        if shove is not None:
            self._note_mixes(look, earlier, shove)

    def _take_glimpses(self, things: list[Thing], look: Look, frame: Frame, floor: float) -> None:
        """Each thing takes its new glimpse, unless it stood still and is partly out of sight."""
        taken = np.zeros(frame.rgb.shape[:2], bool)
        for part in chain(*look.shown.values()):
            taken.ravel()[part.pixels] = True
        for thing, move in look.moves.items():
            thing.palettes.append(move.before.colours)
            thing.failures.clear()
            thing.yaws.append(thing.yaws[-1] + (move.yaw or 0.0))
        for thing in (thing for thing in things if thing in look.shown):
            glimpse = joined(look.shown[thing])
            if self.completion is not None:
                glimpse = self.completion.completed(glimpse, taken, floor)
            hidden = glimpse.is_cut or thing.glimpse.share_shown(frame) < self.min_shared
            if thing in look.moves or not hidden or len(glimpse.pixels) > len(thing.glimpse.pixels):
                thing.glimpse = glimpse
            thing.present, thing.shown, thing.hidden_by = True, True, None

    def _note_strangers(self, look: Look) -> None:
        for mover, move in look.moves.items():
            if np.linalg.norm(mover.glimpse.centre - move.before.centre) > self.kinship.beside:
                mover.doubted = False
                for thing in look.shown.keys() - look.moves.keys() - {*look.changes.new}:
                    thing.strangers.add(mover.id)

    def _note_mixes(self, look: Look, earlier: dict[Thing, Glimpse], shove: Shove) -> None:
        """Things that have lost a piece to a neighbour, and those that may have gained one."""
        kinship, pieces = self.kinship, [t for t in (*look.changes.new, *look.moves) if t in look.shown]
        lost = [
            was for thing, was in earlier.items() if not thing.present and (thing.verified or thing.pushes)
        ]
        for thing, was in earlier.items():
            if (now := thing.glimpse) is was or not shove.may_have_reached(was):
                continue
            shed = any(kinship.shed(was, now, piece.glimpse) for piece in pieces if piece is not thing)
            if shed or any(kinship.dropped(was, now, new.glimpse) for new in pieces if new not in earlier):
                look.changes.split.append(thing)
            grew = thing not in look.moves and now.area > (1 + kinship.max_growth) * was.area
            thing.doubted |= grew or any(gone.gap_to(now) < kinship.beside for gone in lost)

    def _miss(self, things: list[Thing], look: Look, frame: Frame) -> None:
        """What did not show is hidden, out of view or gone."""
        least = self.min_shared
        for thing in (thing for thing in things if thing.present and thing not in look.shown):
            thing.shown, thing.present = False, thing.glimpse.share_shown(frame) < least
            thing.hidden_by = next(
                (t for t in look.shown if thing.glimpse.share_behind(t.glimpse) > least), None
            )
