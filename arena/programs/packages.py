"""Validation and installation of the Python packages that a bot declares.

Only wheels are installed, so no code of a package runs during the install.
"""

import json
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arena.disk import remove_tree
from arena.hints import pointer, setting
from arena.programs import guarded_pip
from arena.programs.cache import disk_space
from arena.programs.errors import BuildError, PackageIndexError
from arena.sandbox.confinement import confining, writing_only_to
from arena.sandbox.errors import MachineError
from arena.sandbox.process import Child
from arena.text import short_size

_PREINSTALLED_PACKAGES = {
    "arena-harness",
    "arena-protocol",
    "msgpack",
}  # Every bot has these packages without installing them.
_INSTALL_TIMEOUT_SECONDS, _POLL_INTERVAL_SECONDS = 900, 0.25
# The lines in pip's log that show an outage of the index. Statuses 403 and 404 are not outages: an index answers 404
# for an unknown name, or 403 if it is a storage bucket.
_INDEX_OUTAGE_PATTERN = re.compile(
    r"^\S+ +(?:ERROR: )?(?:Could not fetch URL \S+ (?!40[34] )|HTTP error (?!40[34])\d+ while getting"
    r"|Could not install packages due to an OSError: .{0,4}(?:HTTPS?ConnectionPool|Connection )"
    r"|pip\._vendor\.(?:urllib3|requests)\.|\S*incomplete-download|THESE PACKAGES DO NOT MATCH THE HASHES)",
    re.M,
)


def checked_requirements(declared: Sequence[str], python: str, allowed: Sequence[str] | None) -> list[str]:
    """Validate a bot's declared packages and Python version, and return the sorted requirements to install.

    Raise `BuildError` if a requirement is malformed, names a URL or is not `allowed`, or if this Python does not match.
    """
    if not declared and not python:
        return []
    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet
    from packaging.utils import canonicalize_name

    try:
        requirements = [Requirement(text) for text in declared]
        python_matches = SpecifierSet(python).contains(platform.python_version(), prereleases=True)
    except ValueError as error:
        raise BuildError(f'its `# /// script` block cannot be read: {error}\nWrite names such as "numpy>=2".') from None
    if not python_matches:
        raise BuildError(f"it requires Python {python}, and bots here run on {platform.python_version()}.")
    wanted = [
        requirement for requirement in requirements if canonicalize_name(requirement.name) not in _PREINSTALLED_PACKAGES
    ]
    for requirement in wanted:
        if requirement.url:
            raise BuildError(f'"{requirement}" names a URL. Declare a package from the index by its name instead.')
        if allowed is not None and canonicalize_name(requirement.name) not in map(canonicalize_name, allowed):
            allowed_names = ", ".join(allowed) or "none"
            raise BuildError(f'the package "{requirement.name}" is not allowed here. Allowed: {allowed_names}.')
    return sorted(map(str, wanted))


async def install(requirements: Sequence[str], folder: Path, quota: int | None) -> list[str]:
    """Install the requirements with pip into the new directory `folder`, and return a string that identifies each
    wheel.

    The parent of `folder` must be empty. A competitor's install has a `quota` in bytes. Such an install may write only
    within that parent, so it also leaves nothing in pip's own cache.
    """
    work = folder.parent / "pip"
    work.mkdir()
    report, log, errors = work / "report.json", work / "log", work / "errors"
    command = [sys.executable, "-P", guarded_pip.__file__, "install", "--quiet"]
    command += ["--no-input", "--disable-pip-version-check", "--only-binary", ":all:", "--target", str(folder)]
    command += ["--report", str(report), "--log", str(log), *["--no-cache-dir"] * bool(quota), "--", *requirements]
    with open(errors, "wb") as stderr, writing_only_to(str(folder.parent)) if quota else confining(None) as spec:
        async with Child(
            command,
            cwd=work,  # In this directory, pip cannot mistake a requirement for one of the organiser's files.
            env=os.environ | {"TMPDIR": str(work)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            preexec_fn=spec.enter,
        ) as pip:
            status = await _wait_for_pip_within_limits(pip, folder.parent, quota)
    if status == guarded_pip.URL_REQUIREMENT_EXIT_STATUS:
        raise BuildError("one of its packages depends on a package by URL, which is not allowed. Choose another.")
    if status:
        raise _error_for_failed_install(
            errors.read_text(errors="replace"), log.read_text(errors="replace") if log.exists() else ""
        )
    wheels: list[dict[str, Any]] = json.loads(report.read_bytes())["install"]
    folder.mkdir(exist_ok=True)  # pip creates no directory if every requirement is for another platform.
    remove_tree(work)
    _raise_if_over_quota(folder, quota)
    return [json.dumps(wheel["download_info"], sort_keys=True) for wheel in wheels]


async def _wait_for_pip_within_limits(pip: Child, folder: Path, quota: int | None) -> int:
    deadline = time.monotonic() + _INSTALL_TIMEOUT_SECONDS
    while (status := await pip.wait(_POLL_INTERVAL_SECONDS)) is None:
        if time.monotonic() > deadline:
            raise BuildError(f"its packages took more than {_INSTALL_TIMEOUT_SECONDS} s to install. Declare fewer.")
        # During the install, each wheel is on disk both packed and unpacked.
        _raise_if_over_quota(folder, quota, copies=2)
    return status


def _raise_if_over_quota(folder: Path, quota: int | None, copies: int = 1) -> None:
    if quota and disk_space(folder) > copies * quota:
        advice = pointer(f"raise {setting('quota')}", "ask the organiser for more")
        raise BuildError(
            f"its packages take more than {short_size(quota)}, which is the disk quota for a competitor. Declare fewer"
            f" or smaller ones, or {advice}."
        )


def _error_for_failed_install(errors: str, log: str) -> Exception:
    """Choose the error for a failed pip install: the disk is full, the index is down, or the bot is at fault.

    The error never quotes `log`, which can hold the address and password of the organiser's index.
    """
    if re.search(r"^ERROR: .*OSError: \[Errno \d+\] (No space left on device|Disk quota exceeded)", errors, re.M):
        return MachineError("a bot's packages cannot be installed, because the disk is full. Free some space.")
    if _INDEX_OUTAGE_PATTERN.search(log):
        return PackageIndexError()
    reason = (errors.strip().splitlines() or ["no reason given"])[-1][:500]
    advice = "Check their names, and that each has a wheel."
    if re.search(r"URL \S+ 403 |HTTP error 403", log) and not re.search(r"URL \S+ 404 ", log):
        advice = "The package index refused the request (403). If the names are right, the organiser has to check it."
    return BuildError(f"its packages did not install: {reason}\n{advice}")


def check_has_no_game(packages: Path) -> None:
    """Raise `BuildError` if an installed package contains an Arena game, whose code the bot must not see.

    This can happen when the organiser's package index has the game's wheel.
    """
    for file in packages.glob("*.dist-info/entry_points.txt"):
        if b"[arena.games]" in file.read_bytes():
            name = file.parent.name.partition("-")[0]
            raise BuildError(f'the package "{name}" has the code of a game, and the organiser does not share games.')
