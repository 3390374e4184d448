"""The contest as one command uses it: its rules and limits, the preparation of bots, and the paths hidden from bots."""

import os
import re
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from arena.config.per_bot import EVERY_BOT, Grant, Param, check_params_name_bots, params_for
from arena.config.reading import Given
from arena.config.settings import RULES, RULES_AND_LIMITS, Settings, keywords_in
from arena.contest import trust
from arena.contest.stored import inherited_settings
from arena.errors import BadInputError
from arena.games.outside.base import bot_kind, house_bots
from arena.games.outside.command import CommandGame
from arena.games.registry import is_game_file
from arena.games.ruleset import Ruleset, RulesetSpec
from arena.hints import hint, setting, unknown
from arena.league.bot_refs import BotRef
from arena.league.contest import contest_file, followed_tournament, read_contest
from arena.league.database import CACHE, DATABASE, LeagueDatabase, open_if_any
from arena.league.rulesets import StoredRuleset, is_intact_copy
from arena.programs.prepare import Preparer
from arena.programs.source import Source
from arena.records import Grants, Limits, Program
from arena.referee.heat import Heat
from arena.sandbox.confinement import gaps
from arena.sandbox.machine import is_noexec, temporary_folder, warn_of_temporary_folder
from arena.sandbox.toolchains import missing_java
from arena.shipped import HOUSE_BOTS
from arena.text import name_key
from arena.workers.pool import WorkerPool, open_pool
from arena.workers.worker import cores

Say = Callable[[str], None]


class Conditions(NamedTuple):
    """The rules, limits and hidden paths that all heats of a tournament, a comparison or a check share."""

    rules: RulesetSpec
    limits: Limits
    hidden: list[str]

    def heat(self, seats: Sequence[Program], deals: Sequence[bytes]) -> Heat:
        """Return a heat in which these programs, in seat order, play these deals under the conditions."""
        return Heat(self.rules, self.limits, list(seats), list(deals), self.hidden)


