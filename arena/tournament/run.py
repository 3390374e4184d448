"""Running a tournament, from the request to its standings."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import trio

from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.league.bots import stored_source
from arena.league.database import LeagueDatabase
from arena.league.results import ResultStore
from arena.league.tournaments import StoredTournament, entries, find_tournament, tournaments_of
from arena.programs.prepare import Preparer
from arena.sandbox.confinement import gaps
from arena.standings.compute import league_standings
from arena.standings.table import Standings
from arena.text import counted, long_time
from arena.tournament.conditions import Conditions, hidden_paths
from arena.tournament.opening import check_request, open_tournament
from arena.tournament.progress import Tell, notes_to, progress_of
from arena.tournament.round_robin import RoundRobin
from arena.tournament.runner import Runner
from arena.workers.pool import WorkerPool, open_pool

_GUESSABLE = "The seed was given, so a bot could have known the cards. That is for testing only."


async def run_tournament(folder: Path, config: TournamentConfig, new: bool, same_rules: bool, tell: Tell) -> Standings:
    """Returns the standings over all tournaments of its ruleset. If it is cancelled, the same request resumes it."""
    say, left_out = notes_to(tell), []

    def leave_out(bot: str, error: BadInputError) -> None:
        say(f"Warning: a bot is left out. {error}")
        left_out.append(f"{bot} was left out of this tournament, as it could not be made ready to run.")

    wanted = check_request(config, folder, new, same_rules)
    hidden = hidden_paths(folder, config.file, *(bot.path for bot in wanted.field))
    async with open_pool(config.jobs, config.cluster, config.sandbox, say) as pool:
        with LeagueDatabase(folder, create=True) as league, league.running():
            preparer = Preparer(league.cache, config, hidden, say)
            stored = await open_tournament(league, wanted, preparer, leave_out)
            warnings = [*gaps(stored.limits.sandbox), *([_GUESSABLE] if config.seed else [])]
            await _play(league, stored, preparer, Conditions(stored.rules, stored.limits, hidden), warnings, pool, tell)
    standings = await trio.to_thread.run_sync(_standings, folder, stored.ruleset.id)
    return replace(standings, notes=[*standings.notes, *left_out])


async def _play(
    league: LeagueDatabase,
    stored: StoredTournament,
    preparer: Preparer,
    conditions: Conditions,
    warnings: list[str],
    pool: WorkerPool,
    tell: Tell,
) -> None:
    say = notes_to(tell)
    programs = [await preparer.require(stored_source(league, one.version)) for one in entries(league, stored.id)]
    store = ResultStore(league, stored, stored.rules.load().game.version)
    store.warn(warnings)
    _announce(stored, len(programs), pool.size, warnings, say)
    plan = RoundRobin(store, stored.ruleset.players, say, lambda: tell(progress_of(find_tournament(league, stored.id))))
    began = time.monotonic()
    await Runner(plan, conditions, programs, stored.deadline, pool).run()
    store.finish()
    played = counted(find_tournament(league, stored.id).games - stored.games, "more game" if stored.games else "game")
    say(f"Finished: {played} in {long_time(time.monotonic() - began)}.")
    if store.repeats:
        say(f"The league already had {counted(store.repeats, 'game')} of this seed, and kept them once.")


def _standings(folder: Path, ruleset: int) -> Standings:
    with LeagueDatabase(folder) as league:
        return league_standings(league, tournaments_of(league, ruleset))


def _announce(
    tournament: StoredTournament, bots: int, workers: int, warnings: list[str], say: Callable[[str], None]
) -> None:
    verb = f"Resuming, after {counted(tournament.games, 'game')}, tournament" if tournament.games else "Tournament"
    until = f", until {datetime.fromtimestamp(tournament.deadline):%H:%M:%S}" if tournament.deadline else ""
    say(f"{verb} {tournament.id}: {tournament.ruleset}; {counted(bots, 'bot')} on {counted(workers, 'worker')}{until}.")
    for warning in warnings:
        say(f"Warning: {warning}")
