"""`arena run`."""

import signal
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import click
import trio

from arena.cli import INTERRUPTED
from arena.cli.flags import definition, league_flag, setting_flags
from arena.cli.progress import showing_progress
from arena.config.settings import SETTINGS
from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.league.bots import stored_source
from arena.league.database import LeagueDatabase
from arena.league.results import ResultStore
from arena.league.tournaments import StoredTournament, all_tournaments, entries, find_tournament
from arena.reports.faults import fault_report
from arena.reports.standings import format_standings
from arena.sandbox.confinement import gaps
from arena.standings.compute import league_standings
from arena.text import counted, long_time
from arena.tournament.conditions import hidden_paths, preparer_for, ready_to_run, say
from arena.tournament.opening import Request, open_tournament, request
from arena.tournament.runner import Runner, Tournament
from arena.workers.pool import open_pool

_GUESSABLE = "The seed was given, so a bot could have known the cards. That is for testing only."


@click.command("run")
@click.argument("arguments", metavar="[FILE.toml] [BOT]...", nargs=-1)
@setting_flags(*SETTINGS)
@click.option("--new", is_flag=True, help="Start afresh, and do not resume an interrupted tournament.")
@click.option("--same-rules", is_flag=True, help="The game's file has changed, but rate it with its earlier results.")
@league_flag
def command(arguments: tuple[str, ...], new: bool, same_rules: bool, folder: Path, **flags: Any) -> None:
    """Play a round-robin, then print its standings.

    A BOT is a path, NAME=PATH, a submitted name, or a house bot: random, greedy, tactician or search. With no BOT,
    the field is that of the file, or else every submitted bot. After an interruption the same command resumes.
    """
    files = [Path(text) for text in arguments if text.lower().endswith(".toml")]
    if len(files) > 1:
        raise BadInputError(f"{files[0]} and {files[1]} are both tournament files. Give one.")
    file = files[0] if files else None
    config = definition(flags, file, [text for text in arguments if not text.lower().endswith(".toml")])
    wanted = request(config, folder, new, same_rules)
    hidden = hidden_paths(folder, file, *(bot.path for bot in wanted.field))
    finished, number = trio.run(_run, config, wanted, folder, hidden)

    with LeagueDatabase(folder) as league:
        tournament = find_tournament(league, number)
        same_ruleset = all_tournaments(league, "ruleset = ?", tournament.ruleset.id)
        click.echo(format_standings(league_standings(league, same_ruleset), "table", details=False), nl=False)
        if report := fault_report(league, number):
            click.echo("\n" + report, nl=False)
    if not finished:
        say(
            f"Interrupted after {counted(tournament.games, 'game')}. The same command resumes{', without --new' * new}."
        )
        raise click.exceptions.Exit(INTERRUPTED)


async def _run(config: TournamentConfig, wanted: Request, folder: Path, hidden: list[str]) -> tuple[bool, int]:
    """Whether the tournament finished, and its id."""
    async with open_pool(config["jobs"], config["cluster"], config["sandbox"], say) as pool:
        with LeagueDatabase(folder, create=True) as league, league.running():
            preparer = preparer_for(league.cache, config, hidden)
            stored = open_tournament(league, wanted, lambda source: ready_to_run(preparer, source), say)
            programs = [
                ready_to_run(preparer, stored_source(league, one.version)) for one in entries(league, stored.id)
            ]
            store = ResultStore(league, stored, stored.rules.load().game.version)
            warnings = [*gaps(stored.limits.sandbox), *([_GUESSABLE] if config["seed"] else [])]
            store.warn(warnings)
            _announce(stored, len(programs), pool.size, warnings)
            tournament = Tournament(stored.rules, stored.limits, programs, store.seed, stored.deadline, hidden)
            withdrawn = store.withdrawn
            began = time.monotonic()
            with showing_progress() as show:

                def on_progress() -> None:
                    show(find_tournament(league, stored.id))
                    for name in sorted(store.withdrawn - withdrawn):
                        withdrawn.add(name)
                        say(f"{name} keeps failing, and is withdrawn.")

                finished = await _until_signalled(Runner(tournament, store, pool, on_progress))
            if finished:
                store.finish()
                games = find_tournament(league, stored.id).games - stored.games
                played = counted(games, "more game" if stored.games else "game")
                say(f"Finished: {played} in {long_time(time.monotonic() - began)}.")
            if store.repeats:
                say(f"The league already had {counted(store.repeats, 'game')} of this seed, and kept them once.")
            return finished, stored.id


async def _until_signalled(runner: Runner) -> bool:
    """Whether it ran to its end. Later signals do nothing, so that a second Ctrl-C cannot break the tidying up."""
    token, scope = trio.lowlevel.current_trio_token(), trio.CancelScope()

    def stop(*_: object) -> None:
        with suppress(trio.RunFinishedError):
            token.run_sync_soon(scope.cancel)

    # A hang-up counts too, unless it is ignored, as under nohup.
    hang_up = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    for number in (signal.SIGINT, signal.SIGTERM, *hang_up):
        signal.signal(number, stop)
    with scope:
        await runner.run()
    return not scope.cancelled_caught


def _announce(tournament: StoredTournament, bots: int, workers: int, warnings: list[str]) -> None:
    verb = f"Resuming, after {counted(tournament.games, 'game')}, tournament" if tournament.games else "Tournament"
    until = f", until {datetime.fromtimestamp(tournament.deadline):%H:%M:%S}" if tournament.deadline else ""
    say(f"{verb} {tournament.id}: {tournament.ruleset}; {counted(bots, 'bot')} on {counted(workers, 'worker')}{until}.")
    for warning in warnings:
        say(f"Warning: {warning}")
