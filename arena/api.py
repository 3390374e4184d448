"""The public Python interface. docs/python.md describes it, and the commands call it.

Each call imports what it needs, so that a short command does not wait for Trio, NumPy or Jinja.
"""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from inspect import iscoroutinefunction
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, Unpack, cast, get_args

from arena.config.keywords import AnyPath, BotKeywords, CompareKeywords, RunKeywords, SelectionKeywords, TurnKeywords
from arena.config.reading import TournamentFile, bot_texts, configure, one_or_many, path_of, read_number
from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.hints import match_name, setting
from arena.league import rulings
from arena.league.database import LeagueDatabase
from arena.programs.source import Source
from arena.standings.selection import read_rank_by, read_selection, select
from arena.tournament.progress import Progress, Tell, notes_to

if TYPE_CHECKING:
    from arena.coursework.results import ClassReport
    from arena.site.publish import PublishedSite
    from arena.standings.games import ListedGame
    from arena.standings.table import Standings
    from arena.tournament.verdict import Comparison
    from arena.workbench.submission import Submission
    from arena.workbench.turns import Decision

T = TypeVar("T")
Bots = AnyPath | Iterable[AnyPath]
OnProgress = Callable[[Progress], object] | None
AnchorGiven = Mapping[str, float] | Iterable[str] | str | None


