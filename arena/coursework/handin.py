"""Make a bot from whatever a student handed in. Each guess, and each file that is left out, gets a note."""

import json
import re
from collections import Counter
from pathlib import PurePosixPath

from arena.coursework.requirements import split_requirements
from arena.coursework.unpacking import ORIGIN, code_of, files_of_handin, is_named, playing
from arena.errors import BadInputError
from arena.programs.build_systems import manifest_advice
from arena.programs.files import SOURCE_CODE, FileEntry, Files
from arena.programs.manifest import MANIFEST
from arena.programs.source import MAIN_NAMES, SCRIPTS, Source, may_be_the_bot, source_of, usual_commands
from arena.text import decode, listed

_COPY = re.compile(r"(?:-\d+| ?\(\d+\))+(?=\.\w+$)")  # Canvas numbers a name that comes again, and so does a browser.


def bot_of(name: str, entries: list[FileEntry], renumbered: bool, most_bytes: int, notes: list[str]) -> Source:
    """Make the bot, and append to `notes`. With `renumbered`, top-level files may have a number added to the name."""
    files = files_of_handin(entries, most_bytes, notes)
    if renumbered:
        files = _restore_file_names(files, notes)
    if not any(one.lower() == MANIFEST for one in files):
        files = _choose_main_script(files, notes)
    return _declare_requirements(source_of(name, files, ORIGIN), notes)


def _restore_file_names(files: Files, notes: list[str]) -> Files:
    """Rename helpers-1.py to helpers.py. Keep a name if the code mentions it, or if the plain name is taken."""
    code = code_of(files)
    plain = {name: name if "/" in name or name.encode() in code else _COPY.sub("", name) for name in files}
    counts = Counter(plain.values())
    new = {
        name: plain[name]
        for name in files
        if plain[name] != name and counts[plain[name]] == 1 and plain[name][0] != "."
    }
    notes += [f"read {name} as {own}" for name, own in new.items()] * (len(files) > 1)
    return {new.get(name, name): data for name, data in files.items()}


def _choose_main_script(files: Files, notes: list[str]) -> Files:
    """Choose the script that calls `play`. Among several, prefer the name bot or main, and then the topmost."""
    scripts = playing(files) or [name for name in files if name.lower().endswith(SCRIPTS)]
    if not scripts and len(files) == 1 and next(iter(files.values())).startswith((b"#!", b"\x7fELF")):
        return files
    if not any(may_be_the_bot(script, files) for script in scripts) and (advice := manifest_advice(files)):
        raise BadInputError(advice)
    if not scripts:
        has = f"only {listed(list(files))}" if files else "no code"
        raise BadInputError(
            f"there is no bot in it, as it has {has}. Hand in a script such as bot.py, a notebook or a zip."
        )
    merits = {name: (PurePosixPath(name).stem.lower() not in MAIN_NAMES, name.count("/")) for name in scripts}
    best = min(merits.values())
    main, *level = (name for name in scripts if merits[name] == best)
    if level:
        raise BadInputError(f"which script is the bot: {listed([main, *level])}? Hand in one, or call it bot.py.")
    if len(scripts) > 1:
        notes.append(f"ran {main}, and not {listed([name for name in scripts if name != main])}")
    if len(files) == 1:
        return {PurePosixPath(main).name: files[main]}
    if "/" in main:
        files, main = _copy_to_top_level(files, main)
    command, build = usual_commands(main)
    keys = {"command": command, "build": build}
    return files | {
        MANIFEST: "".join(f"{key} = {json.dumps(words, ensure_ascii=False)}\n" for key, words in keys.items()).encode()
    }


def _copy_to_top_level(files: Files, main: str) -> tuple[Files, str]:
    """Copy files to the top level, so that a script in src/ works with data beside it or as part of package src."""
    folder, code = main.rpartition("/")[0] + "/", code_of(files)
    beside = {name.removeprefix(folder): data for name, data in files.items() if name.startswith(folder)}
    if re.search(rb"^[ \t]*+(?:from|import) +%s\b" % re.escape(main.partition("/")[0].encode()), code, re.M):
        return files | beside, main.removeprefix(folder)
    opened = {
        name: data for name, data in beside.items() if not name.lower().endswith(SOURCE_CODE) and is_named(name, code)
    }
    return opened | files, main


def _declare_requirements(source: Source, notes: list[str]) -> Source:
    lists = [name for name in source.files if PurePosixPath(name).name.lower() == "requirements.txt"]
    if not lists or source.command[0] not in ("python", "python3") or source.command[1:2] == []:
        return source
    files, main = (
        {name: data for name, data in source.files.items() if name not in lists},
        source.command[1].removeprefix("./"),
    )
    if main not in files:
        notes.append(f"did not use {lists[0]}, because the command in {MANIFEST} names no script")
        return source_of(source.name, files, ORIGIN)
    text = "\n".join(decode(source.files[name]) for name in lists)
    needed, others = split_requirements(text, files, source.dependencies)
    groups = {"installs": needed, "does not install": others}
    notes += [f"{verb} {listed(packages)}" for verb, packages in groups.items() if packages]
    if needed:
        files[main] = _with_metadata(files[main], [*source.dependencies, *needed], source.requires_python)
    return source_of(source.name, files, ORIGIN)


def _with_metadata(script: bytes, dependencies: list[str], requires_python: str) -> bytes:
    """Replace a script's PEP 723 block. The new one goes last, so that tracebacks keep the student's line numbers."""
    python = f"# requires-python = {json.dumps(requires_python)}\n" if requires_python else ""
    script = re.sub(rb"(?m)^(\xef\xbb\xbf)?# /// script(?=\r?$)", rb"\1# Replaced by the block at the end:", script)
    return script + f"\n# /// script\n{python}# dependencies = {json.dumps(dependencies)}\n# ///\n".encode()
