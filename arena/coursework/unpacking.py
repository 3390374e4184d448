"""Extract a bot's files from a student's hand-in: unpack zips, convert notebooks, and leave out documents and tests."""

import ast
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from msgspec import DecodeError, Struct, json

from arena.errors import BadInputError
from arena.hints import setting
from arena.programs.files import MAX_BOT_FILES, SOURCE_CODE, FileEntry, Files, entries_of_zip, read_entries, reading_zip
from arena.programs.manifest import MANIFEST
from arena.programs.source import CALLS_PLAY, SCRIPTS
from arena.text import decode, listed, short_size

_DOCUMENT_FILE_PATTERN = re.compile(
    r"(?:^|/)(?:readme|licen[cs]e)(?:\.txt)?$|\.(?:pdf|docx?|odt|rtf|pptx?|md|rst|html?|ipynb)$", re.I
)
_TEST_FILE_PATTERN = re.compile(r"(?:^|/)(?:tests?/|(?:test_[^/]*|[^/]*_test|conftest)\.py$)", re.I)
_MAX_NESTED_ZIP_DEPTH = 2
_MAX_UNZIPPED_FILES = 20_000
# Only this much of a script is searched for a call of `play` before the total size has been checked.
_MAX_SCRIPT_BYTES_SEARCHED = 2**20
SUBMISSION_LABEL = "the submission"

_WRITEFILE_MAGIC_PATTERN = re.compile(r"\s*%%(?:writefile|file) +(-a +)?['\"]?(?:\./)?(\w[\w.-]{0,100})['\"]? *\n")
_PYTHON_CELL_MAGIC_PATTERN = re.compile(r"\s*%%(?:time|timeit|capture|prun)\b")
_IPYTHON_MAGIC_LINE_PATTERN = re.compile(r"^([ \t]*)(?:%%?[a-z]|!(?!=)).*", re.M)
_MAX_PARSED_CELL_CHARACTERS = 100_000


def files_of_handin(entries: list[FileEntry], max_bytes: int, notes: list[str]) -> Files:
    """Return the files that a bot needs from a hand-in, and append to `notes` what was unpacked or left out."""
    with reading_zip(SUBMISSION_LABEL):
        entries = _unpack_nested_zips(_without_virtual_environments(entries), max_bytes, notes)
        if len(manifests := _paths_with_file_name(MANIFEST, entries)) == 1:
            entries = _keep_only_files_in_directory(PurePosixPath(manifests[0]).parent, entries, notes)
        return _read_files_needed_by_bot(entries, max_bytes, notes)


def is_file_mentioned_in_code(name: str, code: bytes) -> bool:
    """Return whether the code imports the file `name`, or has its name in a string."""
    path = PurePosixPath(name)
    imports = (
        rb"|^[ \t]*+(?:from|import)\b[^\n#]*\b%s\b" % re.escape(path.stem.encode()) if path.suffix == ".py" else b""
    )
    return bool(re.search(re.escape(path.name.encode()) + b"['\"]" + imports, code, re.M))


def _paths_with_file_name(name: str, entries: list[FileEntry]) -> list[str]:
    return [entry.name for entry in entries if PurePosixPath(entry.name).name.lower() == name]


def _without_virtual_environments(entries: list[FileEntry]) -> list[FileEntry]:
    folders = tuple(
        name.removesuffix("pyvenv.cfg") for name in _paths_with_file_name("pyvenv.cfg", entries) if "/" in name
    )
    return [entry for entry in entries if not entry.name.startswith(folders)]


def _unpack_nested_zips(entries: list[FileEntry], max_bytes: int, notes: list[str]) -> list[FileEntry]:
    """Replace the zips in a hand-in with their contents, unless they are the bot's data.

    A zip counts as data if a manifest or a script that calls `play` is beside it, or if the only code is outside it.
    """
    for _ in range(_MAX_NESTED_ZIP_DEPTH):
        zips = [entry for entry in entries if entry.name.lower().endswith(".zip")]
        scripts = (entry for entry in entries[:MAX_BOT_FILES] if entry.name.lower().endswith(SCRIPTS))
        if (
            not zips
            or _paths_with_file_name(MANIFEST, entries)
            or any(CALLS_PLAY.search(one.read(_MAX_SCRIPT_BYTES_SEARCHED)) for one in scripts)
        ):
            break
        _raise_if_over_bot_size_limit(zips, max_bytes)
        inner: list[FileEntry] = []
        for one in zips:
            with reading_zip(one.name):
                inner += _without_virtual_environments(entries_of_zip(io.BytesIO(one.read()), one.name))
            if len(inner) > _MAX_UNZIPPED_FILES:
                raise BadInputError(
                    f"the zips have more than {_MAX_UNZIPPED_FILES:,} files. Leave out what the bot does not need."
                )
        if _contains_source_code(entries) and not _contains_source_code(inner):
            break
        entries = [entry for entry in entries if not entry.name.lower().endswith(".zip")] + inner
        notes.append(f"unzipped {listed([one.name for one in zips])}")
    if twice := [name for name, count in Counter(entry.name for entry in entries).items() if count > 1]:
        raise BadInputError(f"there are two files called {twice[0]}. Hand in one.")
    return entries


def _contains_source_code(entries: Iterable[FileEntry]) -> bool:
    return any(entry.name.lower().endswith((*SOURCE_CODE, ".ipynb")) for entry in entries)


