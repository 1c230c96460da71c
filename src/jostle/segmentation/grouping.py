"""Segments joined into object hypotheses, and cleared of all that does not stand on a table or shelf."""

from dataclasses import dataclass

import numpy as np

from jostle.geometry.plane import height_above
from jostle.runtime.arrays import Array
from jostle.segmentation.background import Background, Support
from jostle.segmentation.contacts import Contacts
from jostle.segmentation.labels import enclosures
from jostle.segmentation.pieces import Pieces
from jostle.sensing.surface import Surface


@dataclass(frozen=True)
class GroupingSettings:
    min_gentle: float = 0.6
    """Share of its border with a plane that has no step or crease, at which a low piece is a swelling."""
    max_warp: float = 0.03
    """Height of such a swelling, as a share of its depth."""
    max_wave: tuple[float, float] = (0.04, 0.13)
    """Height of a ripple over its depth, for each radian of roughness: of any hue, and of the table's."""
    table_colour: float = 0.8
    """Likeness, from 0 to 1, of such hues."""
    max_length: float = 0.6
    """In [m]: anything longer is furniture."""
    max_height: float = 0.5
    overhang: float = 0.08
    """In [m]: how far a piece's centre may be above a table, and beyond what shows of it."""
    fragment_area: float = 0.001
    """In [m²]: a smaller piece on a larger one is its cap or its foot rather than a thing of its own."""
    part_share: float = 0.25
    """A fragment or a part has at most this share of the area of its whole."""
    hollow: float = -0.05
    """In [rad]: the bulge below which a piece is the inside of something."""
    rim: float = 0.015
    """In [m]: between the tops of the inside and the outside of a vessel."""
    same_colour: float = 0.85
    """Likeness, from 0 to 1, of two parts in one paint."""
    alike_colour: float = 0.4
    """That of two parts of one print."""
    min_lines: int = 4
    min_continued: float = 0.4
    """The number and the share of the lines behind something on which two pieces must be one surface."""
    min_cells: int = 30
    min_area: float = 0.0002
    """In [m²]: the smallest object, which also needs `min_cells`."""


def group_segments(
    surface: Surface, background: Background, segments: Array, settings: GroupingSettings
) -> Array:
    """The hypothesis of each cell, from 1; 0 for none.

    Each rule gives a square table of how strongly the piece of a row asks to join that of a column.
    """
    pieces = Pieces.measure(surface, segments, background.ground)
    table = _sampled(surface, background)
    contacts = Contacts.measure(surface, segments, background.cells)
    groups = _numbered(
        _is_supported(pieces, contacts, background.supports, settings)
        & ~_is_background(pieces, contacts, table, background, settings)
    )
    pieces, contacts = pieces.joined(groups), contacts.joined(groups)
    for rule in (_fragments, _insides, _insides, _insides, _parts, _fragments, _continuations):
        wishes = rule(pieces, contacts, settings)
        wishes[0] = wishes[:, 0] = 0
        if wishes.any():
            joined = _granted(wishes)
            groups, pieces, contacts = joined[groups], pieces.joined(joined), contacts.joined(joined)
    numbers = _numbered((pieces.cells >= settings.min_cells) & (pieces.area >= settings.min_area))
    return _with_bottoms(surface, numbers[groups].take(segments), pieces.joined(numbers), table)


def _sampled(surface: Surface, background: Background) -> Pieces:
    """The background as the last piece, from a few of its cells."""
    labels = np.zeros(background.cells.shape, np.int32)
    labels[::5, ::5] = background.cells[::5, ::5]
    return Pieces.measure(surface, labels, background.ground)


def _with_bottoms(surface: Surface, objects: Array, pieces: Pieces, table: Pieces) -> Array:
    """The bottom of a pot is level with the table. Unlike the gap in a handle, it has the pot's colour."""
    gaps, around = enclosures(objects, objects == 0)
    if not around.any():
        return objects
    numbers = _numbered(around > 0)
    inner = Pieces.measure(surface, numbers.take(gaps) * surface.valid, np.zeros(4))
    rows = np.minimum(numbers, len(inner.cells) - 1)
    own = inner.likeness(pieces)[rows, around] > inner.likeness(table)[rows, -1]
    return np.asarray(objects + (around * own).take(gaps) * surface.valid)


