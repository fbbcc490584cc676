"""Opens the herd's SQLite file, checks its format, and puts its faults into words."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, tzinfo
from pathlib import Path

from pig_weight_ros.errors import InputError

Database = sqlite3.Connection
FORMAT = 1
_APPLICATION = int.from_bytes(b"pigw", "big")
_CURES = {
    "locked": "close the program that is writing to it",
    "full": "free some disk space",
    "I/O": "check the disk and its free space",
    "not a database": "name a herd database, or a new file",
    "malformed": "restore it from a backup",
}


def database_path(given: str | Path = "") -> Path:
    home = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    return Path(given or Path(home, "pig_weight", "herd.db")).expanduser().absolute()


def day_of(stamp: float, zone: tzinfo | None) -> int:
    return datetime.fromtimestamp(stamp, zone).toordinal()


def iso_day(day: int) -> str:
    return date.fromordinal(day).isoformat()


def explain(path: Path, error: Exception) -> str:
    cures = (cure for words, cure in _CURES.items() if words in str(error))
    return f"{path}: {error}; {next(cures, 'check the path and its permissions')}"


def connect(path: Path, wait_s: float = 10.0) -> Database:
    """For writing; the file is made if need be. A commit has reached the disk when it returns."""
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path, timeout=wait_s, isolation_level=None)
    try:
        db.row_factory = sqlite3.Row
        new = _is_new(db, path)
        # With a write-ahead log, the page and the recorder never wait for each other.
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA journal_size_limit = 16000000")
        db.execute("PRAGMA cache_size = -64000")
        if new:
            _create(db, path)
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def writing(path: Path) -> Iterator[Database]:
    try:
        with closing(connect(path)) as db:
            yield db
    except sqlite3.DatabaseError as error:
        raise InputError(explain(path, error)) from error


@contextmanager
def reading(path: Path) -> Iterator[Database]:
    """One consistent, read-only view."""
    missing = InputError(f"{path}: no herd records here; check --db, or record or import some")
    if not path.is_file():
        raise missing
    try:
        uri = f"{path.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            db.execute("BEGIN")
            if _is_new(db, path):
                raise missing
            yield db
    except sqlite3.DatabaseError as error:
        raise InputError(explain(path, error)) from error


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def _is_new(db: Database, path: Path) -> bool:
    application, version, tables = db.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != _APPLICATION:
        raise InputError(f"{path}: another program's database; name a herd database or a new file")
    if version > FORMAT:
        raise InputError(
            f"{path}: has format {version}, newer than this program's {FORMAT}; "
            "update pig_weight_ros"
        )
    return not tables


def _create(db: Database, path: Path) -> None:
    with transaction(db):
        if _is_new(db, path):  # another aisle's recorder may have been first
            # executescript would commit first, and a kill could then leave half a schema.
            for statement in Path(__file__).with_name("schema.sql").read_text().split(";\n"):
                db.execute(statement)
            db.execute(f"PRAGMA application_id = {_APPLICATION}")
            db.execute(f"PRAGMA user_version = {FORMAT}")
