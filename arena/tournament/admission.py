"""Preparing a tournament's bots. A bot that cannot play is left out with a warning, so that the others still play."""

from collections.abc import Callable

from arena.config.per_bot import NO_GRANTS
from arena.errors import BadInputError
from arena.games.registry import is_public_game
from arena.hints import hint, setting
from arena.league.bots import Version, set_left_out
from arena.league.database import LeagueDatabase
from arena.league.tournaments import last_grants
from arena.programs.errors import BuildError, CannotRunHereError, PackageIndexError
from arena.programs.imports import loads_games
from arena.programs.prepare import Preparer
from arena.programs.source import Source
from arena.records import Program
from arena.sandbox.errors import MachineError
from arena.shipped import HOUSE_BOTS
from arena.workers.pool import WorkerPool

# What a competitor is told. The organiser's warning can name the machine's files, so it is not passed on.
_NOT_YOUR_FAULT = "That is not your bot's fault. Tell the organiser."
_CANNOT_RUN = f"The server lacks a program that it needs, such as its interpreter or compiler. {_NOT_YOUR_FAULT}"
_INDEX_DOWN = "Its packages could not be installed, because the package index is down. It will be tried again."
_NO_MEMORY = f"The server ran out of memory while it played. {_NOT_YOUR_FAULT}"
_UNREADABLE = "The server cannot read its stored files or its settings. Upload it again, or tell the organiser."
_NO_GAME = "It imports arena.games, and the game's code is no longer shared. Upload a version that plays without."
_NO_GRANT = "It last played with a permission, such as the network, that it no longer has. Ask the organiser."


class Admission:
    """Competitors are told that a bot was left out only if `tells_competitors`: a trial run need not alarm them."""

    def __init__(self, preparer: Preparer, pool: WorkerPool, game: str, tells_competitors: bool = True) -> None:
        self._tells_competitors = tells_competitors
        self._preparer = preparer
        self._pool = pool
        self._game = game
        self.left_out: dict[str, str] = {}  # By name: the reason, worded for the bot's competitor.
        self._barred: set[str] = set()
        self._error_class: type[Exception] | None = None  # Set once a bot is left out through no defect of its own.

    async def admit(self, name: str, source: Callable[[], Source], insist: bool = False) -> Program | None:
        """Prepare a bot, or return None. With `insist`, a defect of the bot itself is an error."""
        if name in self._barred:
            return None
        try:
            program = await self._preparer.prepare(read := source())
            if obstacle := await self._pool.obstacle(program):
                raise CannotRunHereError(obstacle)
        except (CannotRunHereError, PackageIndexError) as error:
            self._error_class = MachineError
            self._leave_out(name, error, _INDEX_DOWN if isinstance(error, PackageIndexError) else _CANNOT_RUN)
        except (BuildError, BadInputError) as error:
            if insist:
                raise BadInputError(f"{name}: {error}" if isinstance(error, BuildError) else str(error)) from None
            self._leave_out(
                name, error, f"It cannot be made ready: {error}" if isinstance(error, BuildError) else _UNREADABLE
            )
        else:
            return program if self._has_the_game(name, read, program) else None
        return None

    def bar(self, name: str, reason: MachineError) -> None:
        """Leave out, for the rest of this run, a bot that the machine has failed again and again."""
        self._barred.add(name)
        self._error_class = MachineError
        self._leave_out(name, reason, _NO_MEMORY)

    def _has_the_game(self, name: str, source: Source, program: Program) -> bool:
        """Leave out a bot that passed its check with the game's code, may need it, and is now refused it."""
        if program.sees_game or is_public_game(self._game) or not (source.saw_game and loads_games(source)):
            return True
        self._error_class = self._error_class or BadInputError
        share = hint("`arena contest --share-game`", "`contest(share_game=True)`")
        self._leave_out(
            name,
            f"it imports arena.games, and the game's code is no longer shared. Share it with {share}, or submit the bot"
            " again to check that it plays without.",
            _NO_GAME,
        )
        return False

    def has_its_grants(self, league: LeagueDatabase, bot: str, source: Source) -> bool:
        """Leave out a version that lacks a grant that it last played with, because it would fail in every game."""
        if bot in HOUSE_BOTS or NO_GRANTS in source.grants:
            return True
        lacking = last_grants(league, bot, source.files_digest) - source.grants
        if not self._preparer.sandbox:
            lacking -= {"processes", "network"}
        if lacking:
            self._error_class = self._error_class or BadInputError
            words = ",".join(sorted(lacking))
            self._leave_out(
                source.name,
                f"it last played with a grant that it lacks now. Give {setting('allow', f'{bot}={words}')}, or to play"
                f" it without any, {setting('allow', f'{bot}={NO_GRANTS}')}.",
                _NO_GRANT,
            )
        return not lacking

    def tell_competitor(self, league: LeagueDatabase, name: str, version: Version | None) -> None:
        """Store why a competitor's bot was left out, for their Submit page, or that it was not."""
        if self._tells_competitors and version and version.owner and name in (version.name, version.label):
            set_left_out(league, version.id, self.left_out.get(name))

    def _leave_out(self, name: str, reason: object, for_competitor: str) -> None:
        if name not in self.left_out:
            self.left_out[name] = for_competitor
            for line in f"Warning: a bot is left out, with no fault. {name}: {reason}".split("\n"):
                self._preparer.say(line)

    def require_every_sound_bot(self) -> None:
        """Stop a tournament in which being left out would cost a bot its place."""
        if self._error_class:
            raise self._error_class("this tournament needs all its bots, and one cannot play. See the warning above.")

    def too_few(self) -> Exception:
        where = " on this machine" * (self._error_class is MachineError)
        return (self._error_class or BadInputError)(
            f"too few bots can run{where}. See the warnings above, or add bots."
        )
