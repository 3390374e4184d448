"""Uploads on their way to a check. Each is in the league before it is answered, so a restart loses none."""

import fcntl
import os
import re
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

import trio

from arena.config.moments import iso_time
from arena.errors import BadInputError, HarnessError
from arena.league.competitors import Competitor, holder_of_hash, token_hash
from arena.league.database import LeagueDatabase
from arena.league.uploads import (
    UPLOADS,
    StoredUpload,
    UploadResult,
    add_upload,
    find_upload,
    finish_upload,
    unfinished_uploads,
    upload_file,
)
from arena.programs.files import files_of
from arena.programs.source import checked_name, source_of
from arena.server import limits
from arena.server.checkers import Checkers, Job, Say
from arena.server.config import ServerConfig
from arena.server.executor import SerialExecutor
from arena.server.limits import RateLimit, RequestError
from arena.workbench.submission import Submission, submit_upload

_LONGEST_REPORT, _LONGEST_FILENAME = 100_000, 255
_RETRY_SECONDS = 5
_LOST = UploadResult(error="The server lost this upload before it was checked. Send it again.", status=500)


@dataclass(eq=False)
class _OpenUpload:
    stored: StoredUpload
    body: IO[bytes]  # Locked, so that a second server of the league leaves it alone.
    job: Job[Submission] | None = None  # None while it is still arriving.
    done: trio.Event = field(default_factory=trio.Event)


def bot_name(name: str, filename: str) -> str:
    if not filename:
        raise BadInputError("the upload has no file name. Add one to the address, such as ?filename=bot.py")
    return checked_name(name or Path(re.split(r"[/\\]", filename)[-1]).stem, "Give the bot another name.")


