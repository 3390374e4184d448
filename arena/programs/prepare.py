"""Making a bot's source ready to run, in a cache that can always be made again."""

import sys
import sysconfig
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import trio

from arena.disk import atomic_path
from arena.errors import BadInputError
from arena.listing import FILES, LISTING, is_intact, write_listing
from arena.programs.build import build
from arena.programs.errors import BuildError, CannotRunHereError
from arena.programs.files import write_files
from arena.programs.packages import checked_requirements, install
from arena.programs.source import Source
from arena.records import Grants, Program
from arena.sandbox import scratch
from arena.sandbox.errors import MachineError
from arena.sandbox.machine import obstacle

_PLATFORM = f"{sys.implementation.cache_tag} {sysconfig.get_platform()}"


@dataclass
class Preparer:
    """Builds bots and installs their packages."""

    cache: Path  # An absolute path.
    hidden: list[str]  # Paths that no build may read.
    say: Callable[[str], None]  # Is told of anything slow.
    sandbox: bool = True
    packages: Sequence[str] | None = None  # The only ones that bots may declare.

    async def prepare(self, source: Source) -> Program:
        """Build a bot and install its packages. Raise `BuildError` if either fails."""
        await trio.lowlevel.checkpoint()  # A large field takes seconds, in which Ctrl-C must work.
        packages = ""
        if requirements := checked_requirements(source.dependencies, source.requires_python, self.packages):
            place = self._place("packages", *requirements)
            packages = str(place / FILES)
            if self._needs_making(place, source):
                self.say(f"Installing {', '.join(requirements)} for {source.name}")
                with atomic_path(place) as draft:
                    await install(requirements, draft / FILES)
                    write_listing(draft, with_hashes=False)
        folder = self._folder(source)
        if self._needs_making(folder, source):
            with atomic_path(folder) as draft:
                write_files(source.files, draft / FILES)
                if source.build:
                    self.say(f"Building {source.name}")
                    await self._build(Program(str(draft / FILES), source.build, packages))
                write_listing(draft, with_hashes=True)
        return Program(
            str(folder / FILES),
            source.command,
            packages,
            listed=True,
            protocol=source.protocol,
            params=source.params,
            grants=Grants.from_words(source.grants),
        )

    def _needs_making(self, folder: Path, source: Source) -> bool:
        """Return whether a folder of the cache is missing. A damaged one is removed first."""
        if not folder.exists():  # Another process may be about to put it there, so nothing is removed.
            return True
        if is_intact(folder):
            return False
        if (folder / LISTING).exists():
            self.say(f"A file of {source.name}'s in {self.cache} had gone or changed, and is made again.")
        scratch.remove(str(folder))
        return True

    async def prepare_for_here(self, source: Source) -> Program:
        """Prepare a bot, and check that this machine can run it."""
        if reason := obstacle(program := await self.prepare(source)):
            raise CannotRunHereError(reason)
        return program

    async def require(self, source: Source) -> Program:
        """Prepare a bot that the user cannot do without. A failure ends the command."""
        try:
            return await self.prepare_for_here(source)
        except BuildError as error:
            kind = MachineError if isinstance(error, CannotRunHereError) else BadInputError
            raise kind(f"{source.name}: {error}") from None

    async def _build(self, program: Program) -> None:
        if reason := obstacle(program):
            raise CannotRunHereError(reason)
        try:
            await build(program, self.sandbox, self.hidden)
        except BaseException:
            scratch.remove(program.folder)  # A build can leave a tree that nothing else removes.
            raise

    def discard(self, source: Source) -> None:
        scratch.remove(str(self._folder(source)))

    def _folder(self, source: Source) -> Path:
        return self._place("bot", source.name, source.files_digest, *source.files)

    def _place(self, kind: str, *contents: str) -> Path:
        return self.cache / f"{kind}-{sha256(repr((_PLATFORM, *sorted(contents))).encode()).hexdigest()[:24]}"


def discard_all_bots(cache: Path) -> None:
    """Remove every prepared bot from the cache. Installed packages stay."""
    for folder in (*cache.glob("bot-*"), *cache.glob("draft-*")):
        scratch.remove(str(folder))
