"""Detect and refuse a class's export that is given as if it were ordinary bots.

An ordinary bot is named after its file, and that name is public. An export's file names contain students' names and
ids.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from arena.config.settings import Settings
from arena.coursework.exports import (
    CLONE_DIRECTORY_PATTERN,
    MOODLE_SUBMISSION_PATTERN,
    SYSTEMS,
    hyphen_prefixes,
    skip_wrapper_directories,
)
from arena.coursework.tree import Item, open_tree
from arena.errors import BadInputError
from arena.hints import argument, hint, setting
from arena.league.competitors import competitor_called, group_or_self
from arena.league.database import open_if_any
from arena.league.entering import upload_name
from arena.programs.manifest import MANIFEST
from arena.programs.source import MAIN_NAMES, SCRIPTS
from arena.text import name_key
from arena.workbench.submission import bots_in

_CANVAS_LATE_FILE_PATTERN = re.compile(r".*_LATE_\d+_\d+_.|LATE_anon_")
# Canvas writes the name in lower case.
_CANVAS_NAME_AND_IDS_PATTERN = re.compile(r"[^A-Z .]*?_([1-9]\d+)_([1-9]\d{2,})_.")
_DATE_IN_FILE_NAME_PATTERN = re.compile(r"20[23]\d_?[01]\d[0-3]\d_")
_BOT_VARIANT_SUFFIX_PATTERN = (
    re.compile(  # Common endings of the names of one person's bots, as in mcts-v2 and mcts-fast.
        r"[a-z]|v?\d{1,2}(\.\d+)*|\d{3,6}|(bot|agent|depth|gen|version)[\d.]*"
        r"|alpha|beta|base(line)?|old|new|latest|final|best|test|fast"
        r"|slow|simple|basic|small|large|big|deep|easy|medium|hard|weak|strong|random|greedy|minimax|mcts|one|two|three"
    )
)
# These prefixes are rarely the name of an assignment.
_COMMON_BOT_NAME_PREFIXES = ("bot-", "my-", "my-bot-", "agent-", "player-", "team-", "mcts-", "minimax-")
_SUBMISSION_FILE_EXTENSIONS = (*SCRIPTS, ".zip", ".ipynb", ".html")


class _DetectedExport(NamedTuple):
    """A path that looks like a class's export, with its course system and whether the detection is certain."""

    export: Path
    system: str
    is_sure: bool = True


def own_bots_in(
    paths: Sequence[Path], folder: Path, each: bool = False, name: str | None = None, competitor: str | None = None
) -> list[Path]:
    """Return the paths of the bots to submit to the league in `folder`.

    Raise `BadInputError` if a bot would be named after a file of a class's export.
    """
    if name is not None:
        return bots_in(paths, each, name)
    if competitor and len(paths) == 1 and len(bots := bots_in(paths, each)) == 1:
        with open_if_any(folder) as league:
            known = league and competitor_called(league, competitor)
            if league and known and upload_name(league, "", group_or_self(league, known)):
                return bots  # The bot becomes a version of the student's bot, and takes that bot's name.
    _raise_if_any_path_is_export(paths, setting("name"), each)
    bots = bots_in(paths, each)
    _raise_if_any_path_is_export((bot for bot in bots if bot not in paths), setting("name"), each)
    return bots


def refuse_exports_in_field(settings: Settings) -> None:
    """Raise `BadInputError` if one of a tournament's bots would be named after a file of a class's export.

    A bot that is given as NAME=PATH has its own name, and is allowed.
    """
    texts = chain(settings.bots, settings.also, settings.challengers)
    paths = [folder / os.path.expanduser(text) for text, folder in texts if os.sep in text or Path(text).suffix]
    _raise_if_any_path_is_export(paths, "NAME=PATH")


def _raise_if_any_path_is_export(paths: Iterable[Path], how_to_name: str, each: bool = False) -> None:
    """Raise `BadInputError` if a path is a class's export or part of one. `how_to_name` says how to name a bot instead.

    With `each`, the user has said that a directory holds separate bots, so an uncertain case is allowed.
    """
    detect_export = cache(_detect_export)  # Many of the paths have the same parent.
    for path in paths:
        found = os.path.exists(path) and next(_exports_containing_path(path, detect_export), None)
        if found and (found.is_sure or not each):
            export = argument(found.export)
            command = hint(f"arena submit {export} --from {found.system}", f"submit_class({export}, {found.system!r})")
            own = "" if found.is_sure else f", or submit their directory with {setting('each', True)}"
            raise BadInputError(
                f"{path} looks like {'an' if path == found.export else 'part of an'} export from"
                f" {SYSTEMS[found.system]}. A bot is named after its file, so the site would show students' names."
                f" To give each student a bot with a pseudonym, use:\n    {command}\n"
                f"If these are your own bots, name each with {how_to_name}{own}."
            )