class UploadQueue:
    """A check goes on in `nursery`, even if its sender has gone."""

    def __init__(self, config: ServerConfig, checkers: Checkers, nursery: trio.Nursery) -> None:
        self._config, self._checkers, self._nursery = config, checkers, nursery
        self._reader, self._writer = SerialExecutor(config.folder), SerialExecutor(config.folder, most_waiting=None)
        self._rate = RateLimit("uploads", limits.UPLOADS_SECONDS)
        self._open: dict[int, _OpenUpload] = {}

    async def resume(self) -> None:
        """Take up those that an earlier server left unchecked."""
        for stored, body in await self._writer.run(_abandoned):
            self._open[stored.id] = _OpenUpload(stored, body)
            self._queue(self._open[stored.id])

    @asynccontextmanager
    async def receiving(
        self, competitor: Competitor, token: str, name: str, filename: str
    ) -> AsyncIterator[tuple[int, IO[bytes]]]:
        """Gives its id, and the file for its body. It joins the queue unless the block fails."""
        if sum(one.stored.competitor == competitor.id for one in self._open.values()) >= competitor.most_bots:
            raise RequestError(429, "Your last upload is still being checked. Wait for its report.", 5)
        if len(self._open) >= limits.MOST_WAITING:
            raise RequestError(503, "Too many uploads are waiting for their check. Try again in a minute.", 60)
        self._rate.count(competitor.id, limits.UPLOADS * competitor.most_bots)
        number, filename = secrets.randbits(48), filename[-_LONGEST_FILENAME:]
        (path := upload_file(self._config.folder, number)).parent.mkdir(exist_ok=True)
        stored = StoredUpload(number, competitor.id, time.time(), name, filename, token_hash(token))
        upload = self._open[number] = _OpenUpload(stored, _locked(path, "x+b"))
        try:
            yield number, upload.body
            upload.stored = stored._replace(received=time.time())
            with trio.CancelScope(shield=True):
                await self._writer.run(_keep, upload, limits.UPLOADS_KEPT + competitor.most_bots)
        except BaseException:
            path.unlink(missing_ok=True)
            self._close(upload)
            raise
        self._queue(upload)

    async def answer(self, competitor: Competitor, number: int, patience: float) -> dict[str, Any]:
        """How it stands once it is checked, or else after `patience` seconds. It raises what kept it from a check."""
        with trio.move_on_after(patience):
            if (upload := self._open.get(number)) and upload.stored.competitor == competitor.id:
                await upload.done.wait()
        if not (found := await self._reader.run(find_upload, competitor.id, number)):
            raise RequestError(404, f"You have no such upload. Only your last {limits.UPLOADS_KEPT} are kept.")
        stored, report = found
        if not (stored.result or upload):  # Another server has it.
            await trio.sleep(min(patience, _RETRY_SECONDS))
        if stored.result and stored.result.error:
            raise RequestError(stored.result.status, stored.result.error)
        return self._described(stored) | ({"report": report} if stored.result else {})

    def arriving(self, competitor: Competitor) -> list[StoredUpload]:
        """Theirs that the league may not have yet."""
        return [one.stored for one in self._open.values() if one.stored.competitor == competitor.id and not one.job]

    def listed(self, uploads: list[StoredUpload]) -> list[dict[str, Any]]:
        """Each once, the newest first."""
        by_id = {one.id: one for one in uploads}
        return [self._described(one) for one in sorted(by_id.values(), key=lambda one: -one.received)]

    def _described(self, stored: StoredUpload) -> dict[str, Any]:
        known = {
            "id": stored.id,
            "received": iso_time(stored.received),
            "bot": stored.name,
            "filename": stored.filename,
        }
        if (result := stored.result) and result.error:
            return known | {"state": "refused", "error": result.error}
        if result:
            fields = {key: getattr(result, key) for key in ("passed", "changed", "version", "outcome")}
            return known | {"state": "done", **fields}
        if not (upload := self._open.get(stored.id)):
            return known | {"state": "waiting", "place": None, "again": False}
        if not upload.job:
            return known | {"state": "arriving", "place": None, "again": False}
        return known | self._checkers.progress(upload.job, "checking")

    def _queue(self, upload: _OpenUpload) -> None:
        upload.job = Job(("upload", upload.stored.competitor), partial(self._check, upload))
        self._nursery.start_soon(self._see_through, upload, upload.job)

    async def _see_through(self, upload: _OpenUpload, job: Job[Submission]) -> None:
        got = await self._checkers.run(job)
        if isinstance(got, RequestError):
            result, report = UploadResult(error=str(got), status=got.status), ""
        else:
            result = UploadResult(got.passed, got.status == "entered", got.version, got.outcome)
            report = got.report[:_LONGEST_REPORT]
        while True:
            try:
                await self._writer.run(finish_upload, upload.stored.id, result, report)
                return self._close(upload)
            except (BadInputError, HarnessError, OSError) as error:
                self._config.say(f"The report of an upload cannot be stored yet: {error}")
                await trio.sleep(_RETRY_SECONDS)

    def _close(self, upload: _OpenUpload) -> None:
        del self._open[upload.stored.id]
        upload.done.set()
        with suppress(OSError):  # On a full disk, closing fails as writing did.
            upload.body.close()

    async def _check(self, upload: _OpenUpload, say: Say) -> Submission:
        stored, (checks, note) = upload.stored, self._config.checks_for_a_job()
        source = source_of(stored.name, files_of(stored.filename, upload.body, checks.bot_size), stored.filename)
        if note:
            say(note)
        submission = await submit_upload(source, stored.token_hash, checks, self._config.folder, say)
        with LeagueDatabase(self._config.folder) as league:
            sender = holder_of_hash(league, stored.token_hash)
        say(f"From {sender.name if sender else 'a revoked token'}: {submission.outcome}")
        return submission


def _locked(path: Path, mode: str) -> IO[bytes]:
    """Raises `BlockingIOError` if another server has it."""
    file = path.open(mode)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        file.close()
        raise
    return file


def _keep(league: LeagueDatabase, upload: _OpenUpload, kept: int) -> None:
    upload.body.flush()
    os.fsync(upload.body.fileno())
    add_upload(league, upload.stored, kept)


def _abandoned(league: LeagueDatabase) -> list[tuple[StoredUpload, IO[bytes]]]:
    """The unchecked uploads that no server has, each with its file. The file of one that was cut off is removed."""
    bodies: dict[str, IO[bytes]] = {}
    for path in league.folder.glob(f"{UPLOADS}/*"):
        with suppress(BlockingIOError, FileNotFoundError):
            bodies[path.name] = _locked(path, "rb")
    found = []
    for stored in unfinished_uploads(league):
        if body := bodies.pop(str(stored.id), None):
            found.append((stored, body))
        elif not upload_file(league.folder, stored.id).exists():
            finish_upload(league, stored.id, _LOST, "")
    for name, body in bodies.items():
        with body:
            (league.folder / UPLOADS / name).unlink(missing_ok=True)
    return found
