"""The `Preparer`, which turns a bot's source into a program in the cache. The cache can always be rebuilt."""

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
from arena.programs.compiled_languages import explain_single_file_build_failure
from arena.programs.errors import BuildError, CannotRunHereError, UnconfinedError
from arena.programs.files import write_files
from arena.programs.packages import check_has_no_game, checked_requirements, install
from arena.programs.source import Source
from arena.records import Grants, Program
from arena.sandbox.errors import MachineError
from arena.sandbox.machine import obstacle


@dataclass
class Preparer:
    """The builder of bots, which also installs their packages and caches the results. Every bot goes through it."""

    cache: Path  # The absolute path of the cache.
    hidden: list[str]  # Paths that no build may read.
    say: Callable[[str], None]  # Receives a progress message before each slow step.
    sandbox: bool = True
    packages: Sequence[str] | None = None  # The only packages that bots may use, or None to allow all.
    # The next three fields apply only to competitors' bots.
    refusal: str | None = None  # The reason why they may not run, or None if they may.
    share_game: bool = False
    quota: int | None = None

    hold: Callable[[Path], None] = lambda _: None  # Protects a cache entry from removal. See `holding`.

    @contextmanager
    def holding(self) -> Iterator["Preparer"]:
        """Yield a copy of this preparer whose bots and packages stay in the cache until the block ends."""
        with cache.holding(self.cache) as holds:
            yield replace(self, hold=holds.add)

    def shows_game_to(self, author: int | None) -> bool:
        """Return whether this author's bots may read the game's code. The organiser's bots (None) always may."""
        return self.share_game or not author

    async def prepare(self, source: Source) -> Program:
        """Install a bot's packages and build it, unless they are cached, and return its program.

        Raise `BuildError` if the install or the build fails.
        """
        await trio.lowlevel.checkpoint()  # Preparing a large field takes seconds, and Ctrl-C must work meanwhile.
        if source.author and self.refusal:
            raise UnconfinedError(source.name, self.refusal)
        requirements = checked_requirements(source.dependencies, source.requires_python, self.packages)
        link = cache.entry_path(self.cache, "needs", *requirements)
        packages = (
            str(await self._ensure_packages_installed(requirements, link, source) / FILES) if requirements else ""
        )
        sees_game = self.shows_game_to(source.author)
        if packages and not sees_game:
            check_has_no_game(Path(packages))
        self.hold(folder := self._cache_directory_for_bot(source))
        if self._remove_if_damaged_and_check_missing(folder, source):
            with atomic_path(folder) as draft:
                write_files(source.files, draft / FILES)
                if source.build:
                    self.say(f"Building {source.name}")
                    await self._build_and_explain_failure(
                        Program(str(draft / FILES), source.build, packages, sees_game=sees_game), source
                    )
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

    async def _ensure_packages_installed(self, requirements: Sequence[str], link: Path, source: Source) -> Path:
        """Install the requirements unless `link` points to an intact install. Return the packages' directory."""
        self.hold(link)
        self.hold(folder := link.resolve())
        if not self._remove_if_damaged_and_check_missing(folder, source):
            return folder
        self.say(f"Installing {', '.join(requirements)} for {source.name}")
        with draft_folder(self.cache) as parent:
            (draft := parent / "packages").mkdir()
            wheels = await install(requirements, draft / FILES, self.quota if source.author else None)
            self.hold(folder := cache.entry_path(self.cache, "packages", *wheels))
            if self._remove_if_damaged_and_check_missing(folder, source):
                write_listing(draft, with_hashes=False)
                move_into_place(draft, folder)
        link.unlink(missing_ok=True)
        with suppress(FileExistsError):
            link.symlink_to(folder.name)
        return folder

    def _remove_if_damaged_and_check_missing(self, folder: Path, source: Source) -> bool:
        """Delete a cache directory if it is damaged, and return whether it now has to be built."""
        if not folder.exists():  # Another process may be about to create it, so remove nothing.
            return True
        if is_intact(folder):
            return False
        if (folder / LISTING).exists():
            self.say(f"A cached file of {source.name} in {self.cache} was deleted or changed. Rebuilding it.")
        remove_tree(folder)
        return True

    async def prepare_for_here(self, source: Source) -> Program:
        """Prepare a bot, and raise `CannotRunHereError` if this machine cannot run it."""
        if reason := obstacle(program := await self.prepare(source)):
            raise CannotRunHereError(reason)
        return program

    async def require(self, source: Source, here: bool = True) -> Program:
        """Prepare a bot that the command cannot do without. On failure, raise an error that names the bot.

        With `here`, also check that this machine can run the bot. Leave that off for a bot that will run on a cluster.
        """
        try:
            return await (self.prepare_for_here if here else self.prepare)(source)
        except BuildError as error:
            kind = MachineError if isinstance(error, CannotRunHereError) else BadInputError
            raise kind(f"{source.name}: {error}") from None

    async def _build_and_explain_failure(self, program: Program, source: Source) -> None:
        if reason := obstacle(program):
            raise CannotRunHereError(reason)
        try:
            await build(program, self.sandbox, self.hidden)
        except BuildError as error:
            if isinstance(error, CannotRunHereError) or not (script := source.single_c_file):
                raise
            raise BuildError(explain_single_file_build_failure(script, source.files, str(error))) from None

    def disk_space(self, sources: Iterable[Source]) -> int:
        """Return the number of bytes that these bots and their packages take in the cache."""
        return sum(map(cache.disk_space, cache.with_packages(self.cache, map(self._cache_directory_for_bot, sources))))

    def discard(self, source: Source) -> None:
        """Remove a prepared bot from the cache, unless a process holds it."""
        cache.remove_bots(self.cache, [self._cache_directory_for_bot(source)])

    def keep_only(self, author: int, sources: Iterable[Source]) -> None:
        """Remove a competitor's bots other than `sources` from the cache, and then the packages that no bot needs."""
        cache.remove_bots(
            self.cache, set(cache.bots_by(self.cache, author)) - set(map(self._cache_directory_for_bot, sources))
        )
        cache.remove_unused_packages(self.cache)

    def _cache_directory_for_bot(self, source: Source) -> Path:
        name = "" if source.author else source.name  # A competitor's bot keeps its cache entry when it is renamed.
        contents = name, source.files_digest, *source.files, *source.dependencies
        return cache.entry_path(self.cache, cache.bot_kind(source.author), *contents)
