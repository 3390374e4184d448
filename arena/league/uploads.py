"""What competitors have uploaded, and what came of it. An upload's file is kept until it has been checked."""

import json
from pathlib import Path
from typing import NamedTuple

import msgspec

from arena.league.database import LeagueDatabase
from arena.text import name_key

UPLOADS = "uploads"  # The league's folder for the files.
_SELECT = "SELECT id, competitor, received, name, filename, token_hash, params, result FROM uploads"
_MOST_POSTPONED = 5  # For each competitor. It bounds the disk space that they take.
_UNFINISHED = "(result IS NULL OR ifnull(json_extract(result, '$.is_postponed'), 0))"


class UploadResult(msgspec.Struct):
    """Leagues store this. An upload that could not be checked has only an `error`, with its HTTP `status`."""

    passed: bool = False
    changed: bool = False
    version: str | None = None
    outcome: str = ""
    error: str = ""
    status: int = 200
    is_postponed: bool = False  # The error was not the bot's. The upload is kept, and checked again later.


_REPLACED = UploadResult(error="A later version has taken its place.", status=409)


class StoredUpload(NamedTuple):
    id: int
    competitor: int
    received: float
    name: str
    filename: str
    token_hash: bytes
    params: str  # As JSON.
    result: UploadResult | None = None


def upload_file(league_folder: Path, upload: int) -> Path:
    return league_folder / UPLOADS / str(upload)


def add_upload(league: LeagueDatabase, upload: StoredUpload, kept: int) -> None:
    """Store an upload, and delete its competitor's finished uploads other than the last `kept`."""
    with league.writing():
        league.rows("INSERT INTO uploads VALUES (?, ?, ?, ?, ?, ?, NULL, '', ?)", *upload[:-1])
        older = "SELECT id FROM uploads WHERE competitor = ? ORDER BY received DESC LIMIT -1 OFFSET ?"
        league.rows(f"DELETE FROM uploads WHERE NOT {_UNFINISHED} AND id IN ({older})", upload.competitor, kept)


def finish_upload(league: LeagueDatabase, upload: StoredUpload, result: UploadResult, report: str = "") -> None:
    """Store the result of a check, and delete the upload's file unless the check is postponed."""
    with league.writing():
        update = f"UPDATE uploads SET result = ?, report = ? WHERE id = ? AND {_UNFINISHED}"
        league.rows(update, json.dumps(msgspec.to_builtins(result)), report, upload.id)
    if not result.is_postponed:
        upload_file(league.folder, upload.id).unlink(missing_ok=True)
        return
    postponed = f"result IS NOT NULL AND {_UNFINISHED} AND competitor = ? ORDER BY received DESC"
    for oldest in _select(league, postponed, upload.competitor)[_MOST_POSTPONED:]:
        finish_upload(league, oldest, _REPLACED)


def drop_earlier_uploads(league: LeagueDatabase, competitor: int, bot: str, moment: float) -> None:
    """Drop a bot's unchecked uploads from before a version that has been entered. Checked later, they would undo it."""
    for one in _select(league, f"{_UNFINISHED} AND competitor = ? AND received < ?", competitor, moment):
        if name_key(one.name) == name_key(bot):
            finish_upload(league, one, _REPLACED)


def unfinished_upload(league: LeagueDatabase, upload: int) -> StoredUpload | None:
    """Return an upload as it is now, or None if it needs no check any more."""
    return next(iter(_select(league, f"{_UNFINISHED} AND id = ?", upload)), None)


def uploads_of(league: LeagueDatabase, competitor: int) -> list[StoredUpload]:
    """The newest first."""
    return _select(league, "competitor = ? ORDER BY received DESC", competitor)


def latest_uploads(league: LeagueDatabase, most: int) -> list[StoredUpload]:
    """Return the last `most` uploads, and all that still need a check."""
    return _select(league, f"{_UNFINISHED} OR id IN (SELECT id FROM uploads ORDER BY received DESC LIMIT ?)", most)


def unfinished_uploads(league: LeagueDatabase) -> list[StoredUpload]:
    """Return the uploads that still need a check, the oldest first."""
    return _select(league, f"{_UNFINISHED} ORDER BY received")


def find_upload(league: LeagueDatabase, competitor: int, upload: int) -> tuple[StoredUpload, str] | None:
    """With its report."""
    with league.reading():
        found = _select(league, "competitor = ? AND id = ?", competitor, upload)
        return (found[0], league.one("SELECT report FROM uploads WHERE id = ?", upload)[0]) if found else None


def erase_finished_uploads(league: LeagueDatabase, competitor: int) -> None:
    league.rows(f"DELETE FROM uploads WHERE competitor = ? AND NOT {_UNFINISHED}", competitor)


def erase_uploads(league: LeagueDatabase, competitor: int) -> None:
    for upload in uploads_of(league, competitor):
        upload_file(league.folder, upload.id).unlink(missing_ok=True)
    league.rows("DELETE FROM uploads WHERE competitor = ?", competitor)


def _select(league: LeagueDatabase, where: str, *values: float) -> list[StoredUpload]:
    return [
        StoredUpload(*row)._replace(result=row[-1] and msgspec.convert(json.loads(row[-1]), UploadResult))
        for row in league.rows(f"{_SELECT} WHERE {where}", *values)
    ]
