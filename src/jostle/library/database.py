"""The SQLite file: its format, its transactions, and its failures as messages."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jostle.runtime.errors import LibraryError

APPLICATION_ID = int.from_bytes(b"Jstl", "big")
FORMAT_VERSION = 2

_PATIENCE_S = 60
"""How long to wait for another process to finish writing."""

# AUTOINCREMENT, so that an id never means two views: open libraries keep what they know by id.
_SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    "PRAGMA user_version = 1",
    "CREATE TABLE objects (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)",
    """CREATE TABLE views (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
        digest BLOB NOT NULL,
        facts TEXT NOT NULL, mask BLOB NOT NULL, depth BLOB, rgb BLOB NOT NULL,
        UNIQUE (object, digest))""",
    """CREATE TABLE models (
        view INTEGER PRIMARY KEY REFERENCES views ON DELETE CASCADE,
        fingerprint TEXT NOT NULL, model BLOB NOT NULL)""",
    """CREATE TABLE looks (
        view INTEGER PRIMARY KEY REFERENCES views ON DELETE CASCADE,
        fingerprint TEXT NOT NULL, model BLOB NOT NULL)""",
)

_UPGRADE = (
    """CREATE TABLE joints (
        object INTEGER PRIMARY KEY REFERENCES objects ON DELETE CASCADE,
        facts TEXT NOT NULL)""",
    "PRAGMA user_version = 2",
)

_NO_LIBRARY = "is not a jostle library. The library comes first, and `jostle learn` makes one"
_DAMAGED = "is damaged. Restore it from a copy, or learn its objects into a new library"
_CAUSES = {
    sqlite3.SQLITE_NOTADB: _NO_LIBRARY,
    sqlite3.SQLITE_BUSY: f"has been locked by another program for {_PATIENCE_S} s. Let that finish",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that its folder exists, and its permissions",
    sqlite3.SQLITE_FULL: "cannot grow, as the disk is full. It keeps what it held; free some space",
    sqlite3.SQLITE_IOERR: "cannot be read or written. It keeps what it held; check the disk and its space",
    sqlite3.SQLITE_READONLY: "is read-only, or its folder is. Change the permissions, or work on a copy",
}


class Database:
    """One connection, shared by threads.

    It uses the rollback journal. A write-ahead log would leave files beside the library, and could not be
    read from a read-only folder; the price is that a reader waits for the moment of a commit.
    """

    def __init__(self, path: Path | None, create: bool) -> None:
        self.label = str(path or "The library")
        self._lock = threading.RLock()
        self._closed = False
        if path is not None and path.is_dir():
            raise LibraryError(f"{path} {_NO_LIBRARY}.")
        if path is not None and not create and not path.exists():
            raise LibraryError(f"{path} does not exist. Check the path, or make it with `jostle learn`.")
        uri = ":memory:" if path is None else f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
        with self._explained():
            self._connection = sqlite3.connect(
                uri, _PATIENCE_S, isolation_level=None, check_same_thread=False, uri=True
            )
        try:
            self._configure()
            if create:
                self._create_if_empty(path)
            self._check_format()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
        """One state of the file, changed wholly or not at all. One inside another is part of it."""
        with self._lock, self._explained():
            if self._closed:
                raise LibraryError(f"{self.label} was closed. Open it again.")
            if self._connection.in_transaction:
                yield self._connection
                return
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield self._connection

    def version(self) -> int:
        """Of the format."""
        with self.transaction() as connection:
            return int(connection.execute("PRAGMA user_version").fetchone()[0])

    def upgrade(self) -> None:
        """Only a file that gets joints needs this. Until then earlier releases can read it."""
        with self.transaction(writes=True) as connection:
            for statement in _UPGRADE if self.version() < FORMAT_VERSION else ():
                connection.execute(statement)

    def require_writable(self) -> None:
        """Only a write tells, as the file, its folder or the disk may each refuse. It is undone."""
        with self.transaction(writes=True) as connection:
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.rollback()

    def revision(self) -> tuple[int, int]:
        """Differs from before once anybody has written."""
        with self.transaction() as connection:
            return connection.execute("PRAGMA data_version").fetchone()[0], connection.total_changes

    def as_bytes(self) -> bytes:
        """What a file of its present state would hold."""
        with self.transaction() as connection:
            return connection.serialize()

    def load(self, content: bytes) -> None:
        """Become a copy in memory of the file with that `content`."""
        with self._lock, self._explained():
            self._connection.deserialize(content)
        self._check_format()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._connection.close()

    def _configure(self) -> None:
        with self._explained():
            self._connection.execute("PRAGMA foreign_keys = ON")
            self._connection.execute("PRAGMA trusted_schema = OFF")  # The file may be somebody else's.
            self._connection.execute("PRAGMA page_size = 16384")  # Rows are large. It counts for a new file.

    def _create_if_empty(self, path: Path | None) -> None:
        def is_empty() -> bool:
            return path is None or path.stat().st_size == 0

        with self.transaction() as connection:  # Reading rolls back a creation that was killed half way.
            connection.execute("PRAGMA schema_version")
        if is_empty():
            with self.transaction(writes=True) as connection:
                for statement in _SCHEMA if is_empty() else ():  # Another writer may have come first.
                    connection.execute(statement)

    def _check_format(self) -> None:
        with self.transaction() as connection:
            if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise LibraryError(f"{self.label} {_NO_LIBRARY}.")
            if (version := self.version()) > FORMAT_VERSION:
                raise LibraryError(
                    f"{self.label} has format version {version}, and this jostle reads up to "
                    f"{FORMAT_VERSION}. Install a newer jostle."
                )
            # Views and models carry checksums, but a damaged table of names would just seem to lack some.
            if connection.execute("PRAGMA integrity_check(objects)").fetchall() != [("ok",)]:
                raise LibraryError(f"{self.label} {_DAMAGED}.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # The second, if it quotes garbage.
            primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            raise LibraryError(f"{self.label} {_CAUSES.get(primary_code, _DAMAGED)} ({error}).") from error
