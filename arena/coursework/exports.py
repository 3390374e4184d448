"""Group an export's files by student, using each system's file names. docs/reference/classes.md lists those names."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from arena.coursework.tree import Item
from arena.errors import BadInputError
from arena.hints import hint, match_name
from arena.programs.files import FileEntry
from arena.text import listed, name_key

SYSTEMS = {"canvas": "Canvas", "moodle": "Moodle", "classroom": "Classroom 50"}
MAX_STUDENTS = 5000
# Canvas's account with which a lecturer tests a course.
TEST_STUDENT_NAME_PATTERN = re.compile(r"student,? ?test|test ?student", re.I)
_CANVAS_FILE_NAME_SUFFIX_PATTERN = (
    r"(?P<late>_LATE)?_(?P<id>\d+)_(?:(?P<file_id>\d+)_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
)
_CANVAS_FILE_NAME_PATTERN = re.compile(r"(?P<name>.*?)" + _CANVAS_FILE_NAME_SUFFIX_PATTERN, re.I | re.S)
# This reading is for a name that ends in a number, such as the group red_1.
_CANVAS_NUMBERED_GROUP_FILE_PATTERN = re.compile(r"(?P<name>.*?_\d+)" + _CANVAS_FILE_NAME_SUFFIX_PATTERN, re.I | re.S)
_CANVAS_ANONYMOUS_FILE_PATTERN = re.compile(r"(LATE_)?anon_\w{5}_(\d+_|text|link).*", re.S)
MOODLE_SUBMISSION_PATTERN = re.compile(
    r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?", re.S
)
# The directory that `gh teacher download` or `gh classroom clone` creates is named after the assignment.
CLONE_DIRECTORY_PATTERN = re.compile(r"(.+)(?:-submissions|_submissions_[0-9_t]+)", re.I)
_LAYOUT_EXAMPLES_BY_SYSTEM = {
    "canvas": "files such as lastfirst_1234_56789_bot.py",
    "moodle": "directories such as First Last_123_assignsubmission_file",
    "classroom": "a directory for each repository, such as assignment-username",
}
_MAX_WRAPPER_DIRECTORY_DEPTH = 4


@dataclass(eq=False)
class Handin:
    """The files that one student or group handed in, with the name and id that the export gives them."""

    name: str  # The student's or group's name, as the export spells it.
    id: str  # Canvas's user id, Moodle's participant number for this assignment, or the GitHub username.
    late: bool = False
    items: list[tuple[Item, str]] = field(default_factory=list)  # Each item, with the name that the student gave it.

    def entries(self) -> list[FileEntry]:
        """Return all the files of this hand-in, under the names that the student gave them."""
        return [
            entry if item.is_folder else entry._replace(name=name)
            for item, name in self.items
            for entry in item.entries()
        ]


@dataclass
class Export:
    """A course system's export, with its files grouped by student."""

    system: str
    handins: list[Handin]
    unmatched_files: list[str]  # The names of files that belong to no student.


def parse_course_system(given: object) -> str:
    """Return "canvas", "moodle" or "classroom" for the name of a course system as the user typed it."""
    return match_name(
        "system", re.sub(r"(?i)^(github[ _-]?(classroom)?|classroom ?50)$", "classroom", str(given).strip()), SYSTEMS
    )


def read_export(root: Item, system: str, ids: Collection[str], origin: str) -> Export:
    """Group an export's files into one hand-in for each student or group.

    `ids` are the Canvas ids or GitHub usernames known in the class, which resolve ambiguous file names. `origin` names
    the export in error messages.
    """
    folder, items = skip_wrapper_directories(root)
    looks_like = _detect_course_system(items)
    if looks_like and looks_like != system:
        right = hint(f"--from {looks_like}", f"the system {looks_like!r}")
        raise BadInputError(
            f"{origin} is an export from {SYSTEMS[looks_like]}, not from {SYSTEMS[system]}. Give {right}."
        )
    if system == "canvas" and any(_CANVAS_ANONYMOUS_FILE_PATTERN.fullmatch(item.name) for item in items):
        raise BadInputError(
            f"{origin} comes from an anonymous assignment, so it does not say whose files these are. Download it again"
            " once Canvas shows the names."
        )
    prefix = _find_repository_name_prefix(folder, items, ids, origin) if system == "classroom" else ""
    names = [item.name for item in items]
    parsed = (
        _parse_canvas_names(names, ids) if system == "canvas" else [*map(MOODLE_SUBMISSION_PATTERN.fullmatch, names)]
    )
    handins: dict[str, Handin] = {}
    unmatched_files = []
    for item, parts in zip(items, parsed, strict=True):
        found = _handin_from_repository(item, prefix) if system == "classroom" else _handin_from_file_name(item, parts)
        if found:
            first = handins.setdefault(name_key(found.id or found.name), found)
            if first is not found:
                first.items += found.items
        else:
            unmatched_files.append(item.name)
    if not handins:
        has = f"has {listed(names, most=3)}" if items else "is empty"
        advice = "Download it again"
        if any(one.is_folder for one in items):
            other = hint("--from classroom", "the system 'classroom'")
            renaming = "Give each directory a name of that form"
            advice = renaming if system == "classroom" else f"If these are repositories, give {other}"
        raise BadInputError(
            f"{origin} {has}, and an export from {SYSTEMS[system]} has {_LAYOUT_EXAMPLES_BY_SYSTEM[system]}. {advice}."
        )
    if len(handins) > MAX_STUDENTS:
        raise BadInputError(f"{origin} has {len(handins):,} students, and the limit is {MAX_STUDENTS:,}. Split it.")
    return Export(system, list(handins.values()), unmatched_files)