class League:
    """A folder with a competition's bots and results. The first submission or tournament makes it.

    The object holds nothing open, so any thread may use it.
    """

    def __init__(self, folder: AnyPath = "league") -> None:
        self._folder = path_of(folder, "a league").absolute()

    def __repr__(self) -> str:
        return f"League({str(self.folder)!r})"

    @property
    def folder(self) -> Path:
        return self._folder

    def submit(
        self,
        bot: AnyPath | Source,
        *,
        name: str | None = None,
        competitor: str | None = None,
        force: bool = False,
        file: TournamentFile | None = None,
        progress: OnProgress = None,
        **settings: Unpack[BotKeywords],
    ) -> Submission:
        """Check a script, a folder or a zip, and enter it if it passes or with `force`."""
        from arena.workbench.submission import bots_in, for_competitor, read_bot, submit

        config, owner = self._for_checks(settings, file, progress), _name("competitor", competitor)
        if not isinstance(bot, Source):
            paths = bots_in([path_of(bot, "a bot to submit")], name=name)
            if len(paths) > 1:
                raise BadInputError(f"{bot} holds {len(paths)} bots. Give it to `submit_all`.")
            bot = read_bot(paths[0], config.bot_size, name)
        if owner is not None and name is None:
            bot = for_competitor(bot, owner, self.folder)
        return _wait_for(config, lambda tell: submit(bot, owner, force, config, self.folder, notes_to(tell)), progress)

    def submit_all(
        self,
        bots: Bots,
        *,
        each: bool = False,
        competitor: str | None = None,
        force: bool = False,
        file: TournamentFile | None = None,
        progress: OnProgress = None,
        **settings: Unpack[BotKeywords],
    ) -> list[Submission]:
        """Submit several bots, or a folder of them. One that fails or cannot be read stops no other."""
        from arena.workbench.submission import submit_all

        config = self._for_checks(settings, file, progress)
        paths = [path_of(bot, "a bot to submit") for bot in one_or_many(bots)]
        work = partial(submit_all, paths, each, _name("competitor", competitor), force, config, self.folder)
        return _wait_for(config, lambda tell: work(notes_to(tell)), progress)

    def submit_class(
        self,
        export: AnyPath,
        system: str,
        *,
        roster: AnyPath | None = None,
        force: bool = False,
        file: TournamentFile | None = None,
        progress: OnProgress = None,
        **settings: Unpack[BotKeywords],
    ) -> ClassReport:
        """Submit one bot for each student of an export from "canvas", "moodle" or "classroom", zipped or not."""
        from arena.coursework.submit import submit_class

        config = self._for_checks(settings, file, progress)
        names = None if roster is None else path_of(roster, "a roster")
        work = partial(submit_class, path_of(export, "an export"), system, names, force, config, self.folder)
        return _wait_for(config, lambda tell: work(notes_to(tell)), progress)

    def _for_checks(self, settings: BotKeywords, file: TournamentFile | None, progress: OnProgress) -> TournamentConfig:
        from arena.workbench.check_config import submission_config

        config, note = submission_config(self.folder, configure(settings, file, allowed=BotKeywords))
        if note:
            notes_to(_listener(progress))(note)
        return config

    def run(
        self,
        bots: Bots = (),
        *,
        file: TournamentFile | None = None,
        new: bool = False,
        same_rules: bool = False,
        progress: OnProgress = None,
        **settings: Unpack[RunKeywords],
    ) -> Standings:
        """Play a tournament, and return the standings in which it counts. If interrupted, the same call resumes."""
        from arena.tournament.run import run_tournament

        config = configure(settings, file, bots)
        return _wait_for(config, lambda tell: run_tournament(self.folder, config, new, same_rules, tell), progress)

    async def run_async(
        self,
        bots: Bots = (),
        *,
        file: TournamentFile | None = None,
        new: bool = False,
        same_rules: bool = False,
        progress: OnProgress = None,
        **settings: Unpack[RunKeywords],
    ) -> Standings:
        """`run`, for Trio. Cancelling it is an interruption."""
        from trio.lowlevel import in_trio_task

        from arena.blocking import ungrouped
        from arena.tournament.run import run_tournament

        if not in_trio_task():
            raise RuntimeError("`run_async` is for Trio. Under asyncio, use: await asyncio.to_thread(league.run, ...)")
        config = configure(settings, file, bots)
        with ungrouped():
            return await run_tournament(self.folder, config, new, same_rules, _listener(progress))

    def standings(
        self,
        *,
        tournament: int | None = None,
        since: date | str | None = None,
        through: date | str | None = None,
        anchor: AnchorGiven = None,
        all_versions: bool = False,
        rank_by: str | None = None,
        where: Mapping[str, object] | Iterable[str] | None = None,
        by: str | None = None,
        beats: str | None = None,
        min_games: int | None = None,
        **settings: Unpack[SelectionKeywords],
    ) -> Standings:
        """The ratings, by default over all tournaments of the latest one's ruleset. It works during a run too.

        `rank_by` is "place" or "score". `where` keeps the deals in all of whose games these stats have these values.
        `by="competitor"` makes a grade sheet, and `beats` names a bot with which each row is compared. Bots with
        fewer than `min_games` are not listed.
        """
        from arena.standings.anchors import read_anchors
        from arena.standings.grade_sheet import grade_sheet
        from arena.standings.options import TableOptions, read_by, read_min_games
        from arena.standings.season import season_standings, tournament_standings
        from arena.standings.where import read_where

        wanted, fixed = read_selection(tournament, since, through, settings), read_anchors(anchor)
        by_competitor = read_by(by, all_versions)
        options = TableOptions(
            fixed,
            read_rank_by(rank_by),
            all_versions,
            read_where(where),
            by_competitor,
            _name("beats", beats),
            min_games=read_min_games(min_games),
        )
        with LeagueDatabase(self.folder) as league, league.reading():
            chosen = select(league, wanted)
            if tournament is None:
                table = season_standings(league, chosen, options)
            else:
                table = tournament_standings(league, chosen[0], options)
            return grade_sheet(league, table, beats is not None) if by_competitor else table

    def games(
        self,
        *,
        tournament: int | None = None,
        since: date | str | None = None,
        through: date | str | None = None,
        bot: str | None = None,
        faults: bool = False,
        **settings: Unpack[SelectionKeywords],
    ) -> Iterator[ListedGame]:
        """The games, rated or not, of the tournaments that `standings` would rate. They are read one by one."""
        from arena.standings.games import list_games

        return list_games(self.folder, read_selection(tournament, since, through, settings), bot, bool(faults))

    def turns(
        self,
        game: int | AnyPath | None = None,
        *,
        tournament: int | None = None,
        since: date | str | None = None,
        through: date | str | None = None,
        bot: str | None = None,
        faults: bool = False,
        progress: OnProgress = None,
        **settings: Unpack[TurnKeywords],
    ) -> Iterator[Decision]:
        """Each decision, with what its seat saw: of the game with this id, or else of all that `games` would list.

        They are worked out one by one. `progress` is told of games that are left out.
        """
        from arena.workbench.turns import list_turns, turns_of_game

        if game is None or (isinstance(game, str | PathLike) and not re.fullmatch(r"\s*[#-]?\d+\s*", str(game))):
            wanted = read_selection(tournament, since, through, {**settings, "game": game})
            return list_turns(self.folder, wanted, bot, bool(faults), notes_to(_listener(progress)))
        if faults or any(value is not None for value in (tournament, since, through, bot, *settings.values())):
            raise BadInputError("a game's id chooses one game. Leave out the other arguments, or the id.")
        return turns_of_game(self.folder, str(game))

    def publish(
        self,
        folder: AnyPath,
        *,
        title: str = "Arena",
        anchor: AnchorGiven = None,
        rank_by: str | None = None,
        closes: datetime | str | None = None,
        freeze: datetime | str | None = None,
        min_games: int | None = None,
    ) -> PublishedSite:
        """Write the static site. Publishing again changes only files that Arena wrote.

        It names the time at which uploads close, and shows no tournament that began after `freeze`.
        """
        from arena.site.options import read_site_options
        from arena.site.publish import publish

        options = read_site_options(title, anchor, rank_by, closes, freeze, min_games)
        return publish(self.folder, path_of(folder, "a site"), options)

    def void(self, tournament: int, *, undo: bool = False) -> bool:
        """Leave a tournament out of the standings. Returns whether that changed anything."""
        with LeagueDatabase(self.folder) as league:
            return rulings.void(league, tournament, bool(undo))

    def disqualify(self, bot: str, *, undo: bool = False) -> bool:
        """Leave out a bot, and every deal in which it sat. Returns whether that changed anything."""
        with LeagueDatabase(self.folder) as league:
            return rulings.disqualify(league, str(bot), bool(undo))

    def rename(self, old: str, new: str) -> None:
        """Give a bot another name."""
        with LeagueDatabase(self.folder) as league:
            rulings.rename(league, str(old), str(new))

    def forget(self, competitor: str) -> None:
        """Erase a competitor's name, files and logs. It does not ask, and cannot be undone."""
        from arena.league.forgetting import forget

        with LeagueDatabase(self.folder) as league:
            forget(league, str(competitor))

    def backup(self, folder: AnyPath) -> None:
        """Copy the league into a new folder. It works during a run too."""
        from arena.league.backup import back_up

        with LeagueDatabase(self.folder) as league:
            back_up(league, path_of(folder, "a backup"))


