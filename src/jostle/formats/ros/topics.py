"""Which of a bag's topics are the colour, the depth, the right eye and their calibrations."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar

from jostle.formats.ros import images
from jostle.formats.ros.storage import Log
from jostle.formats.ros.tf import frame_of
from jostle.runtime.errors import InputError

T = TypeVar("T")

NONE = "none"
"""As the depth or the right eye: leave it out."""

_EYES = (
    ("left", "right"),
    ("infra1", "infra2"),
    ("Infrared_1", "Infrared_2"),
    ("fisheye1", "fisheye2"),
    ("cam0", "cam1"),
)

_TRANSPORT = re.compile(r"/compressed(Depth)?$")


class Feed(NamedTuple):
    """A topic of pictures, as its first one shows it."""

    name: str
    frame: str
    first: images.Image

    @property
    def base(self) -> str:
        """Without the name of its compression."""
        return _TRANSPORT.sub("", self.name)

    @property
    def is_depth(self) -> bool:
        if re.search(r"/(ir|infra\w*|thermal|confidence|disparity)(/|$)", self.name, re.IGNORECASE):
            return False
        wide = self.first.encoding == "mono16" or (
            self.first.compression == "png" and not self.first.encoding
        )
        return self.first.is_depth or (wide and _says_depth(self.name))


@dataclass(frozen=True)
class Wishes:
    """The topics and the frame that the user named. What is empty is found."""

    colour: str = ""
    depth: str = ""
    right: str = ""
    world: str = ""


class Choice(NamedTuple):
    colour: Feed
    depth: Feed | None
    right: Feed | None
    """Only where there is no depth, which would take its place."""


def choose_topics(log: Log, wishes: Wishes) -> Choice:
    feeds = _feeds(log)
    colour = _named(log, feeds, wishes.colour) or _colour(log, feeds)
    depth = _named(log, feeds, wishes.depth)
    if not wishes.depth and wishes.right in ("", NONE):
        depth = _depth(log, feeds, colour)
    right = _named(log, feeds, wishes.right) if wishes.right else _right_of(colour, feeds)
    if colour.name in (feed.name for feed in (depth, right) if feed):
        raise InputError(f"{log.path}: {colour.name} is the colour. Name another topic. {_listing(log)}")
    return Choice(colour, depth, None if depth else right)


def info_topic(log: Log, feed: Feed) -> str | None:
    """The `camera_info` of the nearest namespace around `feed`, or else the only one in its frame."""
    names = [t.name for t in log.topics.values() if t.type == "sensor_msgs/msg/CameraInfo" and t.messages]
    spaces = {name: re.sub(r"(info/)?camera_info$", "", name) for name in names}
    around = [name for name in names if feed.name.startswith(spaces[name])]
    around = around or [n for n in names if (info := log.first(n)) and frame_of(info.header) == feed.frame]
    nearest = _best(around, lambda name: _shared_names(name, feed.name))
    return nearest[0] if len(nearest) == 1 else None


def _feeds(log: Log) -> list[Feed]:
    firsts = (
        (t.name, log.first(t.name)) for t in log.topics.values() if t.type in images.TYPES and t.messages
    )
    return [
        Feed(name, frame_of(first.header), images.Image.of(first, name)) for name, first in firsts if first
    ]


def _named(log: Log, feeds: list[Feed], name: str) -> Feed | None:
    if name in ("", NONE):
        return None
    same = [feed for feed in feeds if name.strip("/") in (feed.name.strip("/"), feed.base.strip("/"))]
    if not same:
        topic = log.topics.get(name)
        fault = "no topic" if topic is None else "no pictures on" if topic.messages else "no messages on"
        raise InputError(f"{log.path} has {fault} {name}. {_listing(log)}")
    return min(same, key=lambda feed: len(feed.name))


def _colour(log: Log, feeds: list[Feed]) -> Feed:
    pictures = [feed for feed in _plainest(log, feeds) if not feed.is_depth]
    rights = [right.base for feed in pictures if (right := _right_of(feed, pictures))]
    lefts = [feed for feed in pictures if feed.base not in rights]
    best = _best(lefts, lambda feed: (not _says_depth(feed.name), not feed.first.is_grey))
    if not best:
        raise InputError(f"{log.path} has no messages with colour or grey pictures. {_listing(log)}")
    if len(best) > 1:
        raise InputError(
            f"{log.path} has several cameras. Name one, as in {log.path}:{best[0].name}. {_listing(log)}"
        )
    return best[0]


def _depth(log: Log, feeds: list[Feed], colour: Feed) -> Feed | None:
    """Of the same device as `colour`, and registered to it if there is such."""
    cure = f"Name one with --depth TOPIC, or give --depth {NONE}. {_listing(log)}"
    depths = [feed for feed in _plainest(log, feeds) if feed.is_depth and feed.base != colour.base]
    best = _best(depths, lambda feed: (feed.frame == colour.frame, _shared_names(feed.name, colour.name)))
    if len(best) > 1:
        raise InputError(f"{log.path} has several topics of depth. {cure}")
    silent = (t.name for t in log.topics.values() if t.type in images.TYPES and not t.messages)
    if not best and (name := next(filter(_says_depth, silent), None)):
        raise InputError(f"{log.path} has no messages on {name}. {cure}")
    return best[0] if best else None


def _right_of(left: Feed, feeds: list[Feed]) -> Feed | None:
    names = {left.name.replace(*eyes) for eyes in _EYES} - {left.name}
    return next((feed for feed in feeds if feed.name in names), None)


def _plainest(log: Log, feeds: list[Feed]) -> list[Feed]:
    """Of a topic that was also recorded compressed, one: the raw one, unless it dropped over a tenth."""

    def worth(feed: Feed) -> tuple[bool, float]:
        return feed.is_depth, log.topics[feed.name].messages * (1 if feed.name == feed.base else 0.9)

    return list({feed.base: feed for feed in sorted(feeds, key=worth)}.values())


def _best(items: Iterable[T], merit: Callable[[T], Any]) -> list[T]:
    """All that tie for the first place."""
    ranked = sorted(items, key=merit, reverse=True)
    return [item for item in ranked if merit(item) == merit(ranked[0])]


def _shared_names(topic: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, topic.split("/"), other.split("/"))))


def _says_depth(name: str) -> bool:
    """Not for `/depth_camera/color`, which is named after the device."""
    return "depth" in (name := _TRANSPORT.sub("", name).lower()) and not re.search(r"/(colou?r|rgb)", name)


def _listing(log: Log) -> str:
    topics = [f"{t.name} ({t.messages})" for t in sorted(log.topics.values()) if t.type in images.TYPES]
    if not topics:
        return "It has no topic of sensor_msgs/Image or CompressedImage."
    return f"Its topics of pictures, with their numbers of messages: {', '.join(topics)}."
