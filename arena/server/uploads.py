"""Uploads on their way to a check. Each is in the league before it is answered, so a restart loses none."""

import json
import os
import re
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any

import trio

from arena.config.moments import iso_time
from arena.contest.contest import Say
from arena.errors import BadInputError, HarnessError
from arena.league.competitors import Competitor, token_hash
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
from arena.programs.source import checked_name, file_stem
from arena.server import limits
from arena.server.checkers import Checkers, Job
from arena.server.config import ServerConfig
from arena.server.executor import SerialExecutor
from arena.server.limits import RateLimit, RequestError
from arena.text import name_key
from arena.workbench.pending import SERVER_FAILED, check_upload, contest_for_uploads, lock_upload, report_lost

_LONGEST_FILENAME = 255
_RETRY_SECONDS = 5
_POSTPONE_SECONDS = 120


@dataclass(eq=False)
class _OpenUpload:
    stored: StoredUpload
    body: IO[bytes]  # Locked, so that no other process checks it.
    job: Job[tuple[UploadResult, str]] | None = None  # None while it is still arriving.
    has_arrived: bool = True
    arrival: trio.CancelScope = field(default_factory=trio.CancelScope)
    done: trio.Event = field(default_factory=trio.Event)


def bot_name(name: str, filename: str) -> str:
    if not filename:
        raise BadInputError("the upload has no file name. Add one to the address, such as ?filename=bot.py")
    return checked_name(name or file_stem(re.split(r"[/\\]", filename)[-1]), "Give the bot another name.")