def compare(
    a: AnyPath,
    b: AnyPath,
    *,
    against: Bots = (),
    alpha: float = 0.05,
    margin: float | None = None,
    require: str | None = None,
    league: League | AnyPath = "league",
    file: TournamentFile | None = None,
    progress: OnProgress = None,
    **settings: Unpack[CompareKeywords],
) -> Comparison:
    """Play paired deals until it is clear whether A or B is the better, as the game ranks. Nothing is recorded.

    `league` is where submitted names are looked up, and need not exist.
    """
    from arena.tournament.compare import compare_bots
    from arena.tournament.verdict import Requirement

    config = configure(settings, configure({}, file).uncapped(), allowed=CompareKeywords)
    folder = (league if isinstance(league, League) else League(league)).folder
    pair, opponents = bot_texts([a, b]), bot_texts(against)
    alpha, margin = read_number("alpha", alpha), None if margin is None else read_number("margin", margin)
    goal = None if require is None else cast(Requirement, match_name("requirement", require, get_args(Requirement)))
    return _wait_for(config, partial(compare_bots, pair, opponents, alpha, margin, goal, config, folder), progress)


def rate(
    results: AnyPath,
    *,
    prior: float = 1.0,
    anchor: AnchorGiven = None,
    columns: Mapping[str, str] | Iterable[str] | str | None = None,
    min_games: int | None = None,
) -> Standings:
    """Rate a CSV, JSON or PGN file of results from elsewhere. `prior` is a number of drawn games for each player.

    `columns` has the name of each role's column, where the layout is not a known one.
    """
    from arena.results_files.layouts import read_columns
    from arena.results_files.reading import read_results
    from arena.standings.anchors import read_anchors
    from arena.standings.options import read_min_games
    from arena.standings.outside import outside_standings

    options = read_number("prior", prior), read_anchors(anchor), read_min_games(min_games)
    return outside_standings(read_results(path_of(results, "a file of results"), read_columns(columns)), *options)


def _name(keyword: str, given: object) -> str | None:
    if given is not None and not isinstance(given, str):
        raise BadInputError(f"{setting(keyword)} takes a name, not {given!r:.80}.")
    return given


def _listener(progress: OnProgress) -> Tell:
    if progress is not None and (not callable(progress) or iscoroutinefunction(progress)):
        raise BadInputError(f"`progress` takes a plain function, such as print, not {progress!r:.80}.")
    return progress or (lambda _: None)


def _wait_for(config: TournamentConfig, work: Callable[[Tell], Awaitable[T]], progress: OnProgress) -> T:
    from arena.blocking import run_blocking

    # A game's file is loaded in the caller's thread, where its imports expect to be and where Ctrl-C can stop them.
    # The work says what is wrong with it, if it needs it: a tournament that resumes does not.
    with suppress(BadInputError):
        config.rules.load()
    return run_blocking(work, _listener(progress))
