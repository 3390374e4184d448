"""Make a bot from the files that a student handed in, by choosing its main script and declaring its packages.

Each choice that Arena makes for the student, and each file that it leaves out, is recorded in a note.
"""

import json
import re
from collections import Counter
from pathlib import PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from arena.coursework.unpacking import (
    SUBMISSION_LABEL,
    files_of_handin,
    is_file_mentioned_in_code,
    joined_source_code,
    scripts_calling_play,
)
from arena.errors import BadInputError
from arena.programs.compiled_languages import manifest_advice
from arena.programs.files import SOURCE_CODE, FileEntry, Files
from arena.programs.imports import outside_imports
from arena.programs.manifest import MANIFEST
from arena.programs.source import MAIN_NAMES, SCRIPTS, Source, may_be_the_bot, source_of, usual_commands
from arena.sandbox.runtime import ALWAYS_INSTALLED_PACKAGES
from arena.text import decode, listed

# Canvas and browsers add a number to a repeated file name, as in bot-1.py or bot (1).py.
_COPY_NUMBER_PATTERN = re.compile(r"(?:-\d+| ?\(\d+\))+(?=\.\w+$)")

_DEVELOPMENT_TOOL_PATTERN = re.compile(
    r"pytest.*|coverage|ruff|black|flake8|pylint|mypy|isort|jupyter.*|notebook|ipy.*|pip|setuptools|wheel"
)


def bot_from_handin(name: str, entries: list[FileEntry], renumbered: bool, max_bytes: int, notes: list[str]) -> Source:
    """Build a bot's source from the files that a student handed in, and append to `notes` what was done to them.

    `renumbered` says that the course system may have added a number to the names of top-level files.
    """
    files = files_of_handin(entries, max_bytes, notes)
    if renumbered:
        files = _strip_copy_numbers_from_file_names(files, notes)
    if not any(one.lower() == MANIFEST for one in files):
        files = _choose_main_script(files, notes)
    return _move_requirements_into_script(source_of(name, files, SUBMISSION_LABEL), notes)


def _strip_copy_numbers_from_file_names(files: Files, notes: list[str]) -> Files:
    """Remove the copy numbers from top-level file names, so that helpers-1.py becomes helpers.py.

    A name is kept if the code mentions it, or if the name without the number is taken.
    """
    code = joined_source_code(files)
    unnumbered = {
        name: name if "/" in name or name.encode() in code else _COPY_NUMBER_PATTERN.sub("", name) for name in files
    }
    counts = Counter(unnumbered.values())
    new = {
        name: unnumbered[name]
        for name in files
        if unnumbered[name] != name and counts[unnumbered[name]] == 1 and unnumbered[name][0] != "."
    }
    notes += [f"read {name} as {own}" for name, own in new.items()] * (len(files) > 1)
    return {new.get(name, name): data for name, data in files.items()}


def _choose_main_script(files: Files, notes: list[str]) -> Files:
    """Choose the bot's main script, and return the files with a manifest that runs it if one is needed.

    The main script is the one that calls `play`. Among several, prefer the name bot or main, and then the shallowest
    path.
    """
    scripts = scripts_calling_play(files) or [name for name in files if name.lower().endswith(SCRIPTS)]
    if not scripts and len(files) == 1 and next(iter(files.values())).startswith((b"#!", b"\x7fELF")):
        return files
    if not any(may_be_the_bot(script, files) for script in scripts) and (advice := manifest_advice(files)):
        raise BadInputError(advice)
    if not scripts:
        has = f"only {listed(list(files))}" if files else "no code"
        raise BadInputError(
            f"the submission has no bot in it: it has {has}. Hand in a script such as bot.py, a notebook or a zip."
        )
    priorities = {name: (PurePosixPath(name).stem.lower() not in MAIN_NAMES, name.count("/")) for name in scripts}
    best = min(priorities.values())
    main, *tied = (name for name in scripts if priorities[name] == best)
    if tied:
        raise BadInputError(f"which script is the bot: {listed([main, *tied])}? Hand in one, or call it bot.py.")
    if len(scripts) > 1:
        notes.append(f"ran {main}, and not {listed([name for name in scripts if name != main])}")
    if len(files) == 1:
        return {PurePosixPath(main).name: files[main]}
    if "/" in main:
        files, main = _copy_needed_files_to_top_level(files, main)
    command, build = usual_commands(main)
    keys = {"command": command, "build": build}
    return files | {
        MANIFEST: "".join(f"{key} = {json.dumps(words, ensure_ascii=False)}\n" for key, words in keys.items()).encode()
    }


