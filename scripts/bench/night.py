"""Nights with bots that start slowly, think and leak."""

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
from scripts.bench.running import ARENA, CORES, cost, start, workplace

_FIELD = 12
_BOT = """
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


class _Night(NamedTuple):
    thinking: float  # In rated games, as a share of the cores' time from the command's start to its exit.
    fewest: int  # Rated games of a bot.
    most: int
    unrated: int

    def __str__(self) -> str:
        spread = f"{self.most / self.fewest - 1:.0%}" if self.fewest else "some have none"
        games = f"{self.fewest:,} to {self.most:,} games for each bot ({spread}), {self.unrated} unrated"
        return f"thinking {self.thinking:.1%}; {games}"


def _bot(
    folder: Path, name: str, start: float = 0, move: float = 0, holds: int = 0, leaks: int = 0, games: int = 1
) -> Path:
    (script := folder / f"{name}.py").write_text(
        _BOT.format(start=start, move=move, holds=holds, leaks=leaks, games=games)
    )
    return script


def _field(scripts: list[Path]) -> list[str]:
    return [f"bot{place:02}={script}" for place, script in enumerate(scripts)]


def _play(folder: Path, scripts: list[Path], seconds: float) -> _Night:
    spent = cost([*ARENA, "run", *_field(scripts), "--for", seconds, "--league", folder / "league"])
    with LeagueDatabase(folder / "league") as league, league.reading():
        (tournament,) = all_tournaments(league)
        rated = tally(league, [tournament])
    unrated = tournament.games - rated.played
    share = rated.seconds.sum() / (spent.seconds * len(CORES))
    return _Night(share, int(rated.games.min()), int(rated.games.max()), unrated)


def thinking_share(start: float, move: float, seconds: float) -> float:
    """Return thinking's share of a night among twelve bots that take so many seconds to start and for a move."""
    with workplace() as folder:
        return _play(folder, [_bot(folder, "heavy", start, move)] * _FIELD, seconds).thinking


@click.command()
@click.option("--seconds", default=(120.0, 300.0), multiple=True, show_default=True)
def night(seconds: tuple[float, ...]) -> None:
    """Twelve bots that take 1 s to start and 2 ms for a move."""
    for length in seconds:
        with workplace() as folder:
            print(f"{length:g} s: {_play(folder, [_bot(folder, 'heavy', 1, 0.002)] * _FIELD, length)}", flush=True)


@click.command()
@click.option("--seconds", default=120.0, show_default=True)
@click.option("--place", "places", default=(0, 5, 11), multiple=True, type=click.IntRange(0, _FIELD - 1))
@click.option("--others", default="heavy", type=click.Choice(["heavy", "quick"]), show_default=True)
def straggler(seconds: float, places: tuple[int, ...], others: str) -> None:
    """One bot among twelve that takes 3 s to start, or 100 ms for a move."""
    start, move = (1, 0.002) if others == "heavy" else (0, 0)
    for kind, its_start, its_move in (("starts in 3 s", 3, move), ("thinks 100 ms", start, 0.1)):
        for place in places:
            with workplace() as folder:
                scripts = [_bot(folder, "other", start, move)] * _FIELD
                scripts[place] = _bot(folder, "slow", its_start, its_move)
                print(f"Bot {place} {kind}: {_play(folder, scripts, seconds)}", flush=True)


def _stopped_megabytes(arena: psutil.Process) -> float:
    """As the limits count memory: without mapped files, of which the machine holds one copy for all."""
    size = 0
    for process in arena.children(recursive=True):
        with suppress(psutil.Error):
            if process.status() == psutil.STATUS_STOPPED:
                memory = process.memory_info()
                size += memory.rss - memory.shared
    return size / 2**20


@click.command()
@click.option("--megabytes", default=2000, show_default=True, help="For --keep.")
def keep(megabytes: int) -> None:
    """The memory of idle processes against --keep, and the faults of a bot that leaks 1 MB in each game."""
    with workplace() as folder:
        field = _field([_bot(folder, "large", holds=50 * 2**20)] * _FIELD)
        flags = "--keep", f"{megabytes}MB", "--for", 30, "--league", folder / "league"
        with start([*ARENA, "run", *field, *flags]) as run:
            arena, peak = psutil.Process(run.pid), 0.0
            while run.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, _stopped_megabytes(arena))
                time.sleep(0.05)
        print(f"Twelve bots of 50 MB with --keep {megabytes}MB: idle processes held at most {peak:,.0f} MB")
        for games in (1, 64):
            leaky = _bot(folder, "leaky", leaks=2**20, games=games)
            rows = League(folder / f"leak {games}").run([leaky, "random"], players=2, deals=1000, jobs=1).rows
            (row,) = (row for row in rows if row.bot == "leaky")
            print(f"A bot that leaks 1 MB a game, {games} at once: {row.faults} faults in {row.games:,} games")
