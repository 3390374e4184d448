"""The queue of uploads that are arriving or waiting for their check.

Each upload is stored in the league before the server responds, so a restart loses none.
"""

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

_MAX_FILENAME_LENGTH = 255
_RETRY_DELAY_SECONDS = 5
_POSTPONED_CHECK_DELAY_SECONDS = 120


@dataclass(eq=False)
class _UnfinishedUpload:
    """An upload that is still arriving, waiting for its check or being checked."""

    stored: StoredUpload
    body: IO[bytes]  # The file is locked, so that no other process checks the upload.
    job: Job[tuple[UploadResult, str]] | None = None  # None until the upload is stored and queued.
    has_arrived: bool = True
    arrival: trio.CancelScope = field(default_factory=trio.CancelScope)
    done: trio.Event = field(default_factory=trio.Event)


def bot_name(name: str, filename: str) -> str:
    """Return the validated name of an uploaded bot: `name` if it is given, or else the stem of the file's name."""
    if not filename:
        raise BadInputError("the upload has no file name. Add one to the address, such as ?filename=bot.py")
    return checked_name(name or file_stem(re.split(r"[/\\]", filename)[-1]), "Give the bot another name.")


class UploadQueue:
    """The queue that receives uploads, stores them and has them checked.

    A check runs in `nursery`, so it continues if the sender disconnects.
    """

    def __init__(self, config: ServerConfig, checkers: Checkers, nursery: trio.Nursery) -> None:
        self._config, self._checkers, self._nursery = config, checkers, nursery
        self._read_executor, self._write_executor = (
            SerialExecutor(config.folder),
            SerialExecutor(config.folder, max_waiting=None),
        )
        self._rate_limit = RateLimit("uploads", limits.UPLOAD_WINDOW_SECONDS)
        self._unfinished: dict[int, _UnfinishedUpload] = {}

    async def resume(self) -> None:
        """Queue the uploads that an earlier server left unchecked."""
        for stored, body in await self._write_executor.run(_claim_unchecked_uploads, self._config.say):
            self._unfinished[stored.id] = _UnfinishedUpload(stored, body)
            self._enqueue_check(self._unfinished[stored.id])

    @asynccontextmanager
    async def receiving(
        self, competitor: Competitor, token: str, name: str, filename: str, params: dict[str, Any]
    ) -> AsyncIterator[tuple[int, IO[bytes]]]:
        """Yield a new upload's id and the file to write its body to. Store and queue the upload unless the block
        raises.
        """
        if (
            sum(upload.stored.competitor == competitor.id for upload in self._unfinished.values())
            >= competitor.most_bots
        ):
            raise RequestError(429, "Your last upload is still being checked. Wait for its report.", 5)
        if len(self._unfinished) >= limits.MAX_QUEUE_LENGTH:
            raise RequestError(503, "Too many uploads are waiting for their check. Try again in a minute.", 60)
        self._rate_limit.count(competitor.id, limits.MAX_UPLOADS * competitor.most_bots)
        number, filename = secrets.randbits(48), filename[-_MAX_FILENAME_LENGTH:]
        (path := upload_file(self._config.folder, number)).parent.mkdir(exist_ok=True)
        stored = StoredUpload(number, competitor.id, time.time(), name, filename, token_hash(token), json.dumps(params))
        upload = self._unfinished[number] = _UnfinishedUpload(stored, lock_upload(path, "x+b"), has_arrived=False)
        try:
            with upload.arrival:
                yield number, upload.body
            if upload.arrival.cancel_called:
                raise RequestError(409, "This upload was cancelled on the Submit page.")
            upload.stored, upload.has_arrived = stored._replace(received=time.time()), True
            with trio.CancelScope(shield=True):
                await self._write_executor.run(
                    _sync_and_store_upload, upload, limits.MAX_STORED_UPLOADS + competitor.most_bots
                )
        except BaseException:
            path.unlink(missing_ok=True)
            self._release_upload(upload)
            raise
        self._enqueue_check(upload)

    async def wait_for_report(self, competitor: Competitor, number: int, wait_seconds: float) -> dict[str, Any]:
        """Wait up to `wait_seconds` for an upload's check, and return the upload's state and report as JSON.

        Raise `RequestError` if the upload is unknown, or was refused or postponed.
        """
        with trio.move_on_after(wait_seconds):
            if (upload := self._unfinished.get(number)) and upload.stored.competitor == competitor.id:
                await upload.done.wait()
        if not (found := await self._read_executor.run(find_upload, competitor.id, number)):
            raise RequestError(404, f"You have no such upload. Only your last {limits.MAX_STORED_UPLOADS} are kept.")
        stored, report = found
        if not (stored.result or upload):  # Another server or `arena run` is checking the upload.
            await trio.sleep(min(wait_seconds, _RETRY_DELAY_SECONDS))
        if stored.result and stored.result.error:
            wait = _POSTPONED_CHECK_DELAY_SECONDS if stored.result.is_postponed else None
            raise RequestError(stored.result.status, stored.result.error, wait)
        return self._describe_upload(stored) | ({"report": report} if stored.result else {})

    async def cancel(self, competitor: Competitor, number: int) -> bool:
        """Cancel a competitor's upload that is still arriving. Return whether there was such an upload."""
        upload = self._unfinished.get(number)
        if not upload or upload.stored.competitor != competitor.id or upload.has_arrived:
            return False
        upload.arrival.cancel()
        await upload.done.wait()
        return True

    def pending_checks_of(self, competitor: Competitor, bot: str) -> list[trio.Event]:
        """Return an event for each unfinished upload of a competitor's bot. The event is set when the check ends."""
        own = (upload for upload in self._unfinished.values() if upload.stored.competitor == competitor.id)
        return [upload.done for upload in own if name_key(upload.stored.name) == name_key(bot)]

    def bot_names_of_other_competitors(self, competitor: Competitor) -> set[str]:
        """Return the normalised bot names of other competitors' unfinished uploads."""
        return {
            name_key(upload.stored.name)
            for upload in self._unfinished.values()
            if upload.stored.competitor != competitor.id
        }

    def arriving(self, competitor: Competitor) -> list[StoredUpload]:
        """Return a competitor's uploads that are still arriving, which the league may not have stored yet."""
        return [
            upload.stored
            for upload in self._unfinished.values()
            if upload.stored.competitor == competitor.id and not upload.job
        ]

    def describe_uploads(self, uploads: list[StoredUpload]) -> list[dict[str, Any]]:
        """Return the state of each upload as JSON, newest first and without duplicates."""
        by_id = {upload.id: upload for upload in uploads}
        return [self._describe_upload(upload) for upload in sorted(by_id.values(), key=lambda upload: -upload.received)]

    def _describe_upload(self, stored: StoredUpload) -> dict[str, Any]:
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
        if not (upload := self._unfinished.get(stored.id)):
            return known | {"state": "waiting", "place": None, "again": False}
        if not upload.job:
            return known | {"state": "arriving", "place": None, "again": False}
        return known | self._checkers.progress(upload.job, "checking")

    def _enqueue_check(self, upload: _UnfinishedUpload) -> None:
        upload.job = Job(("upload", upload.stored.competitor), partial(self._check_upload, upload))
        self._nursery.start_soon(self._run_check_and_store_report, upload, upload.job)

    async def _run_check_and_store_report(self, upload: _UnfinishedUpload, job: Job[tuple[UploadResult, str]]) -> None:
        outcome = await self._checkers.run(job)
        result, report = (
            (UploadResult(error=str(outcome), status=outcome.status), "")
            if isinstance(outcome, RequestError)
            else outcome
        )
        # The failure was not the bot's, so the upload is kept for a later check.
        if result.status == SERVER_FAILED.status:
            result = SERVER_FAILED
        while True:
            try:
                await self._write_executor.run(finish_upload, upload.stored, result, report)
                break
            except (BadInputError, HarnessError, OSError) as error:
                self._config.say(f"The report of an upload cannot be stored yet: {error}")
                await trio.sleep(_RETRY_DELAY_SECONDS)
        self._release_upload(upload)
        if result.is_postponed:
            await self._requeue_postponed_upload(upload.stored)

    async def _requeue_postponed_upload(self, stored: StoredUpload) -> None:
        """Queue a postponed upload again after a delay. In the meantime `arena run` may check it."""
        while True:
            await trio.sleep(_POSTPONED_CHECK_DELAY_SECONDS)
            try:
                body = lock_upload(upload_file(self._config.folder, stored.id), "rb")
            except BlockingIOError:
                continue
            except OSError:  # The file is deleted once the upload has been checked or replaced.
                return None
            self._unfinished[stored.id] = _UnfinishedUpload(stored, body)
            return self._enqueue_check(self._unfinished[stored.id])

    def _release_upload(self, upload: _UnfinishedUpload) -> None:
        del self._unfinished[upload.stored.id]
        upload.done.set()
        with suppress(OSError):  # On a full disk, closing the file fails too.
            upload.body.close()

    async def _check_upload(self, upload: _UnfinishedUpload, say: Say) -> tuple[UploadResult, str]:
        contest = contest_for_uploads(self._config.folder, self._config.sandbox)
        return await check_upload(upload.stored, upload.body, contest, say)


def _sync_and_store_upload(league: LeagueDatabase, upload: _UnfinishedUpload, max_stored: int) -> None:
    upload.body.flush()
    os.fsync(upload.body.fileno())
    add_upload(league, upload.stored, max_stored)


def _claim_unchecked_uploads(league: LeagueDatabase, say: Say) -> list[tuple[StoredUpload, IO[bytes]]]:
    """Lock and return the unchecked uploads that no other process is handling.

    Also delete the files of uploads that never arrived completely, and report the uploads whose file is missing.
    """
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
