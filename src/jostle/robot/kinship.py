"""Whether two hypotheses are one object, by where they stand and by their colours."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass

from jostle.robot.glimpses import Glimpse, joined
from jostle.robot.things import Move, Thing
from jostle.sensing.frame import Frame


@dataclass(frozen=True)
class Kinship:
    min_within: float = 0.6
    """Share of one over the other's footprint from which it is a part, such as a cap or a lid."""
    margin: float = 0.01
    """In [m], around that footprint."""
    max_scrap: float = 0.2
    """A hypothesis that touches a thing and has less than this share of its pixels is a part too.

    Should it be a small object, it is left behind when that thing moves.
    """
    scrap_likeness: float = 0.4
    """Of their colours, which that takes as well."""
    max_sliver: float = 0.001
    """In [m²]: a smaller one is a part whatever its colours, such as the shaft of a screwdriver."""
    same_colour: float = 0.75
    """The likeness at which two hypotheses of one colour are parts of a plain thing, whose depth is poor."""
    plain_gap: float = 0.025
    """In [m]: how near they must be for that."""
    twin_likeness: float = 0.85
    """Of the colours of two objects, if one is lost or within the other, at which they are one."""
    joint_turn: float = math.radians(20)
    """Two things that turn this far as one body are one. One that merely shoves another does not turn it."""
    max_slip: float = 0.025
    """In [m]: how far the centre of a part may seem to shift on its whole, as other sides of it show."""
    min_come: float = 0.3
    """Share of a new hypothesis whose place was in sight before, if it is to have come with a neighbour."""
    beside: float = 0.035
    """In [m]: how near it must be for that."""
    min_piece: float = 0.25
    """Share of an object that must stay behind, to show that it was two."""
    min_lost_colour: float = 0.05
    """The likeness to how it looked before that a piece must add, to show the same."""
    max_growth: float = 0.15
    """Share of its area. A thing that grows more as it stands still may have taken in a neighbour."""

    @classmethod
    def by_motion_alone(cls) -> "Kinship":
        """Whatever moves as one body is one object, and nothing else is."""
        return cls(
            math.inf,
            max_scrap=0,
            max_sliver=0,
            same_colour=math.inf,
            twin_likeness=math.inf,
            joint_turn=0,
            min_come=1,
            max_slip=0,
        )

    def is_part(self, part: Glimpse, whole: Glimpse) -> bool:
        likeness = part.colours @ whole.colours
        lesser, greater = sorted((part, whole), key=lambda glimpse: len(glimpse.pixels))
        is_scrap = (
            len(lesser.pixels) < self.max_scrap * len(greater.pixels) and likeness > self.scrap_likeness
        )
        if (is_scrap or lesser.area < self.max_sliver) and part.gap_to(whole) < self.margin:
            return True
        is_same = likeness > self.same_colour and part.is_one_colour and whole.is_one_colour
        if is_same and part.gap_to(whole) < self.plain_gap:
            return True
        shares = part.share_within(whole, self.margin), whole.share_within(part, self.margin)
        return max(shares) >= self.min_within

    def came_with(self, part: Glimpse, mover: Glimpse, before: Frame) -> bool:
        """Whether `part` is beside a thing that has moved, where the frame `before` could have seen it."""
        return part.gap_to(mover) < self.beside and part.share_shown(before) > self.min_come

    def swung_together(self, moves: tuple[Move, Move], ends: tuple[Glimpse, Glimpse]) -> bool:
        """Whether one thing went round with the other's turn, in touch with it. What is shoved slips."""
        pairs = (moves[0].before, moves[1].before), ends
        was, now = (complex(*(a.centre - b.centre)[:2]) for a, b in pairs)
        yaws = [move.yaw for move in moves if move.yaw is not None and abs(move.yaw) > self.joint_turn]
        rigid = any(abs(was * cmath.exp(1j * yaw) - now) < self.max_slip for yaw in yaws)
        return rigid and all(a.gap_to(b) < self.margin for a, b in pairs)

    def is_twin(self, thing: Thing, other: Thing) -> bool:
        return thing.likeness(other.glimpse) > self.twin_likeness

    def shed(self, was: Glimpse, now: Glimpse, piece: Glimpse) -> bool:
        """Whether a thing has shrunk, and a `piece` nearby has the colours that it lost."""
        if now.area > (1 - self.min_piece) * was.area or piece.gap_to(was) > was.length:
            return False
        return bool((joined([now, piece]).colours - now.colours) @ was.colours > self.min_lost_colour)

    def dropped(self, was: Glimpse, now: Glimpse, new: Glimpse) -> bool:
        """Whether a thing has shrunk by about as much as is `new` nearby, where there was nothing."""
        is_piece = min(was.area - now.area, new.area) > self.min_piece * was.area
        return is_piece and new.gap_to(was) < was.length and new.share_missing(was.frame) > self.min_come

    def stray(self, parts: Sequence[Glimpse]) -> Glimpse | None:
        """A good piece among the `parts` of one thing, with empty space between it and the rest."""
        total = sum(len(part.pixels) for part in parts)
        for part in parts:
            if self.max_scrap * total < len(part.pixels) < total / 2:
                rest = joined([other for other in parts if other is not part])
                if part.is_apart_from(rest, self.plain_gap) and not self.is_part(part, rest):
                    return part
        return None

    def came_off(self, was: Glimpse, now: Glimpse, thing: Thing, rest: Glimpse) -> bool:
        """Whether a good piece of `thing` is now apart from the `rest` of it."""
        is_piece = self.min_piece < thing.glimpse.share_on(was) < 1 - self.min_piece
        return is_piece and now.gap_to(rest) > self.margin and not self.is_part(now, rest)