def _parse_canvas_names(names: Sequence[str], ids: Collection[str]) -> list[re.Match[str] | None]:
    """Parse Canvas's file names, which have the form NAME_USERID_FILEID_FILE. A name that does not fit gives None.

    A name can be ambiguous: red_1_501_7001_bot.py is either user 501's bot.py for the group red_1, or user 1's
    7001_bot.py. The other names usually decide, because a user has one name and each file has its own id. Failing that,
    the known user ids decide.
    """
    readings = [
        (_CANVAS_FILE_NAME_PATTERN.fullmatch(name), _CANVAS_NUMBERED_GROUP_FILE_PATTERN.fullmatch(name))
        for name in names
    ]
    usual = [first for first, _ in readings if first]
    names_of_user = Counter(user for user, _ in {(one["id"], one["name"]) for one in usual})
    files = Counter((one["id"], one["file_id"]) for one in usual)
    users = {*ids, *(first["id"] for first, second in readings if first and not second)}

    def has_number_in_name(first: re.Match[str], second: re.Match[str]) -> bool:
        if second["name"] != f"{first['name']}_{first['id']}":
            return False
        if names_of_user[first["id"]] > 1 or files[first["id"], first["file_id"]] > 1:
            return True
        if (first["id"] in users) != (second["id"] in users):
            return second["id"] in users
        return len(first["id"]) <= 2 < len(second["id"])  # Group numbers start at 1, while user ids are large.

    return [second if first and second and has_number_in_name(first, second) else first for first, second in readings]


def _detect_course_system(items: list[Item]) -> str | None:
    for system, pattern in ("moodle", MOODLE_SUBMISSION_PATTERN), ("canvas", _CANVAS_FILE_NAME_PATTERN):
        if 2 * sum(bool(pattern.fullmatch(item.name)) for item in items) > len(items):
            return system
    return None


def skip_wrapper_directories(folder: Item) -> tuple[Item, list[Item]]:
    """Return the directory that holds an export's submissions, and its items.

    This skips the outer directories that unzipping and zipping again add. A single repository is not skipped.
    """
    items = folder.children()
    for _ in range(_MAX_WRAPPER_DIRECTORY_DEPTH):
        if len(items) != 1 or not items[0].is_folder or MOODLE_SUBMISSION_PATTERN.fullmatch(items[0].name):
            break
        inner = items[0].children()
        repositories = sum(one.is_folder and "-" in one.name for one in inner)
        if "-" in items[0].name and not _detect_course_system(inner) and 2 * repositories < len(inner):
            break
        folder, items = items[0], inner
    return folder, items


def _handin_from_file_name(item: Item, found: re.Match[str] | None) -> Handin | None:
    if not found:
        return None
    parts = found.groupdict("")
    name = parts["file"] or parts.get("page") or item.name
    return Handin(parts["name"].strip() or parts["id"], parts["id"], bool(parts.get("late")), [(item, name)])


def _handin_from_repository(item: Item, prefix: str) -> Handin | None:
    username = item.name[len(prefix) :]
    if not (prefix and item.is_folder and name_key(item.name).startswith(prefix) and username):
        return None
    return Handin(username, username, items=[(item, "")])


def _find_repository_name_prefix(folder: Item, items: list[Item], usernames: Collection[str], origin: str) -> str:
    """Return the assignment's prefix of repositories that are named PREFIX-USERNAME. Both parts may contain hyphens."""
    names = [name_key(item.name) for item in items if item.is_folder and "-" in item.name]
    sharing = Counter(prefix for name in names for prefix in hyphen_prefixes(f"{name}-"))
    leaving_known = Counter(
        prefix for name in names for prefix in hyphen_prefixes(name) if name[len(prefix) :] in usernames
    )
    cloned = CLONE_DIRECTORY_PATTERN.sub(r"\1-", name_key(folder.name))

    def prefix_score(prefix: str) -> tuple[int, bool, int, int]:
        return leaving_known[prefix], prefix == cloned, sharing[prefix], len(prefix)

    prefix = max((prefix for name in names for prefix in hyphen_prefixes(name)), key=prefix_score, default="")
    if names and not (leaving_known[prefix] or prefix == cloned or sharing[prefix] > 1):
        raise BadInputError(
            f"{origin}: cannot tell where the assignment's name ends and the username begins in {names[0]}."
            " Give a roster with the column github_username."
        )
    return prefix


def hyphen_prefixes(name: str) -> Iterator[str]:
    """Yield each prefix of a name that ends with a hyphen."""
    return (name[: found.end()] for found in re.finditer("-", name))
