"""Group an export's files by student, using each system's file names. docs/class.md lists those names."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from arena.coursework.tree import Item, open_tree
from arena.errors import BadInputError
from arena.hints import hint, match_name
from arena.programs.files import FileEntry
from arena.text import listed, name_key

SYSTEMS = {"canvas": "Canvas", "moodle": "Moodle", "classroom": "GitHub Classroom"}
MOST_STUDENTS = 5000
_CANVAS = re.compile(
    r"(?P<name>.*?)(?P<late>_LATE)?_(?P<id>\d+)_(?:\d+_(?P<file>.+)|(?P<page>(?:text|link)\.html))", re.I | re.S
)
_CANVAS_ANONYMOUS = re.compile(r"(LATE_)?anon_\w{5}_(\d+_|text|link).*", re.S)
_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?", re.S)
_EXAMPLES = {
    "canvas": "files such as lastfirst_1234_56789_bot.py",
    "moodle": "folders such as First Last_123_assignsubmission_file",
    "classroom": "a folder for each repository, such as assignment-username",
}
_DEEPEST_WRAPPING = 4


@dataclass(eq=False)
class Handin:
    """What one student, or one group, handed in."""

    name: str  # As the export has it.
    id: str  # Canvas's for the user, Moodle's for this assignment alone, or the GitHub username.
    late: bool = False
    items: list[tuple[Item, str]] = field(default_factory=list)  # A file has the name that the student gave it.

    def entries(self) -> list[FileEntry]:
        return [
            entry if item.is_folder else entry._replace(name=name)
            for item, name in self.items
            for entry in item.entries()
        ]


@dataclass
class Export:
    system: str
    handins: list[Handin]
    strays: list[str]  # The names of files that belong to no student.


def read_system(given: object) -> str:
    return match_name("system", re.sub(r"(?i)^github[ _-]?(classroom)?$", "classroom", str(given).strip()), SYSTEMS)


def read_export(root: Item, system: str, usernames: Collection[str], origin: str) -> Export:
    """Group the files by student. `usernames` are the name keys of the GitHub users known to be in the class."""
    folder, items = _skip_wrapper_folders(root)
    looks_like = _detect_system(items)
    if looks_like and looks_like != system:
        right = hint(f"--from {looks_like}", f"the system {looks_like!r}")
        raise BadInputError(
            f"{origin} is an export from {SYSTEMS[looks_like]}, not from {SYSTEMS[system]}. Give {right}."
        )
    if system == "canvas" and any(_CANVAS_ANONYMOUS.fullmatch(item.name) for item in items):
        raise BadInputError(
            f"{origin} is of an anonymous assignment, so it does not say whose files these are. Download it again once"
            " Canvas shows the names."
        )
    prefix = _assignment_prefix(folder, items, usernames, origin) if system == "classroom" else ""
    handins: dict[str, Handin] = {}
    strays = []
    for item in items:
        found = _repository_handin(item, prefix) if system == "classroom" else _named_handin(item, system)
        if found:
            first = handins.setdefault(name_key(found.id or found.name), found)
            if first is not found:
                first.items += found.items
        else:
            strays.append(item.name)
    if not handins:
        has = f"has {listed([item.name for item in items], most=3)}" if items else "is empty"
        other = hint("--from classroom", "the system 'classroom'")
        advice = (
            f"If these are repositories, give {other}" if any(one.is_folder for one in items) else "Download it again"
        )
        raise BadInputError(f"{origin} {has}, and an export from {SYSTEMS[system]} has {_EXAMPLES[system]}. {advice}.")
    if len(handins) > MOST_STUDENTS:
        raise BadInputError(f"{origin} has {len(handins):,} students, and the limit is {MOST_STUDENTS:,}. Split it.")
    return Export(system, list(handins.values()), strays)


def system_by_its_names(path: Path) -> str | None:
    """Guess the system from the file names, for a hint. A folder of repositories looks like a folder of bots."""
    try:
        with open_tree(path) as root:
            return _detect_system(_skip_wrapper_folders(root)[1])
    except BadInputError:
        return None


def _detect_system(items: list[Item]) -> str | None:
    for system, pattern in ("moodle", _MOODLE), ("canvas", _CANVAS):
        if 2 * sum(bool(pattern.fullmatch(item.name)) for item in items) > len(items):
            return system
    return None


def _skip_wrapper_folders(folder: Item) -> tuple[Item, list[Item]]:
    """Skip the folders that unzipping and zipping again put around an export. A lone repository is not skipped."""
    items = folder.children()
    for _ in range(_DEEPEST_WRAPPING):
        if len(items) != 1 or not items[0].is_folder or _MOODLE.fullmatch(items[0].name):
            break
        inner = items[0].children()
        repositories = sum(one.is_folder and "-" in one.name for one in inner)
        if "-" in items[0].name and not _detect_system(inner) and 2 * repositories < len(inner):
            break
        folder, items = items[0], inner
    return folder, items


def _named_handin(item: Item, system: str) -> Handin | None:
    if not (found := (_CANVAS if system == "canvas" else _MOODLE).fullmatch(item.name)):
        return None
    parts = found.groupdict("")
    name = parts["file"] or parts.get("page") or item.name
    return Handin(parts["name"].strip() or parts["id"], parts["id"], bool(parts.get("late")), [(item, name)])


def _repository_handin(item: Item, prefix: str) -> Handin | None:
    username = item.name[len(prefix) :]
    if not (prefix and item.is_folder and name_key(item.name).startswith(prefix) and username):
        return None
    return Handin(username, username, items=[(item, "")])


def _assignment_prefix(folder: Item, items: list[Item], usernames: Collection[str], origin: str) -> str:
    """Find the prefix of repositories that are called PREFIX-USERNAME. Both parts may contain hyphens."""
    names = [name_key(item.name) for item in items if item.is_folder and "-" in item.name]
    sharing = Counter(prefix for name in names for prefix in _prefixes(f"{name}-"))
    leaving_known = Counter(prefix for name in names for prefix in _prefixes(name) if name[len(prefix) :] in usernames)
    cloned = name_key(folder.name).removesuffix("submissions")  # As `gh classroom clone` calls the folder.

    def merit(prefix: str) -> tuple[int, bool, int, int]:
        return leaving_known[prefix], prefix == cloned, sharing[prefix], len(prefix)

    prefix = max((prefix for name in names for prefix in _prefixes(name)), key=merit, default="")
    if names and not (leaving_known[prefix] or prefix == cloned or sharing[prefix] > 1):
        raise BadInputError(
            f"{origin}: cannot tell where the assignment's name ends in {names[0]}, and the student's begins. Give a"
            " roster with the column github_username."
        )
    return prefix


def _prefixes(name: str) -> Iterator[str]:
    return (name[: found.end()] for found in re.finditer("-", name))
