"""Games of other systems, beside the tools that people use for them.

The measure is the CPU time of the whole machine, so that no process of either side is missed.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import click

from scripts.bench.running import ARENA, alternating, workplace

_AGENT = """\
import random
def agent(observation, configuration):
    return random.choice([column for column in range(configuration.columns) if not observation.board[column]])
"""
_EVALUATE = "from kaggle_environments import evaluate; evaluate('connectx', ['a.py', 'b.py'], num_episodes={})"
_REPEATS = 3


def _busy_seconds() -> float:
    user, nice, system, _, _, hard, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + hard + soft) / os.sysconf("SC_CLK_TCK")


def _run(command: Sequence[object], folder: Path) -> None:
    subprocess.run([*map(str, command)], cwd=folder, check=True, capture_output=True)


def _games_a_minute(games: int, play: Callable[[], None]) -> float:
    """Return the games for each minute of CPU time, with the start of the command."""
    before = _busy_seconds()
    play()
    return 60 * games / (_busy_seconds() - before)


def _arena(game: str, bots: Sequence[str], games: int, folder: Path) -> None:
    with workplace() as league:
        _run([*ARENA, "run", "--game", game, *bots, "--deals", games // 2, "--league", league / "league"], folder)


def _report(games: int, cases: dict[str, Callable[[], None]]) -> None:
    rates = alternating({name: partial(_games_a_minute, games, play) for name, play in cases.items()}, _REPEATS)
    peer = next(iter(rates.values()))
    for name, rate in rates.items():
        print(f"{name}: {rate:,.0f} games a minute of CPU time, {rate / peer:.2f} times the first")


@click.command()
@click.option("--games", default=1000)
def connectx(games: int) -> None:
    """Two random agents at ConnectX, beside kaggle_environments.evaluate."""
    with workplace() as folder:
        for name in ("a.py", "b.py"):
            (folder / name).write_text(_AGENT)
        evaluate = partial(_run, [sys.executable, "-c", _EVALUATE.format(games)], folder)
        _report(
            games, {"evaluate": evaluate, "arena": partial(_arena, "kaggle:connectx", ["a.py", "b.py"], games, folder)}
        )


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("bots", nargs=2)
@click.option("--game", "arena_games", multiple=True, required=True, help="The same game, as Arena's --game takes it.")
@click.option("--games", default=60)
def psyleague(folder: Path, bots: Sequence[str], arena_games: Sequence[str], games: int) -> None:
    """Two BOTS beside psyleague. FOLDER is a psyleague that has these two bots, and `psyleague` is on the PATH."""

    peer = partial(_run, ["psyleague", "run", "--silent", "--games", games], folder)

    _report(games, {"psyleague": peer} | {game: partial(_arena, game, bots, games, folder) for game in arena_games})
