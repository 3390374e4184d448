"""The files that matter, of what a student handed in: out of zips and notebooks, and without reports and tests."""

import io
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath

from arena.coursework.notebooks import notebook_scripts
from arena.errors import BadInputError
from arena.hints import setting
from arena.programs.files import MOST_FILES, SOURCE_CODE, FileEntry, Files, entries_of_zip, read_entries, reading_zip
from arena.programs.manifest import MANIFEST
from arena.programs.source import CALLS_PLAY, SCRIPTS
from arena.text import listed, short_size

_DOCUMENT = re.compile(
    r"(?:^|/)(?:readme|licen[cs]e)(?:\.txt)?$|\.(?:pdf|docx?|odt|rtf|pptx?|md|rst|html?|ipynb)$", re.I
)
_TEST = re.compile(r"(?:^|/)(?:tests?/|(?:test_[^/]*|[^/]*_test|conftest)\.py$)", re.I)
_ZIPS_DEEP, _MOST_UNZIPPED = 2, 20_000
_LOOKED_AT = 2**20  # Bytes of a script, before it is known that all files fit.
ORIGIN = "the submission"


def files_of_handin(entries: list[FileEntry], most_bytes: int, notes: list[str]) -> Files:
    with reading_zip(ORIGIN):
        entries = _unzipped(_without_environments(entries), most_bytes, notes)
        if len(manifests := _called(MANIFEST, entries)) == 1:
            entries = _within(PurePosixPath(manifests[0]).parent, entries, notes)
        return _needed(entries, most_bytes, notes)


def is_named(name: str, code: bytes) -> bool:
    """Whether the code has this file's name in a string, or imports it."""
    path = PurePosixPath(name)
    imports = (
        rb"|^[ \t]*+(?:from|import)\b[^\n#]*\b%s\b" % re.escape(path.stem.encode()) if path.suffix == ".py" else b""
    )
    return bool(re.search(re.escape(path.name.encode()) + b"['\"]" + imports, code, re.M))


def _called(name: str, entries: list[FileEntry]) -> list[str]:
    return [entry.name for entry in entries if PurePosixPath(entry.name).name.lower() == name]


def _without_environments(entries: list[FileEntry]) -> list[FileEntry]:
    folders = tuple(name.removesuffix("pyvenv.cfg") for name in _called("pyvenv.cfg", entries) if "/" in name)
    return [entry for entry in entries if not entry.name.startswith(folders)]


def _unzipped(entries: list[FileEntry], most_bytes: int, notes: list[str]) -> list[FileEntry]:
    """A zip is data if a script beside it plays, or if only what is beside it has code."""
    for _ in range(_ZIPS_DEEP):
        zips = [entry for entry in entries if entry.name.lower().endswith(".zip")]
        scripts = (entry for entry in entries[:MOST_FILES] if entry.name.lower().endswith(SCRIPTS))
        if not zips or _called(MANIFEST, entries) or any(CALLS_PLAY.search(one.read(_LOOKED_AT)) for one in scripts):
            break
        _check_size(zips, most_bytes)
        inner: list[FileEntry] = []
        for one in zips:
            with reading_zip(one.name):
                inner += _without_environments(entries_of_zip(io.BytesIO(one.read()), one.name))
            if len(inner) > _MOST_UNZIPPED:
                raise BadInputError(
                    f"its zips have more than {_MOST_UNZIPPED:,} files. Leave out what the bot does not need."
                )
        if _has_code(entries) and not _has_code(inner):
            break
        entries = [entry for entry in entries if not entry.name.lower().endswith(".zip")] + inner
        notes.append(f"unzipped {listed([one.name for one in zips])}")
    if twice := [name for name, count in Counter(entry.name for entry in entries).items() if count > 1]:
        raise BadInputError(f"there are two files called {twice[0]}. Hand in one.")
    return entries


def _has_code(entries: Iterable[FileEntry]) -> bool:
    return any(entry.name.lower().endswith((*SOURCE_CODE, ".ipynb")) for entry in entries)


def _check_size(entries: list[FileEntry], most_bytes: int) -> None:
    if (size := sum(entry.size for entry in entries)) > most_bytes:
        raise BadInputError(
            f"{listed([entry.name for entry in entries])}: {short_size(size)} is more than {short_size(most_bytes)},"
            f" the limit for a bot. The organiser can raise it with {setting('bot_size')}."
        )


def _within(folder: PurePosixPath, entries: list[FileEntry], notes: list[str]) -> list[FileEntry]:
    prefix = f"{folder}/".removeprefix("./")
    if outside := [entry.name for entry in entries if not entry.name.startswith(prefix)]:
        notes.append(f"left out {listed(outside)}")
    return [entry._replace(name=entry.name.removeprefix(prefix)) for entry in entries if entry.name.startswith(prefix)]


def _needed(entries: list[FileEntry], most_bytes: int, notes: list[str]) -> Files:
    """Without documents and tests, so that an edit to those is no new version. One that the code names stays."""
    tests = {entry.name for entry in entries if _TEST.search(entry.name)}
    if not _has_code(entry for entry in entries if entry.name not in tests):
        tests = set()
    spare = [entry for entry in entries if entry.name in tests or _DOCUMENT.search(entry.name)]
    names = {entry.name for entry in spare}
    files = read_entries([entry for entry in entries if entry.name not in names], ORIGIN, most_bytes)
    notebooks = [entry for entry in spare if entry.name.lower().endswith(".ipynb") and entry.name not in tests]
    if notebooks and not playing(files) and not _called(MANIFEST, entries):
        _check_size(notebooks, most_bytes)
        made = [(one, notebook_scripts(one.name, one.read())) for one in notebooks]
        made = [(one, scripts) for one, scripts in made if playing(scripts)] or made
        if len(made) > 1:
            raise BadInputError(f"which notebook is the bot: {listed([one.name for one, _ in made])}? Hand in one.")
        (notebook, scripts), folder = made[0], PurePosixPath(made[0][0].name).parent
        files |= {str(folder / script): code for script, code in scripts.items()}
        notes.append(f"took the code of {notebook.name}")
        spare.remove(notebook)
    code = code_of(files)
    named = [entry for entry in spare if is_named(entry.name, code)]
    if left_out := [entry.name for entry in spare if entry not in named]:
        notes.append(f"left out {listed(left_out)}")
    return files | read_entries(named, ORIGIN, most_bytes - sum(map(len, files.values())))


def code_of(files: Files) -> bytes:
    return b"\n".join(data for name, data in files.items() if name.lower().endswith(SOURCE_CODE))


def playing(files: Files) -> list[str]:
    return [name for name, data in files.items() if name.lower().endswith(SCRIPTS) and CALLS_PLAY.search(data)]