def _numbered(kept: Array) -> Array:
    """New numbers from 1 for the pieces that are kept, and 0 for the rest and the background."""
    return np.append(0, np.cumsum(kept[1:]) * kept[1:]).astype(np.int32)


def _is_background(
    pieces: Pieces, contacts: Contacts, table: Pieces, background: Background, settings: GroupingSettings
) -> Array:
    """Furniture, and swellings of a plane where the sensor bends it or blurs it into an object."""
    height = np.abs(height_above(background.planes, pieces.centre)).min(axis=0, initial=np.inf)
    depth, alike = pieces.centre[:, 2], pieces.hue_likeness(table)[:, -1] > settings.table_colour
    bent = (contacts.gentle[0] > settings.min_gentle * contacts.touching[0]) & (
        height < settings.max_warp * depth
    )
    wave = height < np.take(settings.max_wave, alike) * background.roughness * depth
    return np.asarray(bent | wave | (pieces.sides[:, 2] > settings.max_length))


def _fragments(pieces: Pieces, contacts: Contacts, settings: GroupingSettings) -> Array:
    """A scrap joins the larger piece that it touches most."""
    area = pieces.area[:, None]
    small = (area < settings.fragment_area) & (area < settings.part_share * pieces.area)
    return np.asarray(small * contacts.touching * (contacts.touching > contacts.touching[:, :1] / 2))


def _insides(pieces: Pieces, contacts: Contacts, settings: GroupingSettings) -> Array:
    """A hollow piece is no object by itself, but the inside of one whose rim it shares."""
    hollow = pieces.bulge < settings.hollow
    level = np.abs(pieces.top[:, None] - pieces.top) < settings.rim
    likeness = pieces.likeness(pieces)
    border, touching = contacts.touching + contacts.hidden, contacts.touching > 0
    # A mug may be white inside, but then its outside is the most of what borders on that.
    framing = touching & (
        border > settings.part_share * (border + contacts.hidden.T).sum(axis=1, keepdims=True)
    )
    shares_rim = level & (framing | (likeness > settings.alike_colour))
    tilted = touching & (likeness > settings.same_colour)
    return np.asarray(hollow[:, None] * (shares_rim | tilted) * border * (likeness + settings.alike_colour))


def _parts(pieces: Pieces, contacts: Contacts, settings: GroupingSettings) -> Array:
    """A handle, a lid or a spout: smaller, and of the same colour."""
    small = pieces.area[:, None] < settings.part_share * pieces.area
    attached = contacts.touching > contacts.touching[:, :1] / 2
    return np.asarray(
        (small & attached) * (pieces.likeness(pieces) > settings.same_colour) * contacts.touching
    )


def _continuations(pieces: Pieces, contacts: Contacts, settings: GroupingSettings) -> Array:
    """One surface on both sides of something in front."""
    lines = contacts.continued
    even = (lines >= settings.min_lines) & (lines > settings.min_continued * contacts.spanned)
    return np.asarray(even * lines * (pieces.likeness(pieces) > settings.alike_colour))


def _granted(wishes: Array) -> Array:
    """The group of each piece, once each has joined the one that it asks for most."""
    groups = np.arange(len(wishes))
    for piece in np.flatnonzero(wishes.any(axis=1)):
        groups[groups == groups[piece]] = groups[wishes[piece].argmax()]
    return np.unique(groups, return_inverse=True)[1]


def _is_supported(
    pieces: Pieces, contacts: Contacts, supports: list[Support], settings: GroupingSettings
) -> Array:
    """Whether each is above a table or a shelf, or joined to a piece that is, if there is any."""
    centres, kept = pieces.centre, np.full(len(pieces.cells), not supports)
    for support in supports:
        heights = height_above(support.plane, centres)
        above = (heights > 0) & (heights < settings.max_height) & (pieces.cells > 0)
        over = np.zeros_like(kept)
        over[above] = [support.distance_outside(centre) < settings.overhang for centre in centres[above]]
        kept |= over | (above & (contacts.touching[over].sum(axis=0) >= settings.min_lines))
    return kept
