"""The messages in a bag's files, also in one that was cut off."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from mcap import records
from mcap.stream_reader import StreamReader
from rosbags import rosbag1, rosbag2
from rosbags.rosbag1.reader import Header, RecordType, decompressors, read_bytes, read_uint32
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.msg import normalize_msgtype

from jostle.formats.decoding import unreadable
from jostle.formats.layout import Folder
from jostle.runtime.errors import InputError

TF = "tf2_msgs/msg/TFMessage"


class Topic(NamedTuple):
    name: str
    type: str
    messages: int


class Message(NamedTuple):
    topic: str
    type: str
    logged: float
    """When the recorder got it, in [s]."""
    raw: bytes
    ros1: bool

    def decoded(self) -> Any:
        """By the standard definition of its type. The bag's own would be compiled to code."""
        store, kind = _types(self.ros1), self.type
        if not self.ros1:
            return store.deserialize_cdr(memoryview(self.raw), kind)
        # Not the store's own call, which refuses the field that RealSense's SDK appends to an Image.
        definition = store.get_msgdef(kind)
        return definition.deserialize_ros1(self.raw, 0, definition.cls, store)[0]


@dataclass(frozen=True)
class Log:
    """An open bag."""

    path: Path
    topics: dict[str, Topic]
    _read: Callable[[Collection[str]], Iterator[Message]]

    def messages(self, names: Collection[str]) -> Iterator[tuple[Message, Any]]:
        """Each with its fields, in the order in which they were logged."""
        with _explaining(self.path):
            for message in self._read(names) if names else ():
                if message.type == self.topics[message.topic].type:  # A stray publisher may send another.
                    yield message, message.decoded()

    def first(self, name: str) -> Any:
        """The fields of a topic's first message; None if it has none."""
        return next((fields for _, fields in self.messages([name])), None)


@contextmanager
def open_log(path: Path) -> Iterator[Log]:
    """By its index. With none, which is how a recorder that died leaves it, it is read from its start."""
    with ExitStack() as stack:
        try:
            reader: Any = stack.enter_context(
                rosbag1.Reader(path) if _is_ros1(path) else rosbag2.Reader(path)
            )
            topics = _topics(
                Topic(str(c.topic), _kind(str(c.msgtype)), c.msgcount) for c in reader.connections
            )
            log = Log(path, topics, partial(_indexed, reader))
        except Exception:  # rosbags raises many kinds of error on damaged bytes.
            log = _unindexed(path)
        yield log


def _indexed(reader: Any, names: Collection[str]) -> Iterator[Message]:
    ros1 = isinstance(reader, rosbag1.Reader)
    if connections := [connection for connection in reader.connections if connection.topic in names]:
        for connection, logged, raw in reader.messages(connections):
            yield Message(connection.topic, _kind(connection.msgtype), logged / 1e9, raw, ros1)


def _unindexed(path: Path) -> Log:
    def read(names: Collection[str]) -> Iterator[Message]:
        return (message for message in _scanned(path) if message.topic in names)

    counts: Counter[tuple[str, str]] = Counter()
    try:
        with _explaining(path):
            for message in _scanned(path):
                counts[message.topic, message.type] += 1
    except InputError:
        if not any(kind.endswith("Image") for _, kind in counts):
            raise
    return Log(path, _topics(Topic(*key, count) for key, count in counts.items()), read)


def _scanned(path: Path) -> Iterator[Message]:
    for file in Folder(path).bag_files if path.is_dir() else [path]:
        if file.suffix.lower() == ".db3":
            with rosbag2.Reader(file) as reader:
                yield from _indexed(reader, reader.topics)
            continue
        with file.open("rb") as stream:
            yield from _scanned_ros1(stream) if _is_ros1(file) else _scanned_mcap(stream)


def _scanned_mcap(stream: BinaryIO) -> Iterator[Message]:
    """Also of one that was converted from ROS 1, which rosbags does not open."""
    schemas: dict[int, str] = {}
    channels: dict[int, records.Channel] = {}
    for record in StreamReader(stream, validate_crcs=True).records:
        if isinstance(record, records.Schema) and record.encoding.startswith(("ros", "omg")):
            schemas[record.id] = _kind(record.name)
        elif isinstance(record, records.Channel):
            channels[record.id] = record
        elif isinstance(record, records.Message):
            channel = channels[record.channel_id]
            kind, ros1 = schemas.get(channel.schema_id, ""), channel.message_encoding == "ros1"
            yield Message(channel.topic, kind, record.log_time / 1e9, record.data, ros1)


def _scanned_ros1(stream: BinaryIO) -> Iterator[Message]:
    """Ends with an error at the cut, or where the index should be."""
    connections: dict[int, tuple[str, str]] = {}

    def record_in(source: BinaryIO) -> Iterator[Message]:
        header, size = Header.read(source), read_uint32(source)
        kind = header.get_uint8("op")
        if kind == RecordType.CHUNK and header["compression"] == b"none":
            return  # Its records follow, and are read one by one, so that the cut loses only the last.
        data = read_bytes(source, size)
        if kind == RecordType.CHUNK and source is stream:
            chunk = BytesIO(data := decompressors[header.get_string("compression")](data))
            while chunk.tell() < len(data):
                yield from record_in(chunk)
        elif kind == RecordType.CONNECTION:
            name = _kind(Header.read(BytesIO(size.to_bytes(4, "little") + data)).get_string("type"))
            connections[header.get_uint32("conn")] = header.get_string("topic"), name
        elif kind == RecordType.MSGDATA:
            yield Message(*connections[header.get_uint32("conn")], header.get_time("time") / 1e9, data, True)

    if stream.read(13) != b"#ROSBAG V2.0\n":
        raise ValueError("it does not start as a bag of version 2.0")
    while True:
        yield from record_in(stream)


def _topics(parts: Iterable[Topic]) -> dict[str, Topic]:
    """Each publisher of a topic is listed on its own."""
    topics: dict[str, Topic] = {}
    for part in parts:
        earlier = topics[part.name].messages if part.name in topics else 0
        topics[part.name] = part._replace(messages=earlier + part.messages)
    return topics


@cache
def _kind(name: str) -> str:
    """A type as ROS 2 spells it. The first TF had a message of its own, with the same fields."""
    return normalize_msgtype(name).replace("tf/msg/tfMessage", TF)


def _is_ros1(path: Path) -> bool:
    return not path.is_dir() and path.suffix.lower() in (".bag", ".active")


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.strerror and error.filename:
            raise unreadable(path, error) from error
        raise InputError(
            f"{path} is cut off or damaged ({str(error).rstrip('.') or 'it ends early'}). "
            "Nothing from that place on can be read. Copy the bag again."
        ) from error


@cache
def _types(ros1: bool) -> Any:
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    if ros1:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
    return store
