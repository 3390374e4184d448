"""The connection to a league's database: opening and upgrading it, transactions, and the locks between processes."""

import fcntl
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from arena.errors import BadInputError, HarnessError
from arena.hints import hint
from arena.league.migration import convert_to_format_3
from arena.league.schema import APPLICATION_ID, FORMAT, STEPS, checksum

DATABASE = "league.sqlite"
CACHE = "cache"  # The directory of built bots and installed packages. It can always be rebuilt.
_LOCK_TIMEOUT_SECONDS = 60
_RUN_LOCK_FILE, _LADDER_LOCK_FILE = "run.lock", "ladder.lock"


class LeagueDatabase:
    """An open connection to a league's SQLite database. Only one thread may use it at a time.

    Opening a league upgrades it to the current format. With `create`, a missing or empty directory becomes a new
    league.
    """

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder.absolute()
        if not league_exists(folder):
            if not create:
                raise BadInputError(
                    f"there is no league in {folder}. Submit a bot or run a tournament to start one,"
                    f" or choose {_another_league_hint()}."
                )
            try:
                folder.mkdir(0o700, parents=True, exist_ok=True)
                with suppress(PermissionError):  # An existing empty directory may be readable by other users.
                    folder.chmod(0o700)
                # Only the organiser may read the database, because it holds the seeds. SQLite gives its side files the
                # same mode.
                (folder / DATABASE).touch(0o600)
            except OSError as error:
                raise BadInputError(
                    f"cannot make a league in {folder}: {error.strerror}. Choose {_another_league_hint()}."
                ) from None
        path = self.folder / DATABASE
        self._raise_if_database_emptied(path)
        self.is_read_only = not (os.access(path, os.W_OK) and os.access(self.folder, os.W_OK))
        with self._translate_sqlite_errors():
            self._db = _connect_to_sqlite(_read_only_uri(path) if self.is_read_only else path.as_uri())
            try:
                self._upgrade_to_current_format()
            except BaseException:
                self._db.close()
                raise

    @property
    def cache(self) -> Path:
        """The directory that holds the league's built bots and installed packages."""
        return self.folder / CACHE

    def _raise_if_database_emptied(self, path: Path) -> None:
        """Raise `BadInputError` if the database file is empty although the league has stored bots.

        SQLite would treat the file as a new database, and delete the write-ahead log beside it.
        """
        if self._has_stored_bots() and path.is_file() and not path.stat().st_size:
            raise self._empty_database_error()

    def _has_stored_bots(self) -> bool:
        return any(self.folder.glob("bots/*"))

    def _empty_database_error(self) -> BadInputError:
        return BadInputError(
            f"{self.folder / DATABASE} is empty, but there are stored bots beside it, so the league is damaged."
            f" Restore that file from a backup, or choose {_another_league_hint()}. Nothing was changed."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._db.close()
        if isinstance(error, sqlite3.DatabaseError):
            raise _user_error_from_sqlite_error(error, self.folder) from error

    def _read_format_number(self) -> int:
        """Return the league's format number. Refuse another program's database, and a format that is too new."""
        application, version, tables = self.one(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if application != APPLICATION_ID and (application or tables):
            raise BadInputError(
                f"{self.folder / DATABASE} is another program's database. Choose {_another_league_hint()}."
            )
        if version > FORMAT:
            raise BadInputError(
                f"the league in {self.folder} was written by a newer Arena (format {version}; this one reads up to"
                f" {FORMAT}). Upgrade Arena. The league is untouched."
            )
        return int(version)

    def _upgrade_to_current_format(self) -> None:
        self._db.execute("PRAGMA synchronous = FULL")  # In WAL mode, a lower level can lose commits in a power cut.
        if self._read_format_number() == FORMAT:
            return
        if not self.is_read_only and self.is_running() and self._read_format_number() < FORMAT:
            raise BadInputError(
                f"an older Arena is running a tournament in {self.folder}. Upgrading the league now would break that"
                " tournament. Wait for it to finish, or stop it."
            )
        if self.is_read_only:  # Upgrade a temporary copy, and use that instead.
            with closing(self._db) as original:
                self._db = _connect_to_sqlite("")
                original.backup(self._db)
        with nullcontext() if self.is_read_only else self._hold_write_lock():
            if not (found := self._read_format_number()) and self._has_stored_bots():
                raise self._empty_database_error()
            self._db.execute("PRAGMA journal_mode = WAL")
            if steps := STEPS[found:]:
                self._db.create_function("checksum", 2, checksum)
                stamp = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
                self._db.executescript(f"BEGIN IMMEDIATE; {' '.join(steps)} {stamp}")
                convert_to_format_3(self._db, None if self.is_read_only else self.folder)
                self._db.commit()

    def hide_private_tournaments(self, freeze: datetime | None) -> None:
        """Hide comparisons, and tournaments that began after the freeze, from every query of this connection.

        Temporary views shadow the SQL tables. They slow queries down, so they are made only if there is something to
        hide. Call this within `reading`. Otherwise the league's first comparison could begin afterwards, and be shown.
        """
        if not (freeze or self.one("SELECT 1 FROM tournaments WHERE is_comparison")):
            return
        shown = "NOT is_comparison" + (f" AND started <= {freeze.timestamp():f}" if freeze else "")
        self._db.execute(f"CREATE TEMP VIEW tournaments AS SELECT * FROM main.tournaments WHERE {shown}")
        for table in ("entries", "rounds", "deals", "games", "faults", "logs"):
            # The unary plus keeps this condition from changing which index SQLite chooses.
            shown = "+tournament IN (SELECT id FROM temp.tournaments)"
            self._db.execute(f"CREATE TEMP VIEW {table} AS SELECT * FROM main.{table} WHERE {shown}")
        shown = "submission IS NOT NULL OR id IN (SELECT version FROM temp.entries)"
        self._db.execute(f"CREATE TEMP VIEW versions AS SELECT * FROM main.versions WHERE {shown}")

    def copy_to(self, path: Path) -> None:
        """Write a consistent snapshot of the database to `path`. This also works while a tournament is running."""
        path.touch(0o600)
        with closing(_connect_to_sqlite(path.absolute().as_uri())) as copy:
            self._db.backup(copy)

    def erase_deleted_data(self, rewrite: bool) -> bool:
        """Remove deleted data from the database's files, and have this connection overwrite whatever it deletes later.

        With `rewrite`, rebuild the whole database file. Return False if a reader kept the write-ahead log from being
        emptied.
        """
        with self._hold_write_lock(), self._translate_sqlite_errors():
            self._db.execute("PRAGMA secure_delete = ON")
            if rewrite:
                self._db.execute("VACUUM")
            return not self.one("PRAGMA wal_checkpoint(TRUNCATE)")[0]

    def _raise_if_read_only(self) -> None:
        if self.is_read_only:
            raise BadInputError(
                f"the league in {self.folder} is read-only here. Run Arena as the user who owns it, or work on a copy."
            )

    def rows(self, query: str, *values: Any) -> sqlite3.Cursor:
        """Run an SQL statement, and return the cursor over its rows."""
        return self._db.execute(query, values)

    def one(self, query: str, *values: Any) -> Any:
        """Run an SQL query, and return its first row, or None if it has no rows."""
        return self._db.execute(query, values).fetchone()

    def insert(self, query: str, *values: Any) -> int:
        """Run an INSERT statement, and return the id of the new row."""
        return self._db.execute(query, values).lastrowid or 0

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Run the block in one write transaction. Within another transaction, the block becomes part of that one."""
        self._raise_if_read_only()
        with (
            nullcontext() if self._db.in_transaction else self._hold_write_lock(),
            self._run_in_transaction("BEGIN IMMEDIATE"),
        ):
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Run the block in one read transaction, so that all its queries see the same snapshot of the league."""
        with self._run_in_transaction("BEGIN"):
            yield

    @contextmanager
    def _hold_write_lock(self) -> Iterator[None]:
        """Hold an exclusive lock on the league's directory, so that only one connection writes at a time.

        SQLite's own lock is not enough. A change of journal mode does not wait for that lock. SQLite also releases it
        before a commit's checkpoint, which a second writer can corrupt before SQLite 3.51.3
        (sqlite.org/wal.html#walresetbug).
        """
        folder = os.open(self.folder, os.O_RDONLY)
        try:
            if not _try_to_lock_file(folder, _LOCK_TIMEOUT_SECONDS):
                raise HarnessError(
                    f"another Arena process has been writing to the league in {self.folder} for"
                    f" {_LOCK_TIMEOUT_SECONDS} s. If it was suspended (Ctrl-Z), resume it or end it."
                )
            yield
        finally:
            os.close(folder)

    @contextmanager
    def _run_in_transaction(self, begin: str) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        with self._translate_sqlite_errors():
            self._db.execute(begin)
            try:
                yield
                self._db.commit()
            except BaseException:
                self._db.rollback()
                raise

    @contextmanager
    def _translate_sqlite_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise _user_error_from_sqlite_error(error, self.folder) from error

    @contextmanager
    def running(self) -> Iterator[None]:
        """Hold the lock that allows only one run at a time in a league. The kernel releases it when the process ends.

        A continuous ladder stops when it sees this lock. The block begins once the ladder has stopped.
        """
        self._raise_if_read_only()
        with open(self.folder / _RUN_LOCK_FILE, "a") as lock:
            if not _try_to_lock_file(lock.fileno(), 0.3):  # `is_running` also takes this lock for an instant.
                raise BadInputError(
                    f"a tournament is already running in {self.folder}. Wait for it to finish, or choose"
                    f" {_another_league_hint()}."
                )
            if self._is_lock_file_held(_LADDER_LOCK_FILE, _LOCK_TIMEOUT_SECONDS):
                raise HarnessError(
                    f"the ladder of `arena serve --continuous` did not pause within {_LOCK_TIMEOUT_SECONDS} s. If the"
                    " server was suspended (Ctrl-Z), resume it or end it."
                )
            yield

    @contextmanager
    def playing_ladder(self) -> Iterator[bool]:
        """Try to take the continuous ladder's lock for the block, and yield whether the ladder may play.

        The ladder must stop as soon as `is_running()` is true.
        """
        self._raise_if_read_only()
        with open(self.folder / _LADDER_LOCK_FILE, "a") as lock:
            yield not self.is_running() and _try_to_lock_file(lock.fileno(), 0.05) and not self.is_running()

    def is_running(self) -> bool:
        """Return whether any process holds the league's run lock. A continuous ladder does not count."""
        return self._is_lock_file_held(_RUN_LOCK_FILE)

    def has_ladder(self) -> bool:
        """Return whether a continuous ladder is active in this league, either playing or resting."""
        return self._is_lock_file_held(_LADDER_LOCK_FILE)

    def _is_lock_file_held(self, name: str, timeout: float = 0) -> bool:
        with suppress(FileNotFoundError), open(self.folder / name) as lock:
            return not _try_to_lock_file(lock.fileno(), timeout, fcntl.LOCK_SH)
        return False


def _connect_to_sqlite(uri: str) -> sqlite3.Connection:
    return sqlite3.connect(uri, timeout=_LOCK_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False, uri=True)


def _read_only_uri(path: Path) -> str:
    """Return the SQLite URI that opens a database without writing to it or to its directory.

    Reading in write-ahead mode needs the side files. If there is no write-ahead log, all data is in the database file,
    so that file is opened as immutable.
    """
    return path.as_uri() + ("?mode=ro" if os.path.exists(f"{path}-wal") else "?immutable=1")


def _another_league_hint() -> str:
    return hint("another --league", "another directory")


def _try_to_lock_file(descriptor: int, timeout: float, lock_type: int = fcntl.LOCK_EX) -> bool:
    """Try to lock an open file for up to `timeout` seconds, and return whether that succeeded.

    The lock lasts until the descriptor is closed.
    """
    deadline = time.monotonic() + timeout
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, lock_type | fcntl.LOCK_NB)
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)


