"""Check stored uploads. The server checks them as they arrive, and `arena run` checks any that are still waiting.

The process that checks an upload holds a lock on its file, so that no other process checks it too.
"""

import fcntl
import json
from dataclasses import replace
from pathlib import Path
from typing import IO

import trio

from arena.config.per_bot import EVERY_BOT
from arena.config.reading import Given
from arena.config.settings import FOR_SERVE, Settings
from arena.contest.contest import Contest, Say, check_variables, open_contest
from arena.contest.stored import stored_settings
from arena.contest.trust import is_granted, sandbox_refusal
from arena.errors import BadInputError, HarnessError
from arena.hints import for_the_site
from arena.league.competitors import all_competitors, holder_of_hash
from arena.league.contest import read_contest
from arena.league.database import LeagueDatabase, league_exists
from arena.league.entering import check_may_upload, has_bot
from arena.league.uploads import (
    StoredUpload,
    UploadResult,
    finish_upload,
    unfinished_upload,
    unfinished_uploads,
    upload_file,
)
from arena.programs.files import files_of
from arena.programs.source import source_of
from arena.sandbox.errors import MachineError
from arena.text import name_key
from arena.workbench.submission import submitting
from arena.workers.worker import Worker

_UPLOAD_LOST_RESULT = UploadResult(
    error="The server lost this upload before it was checked. Send it again.", status=500
)
_UPLOAD_WILL_BE_RETRIED_MESSAGE = "Your upload is kept, counts as sent in time, and is tried again every few minutes."
_MACHINE_FAILURE_RESULT = UploadResult(
    error="The server cannot check this bot just now, because its package index or its machine is failing. That is not"
    f" your bot's fault. {_UPLOAD_WILL_BE_RETRIED_MESSAGE}",
    status=503,
    is_postponed=True,
)
SERVER_FAILED = UploadResult(
    error=f"The server failed, which is not your bot's fault. Tell the organiser. {_UPLOAD_WILL_BE_RETRIED_MESSAGE}",
    status=500,
    is_postponed=True,
)
_MAX_REPORT_CHARACTERS = 100_000
_LOCK_POLL_INTERVAL_SECONDS = 0.2


def lock_upload(path: Path, mode: str) -> IO[bytes]:
    """Open and lock an upload's file. Raise `BlockingIOError` if another process holds the lock."""
    file = path.open(mode)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        file.close()
        raise
    return file


def contest_for_uploads(folder: Path, sandbox: bool, defaults: Settings = Settings()) -> Contest:
    """Open the league's current contest, with the settings under which uploads are checked.

    An uploader chooses the bot's name, so only the grants given to every bot apply. `sandbox` is False only if the
    organiser ran the command with `--sandbox off`.
    """
    try:
        given = Given(flags=Settings({"sandbox": sandbox}), file=defaults)
        contest = open_contest(folder, given, {*FOR_SERVE, "param"}, follow=not defaults.given)
        allow = tuple(one for one in contest.settings.allow if one.bot == EVERY_BOT)
        check_variables("every bot", [one.what for one in allow])
    except BadInputError as error:  # A bad setting is not the competitor's mistake.
        raise HarnessError(str(error)) from None
    return replace(contest, settings=contest.settings | Settings({"allow": allow}))


