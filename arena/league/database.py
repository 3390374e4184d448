"""Opening a league, and its transactions."""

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
CACHE = "cache"  # Bots as they run. It can always be made again.
_BUSY_SECONDS = 60
_RUN_LOCK, _LADDER_LOCK = "run.lock", "ladder.lock"


class LeagueDatabase:
    """One connection, for one thread at a time. With `create`, a folder that is missing or empty becomes a league."""

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder.absolute()
        if not league_exists(folder):
            if not create:
                raise BadInputError(
                    f"there is no league in {folder}. Submit a bot or run a tournament to start one,"
                    f" or choose {_another()}."
                )
            try:
                folder.mkdir(0o700, parents=True, exist_ok=True)
                with suppress(PermissionError):  # An empty folder may have been there, open to others.
                    folder.chmod(0o700)
                # For the organiser alone, as it holds the seeds. SQLite gives its side files the same mode.
                (folder / DATABASE).touch(0o600)
            except OSError as error:
                raise BadInputError(
                    f"cannot make a league in {folder}: {error.strerror}. Choose {_another()}."
                ) from None
        path = self.folder / DATABASE
        self._check_not_emptied(path)
        self.is_read_only = not (os.access(path, os.W_OK) and os.access(self.folder, os.W_OK))
        with self._explaining():
            self._db = _connect(_read_only_address(path) if self.is_read_only else path.as_uri())
            try:
                self._bring_up_to_date()
            except BaseException:
                self._db.close()
                raise

    @property
    def cache(self) -> Path:
        return self.folder / CACHE

    def _check_not_emptied(self, path: Path) -> None:
        """Refuse an empty database file. SQLite would take it for a new database, and delete the log beside it."""
        if self._has_stored_bots() and path.is_file() and not path.stat().st_size:
            raise self._emptied()

    def _has_stored_bots(self) -> bool:
        return any(self.folder.glob("bots/*"))

    def _emptied(self) -> BadInputError:
        return BadInputError(
            f"{self.folder / DATABASE} is empty, but there are stored bots beside it, so the league is damaged."
            f" Restore that file from a backup, or choose {_another()}. Nothing was changed."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._db.close()
        if isinstance(error, sqlite3.DatabaseError):
            raise _explain(error, self.folder) from error

    def _format(self) -> int:
        application, version, tables = self.one(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if application != APPLICATION_ID and (application or tables):
            raise BadInputError(f"{self.folder / DATABASE} is another program's database. Choose {_another()}.")
        if version > FORMAT:
            raise BadInputError(
                f"the league in {self.folder} was written by a newer Arena (format {version}; this one reads up to"
                f" {FORMAT}). Upgrade Arena. The league is untouched."
            )
        return int(version)

    def _bring_up_to_date(self) -> None:
        self._db.execute("PRAGMA synchronous = FULL")  # In WAL mode, anything less can lose commits to a power cut.
        if self._format() == FORMAT:
            return
        if not self.is_read_only and self.is_running() and self._format() < FORMAT:
            raise BadInputError(
                f"an older Arena is running a tournament in {self.folder}, and could not go on if this one upgraded the"
                " league. Wait for its end, or stop it."
            )
        if self.is_read_only:  # A private copy takes its place.
            with closing(self._db) as original:
                self._db = _connect("")
                original.backup(self._db)
        with nullcontext() if self.is_read_only else self._sole_writer():
            if not (found := self._format()) and self._has_stored_bots():
                raise self._emptied()
            self._db.execute("PRAGMA journal_mode = WAL")
            if steps := STEPS[found:]:
                self._db.create_function("checksum", 2, checksum)
                stamp = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
                self._db.executescript(f"BEGIN IMMEDIATE; {' '.join(steps)} {stamp}")
                convert_to_format_3(self._db, None if self.is_read_only else self.folder)
                self._db.commit()

    def hide_private_tournaments(self, freeze: datetime | None) -> None:
        """Hide comparisons, and tournaments after the freeze, from every query of this connection.

        Temporary views shadow the tables. They slow queries down, so they are made only if there is something to hide.
        Call this within `reading`, or the league's first comparison could begin afterwards and be shown.
        """
        if not (freeze or self.one("SELECT 1 FROM tournaments WHERE is_comparison")):
            return
        shown = "NOT is_comparison" + (f" AND started <= {freeze.timestamp():f}" if freeze else "")
        self._db.execute(f"CREATE TEMP VIEW tournaments AS SELECT * FROM main.tournaments WHERE {shown}")
        for table in ("entries", "rounds", "deals", "games", "faults", "logs"):
            shown = "+tournament IN (SELECT id FROM temp.tournaments)"  # The plus leaves the choice of index as it was.
            self._db.execute(f"CREATE TEMP VIEW {table} AS SELECT * FROM main.{table} WHERE {shown}")
        shown = "submission IS NOT NULL OR id IN (SELECT version FROM temp.entries)"
        self._db.execute(f"CREATE TEMP VIEW versions AS SELECT * FROM main.versions WHERE {shown}")

    def copy_to(self, path: Path) -> None:
        """Copy the database as of one moment. This works during a run too."""
        path.touch(0o600)
        with closing(_connect(path.absolute().as_uri())) as copy:
            self._db.backup(copy)

    def erase_traces(self, rewrite: bool) -> bool:
        """Overwrite deleted data in the files. Return False if a reader still holds the write-ahead log."""
        with self._sole_writer(), self._explaining():
            self._db.execute("PRAGMA secure_delete = ON")
            if rewrite:
                self._db.execute("VACUUM")
            return not self.one("PRAGMA wal_checkpoint(TRUNCATE)")[0]

    def _check_writable(self) -> None:
        if self.is_read_only:
            raise BadInputError(
                f"the league in {self.folder} is read-only here. Run Arena as the user who owns it, or work on a copy."
            )

    def rows(self, query: str, *values: Any) -> sqlite3.Cursor:
        return self._db.execute(query, values)

    def one(self, query: str, *values: Any) -> Any:
        """Return the first row, or None."""
        return self._db.execute(query, values).fetchone()

    def insert(self, query: str, *values: Any) -> int:
        """Insert a row, and return its id."""
        return self._db.execute(query, values).lastrowid or 0

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Run a block in one write transaction."""
        self._check_writable()
        with nullcontext() if self._db.in_transaction else self._sole_writer(), self._transaction("BEGIN IMMEDIATE"):
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Run a block whose queries all see the league as of one moment."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def _sole_writer(self) -> Iterator[None]:
        """SQLite's own lock is not enough. A change of journal does not wait for it, and it is let go before a commit's
        checkpoint, which a second writer can corrupt in SQLite before 3.51.3 (sqlite.org/wal.html#walresetbug)."""
        folder = os.open(self.folder, os.O_RDONLY)
        try:
            if not _lock(folder, _BUSY_SECONDS):
                raise HarnessError(
                    f"another arena has been writing to the league in {self.folder} for {_BUSY_SECONDS} s."
                    " If it was suspended (Ctrl-Z), resume it or end it."
                )
            yield
        finally:
            os.close(folder)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        with self._explaining():
            self._db.execute(begin)
            try:
                yield
                self._db.commit()
            except BaseException:
                self._db.rollback()
                raise

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise _explain(error, self.folder) from error

    @contextmanager
    def running(self) -> Iterator[None]:
        """Hold the lock that allows one run at a time. The kernel releases it however the process ends.

        A continuous ladder stops when it sees this lock. The block begins once the ladder has stopped.
        """
        self._check_writable()
        with open(self.folder / _RUN_LOCK, "a") as lock:
            if not _lock(lock.fileno(), 0.3):  # `is_running` holds it too, for an instant.
                raise BadInputError(
                    f"a tournament is already running in {self.folder}. Wait for its end, or choose {_another()}."
                )
            if self._is_locked(_LADDER_LOCK, _BUSY_SECONDS):
                raise HarnessError(
                    f"the ladder of `arena serve --continuous` has not given way within {_BUSY_SECONDS} s. If the"
                    " server was suspended (Ctrl-Z), resume it or end it."
                )
            yield

    @contextmanager
    def playing_ladder(self) -> Iterator[bool]:
        """Try to take the ladder's lock, and yield whether the ladder may play. It must stop once `is_running()`."""
        self._check_writable()
        with open(self.folder / _LADDER_LOCK, "a") as lock:
            yield not self.is_running() and _lock(lock.fileno(), 0.05) and not self.is_running()

    def is_running(self) -> bool:
        return self._is_locked(_RUN_LOCK)

    def has_ladder(self) -> bool:
        """Return whether a continuous ladder is playing or resting."""
        return self._is_locked(_LADDER_LOCK)

    def _is_locked(self, name: str, patience: float = 0) -> bool:
        with suppress(FileNotFoundError), open(self.folder / name) as lock:
            return not _lock(lock.fileno(), patience, fcntl.LOCK_SH)
        return False


def _connect(address: str) -> sqlite3.Connection:
    return sqlite3.connect(address, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)


def _read_only_address(path: Path) -> str:
    """To read in write-ahead mode SQLite needs its side files. Where there is no log, all is in the database itself."""
    return path.as_uri() + ("?mode=ro" if os.path.exists(f"{path}-wal") else "?immutable=1")


def _another() -> str:
    return hint("another --league", "another folder")


def _lock(descriptor: int, patience: float, how: int = fcntl.LOCK_EX) -> bool:
    """Try for `patience` seconds to lock a file. The lock lasts until the descriptor is closed."""
    deadline = time.monotonic() + patience
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, how | fcntl.LOCK_NB)
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)


def league_exists(folder: Path) -> bool:
    """Return whether there is a league in a folder. Raise an error if the folder holds something else."""
    try:
        names = os.listdir(folder)
    except FileNotFoundError:
        return False
    except OSError as error:
        raise BadInputError(f"{folder} is not a league: {str(error.strerror).lower()}. Choose {_another()}.") from None
    if DATABASE not in names and any(not name.startswith(".") and name != "lost+found" for name in names):
        raise BadInputError(f"{folder} is not a league: it has other files and no {DATABASE}. Choose {_another()}.")
    return DATABASE in names


def open_if_any(folder: Path) -> AbstractContextManager[LeagueDatabase | None]:
    return LeagueDatabase(folder) if league_exists(folder) else nullcontext()


def _explain(error: sqlite3.DatabaseError, folder: Path) -> Exception:
    cause = getattr(error, "sqlite_errorname", "")
    if cause == "SQLITE_NOTADB":
        return BadInputError(f"{folder} is not a league: {DATABASE} is no SQLite file. Choose {_another()}.")
    if cause.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return HarnessError(
            f"cannot write to the league in {folder}: the disk is full or failing ({error}). What was recorded is"
            " safe. Free some space, and the same command goes on."
        )
    if cause.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
        return BadInputError(f"cannot open the league in {folder}: {error}. Run Arena as the user who owns it.")
    return HarnessError(f"the league in {folder} failed: {error}. If it is damaged, restore it from a backup.")


def id_list(ids: Iterable[int]) -> str:
    """Format ids for `IN (...)`. There may be more of them than SQLite takes as parameters."""
    return ", ".join(str(int(one)) for one in ids)
