"""A benchmark of whether bots are timed fairly on a busy machine."""

import sys

import click

from arena.league.database import LeagueDatabase
from arena.league.games import games_of
from scripts.bench.running import CORES, measure_command, start, temporary_directory
from scripts.local_server import ARENA

_MOVE_TIME_SECONDS = 0.02
TIGHT_CLOCK = "--move-time", _MOVE_TIME_SECONDS, "--bank", 0
HALF_TIME_BOT = f"""
import time
from arena_protocol import play

def choose(turn):
    end = time.process_time() + {_MOVE_TIME_SECONDS / 2}
    while time.process_time() < end:
        pass
    return turn.rng.choice(turn.legal)

play(choose)
"""


@click.command()
def load() -> None:
    """Count the timeouts of a bot that uses half its move time and has no bank, with four busy processes per core."""
    busy = [start([sys.executable, "-c", "while True: pass"]) for _ in range(4 * len(CORES))]
    try:
        with temporary_directory() as folder:
            (folder / "half.py").write_text(HALF_TIME_BOT)
            limits = *TIGHT_CLOCK, "--deals", 12
            spent = measure_command(
                [*ARENA, "run", folder / "half.py", "random", *limits, "--league", folder / "league"]
            )
            with LeagueDatabase(folder / "league") as league:
                games = list(games_of(league, [1]))
    finally:
        for process in busy:
            process.kill()
            process.wait()
    seats = [(game, seat) for game in games for seat, bot in enumerate(game.bots) if bot.name == "half"]
    moves = sum(game.decisions[seat] for game, seat in seats)
    charged = sum(game.seconds[seat] for game, seat in seats) / moves
    faults = sum(len(game.faults) for game in games)
    print(
        f"{faults} faults in {moves:,} moves of {_MOVE_TIME_SECONDS * 500:.0f} ms."
        f" Each was charged {charged * 1000:.1f} ms,"
        f" and took {spent.seconds * len(CORES) / moves * 1000:.0f} ms of wall-clock time."
    )
    sys.exit(faults > 0)
