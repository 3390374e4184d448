"""Competitors' uploads and the results of their checks. An upload's file is kept until it has been checked."""

import json
from pathlib import Path
from typing import NamedTuple

import msgspec

from arena.league.database import LeagueDatabase
from arena.text import name_key

UPLOADS = "uploads"  # The league's directory for uploaded files.
_SELECT_UPLOADS_SQL = "SELECT id, competitor, received, name, filename, token_hash, params, result FROM uploads"
_MAX_POSTPONED_UPLOADS_PER_COMPETITOR = 5  # This limits the disk space that postponed uploads take.
_NEEDS_CHECK_SQL = "(result IS NULL OR ifnull(json_extract(result, '$.is_postponed'), 0))"


class UploadResult(msgspec.Struct):
    """The result of checking an upload. The field names are part of the league's format.

    An upload that could not be checked has only an `error`, with its HTTP `status`.
    """

    passed: bool = False
    changed: bool = False
    version: str | None = None
    outcome: str = ""
    error: str = ""
    status: int = 200
    is_postponed: bool = False  # The bot did not cause the error. The upload is kept, and checked again later.


_REPLACED_BY_LATER_VERSION_RESULT = UploadResult(error="A later version has taken its place.", status=409)


class StoredUpload(NamedTuple):
    """A competitor's upload as the database records it. `result` is None until its first check ends."""

    id: int
    competitor: int
    received: float
    name: str
    filename: str
    token_hash: bytes
    params: str  # The params, as JSON.
    result: UploadResult | None = None


def upload_file(league_folder: Path, upload: int) -> Path:
    """Return the path at which an upload's file waits for its check."""
    return league_folder / UPLOADS / str(upload)


def add_upload(league: LeagueDatabase, upload: StoredUpload, kept: int) -> None:
    """Store an upload's row, and delete the competitor's finished uploads that are not among their latest `kept`."""
    with league.writing():
        league.rows("INSERT INTO uploads VALUES (?, ?, ?, ?, ?, ?, NULL, '', ?)", *upload[:-1])
        older = "SELECT id FROM uploads WHERE competitor = ? ORDER BY received DESC LIMIT -1 OFFSET ?"
        league.rows(f"DELETE FROM uploads WHERE NOT {_NEEDS_CHECK_SQL} AND id IN ({older})", upload.competitor, kept)


def finish_upload(league: LeagueDatabase, upload: StoredUpload, result: UploadResult, report: str = "") -> None:
    """Store the result of an upload's check, and delete the upload's file unless the check was postponed.

    If the competitor then has too many postponed uploads, the oldest ones are dropped.
    """
    with league.writing():
        update = f"UPDATE uploads SET result = ?, report = ? WHERE id = ? AND {_NEEDS_CHECK_SQL}"
        league.rows(update, json.dumps(msgspec.to_builtins(result)), report, upload.id)
    if not result.is_postponed:
        upload_file(league.folder, upload.id).unlink(missing_ok=True)
        return
    postponed = f"result IS NOT NULL AND {_NEEDS_CHECK_SQL} AND competitor = ? ORDER BY received DESC"
    for oldest in _select_uploads(league, postponed, upload.competitor)[_MAX_POSTPONED_UPLOADS_PER_COMPETITOR:]:
        finish_upload(league, oldest, _REPLACED_BY_LATER_VERSION_RESULT)


def drop_earlier_uploads(league: LeagueDatabase, competitor: int, bot: str, moment: float) -> None:
    """Cancel a bot's unchecked uploads that arrived before `moment`, when a newer version was entered.

    If they were checked later, they would replace that newer version.
    """
    for upload in _select_uploads(
        league, f"{_NEEDS_CHECK_SQL} AND competitor = ? AND received < ?", competitor, moment
    ):
        if name_key(upload.name) == name_key(bot):
            finish_upload(league, upload, _REPLACED_BY_LATER_VERSION_RESULT)


def unfinished_upload(league: LeagueDatabase, upload: int) -> StoredUpload | None:
    """Reload the upload with this id, or return None if it no longer needs a check."""
    return next(iter(_select_uploads(league, f"{_NEEDS_CHECK_SQL} AND id = ?", upload)), None)


def uploads_of(league: LeagueDatabase, competitor: int) -> list[StoredUpload]:
    """Return a competitor's uploads, newest first."""
    return _select_uploads(league, "competitor = ? ORDER BY received DESC", competitor)


def latest_uploads(league: LeagueDatabase, limit: int) -> list[StoredUpload]:
    """Return the league's latest `limit` uploads, together with all uploads that still need a check."""
    return _select_uploads(
        league, f"{_NEEDS_CHECK_SQL} OR id IN (SELECT id FROM uploads ORDER BY received DESC LIMIT ?)", limit
    )


def unfinished_uploads(league: LeagueDatabase) -> list[StoredUpload]:
    """Return the uploads that still need a check, the oldest first."""
    return _select_uploads(league, f"{_NEEDS_CHECK_SQL} ORDER BY received")


def find_upload(league: LeagueDatabase, competitor: int, upload: int) -> tuple[StoredUpload, str] | None:
    """Return upload of a competitor's uploads and the report of its check, or None if they have no such upload."""
    with league.reading():
        found = _select_uploads(league, "competitor = ? AND id = ?", competitor, upload)
        return (found[0], league.one("SELECT report FROM uploads WHERE id = ?", upload)[0]) if found else None


def erase_finished_uploads(league: LeagueDatabase, competitor: int) -> None:
    league.rows(f"DELETE FROM uploads WHERE competitor = ? AND NOT {_NEEDS_CHECK_SQL}", competitor)


def erase_uploads(league: LeagueDatabase, competitor: int) -> None:
    """Delete all of a competitor's uploads, with their files."""
    for upload in uploads_of(league, competitor):
        upload_file(league.folder, upload.id).unlink(missing_ok=True)
    league.rows("DELETE FROM uploads WHERE competitor = ?", competitor)


def _select_uploads(league: LeagueDatabase, where: str, *values: float) -> list[StoredUpload]:
    return [
        StoredUpload(*row)._replace(result=row[-1] and msgspec.convert(json.loads(row[-1]), UploadResult))
        for row in league.rows(f"{_SELECT_UPLOADS_SQL} WHERE {where}", *values)
    ]
