"""Making a bot's source ready to run, in a cache that can always be made again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import trio

from arena.disk import atomic_path, draft_folder, move_into_place, remove_tree
from arena.errors import BadInputError
from arena.listing import FILES, LISTING, is_intact, write_listing
from arena.programs import cache
from arena.programs.build import build
from arena.programs.build_systems import explain_lone_build
from arena.programs.errors import BuildError, CannotRunHereError, UnconfinedError
from arena.programs.files import write_files
from arena.programs.packages import check_has_no_game, checked_requirements, install
from arena.programs.source import Source
from arena.records import Grants, Program
from arena.sandbox.errors import MachineError
from arena.sandbox.machine import obstacle


@dataclass
class Preparer:
    """Builds bots and installs their packages. No bot runs without being prepared here."""

    cache: Path  # An absolute path.
    hidden: list[str]  # Paths that no build may read.
    say: Callable[[str], None]  # Is told of anything slow.
    sandbox: bool = True
    packages: Sequence[str] | None = None  # The only ones that bots may use.
    # These three apply only to competitors' bots.
    refusal: str | None = None  # Why they may not run, if they may not.
    share_game: bool = False
    quota: int | None = None

    hold: Callable[[Path], None] = lambda _: None  # Keeps an entry of the cache from being removed. See `holding`.

    @contextmanager
    def holding(self) -> Iterator["Preparer"]:
        """Yield a preparer whose bots and packages stay in the cache until the block ends."""
        with cache.holding(self.cache) as holds:
            yield replace(self, hold=holds.add)

    def shows_game_to(self, author: int | None) -> bool:
        return self.share_game or not author

    async def prepare(self, source: Source) -> Program:
        """Build a bot and install its packages. Raise `BuildError` if either fails."""
        await trio.lowlevel.checkpoint()  # A large field takes seconds, in which Ctrl-C must work.
        if source.author and self.refusal:
            raise UnconfinedError(source.name, self.refusal)
        requirements = checked_requirements(source.dependencies, source.requires_python, self.packages)
        link = cache.entry_path(self.cache, "needs", *requirements)
        packages = str(await self._installed(requirements, link, source) / FILES) if requirements else ""
        sees_game = self.shows_game_to(source.author)
        if packages and not sees_game:
            check_has_no_game(Path(packages))
        self.hold(folder := self._folder(source))
        if self._needs_making(folder, source):
            with atomic_path(folder) as draft:
                write_files(source.files, draft / FILES)
                if source.build:
                    self.say(f"Building {source.name}")
                    await self._build(Program(str(draft / FILES), source.build, packages, sees_game=sees_game), source)
                write_listing(draft, with_hashes=True)
                if requirements:
                    (draft / cache.NEEDS).write_text(link.name)
        return Program(
            str(folder / FILES),
            source.command,
            packages,
            listed=True,
            protocol=source.protocol,
            params=source.params,
            grants=Grants.from_words(source.grants),
            sees_game=sees_game,
            allowed_packages=None if self.packages is None else tuple(self.packages),
        )

    async def _installed(self, requirements: Sequence[str], link: Path, source: Source) -> Path:
        """Return the folder of these packages. Install them unless `link` leads to them already."""
        self.hold(link)
        self.hold(folder := link.resolve())
        if not self._needs_making(folder, source):
            return folder
        self.say(f"Installing {', '.join(requirements)} for {source.name}")
        with draft_folder(self.cache) as parent:
            (draft := parent / "packages").mkdir()
            wheels = await install(requirements, draft / FILES, self.quota if source.author else None)
            self.hold(folder := cache.entry_path(self.cache, "packages", *wheels))
            if self._needs_making(folder, source):
                write_listing(draft, with_hashes=False)
                move_into_place(draft, folder)
        link.unlink(missing_ok=True)
        with suppress(FileExistsError):
            link.symlink_to(folder.name)
        return folder

    def _needs_making(self, folder: Path, source: Source) -> bool:
        """Return whether a folder of the cache is missing. A damaged one is removed first."""
        if not folder.exists():  # Another process may be about to put it there, so nothing is removed.
            return True
        if is_intact(folder):
            return False
        if (folder / LISTING).exists():
            self.say(f"A file of {source.name}'s in {self.cache} had gone or changed, and is made again.")
        remove_tree(folder)
        return True

    async def prepare_for_here(self, source: Source) -> Program:
        """Prepare a bot, and check that this machine can run it."""
        if reason := obstacle(program := await self.prepare(source)):
            raise CannotRunHereError(reason)
        return program

    async def require(self, source: Source, here: bool = True) -> Program:
        """Prepare a bot that the user cannot do without, to run `here` or on a cluster. A failure ends the command."""
        try:
            return await (self.prepare_for_here if here else self.prepare)(source)
        except BuildError as error:
            kind = MachineError if isinstance(error, CannotRunHereError) else BadInputError
            raise kind(f"{source.name}: {error}") from None

    async def _build(self, program: Program, source: Source) -> None:
        if reason := obstacle(program):
            raise CannotRunHereError(reason)
        try:
            await build(program, self.sandbox, self.hidden)
        except BuildError as error:
            if isinstance(error, CannotRunHereError) or not (script := source.compiles_one_file):
                raise
            raise BuildError(explain_lone_build(script, source.files, str(error))) from None

    def disk_space(self, sources: Iterable[Source]) -> int:
        """Return the space that these bots and their packages take in the cache."""
        return sum(map(cache.disk_space, cache.with_packages(self.cache, map(self._folder, sources))))

    def discard(self, source: Source) -> None:
        cache.remove_bots(self.cache, [self._folder(source)])

    def keep_only(self, author: int, sources: Iterable[Source]) -> None:
        """Remove a competitor's other bots from the cache, and the packages that no bot needs any more."""
        cache.remove_bots(self.cache, set(cache.bots_by(self.cache, author)) - set(map(self._folder, sources)))
        cache.remove_unused_packages(self.cache)

    def _folder(self, source: Source) -> Path:
        name = "" if source.author else source.name  # A competitor's bot keeps its packages when it is renamed.
        contents = name, source.files_digest, *source.files, *source.dependencies
        return cache.entry_path(self.cache, cache.bot_kind(source.author), *contents)