async def check_upload(upload: StoredUpload, body: IO[bytes], contest: Contest, say: Say) -> tuple[UploadResult, str]:
    """Check an upload and enter it if it passes. Return the result and the report, or raise `BadInputError`.

    If the machine, the package index or the game fails, the result says that the check is postponed.
    """
    source = source_of(upload.name, files_of(upload.filename, body, contest.settings.bot_size), upload.filename)
    source = source.with_params(json.loads(upload.params))

    def uploader() -> int:
        league, now = submitter.league, unfinished_upload(submitter.league, upload.id)
        if not now:
            raise BadInputError("this upload is no longer waiting for a check.")
        if not (competitor := holder_of_hash(league, now.token_hash)):
            raise BadInputError("your token was revoked before the bot could be entered. Ask the organiser.")
        check_may_upload(league, source.name, competitor, source.digest)
        if is_granted(source.name, stored_settings(league).allow) and not has_bot(league, source.name):
            raise BadInputError(f'the organiser has reserved the name "{source.name}". Choose another name.')
        return competitor.id

    with submitting(contest, False, say, upload.name) as submitter:
        sender = next((one.name for one in all_competitors(submitter.league) if one.id == upload.competitor), "")
        try:
            async with Worker() as worker:
                done = await submitter.send(
                    source, worker, uploader, named_by_competitor=True, uploaded=upload.received
                )
        except HarnessError as error:
            say(f"Warning: the upload of {upload.name}, from {sender}, is kept and will be checked again: {error}")
            return (_MACHINE_FAILURE_RESULT if isinstance(error, MachineError) else SERVER_FAILED), ""
    say(f"From {sender}: {done.outcome}")
    result = UploadResult(done.passed, done.status == "entered", done.version, done.outcome)
    return result, done.report[:_MAX_REPORT_CHARACTERS]


async def finish_pending_uploads(run: Contest, say: Say) -> None:
    """Check each waiting upload that could change a run's field, before the run chooses that field.

    If the server is already checking an upload, wait for it to finish.
    """
    if not league_exists(run.folder):
        return
    with LeagueDatabase(run.folder) as league:
        named = [name_key(bot.text) for bot in (*run.settings.bots, *run.settings.also)]
        defaults = Settings() if read_contest(league).ruleset else run.settings
        refusal = sandbox_refusal(run.given)
        for upload in unfinished_uploads(league):
            if run.settings.bots and (refusal or not any(name_key(upload.name) in text for text in named)):
                continue  # If the sandbox is incomplete, only the organiser's own bots can play.
            say(f"An upload of {upload.name} has not been checked yet. The tournament waits for it.")
            if body := await _wait_for_upload_lock(league, upload, bool(run.settings.final), say):
                with body:
                    contest = contest_for_uploads(run.folder, run.given.flags.sandbox, defaults)
                    await _check_upload_and_store_result(league, upload, body, contest, say)
            if run.settings.final and unfinished_upload(league, upload.id):
                raise HarnessError(
                    f"the final needs the upload of {upload.name}, which cannot be checked. Fix the cause in the"
                    " warning above, or revoke the competitor's token to drop the upload. Then start the final again."
                )


async def _wait_for_upload_lock(
    league: LeagueDatabase, upload: StoredUpload, is_final: bool, say: Say
) -> IO[bytes] | None:
    """Wait for the lock on an upload's file, and return the open file.

    Return None if another process finishes the check first, or if the file is lost.
    """
    while unfinished_upload(league, upload.id):
        try:
            return lock_upload(upload_file(league.folder, upload.id), "rb")
        except BlockingIOError:
            await trio.sleep(_LOCK_POLL_INTERVAL_SECONDS)
        except FileNotFoundError:
            if unfinished_upload(league, upload.id):  # Otherwise the server has just finished its check.
                report_lost(league, upload, is_final, say)
    return None


def report_lost(league: LeagueDatabase, upload: StoredUpload, is_final: bool, say: Say) -> None:
    """Record that an upload's file is missing, and warn the organiser.

    For a final, raise an error instead, since the upload could decide the result. The next attempt at the final goes
    on.
    """
    finish_upload(league, upload, _UPLOAD_LOST_RESULT)
    problem = f"the upload of {upload.name} is lost: its file is gone. Get the bot from its competitor, and submit it."
    if is_final:
        raise BadInputError(f"{problem} To play the final without it, start the final again.")
    say(f"Warning: {problem}")


async def _check_upload_and_store_result(
    league: LeagueDatabase, upload: StoredUpload, body: IO[bytes], contest: Contest, say: Say
) -> None:
    try:
        with for_the_site():
            result, report = await check_upload(upload, body, contest, say)
    except BadInputError as error:
        say(f"The upload of {upload.name} is refused: {error}")
        result, report = UploadResult(error=str(error), status=400), ""
    finish_upload(league, upload, result, report)
