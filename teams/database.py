"""The few things that Django has no vendor-neutral word for."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection


@contextmanager
def snapshot() -> Iterator[None]:
    """Reads inside see one moment, and hold up no writer."""
    begin = "BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def drop_deleted_pages() -> None:
    """SQLite overwrites deleted rows, but its write-ahead log keeps their old pages until it is emptied."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            [patience] = cursor.execute("PRAGMA busy_timeout").fetchone()
            # It holds up writers while it waits for a long reader, such as a backup. The next round will do.
            cursor.execute("PRAGMA busy_timeout=500")
            try:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                cursor.execute(f"PRAGMA busy_timeout={patience}")


def refresh_statistics() -> None:
    """Without them SQLite passes over partial indexes. A sample takes milliseconds; PostgreSQL keeps its own."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA analysis_limit=1000")
            cursor.execute("ANALYZE")