def _copy_needed_files_to_top_level(files: Files, main: str) -> tuple[Files, str]:
    """Copy the files that a script in a subdirectory needs to the top level. Return the files and the script's new
    path.

    A script in src/ then works whether it opens data files beside it or imports the package src.
    """
    folder, code = main.rpartition("/")[0] + "/", joined_source_code(files)
    beside = {name.removeprefix(folder): data for name, data in files.items() if name.startswith(folder)}
    if re.search(rb"^[ \t]*+(?:from|import) +%s\b" % re.escape(main.partition("/")[0].encode()), code, re.M):
        return files | beside, main.removeprefix(folder)
    opened = {
        name: data
        for name, data in beside.items()
        if not name.lower().endswith(SOURCE_CODE) and is_file_mentioned_in_code(name, code)
    }
    return opened | files, main


def _move_requirements_into_script(source: Source, notes: list[str]) -> Source:
    """Replace a Python bot's requirements.txt with a declaration of the needed packages in its main script."""
    lists = [name for name in source.files if PurePosixPath(name).name.lower() == "requirements.txt"]
    if not lists or source.command[0] not in ("python", "python3") or source.command[1:2] == []:
        return source
    files, main = (
        {name: data for name, data in source.files.items() if name not in lists},
        source.command[1].removeprefix("./"),
    )
    if main not in files:
        notes.append(f"did not use {lists[0]}, because the command in {MANIFEST} names no script")
        return source_of(source.name, files, SUBMISSION_LABEL)
    text = "\n".join(decode(source.files[name]) for name in lists)
    needed, others = _split_needed_requirements(text, files, source.dependencies)
    groups = {"installs": needed, "does not install": others}
    notes += [f"{verb} {listed(packages)}" for verb, packages in groups.items() if packages]
    if needed:
        files[main] = _replace_inline_script_metadata(
            files[main], [*source.dependencies, *needed], source.requires_python
        )
    return source_of(source.name, files, SUBMISSION_LABEL)


def _replace_inline_script_metadata(script: bytes, dependencies: list[str], requires_python: str) -> bytes:
    """Return a script with a new PEP 723 block that declares these dependencies, in place of any old block.

    The new block goes at the end, so that tracebacks keep the student's line numbers.
    """
    python = f"# requires-python = {json.dumps(requires_python)}\n" if requires_python else ""
    script = re.sub(rb"(?m)^(\xef\xbb\xbf)?# /// script(?=\r?$)", rb"\1# Replaced by the block at the end:", script)
    return script + f"\n# /// script\n{python}# dependencies = {json.dumps(dependencies)}\n# ///\n".encode()


def _split_needed_requirements(text: str, files: Files, declared: list[str]) -> tuple[list[str], list[str]]:
    """Split a requirements.txt into the requirements that the bot's scripts need, and the rest, such as development
    tools.

    A package may be imported under another name. So if an import matches no requirement, everything except the tools
    counts as needed. A package that the script has `declared` itself is in neither list.
    """
    lines = [re.sub(r"(^|\s)#.*|\s--hash.*", "", line).strip() for line in text.replace("\\\n", " ").split("\n")]
    own = {_parse_package_name(line) for line in declared} - {""}
    names = {line: name for line in lines if line and (name := _parse_package_name(line)) not in own}
    imported = {canonicalize_name(module) for module in outside_imports(files)}
    unexplained = (
        imported - {*own, *names.values()} - {canonicalize_name(module) for module in ALWAYS_INSTALLED_PACKAGES}
    )
    needed = [
        line
        for line, name in names.items()
        if name in imported or (name and unexplained and not _DEVELOPMENT_TOOL_PATTERN.fullmatch(name))
    ]
    return needed, [name or line for line, name in names.items() if line not in needed]


def _parse_package_name(line: str) -> str:
    try:
        return canonicalize_name(Requirement(line).name)
    except (InvalidRequirement, RecursionError):
        return ""
