"""Which depth or right picture goes with which colour picture, by the times at which they were taken."""

from collections import deque
from collections.abc import Iterable, Iterator
from math import inf
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

MAX_OFFSET_S = 0.15
"""Sensors that are not synchronised are up to half a frame apart, which at 4 frames a second is 0.125 s."""

_LOOKAHEAD_S = 0.5
"""A colour picture waits until one this much later has come, so that its pose has come too."""

_BACKLOG = 64
"""Pictures of each kind that are held for a partner that comes late, or never."""


class Stamped(NamedTuple, Generic[T]):
    time: float
    value: T
    leads: bool
    """True for colour."""


def paired(items: Iterable[Stamped[T]], alone: bool) -> Iterator[tuple[Stamped[T], T | None]]:
    """Each leading item with the nearest partner that is not nearer to another, or else with None.

    Each kind must come in order, but one may lag behind the other. `alone` says that no partner will come.
    """
    waiting: deque[Stamped[T]] = deque()
    partners: deque[Stamped[T]] = deque(maxlen=_BACKLOG)
    before = -inf

    def settled() -> tuple[Stamped[T], T | None]:
        nonlocal before
        lead = waiting.popleft()
        rivals, before = (before, waiting[0].time if waiting else inf), lead.time
        return lead, _take_partner(lead.time, rivals, partners)

    def is_ready(lead: Stamped[T]) -> bool:
        caught_up = alone or (bool(partners) and partners[-1].time >= lead.time)
        return len(waiting) > _BACKLOG or (caught_up and abs(waiting[-1].time - lead.time) > _LOOKAHEAD_S)

    for item in items:
        (waiting if item.leads else partners).append(item)
        while waiting and is_ready(waiting[0]):
            yield settled()
    while waiting:
        yield settled()


def _take_partner(time: float, rivals: tuple[float, float], partners: deque[Stamped[T]]) -> T | None:
    """Also drops those before it."""
    if not partners:
        return None
    place = min(range(len(partners)), key=lambda n: abs(partners[n].time - time))
    for _ in range(place):
        partners.popleft()
    offset = abs(partners[0].time - time)
    # To the microsecond, or rounding would decide for a sensor that runs exactly half a frame behind.
    if offset > MAX_OFFSET_S or any(abs(partners[0].time - rival) < offset - 1e-6 for rival in rivals):
        return None
    return partners.popleft().value