@dataclass(frozen=True)
class Contest:
    """The settings in effect for one command, with methods that prepare bots and open workers under them.

    The settings are the league's stored ones, overridden by the command's file and flags. Use `open_contest` to create
    one.
    """

    folder: Path  # The league's directory, which need not exist.
    settings: Settings = Settings()  # The stored settings, overridden by `given`.
    given: Given = Given()
    private: tuple[Path, ...] = ()  # Files that no bot may read, besides the league.
    notes: tuple[str, ...] = ()  # Notes and warnings to show the user when play starts.

    @cached_property
    def ruleset(self) -> Ruleset:
        """The game's loaded rules, with its number of players and its options."""
        return self.settings.rules.load()

    @property
    def hidden(self) -> list[str]:
        """The paths that no bot may read, even if they lie within the directory of its interpreter or runtime."""
        return [str(path.resolve()) for path in (self.folder, *self.private)]

    @property
    def conditions(self) -> Conditions:
        """The rules, limits and hidden paths under which this command's games are played."""
        return Conditions(self.settings.rules, self.settings.limits, self.hidden)

    @property
    def jobs(self) -> int | None:
        """The number of workers to start, or None for the default.

        A referee program that keeps its own clock may run all its bots at once. The default is then low enough for each
        bot to have a core.
        """
        game = self.ruleset.game
        if (
            self.settings.jobs
            or self.settings.cluster
            or not (issubclass(game, CommandGame) and game.referee.has_clock)
        ):
            return self.settings.jobs
        return max(cores() // self.ruleset.players, 1)

    def check_game_runs_here(self) -> None:
        """Raise `BadInputError` if the game needs Java on this machine and no suitable Java is installed."""
        name = self.ruleset.game.name
        if bot_kind(self.ruleset.game) == "codingame" and not self.settings.cluster and (reason := missing_java()):
            raise BadInputError(f"{name} {reason}")

    def _check_house_bots_can_play_game(self, bots: Sequence[BotRef]) -> None:
        game = self.ruleset.game
        for name in (bot.name for bot in bots if not (bot.path or bot.version) and bot.name in HOUSE_BOTS):
            if name not in (able := house_bots(game)):
                advice = f"Name {able[0]}, or a bot" if able else "Leave it out, or name a bot"
                raise BadInputError(f"the house bot {name} cannot play {game.name}. {advice} that is written for it.")

    def with_bots(self, bots: Sequence[BotRef], also: Sequence[BotRef] = (), check_file: bool = False) -> "Contest":
        """Validate the bots that are to play, and return a copy of the contest that hides their files from other bots.

        Each grant and param in the flags must be for a bot in `bots` or in `also`. With `check_file`, so must those in
        the tournament file. The copy also has a warning for each bot whose grants are withheld.
        """
        self.check_game_runs_here()
        self._check_house_bots_can_play_game(bots)
        given = self.given.settings if check_file else self.given.flags
        for one in unmatched(given, [*bots, *also]):
            error = unknown("bot", one.bot, [bot.name for bot in bots])
            flag = setting("allow" if isinstance(one, Grant) else "param")
            raise BadInputError(f"{flag} is for a bot that does not play here: {error}")
        if len(bots) > 1:
            check_params_name_bots(self.settings.param)
        # On a cluster, each worker has its own environment variables.
        for bot in bots if not self.settings.cluster else ():
            check_variables(bot.name, self.grants_of(bot))
        warnings = filter(None, (trust.withheld_grants(bot, self.settings.allow) for bot in bots))
        return replace(self.hiding(bots), notes=(*self.notes, *warnings))

    def split_unnamed_params(self) -> tuple["Contest", dict[str, Any]]:
        """Return a copy of the contest without the params that name no bot, and the values of those params."""
        named = Settings({"param": tuple(one for one in self.settings.param if one.bot)})
        return replace(self, settings=self.settings | named), params_for((), self.settings.param)

    def hiding(self, bots: Sequence[BotRef]) -> "Contest":
        """Return a copy of the contest in which these bots' files are among the paths that no bot may read."""
        return replace(self, private=(*self.private, *(bot.path for bot in bots if bot.path)))

    def grants_of(self, bot: BotRef) -> frozenset[str]:
        """Return the grants, such as "network", that a bot has in this contest."""
        return trust.grants_of(bot, self.settings.allow)

    def add_params_and_grants(self, source: Source, bot: BotRef) -> Source:
        """Return a bot's source with the params and grants that the settings give that bot."""
        source = source.with_params(params_for((bot.name, bot.text), self.settings.param))
        return replace(source, grants=self.grants_of(bot))

    def source_of(self, bot: BotRef, league: LeagueDatabase | None) -> Source:
        """Load a bot's files, and return them as a source with the bot's params and grants."""
        return self.add_params_and_grants(bot.source(league, self.settings.bot_size), bot)

    def warn(self, say: Say) -> None:
        """Pass to `say` the contest's notes, and any warnings about this machine's sandbox and temporary directory."""
        if not self.settings.cluster:  # Each worker of a cluster is checked when it is admitted.
            for gap in gaps(self.settings.sandbox):
                say(f"Warning: {gap}")
            warn_of_temporary_folder(say)
        for note in self.notes:
            say(note)

    def pool(self, say: Say) -> AbstractAsyncContextManager[WorkerPool]:
        """Return an async context manager that opens the pool of workers, on this machine or on the cluster."""
        # Only a flag can allow an unsafe cluster.
        settings, unsafe = self.settings, bool(self.given.flags.unsafe_cluster)
        return open_pool(self.jobs, settings.cluster, settings.game, settings.sandbox, unsafe, say)

    @contextmanager
    def preparer(self, say: Say, temporary: bool = False) -> Iterator[Preparer]:
        """Yield a `Preparer`, which builds bots and installs their packages under the contest's settings.

        It uses the league's cache if that is writable and programs can run from it. Otherwise, or if `temporary` is
        true, it uses a temporary directory.
        """
        cache = self.folder / CACHE
        nearest = cache if cache.exists() else self.folder
        has_league = not temporary and (self.folder / DATABASE).exists()
        if has_league and is_noexec(nearest):
            say(f"Warning: {nearest} is mounted noexec, so bots are built again in the temporary directory.")
        with ExitStack() as stack:
            if not has_league or is_noexec(nearest) or not os.access(nearest, os.W_OK):
                cache = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="arena-", dir=temporary_folder())))
            preparer = Preparer(
                cache.resolve(),
                self.hidden,
                say,
                sandbox=self.settings.sandbox,
                packages=self.settings.packages,
                refusal=trust.sandbox_refusal(self.given),
                share_game=bool(self.settings.share_game),
                quota=self.settings.quota,
            )
            yield stack.enter_context(preparer.holding())