def league_exists(folder: Path) -> bool:
    """Return whether a directory holds a league. Raise `BadInputError` if it holds something else."""
    try:
        names = os.listdir(folder)
    except FileNotFoundError:
        return False
    except OSError as error:
        raise BadInputError(
            f"{folder} is not a league: {str(error.strerror).lower()}. Choose {_another_league_hint()}."
        ) from None
    if DATABASE not in names and any(not name.startswith(".") and name != "lost+found" for name in names):
        raise BadInputError(
            f"{folder} is not a league: it has other files and no {DATABASE}. Choose {_another_league_hint()}."
        )
    return DATABASE in names


def open_if_any(folder: Path) -> AbstractContextManager[LeagueDatabase | None]:
    """Return a context manager that yields the open league, or None if the directory holds no league."""
    return LeagueDatabase(folder) if league_exists(folder) else nullcontext()


def _user_error_from_sqlite_error(error: sqlite3.DatabaseError, folder: Path) -> Exception:
    """Convert an SQLite error to an Arena error that tells the user what to do."""
    cause = getattr(error, "sqlite_errorname", "")
    if cause == "SQLITE_NOTADB":
        return BadInputError(
            f"{folder} is not a league: {DATABASE} is not an SQLite file. Choose {_another_league_hint()}."
        )
    if cause.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return HarnessError(
            f"cannot write to the league in {folder}: the disk is full or failing ({error}). What was recorded is"
            " safe. Free some space, then run the same command again to continue."
        )
    if cause.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
        return BadInputError(f"cannot open the league in {folder}: {error}. Run Arena as the user who owns it.")
    return HarnessError(f"the league in {folder} failed: {error}. If it is damaged, restore it from a backup.")


def id_list(ids: Iterable[int]) -> str:
    """Format ids as a comma-separated list for SQL's `IN (...)`, which avoids SQLite's limit on parameters."""
    return ", ".join(str(int(number)) for number in ids)
