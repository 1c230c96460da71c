"""Objects, views and models as rows. All of the library's queries are here."""

from dataclasses import astuple
from typing import Literal

from jostle.formats.names import is_text
from jostle.library.database import Database
from jostle.library.encoding import EncodedView
from jostle.recognition.view import View
from jostle.runtime.errors import InputError, LibraryError, UnknownObjectError

Cache = Literal["models", "looks"]
"""The tables of what `find` and `classify` need of a view. Any row can be rebuilt."""


class ViewRemovedError(LibraryError):
    """Another writer removed a view while it was in use."""


class Store(Database):
    def names(self) -> list[str]:
        """In the order in which they were learned."""
        return list(self.view_counts())

    def view_counts(self) -> dict[str, int]:
        with self.transaction() as connection:
            query = "SELECT name, (SELECT count(*) FROM views WHERE object = o.id) FROM objects o ORDER BY id"
            return dict(connection.execute(query))

    def require(self, name: str) -> None:
        if not (is_text(name) and self.view_ids(name)):
            raise UnknownObjectError(name, self.names())

    def view_ids(self, name: str) -> dict[bytes, int]:
        """An object's views by their digests, oldest first."""
        query = (
            "SELECT digest, v.id FROM views v JOIN objects o ON object = o.id WHERE name = ? ORDER BY v.id"
        )
        with self.transaction() as connection:
            return dict(connection.execute(query, [name]))

    def owners(self) -> dict[int, str]:
        """The name of every view's object, by the view's id, oldest first."""
        query = "SELECT v.id, name FROM views v JOIN objects o ON object = o.id ORDER BY v.id"
        with self.transaction() as connection:
            return dict(connection.execute(query))

    def view(self, view_id: int) -> View:
        query = """SELECT name, digest, facts, mask, depth, rgb
                   FROM views v JOIN objects o ON object = o.id WHERE v.id = ?"""
        with self.transaction() as connection:
            row = connection.execute(query, [view_id]).fetchone()
        if row is None:
            raise ViewRemovedError(f"{self.label} was changed by another program. Try again.")
        try:
            return EncodedView(*row[1:]).as_view()
        except ValueError as error:
            raise LibraryError(
                f"{self.label} has a damaged view of {row[0]!r} ({error}). "
                "Take it out with `jostle library remove`, and learn it again."
            ) from error

    def cached(self, table: Cache, view_id: int, fingerprint: str) -> bytes:
        """Empty if there is none for these settings."""
        query = f"SELECT CAST(model AS BLOB) FROM {table} WHERE view = ? AND fingerprint = ?"
        with self.transaction() as connection:
            row = connection.execute(query, [view_id, fingerprint]).fetchone()
        return row[0] if row else b""

    def put_view(self, name: str, view: EncodedView, fingerprint: str, model: bytes) -> int:
        """Returns the view's id."""
        with self.transaction(writes=True) as connection:
            connection.execute("INSERT OR IGNORE INTO objects (name) VALUES (?)", [name])
            query = """INSERT INTO views (object, digest, facts, mask, depth, rgb)
                       VALUES ((SELECT id FROM objects WHERE name = ?), ?, ?, ?, ?, ?)"""
            connection.execute(query, [name, *astuple(view)])
            (view_id,) = connection.execute("SELECT last_insert_rowid()").fetchone()
            self.cache("models", view_id, fingerprint, model)
        return int(view_id)

    def cache(self, table: Cache, view_id: int, fingerprint: str, model: bytes) -> None:
        """Does nothing if the view is gone."""
        with self.transaction(writes=True) as connection:
            query = f"INSERT OR REPLACE INTO {table} SELECT id, ?, ? FROM views WHERE id = ?"
            connection.execute(query, [fingerprint, model, view_id])

    def joints(self, name: str) -> str | None:
        query = "SELECT CAST(facts AS TEXT) FROM joints JOIN objects o ON object = o.id WHERE name = ?"
        with self.transaction() as connection:
            row = connection.execute(query, [name]).fetchone() if self.version() > 1 else None
        return row[0] if row else None

    def put_joints(self, name: str, facts: str) -> None:
        query = "INSERT OR REPLACE INTO joints SELECT id, ? FROM objects WHERE name = ?"
        with self.transaction(writes=True) as connection:
            self.require(name)
            self.upgrade()
            connection.execute(query, [facts, name])

    def delete_view(self, view_id: int) -> None:
        with self.transaction(writes=True) as connection:
            connection.execute("DELETE FROM views WHERE id = ?", [view_id])

    def delete_object(self, name: str) -> None:
        with self.transaction(writes=True) as connection:
            connection.execute("DELETE FROM objects WHERE name = ?", [name])

    def rename(self, old: str, new: str) -> None:
        with self.transaction(writes=True) as connection:
            connection.execute("UPDATE objects SET name = ? WHERE name = ?", [new, old])


def check_name(name: str) -> None:
    if not (is_text(name) and name.strip()):
        raise InputError(f"An object's name must be text and not blank, but got {name!r}.")
