"""Prepare a tournament's bots. A bot that cannot play is left out with a warning, so that the others still play."""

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

# Reasons shown to a competitor whose bot is left out. The organiser's warning can name files on the machine, so the
# competitor does not see that warning.
_NOT_YOUR_FAULT_ADVICE = "That is not your bot's fault. Tell the organiser."
_PROGRAM_MISSING_REASON = (
    f"The server lacks a program that it needs, such as its interpreter or compiler. {_NOT_YOUR_FAULT_ADVICE}"
)
_INDEX_DOWN_REASON = "Its packages could not be installed, because the package index is down. It will be tried again."
_NO_MEMORY_REASON = f"The server ran out of memory while it played. {_NOT_YOUR_FAULT_ADVICE}"
_FILES_UNREADABLE_REASON = (
    "The server cannot read its stored files or its settings. Upload it again, or tell the organiser."
)
_GAME_NOT_SHARED_REASON = (
    "It imports arena.games, and the game's code is no longer shared. Upload a version that does not need it."
)
_GRANT_MISSING_REASON = (
    "It last played with a permission, such as the network, that it no longer has. Ask the organiser."
)


class Admission:
    """Prepares the bots of a tournament, and keeps track of those that are left out.

    The reason is stored for the bot's competitor only if `tells_competitors` is true, because an organiser's experiment
    need not alarm the competitors.
    """

    def __init__(self, preparer: Preparer, pool: WorkerPool, game: str, tells_competitors: bool = True) -> None:
        self._tells_competitors = tells_competitors
        self._preparer = preparer
        self._pool = pool
        self._game = game
        self.left_out: dict[str, str] = {}  # The reason by bot name, worded for the bot's competitor.
        self._barred_names: set[str] = set()
        # The class of error to raise if the tournament cannot go on. It is set once a bot is left out for a reason
        # other than a defect of its own.
        self._error_class: type[Exception] | None = None

    async def admit(self, name: str, source: Callable[[], Source], insist: bool = False) -> Program | None:
        """Prepare a bot and return its program. If the bot cannot play, warn and return None.

        With `insist`, a defect in the bot itself raises `BadInputError` instead.
        """
        if name in self._barred_names:
            return None
        try:
            program = await self._preparer.prepare(read := source())
            if obstacle := await self._pool.obstacle(program):
                raise CannotRunHereError(obstacle)
        except (CannotRunHereError, PackageIndexError) as error:
            self._error_class = MachineError
            self._leave_out_with_warning(
                name, error, _INDEX_DOWN_REASON if isinstance(error, PackageIndexError) else _PROGRAM_MISSING_REASON
            )
        except (BuildError, BadInputError) as error:
            if insist:
                raise BadInputError(f"{name}: {error}" if isinstance(error, BuildError) else str(error)) from None
            self._leave_out_with_warning(
                name,
                error,
                f"It could not be prepared to run: {error}"
                if isinstance(error, BuildError)
                else _FILES_UNREADABLE_REASON,
            )
        else:
            return program if self._check_access_to_game_code(name, read, program) else None
        return None

    def bar(self, name: str, reason: MachineError) -> None:
        """Leave a bot out for the rest of this run, because the machine keeps running out of memory while it plays."""
        self._barred_names.add(name)
        self._error_class = MachineError
        self._leave_out_with_warning(name, reason, _NO_MEMORY_REASON)

    def _check_access_to_game_code(self, name: str, source: Source, program: Program) -> bool:
        """Return whether a bot can still load the game's code, or does not need to. Otherwise leave the bot out.

        A bot may need the code if it imports `arena.games` and the code was shared when it passed its check.
        """
        if program.sees_game or is_public_game(self._game) or not (source.saw_game and loads_games(source)):
            return True
        self._error_class = self._error_class or BadInputError
        share = hint("`arena contest --share-game`", "`contest(share_game=True)`")
        self._leave_out_with_warning(
            name,
            f"it imports arena.games, and the game's code is no longer shared. Share it with {share}, or submit the bot"
            " again to check that it can play without that code.",
            _GAME_NOT_SHARED_REASON,
        )
        return False

    def has_its_grants(self, league: LeagueDatabase, bot: str, source: Source) -> bool:
        """Return whether a version still has every grant that it last played with.

        If it lacks one, leave it out with a warning, because it would fail in every game.
        """
        if bot in HOUSE_BOTS or NO_GRANTS in source.grants:
            return True
        lacking = last_grants(league, bot, source.files_digest) - source.grants
        if not self._preparer.sandbox:
            lacking -= {"processes", "network"}
        if lacking:
            self._error_class = self._error_class or BadInputError
            words = ",".join(sorted(lacking))
            self._leave_out_with_warning(
                source.name,
                f"it last played with a grant that it lacks now. To restore the grant, give"
                f" {setting('allow', f'{bot}={words}')}. To run the bot with no grants, give"
                f" {setting('allow', f'{bot}={NO_GRANTS}')}.",
                _GRANT_MISSING_REASON,
            )
        return not lacking

    def tell_competitor(self, league: LeagueDatabase, name: str, version: Version | None) -> None:
        """Store why a competitor's bot was left out, for their Submit page. Clear it if the bot was admitted."""
        if self._tells_competitors and version and version.owner and name in (version.name, version.label):
            set_left_out(league, version.id, self.left_out.get(name))

    def _leave_out_with_warning(self, name: str, reason: object, for_competitor: str) -> None:
        if name not in self.left_out:
            self.left_out[name] = for_competitor
            for line in f"Warning: a bot is left out, but gets no fault. {name}: {reason}".split("\n"):
                self._preparer.say(line)

    def raise_if_working_bot_left_out(self) -> None:
        """Raise an error if any bot was left out for a reason other than a defect of its own.

        Call this for a tournament, such as a final, in which being left out would cost a bot its place.
        """
        if self._error_class:
            raise self._error_class("this tournament needs all its bots, and one cannot play. See the warning above.")

    def too_few_bots_error(self) -> Exception:
        """Return the error to raise when too few bots can play for the tournament to run."""
        where = " on this machine" * (self._error_class is MachineError)
        return (self._error_class or BadInputError)(
            f"too few bots can run{where}. See the warnings above, or add bots."
        )
