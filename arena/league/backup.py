"""Copying a league, also during a run."""

import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from arena.disk import atomic_path, remove_abandoned_drafts
from arena.errors import BadInputError
from arena.league.database import DATABASE, LeagueDatabase

_LAST_BACKUP = "last-backup"  # A file in the league, with the path of the folder that the last backup was made in.


def back_up(league: LeagueDatabase, target: Path) -> None:
    """The database is copied first. Files are stored before it names them, so the copy then has all that it names."""
    if target.resolve().is_relative_to(league.folder.resolve()):
        raise BadInputError(f"{target} is in the league itself. Choose a folder outside it.")
    if os.path.lexists(target) and not (target.is_dir() and not any(target.iterdir())):
        raise BadInputError(f"{target} already exists, and a backup replaces nothing. Choose a new folder.")
    remove_killed_backup(league)
    if not league.is_read_only:
        (league.folder / _LAST_BACKUP).write_bytes(bytes(target.resolve().parent))
    with ExitStack() as stack:
        try:
            draft = stack.enter_context(atomic_path(target.resolve()))
        except OSError as error:
            raise BadInputError(f"cannot make a backup in {target}: {error.strerror}. Choose another folder.") from None
        draft.mkdir(0o700)
        league.copy_to(draft / DATABASE)
        for folder in league.folder.glob("bots/[0-9]*"):
            shutil.copytree(folder, draft / "bots" / folder.name, symlinks=True)
        for file in (*league.folder.glob("games/[0-9a-f]*"), *league.folder.glob("uploads/*")):
            (draft / file.parent.name).mkdir(exist_ok=True)
            with suppress(FileNotFoundError):  # An upload's file goes once it is checked.
                shutil.copy(file, draft / file.parent.name)
    if not (target / DATABASE).exists():
        raise BadInputError(f"{target} cannot be replaced, as it may be a mount point. Choose a new folder within it.")


def remove_killed_backup(league: LeagueDatabase) -> None:
    """Remove the draft of the last backup, if it was killed."""
    with suppress(OSError):
        remove_abandoned_drafts(Path(os.fsdecode((league.folder / _LAST_BACKUP).read_bytes())))
