"""Benchmarks that compare Arena with the usual tools for games of other systems, such as Kaggle's.

They measure the CPU time of the whole machine, so that no process of either tool is missed.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import click

from scripts.bench.running import interleaved_medians, temporary_directory
from scripts.local_server import ARENA

_RANDOM_CONNECTX_AGENT_SOURCE = """\
import random
def agent(observation, configuration):
    return random.choice([column for column in range(configuration.columns) if not observation.board[column]])
"""
_KAGGLE_EVALUATE_SCRIPT_TEMPLATE = (
    "from kaggle_environments import evaluate; evaluate('connectx', ['a.py', 'b.py'], num_episodes={})"
)
_RUNS_PER_MEASUREMENT = 3


def _read_machine_cpu_seconds() -> float:
    user, nice, system, _, _, hard, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + hard + soft) / os.sysconf("SC_CLK_TCK")


def _run_command_quietly(command: Sequence[object], folder: Path) -> None:
    subprocess.run([*map(str, command)], cwd=folder, check=True, capture_output=True)


def _measure_games_per_cpu_minute(games: int, play: Callable[[], None]) -> float:
    """Call `play`, and return the games per minute of the machine's CPU time, including the command's start-up."""
    before = _read_machine_cpu_seconds()
    play()
    return 60 * games / (_read_machine_cpu_seconds() - before)


def _play_games_with_arena(game: str, bots: Sequence[str], games: int, folder: Path) -> None:
    with temporary_directory() as league:
        _run_command_quietly(
            [*ARENA, "run", "--game", game, *bots, "--deals", games // 2, "--league", league / "league"], folder
        )


def _measure_and_print_game_rates(games: int, cases: dict[str, Callable[[], None]]) -> None:
    rates = interleaved_medians(
        {name: partial(_measure_games_per_cpu_minute, games, play) for name, play in cases.items()},
        _RUNS_PER_MEASUREMENT,
    )
    peer = next(iter(rates.values()))
    for name, rate in rates.items():
        print(f"{name}: {rate:,.0f} games a minute of CPU time, {rate / peer:.2f} times the first")


@click.command()
@click.option("--games", default=1000)
def connectx(games: int) -> None:
    """Compare Arena's speed with kaggle_environments.evaluate, for two random agents at ConnectX."""
    with temporary_directory() as folder:
        for name in ("a.py", "b.py"):
            (folder / name).write_text(_RANDOM_CONNECTX_AGENT_SOURCE)
        evaluate = partial(
            _run_command_quietly, [sys.executable, "-c", _KAGGLE_EVALUATE_SCRIPT_TEMPLATE.format(games)], folder
        )
        _measure_and_print_game_rates(
            games,
            {
                "evaluate": evaluate,
                "arena": partial(_play_games_with_arena, "kaggle:connectx", ["a.py", "b.py"], games, folder),
            },
        )


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("bots", nargs=2)
@click.option("--game", "arena_games", multiple=True, required=True, help="The same game, as Arena's --game takes it.")
@click.option("--games", default=60)
def psyleague(folder: Path, bots: Sequence[str], arena_games: Sequence[str], games: int) -> None:
    """Compare Arena's speed with psyleague, for two BOTS.

    FOLDER is a psyleague directory that has these two bots. The command `psyleague` must be on the PATH.
    """

    peer = partial(_run_command_quietly, ["psyleague", "run", "--silent", "--games", games], folder)

    _measure_and_print_game_rates(
        games,
        {"psyleague": peer}
        | {game: partial(_play_games_with_arena, game, bots, games, folder) for game in arena_games},
    )
