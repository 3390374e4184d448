"""Benchmarks of tournaments among bots that start slowly, think for a long time or leak memory."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click
import psutil

from arena import League
from arena.league.database import LeagueDatabase
from arena.league.tournaments import all_tournaments
from arena.standings.tally import tally
from scripts.bench.running import CORES, measure_command, start, temporary_directory
from scripts.local_server import ARENA

_BOTS_IN_FIELD = 12
_SLOW_BOT_SOURCE_TEMPLATE = """
import time
from arena_protocol import play

def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass

held = [b"x" * {holds}]
work({start})

def choose(turn):
    if not turn.memory:
        turn.memory["begun"] = held.append(b"x" * {leaks})
    work({move})
    return turn.rng.choice(turn.legal)

play(choose, games={games})
"""


class _TournamentMeasurements(NamedTuple):
    """The measurements of one tournament: the share of time that bots spent thinking, and how evenly they played."""

    thinking: float  # The thinking time in rated games, as a share of all cores' time while the command ran.
    min_games: int  # The smallest number of rated games of any bot.
    max_games: int
    unrated: int

    def __str__(self) -> str:
        spread = f"{self.max_games / self.min_games - 1:.0%}" if self.min_games else "some have none"
        games = f"{self.min_games:,} to {self.max_games:,} games for each bot ({spread}), {self.unrated} unrated"
        return f"thinking {self.thinking:.1%}; {games}"


def _write_slow_bot_script(
    folder: Path, name: str, start: float = 0, move: float = 0, holds: int = 0, leaks: int = 0, games: int = 1
) -> Path:
    (script := folder / f"{name}.py").write_text(
        _SLOW_BOT_SOURCE_TEMPLATE.format(start=start, move=move, holds=holds, leaks=leaks, games=games)
    )
    return script


def _format_bot_arguments(scripts: list[Path]) -> list[str]:
    return [f"bot{place:02}={script}" for place, script in enumerate(scripts)]


def _run_and_measure_tournament(folder: Path, scripts: list[Path], seconds: float) -> _TournamentMeasurements:
    spent = measure_command(
        [*ARENA, "run", *_format_bot_arguments(scripts), "--for", seconds, "--league", folder / "league"]
    )
    with LeagueDatabase(folder / "league") as league, league.reading():
        (tournament,) = all_tournaments(league)
        rated = tally(league, [tournament])
    unrated = tournament.games - rated.played
    share = rated.seconds.sum() / (spent.seconds * len(CORES))
    return _TournamentMeasurements(share, int(rated.games.min()), int(rated.games.max()), unrated)


def thinking_share(start: float, move: float, seconds: float) -> float:
    """Run a tournament of twelve bots, and return the share of the cores' time that the bots spent thinking.

    Each bot takes `start` seconds to start, and `move` seconds for a move.
    """
    with temporary_directory() as folder:
        return _run_and_measure_tournament(
            folder, [_write_slow_bot_script(folder, "heavy", start, move)] * _BOTS_IN_FIELD, seconds
        ).thinking


@click.command()
@click.option("--seconds", default=(120.0, 300.0), multiple=True, show_default=True)
def night(seconds: tuple[float, ...]) -> None:
    """Measure thinking time and fairness in a tournament of twelve bots that take 1 s to start and 2 ms for a move."""
    for length in seconds:
        with temporary_directory() as folder:
            measured = _run_and_measure_tournament(
                folder, [_write_slow_bot_script(folder, "heavy", 1, 0.002)] * _BOTS_IN_FIELD, length
            )
            print(f"{length:g} s: {measured}", flush=True)


@click.command()
@click.option("--seconds", default=120.0, show_default=True)
@click.option("--place", "places", default=(0, 5, 11), multiple=True, type=click.IntRange(0, _BOTS_IN_FIELD - 1))
@click.option("--others", default="heavy", type=click.Choice(["heavy", "quick"]), show_default=True)
def straggler(seconds: float, places: tuple[int, ...], others: str) -> None:
    """Measure a tournament of twelve bots in which one bot takes 3 s to start, or 100 ms for a move."""
    start, move = (1, 0.002) if others == "heavy" else (0, 0)
    for kind, slow_start, slow_move in (("starts in 3 s", 3, move), ("thinks 100 ms", start, 0.1)):
        for place in places:
            with temporary_directory() as folder:
                scripts = [_write_slow_bot_script(folder, "other", start, move)] * _BOTS_IN_FIELD
                scripts[place] = _write_slow_bot_script(folder, "slow", slow_start, slow_move)
                print(f"Bot {place} {kind}: {_run_and_measure_tournament(folder, scripts, seconds)}", flush=True)


def _suspended_process_memory_megabytes(arena: psutil.Process) -> float:
    """Return the total memory, in MB, of Arena's child processes that are suspended.

    As in Arena's limits, mapped files are not counted, because the machine holds one copy for all processes.
    """
    size = 0
    for process in arena.children(recursive=True):
        with suppress(psutil.Error):
            if process.status() == psutil.STATUS_STOPPED:
                memory = process.memory_info()
                size += memory.rss - memory.shared
    return size / 2**20


@click.command()
@click.option("--megabytes", default=2000, show_default=True, help="The value to give `arena run --keep`.")
def keep(megabytes: int) -> None:
    """Compare the memory of idle bots with the --keep limit, and count the faults of a bot that leaks 1 MB a game."""
    with temporary_directory() as folder:
        field = _format_bot_arguments([_write_slow_bot_script(folder, "large", holds=50 * 2**20)] * _BOTS_IN_FIELD)
        flags = "--keep", f"{megabytes}MB", "--for", 30, "--league", folder / "league"
        with start([*ARENA, "run", *field, *flags]) as run:
            arena, peak = psutil.Process(run.pid), 0.0
            while run.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, _suspended_process_memory_megabytes(arena))
                time.sleep(0.05)
        print(f"Twelve bots of 50 MB with --keep {megabytes}MB: idle processes held at most {peak:,.0f} MB")
        for games in (1, 64):
            leaky = _write_slow_bot_script(folder, "leaky", leaks=2**20, games=games)
            rows = League(folder / f"leak {games}").run([leaky, "random"], players=2, deals=1000, jobs=1).rows
            (row,) = (row for row in rows if row.bot == "leaky")
            print(f"A bot that leaks 1 MB a game, {games} at once: {row.faults} faults in {row.games:,} games")