def _exports_containing_path(
    path: Path, detect_export: Callable[[Path], _DetectedExport | None]
) -> Iterator[_DetectedExport]:
    """Yield each class export that the path is, or is inside. The current directory and its parents are skipped."""
    here = Path.cwd()
    for part in (path, *(one for one in path.parents if not here.is_relative_to(one.resolve()))):
        if MOODLE_SUBMISSION_PATTERN.fullmatch(part.name):
            yield _DetectedExport(part.parent, "moodle")
        elif part is path and _is_canvas_file_name(part.name):
            yield _DetectedExport(part.parent, "canvas")
        elif "-" in part.name and part.is_dir() and not here.is_relative_to(part.resolve()):
            found, username = detect_export(part.parent), name_key(part.name.rpartition("-")[2])
            if (
                found
                and found.system == "classroom"
                and (
                    part is path
                    or CLONE_DIRECTORY_PATTERN.fullmatch(part.parent.name)
                    or username in name_key(path.stem)
                )
            ):
                yield found
    if (path.is_dir() or path.suffix.lower() == ".zip") and (found := detect_export(path)):
        yield found


def _detect_export(path: Path) -> _DetectedExport | None:
    """Return the class export that a directory or zip appears to be, or None if it looks like ordinary bots."""
    try:
        with open_tree(path) as root:
            folder, items = skip_wrapper_directories(root)
    except BadInputError:  # The error is reported later, when the path is read as a bot.
        return None
    if any(item.name.lower() == MANIFEST for item in items):
        return None
    if any(MOODLE_SUBMISSION_PATTERN.fullmatch(item.name) for item in items):
        return _DetectedExport(path, "moodle")
    if (clones := CLONE_DIRECTORY_PATTERN.fullmatch(folder.name)) and any(
        item.name.startswith(f"{clones[1]}-") for item in items
    ):
        return _DetectedExport(path, "classroom")
    if any(Path(item.name).stem.lower() in MAIN_NAMES and item.name.lower().endswith(SCRIPTS) for item in items):
        return None  # The directory is a single bot.
    if any(
        _is_canvas_file_name(item.name) and item.name.lower().endswith(_SUBMISSION_FILE_EXTENSIONS) for item in items
    ):
        return _DetectedExport(path, "canvas")
    if names := _student_repository_names(items):
        are_clones = all((path / name / ".git").exists() for name in names)
        if are_clones or not names[0].lower().startswith(_COMMON_BOT_NAME_PREFIXES):
            return _DetectedExport(path, "classroom", are_clones)
    return None


def _is_canvas_file_name(name: str) -> bool:
    """Return whether a file name has Canvas's form, NAME_USERID_FILEID_FILE.

    A date or round numbers, as in net_64_128_relu.py, do not count as ids.
    """

    def is_round(number: str) -> bool:
        return int(number).bit_count() == 1 or (number.endswith("0") and len(number.rstrip("0")) <= 2)

    found = _CANVAS_NAME_AND_IDS_PATTERN.match(name[:255])
    has_ids = found and not (
        _DATE_IN_FILE_NAME_PATTERN.match(f"{found[1]}_{found[2]}_")
        or found[2].endswith("000")
        or all(map(is_round, found.groups()))
    )
    return bool(has_ids or _CANVAS_LATE_FILE_PATTERN.match(name))


def _student_repository_names(items: Sequence[Item]) -> list[str]:
    """Return the names of the directories that look like ASSIGNMENT-USERNAME, or [] unless most of the bots do."""
    bots = [item for item in items if item.is_folder or item.name.lower().endswith(SCRIPTS)]
    sharing = Counter(prefix for item in bots if item.is_folder for prefix in hyphen_prefixes(item.name))
    common = [prefix for prefix, count in sharing.items() if count > max(1, len(bots) / 2)]
    prefix = max(common, key=lambda one: (sharing[one], len(one)), default="")
    names = [item.name for item in bots if prefix and item.is_folder and item.name.startswith(prefix)]
    variants = sum(bool(_BOT_VARIANT_SUFFIX_PATTERN.fullmatch(name_key(name.removeprefix(prefix)))) for name in names)
    return names if 2 * variants < len(names) else []
