"""The cache of prepared bots and installed packages, and the removal of entries that are no longer needed.

The cache has three kinds of entry:

- `bot-HASH` is a prepared bot of the organiser, and `bot-AUTHOR-HASH` is one of the competitor with that id.
- `packages-HASH` is one installed set of wheels. All lists of requirements that resolve to those wheels share it.
- `needs-HASH` is a link from one list of requirements to the packages that were installed for it.

A prepared bot has a file, `NEEDS`, with the name of its link. A process *holds* each entry that it uses, so that no
other process removes the entry meanwhile.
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
FILE_OVERHEAD = 4096  # The maximum number of bytes that a file takes on disk in addition to its contents.
_HOLD_MARKER_PREFIX = "held-"
_PYTHON_PLATFORM_TAG = f"{sys.implementation.cache_tag} {sysconfig.get_platform()}"


def entry_path(cache: Path, kind: str, *contents: str) -> Path:
    """Return the path of a cache entry, named by its kind and a hash of `contents` and the Python platform."""
    return cache / f"{kind}-{sha256(repr((_PYTHON_PLATFORM_TAG, *sorted(contents))).encode()).hexdigest()[:24]}"


def bot_kind(author: int | None) -> str:
    """Return the prefix of the cache entries for a competitor's bots, or for the organiser's if `author` is None."""
    return f"bot-{author}" if author else "bot"


def bots_by(cache: Path, author: int | None) -> list[Path]:
    """Return the cache directories of a competitor's prepared bots, or of the organiser's if `author` is None."""
    return [path for path in cache.glob("bot-*") if path.name.rpartition("-")[0] == bot_kind(author)]


def with_packages(cache: Path, bots: Iterable[Path]) -> set[Path]:
    """Return the cache directories of these prepared bots, together with those of the packages that they need."""
    folders = set(bots)
    for needs in [folder / NEEDS for folder in folders]:
        with suppress(FileNotFoundError):
            folders.add((cache / needs.read_text()).resolve())
    return folders


def disk_space(folder: Path) -> int:
    """Estimate the bytes that a directory takes on disk, including an overhead for each file."""
    size, files = scratch.measure(str(folder), sys.maxsize, sys.maxsize)
    return size + files * FILE_OVERHEAD


class Holds(NamedTuple):
    """The set of cache entries that one process is using, and that other processes must not remove."""

    cache: Path
    folder: Path  # This directory has an empty marker file for each held entry.

    def add(self, entry: Path) -> None:
        """Protect a cache entry from removal. The entry need not exist yet."""
        with _lock_cache(self.cache):
            (self.folder / f"{_HOLD_MARKER_PREFIX}{entry.name}").touch()

    def discard(self, entry: Path) -> None:
        """Stop protecting a cache entry from removal."""
        (self.folder / f"{_HOLD_MARKER_PREFIX}{entry.name}").unlink(missing_ok=True)


@contextmanager
def holding(cache: Path) -> Iterator[Holds]:
    """Yield an empty `Holds`. The cache entries that are added to it cannot be removed until the block ends."""
    with draft_folder(cache) as folder:
        yield Holds(cache, folder)


def remove_bots(cache: Path, bots: Iterable[Path], even_if_held: bool = False) -> None:
    """Delete these prepared bots from the cache. Bots that a process holds stay, unless `even_if_held` is set."""
    _remove_chosen_entries(cache, lambda held: (bot for bot in bots if even_if_held or bot.name not in held))


def remove_unused_packages(cache: Path) -> None:
    """Delete the installed packages that no prepared bot needs and no process holds."""

    def unused(held: set[str]) -> Iterator[Path]:
        if entries := [*cache.glob("needs-*"), *cache.glob("packages-*")]:
            used = held | {file.read_text() for file in cache.glob(f"bot-*/{NEEDS}")}
            used |= {entry.resolve().name for entry in entries if entry.name in used}
            yield from (entry for entry in entries if entry.name not in used)

    _remove_chosen_entries(cache, unused)


def _remove_chosen_entries(cache: Path, choose: Callable[[set[str]], Iterable[Path]]) -> None:
    """Delete the cache entries that `choose` selects when it is given the names of the held entries.

    The entries are chosen and moved aside under the cache's lock. Deleting them can be slow, so it happens after the
    lock is released.
    """
    if cache.is_dir():
        # Making a draft directory also removes the drafts of dead processes, and so their holds.
        with draft_folder(cache) as trash, _lock_cache(cache):
            held = {
                marker.name.removeprefix(_HOLD_MARKER_PREFIX)
                for draft in drafts_in(cache)
                for marker in _list_in_use_marker_files(draft)
            }
            for entry in choose(held):
                with suppress(FileNotFoundError):
                    entry.rename(trash / entry.name)


def _list_in_use_marker_files(draft: Path) -> list[Path]:
    with suppress(FileNotFoundError):
        return [*draft.glob(f"{_HOLD_MARKER_PREFIX}*")]
    return []


@contextmanager
def _lock_cache(cache: Path) -> Iterator[None]:
    descriptor = os.open(cache, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
