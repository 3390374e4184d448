"""Making a bot's source ready to run, in a cache that can always be made again."""

import os
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from arena.programs.build import build
from arena.programs.files import write_files
from arena.programs.packages import checked_requirements, install
from arena.programs.source import Source
from arena.referee.heat import Program
from arena.sandbox import scratch

_PLATFORM = f"{sys.implementation.cache_tag} {sysconfig.get_platform()}"


class Preparer:
    """Prepares bots in `cache`. `packages` are the only ones that a bot may declare, or None for any.

    `hidden` are paths that no build may read, and `say` is told of anything slow.
    """

    def __init__(
        self,
        cache: Path,
        sandbox: bool,
        packages: Sequence[str] | None,
        hidden: Sequence[str],
        say: Callable[[str], None],
    ) -> None:
        self._cache = cache.resolve()
        self._sandbox = sandbox
        self._packages = packages
        self._hidden = hidden
        self._say = say

    def prepare(self, source: Source) -> Program:
        """Raises `BuildError` if the bot does not build, or its packages cannot be had."""
        packages = ""
        if requirements := checked_requirements(source.dependencies, source.requires_python, self._packages):
            packages = str(self._place("packages", *requirements))
            if not os.path.exists(packages):
                self._say(f"Installing {', '.join(requirements)} for {source.name}")
                with _making(Path(packages)) as draft:
                    install(requirements, draft)
        folder = self._folder(source)
        if not folder.exists():
            with _making(folder) as draft:
                write_files(source.files, draft)
                if source.build:
                    self._say(f"Building {source.name}")
                    build(Program(str(draft), source.build, packages), self._sandbox, self._hidden)
        return Program(str(folder), source.command, packages)

    def discard(self, source: Source) -> None:
        scratch.remove(str(self._folder(source)))

    def _folder(self, source: Source) -> Path:
        return self._place("bot", source.name, source.digest, *source.files)

    def _place(self, kind: str, *contents: str) -> Path:
        return self._cache / f"{kind}-{sha256(repr((_PLATFORM, *sorted(contents))).encode()).hexdigest()[:24]}"


@contextmanager
def _making(folder: Path) -> Iterator[Path]:
    """A folder appears whole or not at all, also when two processes make it at once."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = folder.with_name(f"draft-{os.urandom(8).hex()}")
    try:
        yield draft
        make_durable(draft)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.exists():
                raise
    finally:
        scratch.remove(str(draft))


def make_durable(folder: Path) -> None:
    """Have a tree on disk, so that a power cut cannot leave its files empty."""
    for parent, _, names in os.walk(folder):
        for path in (parent, *(os.path.join(parent, name) for name in names)):
            if not os.path.islink(path) and (os.path.isfile(path) or os.path.isdir(path)):
                descriptor = os.open(path, os.O_RDONLY)
                os.fsync(descriptor)
                os.close(descriptor)
