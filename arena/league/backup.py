"""Backups of a league. A backup can be made while a tournament is running."""

import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from arena.disk import atomic_path, remove_abandoned_drafts
from arena.errors import BadInputError
from arena.league.database import DATABASE, LeagueDatabase

_LAST_BACKUP_LOCATION_FILE = (
    "last-backup"  # The file in the league that records the parent directory of the last backup.
)


def back_up(league: LeagueDatabase, target: Path) -> None:
    """Copy the league to the directory `target`, which must be empty or not exist yet.

    The database is copied first. A file is always stored before the database refers to it, so the backup has every file
    that its database refers to.
    """
    if target.resolve().is_relative_to(league.folder.resolve()):
        raise BadInputError(f"{target} is in the league itself. Choose a directory outside it.")
    if os.path.lexists(target) and not (target.is_dir() and not any(target.iterdir())):
        raise BadInputError(f"{target} already exists, and a backup never overwrites files. Choose a new directory.")
    remove_killed_backup(league)
    if not league.is_read_only:
        (league.folder / _LAST_BACKUP_LOCATION_FILE).write_bytes(bytes(target.resolve().parent))
    with ExitStack() as stack:
        try:
            draft = stack.enter_context(atomic_path(target.resolve()))
        except OSError as error:
            raise BadInputError(
                f"cannot make a backup in {target}: {error.strerror}. Choose another directory."
            ) from None
        draft.mkdir(0o700)
        league.copy_to(draft / DATABASE)
        for folder in league.folder.glob("bots/[0-9]*"):
            shutil.copytree(folder, draft / "bots" / folder.name, symlinks=True)
        for file in (*league.folder.glob("games/[0-9a-f]*"), *league.folder.glob("uploads/*")):
            (draft / file.parent.name).mkdir(exist_ok=True)
            with suppress(FileNotFoundError):  # An upload's file is deleted once the upload has been checked.
                shutil.copy(file, draft / file.parent.name)
    if not (target / DATABASE).exists():
        raise BadInputError(f"{target} cannot be replaced. It may be a mount point. Choose a new directory inside it.")


def remove_killed_backup(league: LeagueDatabase) -> None:
    """Delete the incomplete copy that the last backup left behind, if its process was killed."""
    with suppress(OSError):
        remove_abandoned_drafts(Path(os.fsdecode((league.folder / _LAST_BACKUP_LOCATION_FILE).read_bytes())))