def open_contest(folder: Path, given: Given, keywords: Collection[str], follow: bool = False) -> Contest:
    """Combine the league's stored settings with those that a command was given, load the game, and return the
    `Contest`.

    `keywords` are the settings that the command takes from the league and from its file. A command that checks
    submissions passes `follow`, so that rules and limits which are not set come from the latest tournament.

    Call this in the user's own thread. A game's imports expect to run there, and Ctrl-C can stop them there.
    """
    inherited, followed, paths = Settings(), None, [given.path]
    with open_if_any(folder) as league:
        if league:
            inherited, followed = inherited_settings(league, given, follow), followed_tournament(league)
            paths += contest_file(league), _path_if_game_is_file(read_contest(league).settings.get("game", ""))
            if "game" not in given.settings.given:
                _raise_if_game_copy_is_damaged(league, Path(inherited.game))
    # The stored `also` and `top` are meant for the contest's regular tournaments.
    if given.settings.bots or given.settings.final:
        inherited = inherited.without(["also", *["top"] * bool(given.settings.bots)])
    settings = (inherited | given.file).only({*keywords, "share_game"}).with_flags(given.flags)
    # Hide the game's file too. A bot that may read the game gets a copy.
    paths.append(_path_if_game_is_file(settings.game))
    contest = Contest(folder, settings, given, tuple(filter(None, paths)))
    ruleset = StoredRuleset.unstored(contest.ruleset, settings.openings, settings.limits)
    if (
        followed
        and follow
        and inherited.only(RULES_AND_LIMITS).given
        and not _rules_and_limits_match_empty_league(contest)
    ):
        note = f"The contest's rules and limits are not set, so the check follows tournament {followed.id}: {ruleset}."
        return replace(contest, notes=(note,))
    is_chosen = follow or given.path or given.flags.only(keywords_in(RULES)).given
    if followed and not is_chosen and not followed.ruleset.is_like(ruleset):
        note = (
            f"Warning: this is the default ruleset ({contest.ruleset}), but the league last played"
            f" {followed.own_ruleset}. Give its settings, or store them with {hint('`arena contest`', '`contest`')}."
        )
        return replace(contest, notes=(note,))
    return contest


def _path_if_game_is_file(game: str) -> Path | None:
    return Path(game) if is_game_file(game) else None


def _rules_and_limits_match_empty_league(contest: Contest) -> bool:
    """Return whether the rules and limits are the same as the command would have had in an empty league."""
    own = contest.given.settings
    same_game = contest.settings.game == own.game and contest.settings.openings == own.openings
    return same_game and contest.settings.limits == own.limits and str(contest.ruleset) == str(own.rules.load())


def _raise_if_game_copy_is_damaged(league: LeagueDatabase, game: Path) -> None:
    if game.is_relative_to(league.folder) and not is_intact_copy(game):
        raise BadInputError(
            f"the league's copy of the game, {game}, was edited or deleted. Set the game again:"
            f" {hint('arena contest --game FILE', 'contest(game=FILE)')}"
        )


def unmatched(settings: Settings, bots: Sequence[BotRef]) -> list[Grant | Param]:
    """Return the grants and params in the settings that name none of these bots."""
    names = {"", *(name_key(name) for bot in bots for name in (bot.name, bot.text))}
    granted = {EVERY_BOT, *names, *(name_key(bot.version.name) for bot in bots if bot.version)}
    grants = (one for one in settings.allow if name_key(one.bot) not in granted)
    return [*grants, *(one for one in settings.param if name_key(one.bot) not in names)]


def check_variables(bot: str, grants: Collection[str]) -> None:
    """Raise `BadInputError` if an environment variable that is granted to a bot is not set."""
    for name in Grants.from_words(grants).variables:
        if name not in os.environ:
            # Do not print this name. It may be a secret value, if the user typed env:$NAME.
            if not re.fullmatch(r"[A-Z_]+\d{0,2}[A-Z_]*|[a-z_]+", name):
                raise BadInputError(f"{bot} is allowed a variable that is not set. Give its name, with no $.")
            raise BadInputError(f"{bot} is allowed a variable that is not set. Set it first: export {name}=...")