def _raise_if_over_bot_size_limit(entries: list[FileEntry], max_bytes: int) -> None:
    if (size := sum(entry.size for entry in entries)) > max_bytes:
        raise BadInputError(
            f"{listed([entry.name for entry in entries])}: {short_size(size)} is more than {short_size(max_bytes)},"
            f" the limit for a bot. The organiser can raise it with {setting('bot_size')}."
        )


def _keep_only_files_in_directory(folder: PurePosixPath, entries: list[FileEntry], notes: list[str]) -> list[FileEntry]:
    """Return the entries inside a directory, with paths relative to it. Add a note that lists the others."""
    prefix = f"{folder}/".removeprefix("./")
    if outside := [entry.name for entry in entries if not entry.name.startswith(prefix)]:
        notes.append(f"left out {listed(outside)}")
    return [entry._replace(name=entry.name.removeprefix(prefix)) for entry in entries if entry.name.startswith(prefix)]


def _read_files_needed_by_bot(entries: list[FileEntry], max_bytes: int, notes: list[str]) -> Files:
    """Read the files that the bot needs, and convert a notebook if no script calls `play`.

    Documents and tests are left out unless the code mentions them, so that editing them does not create a new version.
    """
    tests = {entry.name for entry in entries if _TEST_FILE_PATTERN.search(entry.name)}
    if not _contains_source_code(entry for entry in entries if entry.name not in tests):
        tests = set()
    documents_and_tests = [
        entry for entry in entries if entry.name in tests or _DOCUMENT_FILE_PATTERN.search(entry.name)
    ]
    names = {entry.name for entry in documents_and_tests}
    files = read_entries([entry for entry in entries if entry.name not in names], SUBMISSION_LABEL, max_bytes)
    notebooks = [
        entry for entry in documents_and_tests if entry.name.lower().endswith(".ipynb") and entry.name not in tests
    ]
    if notebooks and not scripts_calling_play(files) and not _paths_with_file_name(MANIFEST, entries):
        _raise_if_over_bot_size_limit(notebooks, max_bytes)
        made = [(one, notebook_scripts(one.name, one.read())) for one in notebooks]
        made = [(one, scripts) for one, scripts in made if scripts_calling_play(scripts)] or made
        if len(made) > 1:
            raise BadInputError(f"which notebook is the bot: {listed([one.name for one, _ in made])}? Hand in one.")
        (notebook, scripts), folder = made[0], PurePosixPath(made[0][0].name).parent
        files |= {str(folder / script): code for script, code in scripts.items()}
        notes.append(f"took the code of {notebook.name}")
        documents_and_tests.remove(notebook)
    code = joined_source_code(files)
    named = [entry for entry in documents_and_tests if is_file_mentioned_in_code(entry.name, code)]
    if left_out := [entry.name for entry in documents_and_tests if entry not in named]:
        notes.append(f"left out {listed(left_out)}")
    return files | read_entries(named, SUBMISSION_LABEL, max_bytes - sum(map(len, files.values())))


def joined_source_code(files: Files) -> bytes:
    """Return the text of all source code files, joined together."""
    return b"\n".join(data for name, data in files.items() if name.lower().endswith(SOURCE_CODE))


def scripts_calling_play(files: Files) -> list[str]:
    """Return the names of the scripts that call the kit's `play` function, and so could be a bot's main script."""
    return [name for name, data in files.items() if name.lower().endswith(SCRIPTS) and CALLS_PLAY.search(data)]


class _NotebookCell(Struct):
    cell_type: str
    source: str | list[str] = ""


class _JupyterNotebook(Struct):
    cells: list[_NotebookCell]


def notebook_scripts(name: str, data: bytes) -> Files:
    """Convert a Jupyter notebook to Python files.

    The result has one script with the notebook's code, without IPython's magic commands, and each file that a
    `%%writefile` cell creates.
    """
    try:
        cells = json.decode(decode(data), type=_JupyterNotebook).cells
    except (DecodeError, RecursionError) as error:
        raise BadInputError(
            f"{name} is not a notebook that can be read ({error}). Save it again from Jupyter."
        ) from None
    code, written = [], dict[str, str]()
    for text in ("".join(cell.source) for cell in cells if cell.cell_type == "code"):
        if found := _WRITEFILE_MAGIC_PATTERN.match(text):
            written[found[2]] = written.get(found[2], "") * bool(found[1]) + text[found.end() :] + "\n"
        elif _PYTHON_CELL_MAGIC_PATTERN.match(text) or not text.lstrip().startswith("%%"):
            code.append(_strip_ipython_magic(text))
    scripts = {name.rpartition("/")[2].rpartition(".")[0] + ".py": "\n\n".join(code) + "\n"} | written
    return {script: text.encode() for script, text in scripts.items()}


def _strip_ipython_magic(cell: str) -> str:
    """Replace IPython's magic and shell commands in a cell with `pass`.

    A line of Python may also begin with %, so a cell that parses as Python is left unchanged.
    """
    if _IPYTHON_MAGIC_LINE_PATTERN.search(cell) and len(cell) < _MAX_PARSED_CELL_CHARACTERS:
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings(action="ignore"):
            ast.parse(cell)
            return cell
    return _IPYTHON_MAGIC_LINE_PATTERN.sub(r"\1pass", cell)
