"""What competitors have uploaded, and what came of it. An upload's file is kept until it has been checked."""

import json
from pathlib import Path
from typing import NamedTuple

import msgspec

from arena.league.database import LeagueDatabase

UPLOADS = "uploads"  # The league's folder for the files.
_SELECT = "SELECT id, competitor, received, name, filename, token_hash, params, result FROM uploads"


class UploadResult(msgspec.Struct):
    """Leagues store this. An upload that could not be checked has only an `error`, with its HTTP `status`."""

    passed: bool = False
    changed: bool = False
    version: str | None = None
    outcome: str = ""
    error: str = ""
    status: int = 200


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
        league.rows(f"DELETE FROM uploads WHERE result IS NOT NULL AND id IN ({older})", upload.competitor, kept)


def finish_upload(league: LeagueDatabase, upload: int, result: UploadResult, report: str) -> None:
    with league.writing():
        encoded = json.dumps(msgspec.to_builtins(result))
        league.rows(
            "UPDATE uploads SET result = ?, report = ? WHERE id = ? AND result IS NULL", encoded, report, upload
        )
    upload_file(league.folder, upload).unlink(missing_ok=True)


def uploads_of(league: LeagueDatabase, competitor: int) -> list[StoredUpload]:
    """The newest first."""
    return _select(league, "competitor = ? ORDER BY received DESC", competitor)


def unfinished_uploads(league: LeagueDatabase) -> list[StoredUpload]:
    """The oldest first."""
    return _select(league, "result IS NULL ORDER BY received")


def find_upload(league: LeagueDatabase, competitor: int, upload: int) -> tuple[StoredUpload, str] | None:
    """With its report."""
    with league.reading():
        found = _select(league, "competitor = ? AND id = ?", competitor, upload)
        return (found[0], league.one("SELECT report FROM uploads WHERE id = ?", upload)[0]) if found else None


def erase_uploads(league: LeagueDatabase, competitor: int) -> None:
    for upload in uploads_of(league, competitor):
        upload_file(league.folder, upload.id).unlink(missing_ok=True)
    league.rows("DELETE FROM uploads WHERE competitor = ?", competitor)


def _select(league: LeagueDatabase, where: str, *values: int) -> list[StoredUpload]:
    return [
        StoredUpload(*row)._replace(result=row[-1] and msgspec.convert(json.loads(row[-1]), UploadResult))
        for row in league.rows(f"{_SELECT} WHERE {where}", *values)
    ]
