"""The cache of prepared bots and installed packages, and removing what nobody needs from it.

    bot-HASH, bot-AUTHOR-HASH   a prepared bot: the organiser's, or that of the competitor with this id
    needs-HASH                  for one list of requirements, a link to the packages that were installed for it
    packages-HASH               one set of wheels, installed. Every list that resolves to those wheels shares it

A bot's folder names its link in the file `NEEDS`. A process also holds each entry that it uses, so that no other
process removes the entry under it.
"""

import fcntl
import os
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from arena.disk import draft_folder, drafts_in
from arena.sandbox import scratch

NEEDS = "needs"
FILE_OVERHEAD = 4096  # Bytes that a file takes on disk besides its contents, at most.
_HELD = "held-"
_PLATFORM = f"{sys.implementation.cache_tag} {sysconfig.get_platform()}"


def entry_path(cache: Path, kind: str, *contents: str) -> Path:
    return cache / f"{kind}-{sha256(repr((_PLATFORM, *sorted(contents))).encode()).hexdigest()[:24]}"


def bot_kind(author: int | None) -> str:
    return f"bot-{author}" if author else "bot"


def bots_by(cache: Path, author: int | None) -> list[Path]:
    """Return the prepared bots of a competitor or, for None, of the organiser."""
    return [path for path in cache.glob("bot-*") if path.name.rpartition("-")[0] == bot_kind(author)]


def with_packages(cache: Path, bots: Iterable[Path]) -> set[Path]:
    """Return these prepared bots, and the folders of the packages that they need."""
    folders = set(bots)
    for needs in [folder / NEEDS for folder in folders]:
        with suppress(FileNotFoundError):
            folders.add((cache / needs.read_text()).resolve())
    return folders


def disk_space(folder: Path) -> int:
    size, files = scratch.measure(str(folder), sys.maxsize, sys.maxsize)
    return size + files * FILE_OVERHEAD


class Holds(NamedTuple):
    """The entries that one user of the cache keeps from being removed."""

    cache: Path
    folder: Path  # It has an empty file for each.

    def add(self, entry: Path) -> None:
        """Hold an entry, which need not exist yet."""
        with _locked(self.cache):
            (self.folder / f"{_HELD}{entry.name}").touch()

    def discard(self, entry: Path) -> None:
        (self.folder / f"{_HELD}{entry.name}").unlink(missing_ok=True)


@contextmanager
def holding(cache: Path) -> Iterator[Holds]:
    """Yield holds that last until the block ends."""
    with draft_folder(cache) as folder:
        yield Holds(cache, folder)


def remove_bots(cache: Path, bots: Iterable[Path], even_if_held: bool = False) -> None:
    _remove(cache, lambda held: (bot for bot in bots if even_if_held or bot.name not in held))


def remove_unused_packages(cache: Path) -> None:
    """Remove the packages that no prepared bot needs and no process holds."""

    def unused(held: set[str]) -> Iterator[Path]:
        if entries := [*cache.glob("needs-*"), *cache.glob("packages-*")]:
            used = held | {file.read_text() for file in cache.glob(f"bot-*/{NEEDS}")}
            used |= {entry.resolve().name for entry in entries if entry.name in used}
            yield from (entry for entry in entries if entry.name not in used)

    _remove(cache, unused)


def _remove(cache: Path, choose: Callable[[set[str]], Iterable[Path]]) -> None:
    """Choose and move the entries under the lock. Deleting them can be slow, so that follows it."""
    if cache.is_dir():
        with draft_folder(cache) as trash, _locked(cache):  # Making a draft removes those of dead processes.
            held = {one.name.removeprefix(_HELD) for draft in drafts_in(cache) for one in _held_in(draft)}
            for entry in choose(held):
                with suppress(FileNotFoundError):
                    entry.rename(trash / entry.name)


def _held_in(draft: Path) -> list[Path]:
    with suppress(FileNotFoundError):
        return [*draft.glob(f"{_HELD}*")]
    return []


@contextmanager
def _locked(cache: Path) -> Iterator[None]:
    descriptor = os.open(cache, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