class UploadQueue:
    """A check goes on in `nursery`, even if its sender has gone."""

    def __init__(self, config: ServerConfig, checkers: Checkers, nursery: trio.Nursery) -> None:
        self._config, self._checkers, self._nursery = config, checkers, nursery
        self._reader, self._writer = SerialExecutor(config.folder), SerialExecutor(config.folder, most_waiting=None)
        self._rate = RateLimit("uploads", limits.UPLOADS_SECONDS)
        self._open: dict[int, _OpenUpload] = {}

    async def resume(self) -> None:
        """Queue the uploads that an earlier server left unchecked."""
        for stored, body in await self._writer.run(_abandoned, self._config.say):
            self._open[stored.id] = _OpenUpload(stored, body)
            self._queue(self._open[stored.id])

    @asynccontextmanager
    async def receiving(
        self, competitor: Competitor, token: str, name: str, filename: str, params: dict[str, Any]
    ) -> AsyncIterator[tuple[int, IO[bytes]]]:
        """Yield a new upload's id and the file for its body. The upload joins the queue unless the block fails."""
        if sum(one.stored.competitor == competitor.id for one in self._open.values()) >= competitor.most_bots:
            raise RequestError(429, "Your last upload is still being checked. Wait for its report.", 5)
        if len(self._open) >= limits.MOST_WAITING:
            raise RequestError(503, "Too many uploads are waiting for their check. Try again in a minute.", 60)
        self._rate.count(competitor.id, limits.UPLOADS * competitor.most_bots)
        number, filename = secrets.randbits(48), filename[-_LONGEST_FILENAME:]
        (path := upload_file(self._config.folder, number)).parent.mkdir(exist_ok=True)
        stored = StoredUpload(number, competitor.id, time.time(), name, filename, token_hash(token), json.dumps(params))
        upload = self._open[number] = _OpenUpload(stored, lock_upload(path, "x+b"), has_arrived=False)
        try:
            with upload.arrival:
                yield number, upload.body
            if upload.arrival.cancel_called:
                raise RequestError(409, "This upload was cancelled on the Submit page.")
            upload.stored, upload.has_arrived = stored._replace(received=time.time()), True
            with trio.CancelScope(shield=True):
                await self._writer.run(_keep, upload, limits.UPLOADS_KEPT + competitor.most_bots)
        except BaseException:
            path.unlink(missing_ok=True)
            self._close(upload)
            raise
        self._queue(upload)

    async def answer(self, competitor: Competitor, number: int, patience: float) -> dict[str, Any]:
        """Describe an upload once it is checked, or after `patience` seconds. Raise the error of a refused upload."""
        with trio.move_on_after(patience):
            if (upload := self._open.get(number)) and upload.stored.competitor == competitor.id:
                await upload.done.wait()
        if not (found := await self._reader.run(find_upload, competitor.id, number)):
            raise RequestError(404, f"You have no such upload. Only your last {limits.UPLOADS_KEPT} are kept.")
        stored, report = found
        if not (stored.result or upload):  # Another server has it, or `arena run`.
            await trio.sleep(min(patience, _RETRY_SECONDS))
        if stored.result and stored.result.error:
            wait = _POSTPONE_SECONDS if stored.result.is_postponed else None
            raise RequestError(stored.result.status, stored.result.error, wait)
        return self._described(stored) | ({"report": report} if stored.result else {})

    async def cancel(self, competitor: Competitor, number: int) -> bool:
        """Drop an upload that is still arriving. Return whether it was dropped."""
        upload = self._open.get(number)
        if not upload or upload.stored.competitor != competitor.id or upload.has_arrived:
            return False
        upload.arrival.cancel()
        await upload.done.wait()
        return True

    def checks_of(self, competitor: Competitor, bot: str) -> list[trio.Event]:
        """Return an event for each open upload of this bot, which is set when its check ends."""
        own = (one for one in self._open.values() if one.stored.competitor == competitor.id)
        return [one.done for one in own if name_key(one.stored.name) == name_key(bot)]

    def names_of_others(self, competitor: Competitor) -> set[str]:
        """Return the keys of the names under which other competitors' uploads are open."""
        return {name_key(one.stored.name) for one in self._open.values() if one.stored.competitor != competitor.id}

    def arriving(self, competitor: Competitor) -> list[StoredUpload]:
        """Return a competitor's uploads that the league may not have stored yet."""
        return [one.stored for one in self._open.values() if one.stored.competitor == competitor.id and not one.job]

    def listed(self, uploads: list[StoredUpload]) -> list[dict[str, Any]]:
        """Describe each upload once, the newest first."""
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
            return known | {"state": "postponed" if result.is_postponed else "refused", "error": result.error}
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

    async def _see_through(self, upload: _OpenUpload, job: Job[tuple[UploadResult, str]]) -> None:
        got = await self._checkers.run(job)
        result, report = (UploadResult(error=str(got), status=got.status), "") if isinstance(got, RequestError) else got
        if result.status == SERVER_FAILED.status:  # Whatever failed, it was not the bot, so the upload is kept.
            result = SERVER_FAILED
        while True:
            try:
                await self._writer.run(finish_upload, upload.stored, result, report)
                break
            except (BadInputError, HarnessError, OSError) as error:
                self._config.say(f"The report of an upload cannot be stored yet: {error}")
                await trio.sleep(_RETRY_SECONDS)
        self._close(upload)
        if result.is_postponed:
            await self._check_again(upload.stored)

    async def _check_again(self, stored: StoredUpload) -> None:
        """Queue a postponed upload after a while. Until then `arena run` may check it."""
        while True:
            await trio.sleep(_POSTPONE_SECONDS)
            try:
                body = lock_upload(upload_file(self._config.folder, stored.id), "rb")
            except BlockingIOError:
                continue
            except OSError:  # Its file is gone once it is checked or replaced.
                return None
            self._open[stored.id] = _OpenUpload(stored, body)
            return self._queue(self._open[stored.id])

    def _close(self, upload: _OpenUpload) -> None:
        del self._open[upload.stored.id]
        upload.done.set()
        with suppress(OSError):  # On a full disk, closing fails as writing did.
            upload.body.close()

    async def _check(self, upload: _OpenUpload, say: Say) -> tuple[UploadResult, str]:
        contest = contest_for_uploads(self._config.folder, self._config.sandbox)
        return await check_upload(upload.stored, upload.body, contest, say)


def _keep(league: LeagueDatabase, upload: _OpenUpload, kept: int) -> None:
    upload.body.flush()
    os.fsync(upload.body.fileno())
    add_upload(league, upload.stored, kept)


def _abandoned(league: LeagueDatabase, say: Say) -> list[tuple[StoredUpload, IO[bytes]]]:
    """Lock the unchecked uploads that no process has. Remove the files of uploads that never arrived whole."""
    bodies: dict[str, IO[bytes]] = {}
    for path in league.folder.glob(f"{UPLOADS}/*"):
        with suppress(BlockingIOError, FileNotFoundError):
            bodies[path.name] = lock_upload(path, "rb")
    found = []
    for stored in unfinished_uploads(league):
        if body := bodies.pop(str(stored.id), None):
            found.append((stored, body))
        elif not upload_file(league.folder, stored.id).exists():
            report_lost(league, stored, False, say)
    for name, body in bodies.items():
        with body:
            (league.folder / UPLOADS / name).unlink(missing_ok=True)
    return found
