"""A benchmark that compares each of Arena's main interfaces with another tool or a baseline, and with a target."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from tabulate import tabulate

from arena.pettingzoo import env
from scripts.bench.in_process import bare_loop, environment_steps, practice_decisions
from scripts.bench.night import thinking_share
from scripts.bench.running import (
    CORES,
    decision_rate,
    interleaved_medians,
    measure_command,
    python_with,
    random_bots,
    temporary_directory,
    timed_run,
)
from scripts.bench.season import create_long_running_league, random_results
from scripts.bench.yardstick import round_trips
from scripts.local_server import ARENA

Measure = Callable[[], float]
Measures = tuple[Measure, Measure]  # Arena's figure, and the figure that it is divided by.


class Row(NamedTuple):
    """One benchmark: what it measures, what it is compared with, and the target for the ratio of the two."""

    title: str
    against: str
    target: float
    prepare: Callable[[Path], Measures]  # This function is given an empty directory.
    is_time: bool = False  # If true, a lower ratio is better.


def _time_run_and_count_games(bots: int, *flags: object) -> tuple[float, int]:
    with temporary_directory() as folder:
        seconds, rated = timed_run(random_bots(folder, bots), folder / "league", *flags)
        return seconds, rated.played


def _prepare_large_field_benchmark(_: Path) -> Measures:
    return lambda: _time_run_and_count_games(30, "--for", 20)[1], lambda: _time_run_and_count_games(4, "--for", 20)[1]


def _prepare_pettingzoo_benchmark(_: Path) -> Measures:
    from pettingzoo.classic import connect_four_v3

    return partial(environment_steps, env()), partial(environment_steps, connect_four_v3.env())


def _prepare_turn_export_benchmark(folder: Path) -> Measures:
    decisions = float(timed_run(random_bots(folder, 4), folder / "league", "--deals", 1000)[1].decisions.sum())
    return (
        lambda: decisions / measure_command([*ARENA, "games", "--turns", "--league", folder / "league"]).seconds,
        bare_loop,
    )


def _prepare_rate_command_benchmark(folder: Path) -> Measures:
    results, ours, theirs = random_results(5000, 1_000_000), folder / "arena.csv", folder / "evalica.csv"
    np.savetxt(ours, results, "p%d,p%d", header="winner,loser", comments="")
    np.savetxt(theirs, results, "p%d,p%d,left", header="left,right,winner", comments="")
    evalica = [python_with("evalica"), "-m", "evalica", "-i", theirs, "pairwise", "bradley-terry"]
    return lambda: measure_command([*ARENA, "rate", ours]).seconds, lambda: measure_command(evalica).seconds


def _prepare_publish_benchmark(folder: Path) -> Measures:
    league = create_long_running_league(folder, 100, site=folder / "yesterday")

    def publish() -> float:
        shutil.rmtree(folder / "site", ignore_errors=True)
        shutil.copytree(folder / "yesterday", folder / "site")
        os.sync()
        return measure_command([*ARENA, "publish", folder / "site", "--league", league]).seconds

    return publish, lambda: measure_command([*ARENA, "standings", "--league", league]).seconds


def _prepare_cluster_benchmark(_: Path) -> Measures:
    def games_a_second(*flags: object) -> float:
        seconds, games = _time_run_and_count_games(4, "--deals", 5000, *flags)
        return games / seconds

    return partial(games_a_second, "--cluster", "local"), games_a_second


@contextmanager
def _pin_process_to_one_core() -> Iterator[None]:
    os.sched_setaffinity(0, CORES[-1:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES)


def _prepare_one_game_at_a_time_benchmark(_: Path) -> Measures:
    return partial(decision_rate, "games=1", 20, CORES[-1:]), _pin_process_to_one_core()(round_trips)


ROWS = {
    "field": Row("30 quick bots, games in a run of 20 s", "4 bots", 0.6, _prepare_large_field_benchmark),
    "pettingzoo": Row("`arena.pettingzoo`, steps a second", "Connect Four", 2, _prepare_pettingzoo_benchmark),
    "turns": Row("`arena games --turns`, decisions a second", "the bare loop", 0.14, _prepare_turn_export_benchmark),
    "practice": Row(
        "`play_games`, decisions a second", "the bare loop", 0.3, lambda _: (practice_decisions, bare_loop)
    ),
    "rate": Row(
        "`arena rate` of a million games, seconds", "Evalica", 1, _prepare_rate_command_benchmark, is_time=True
    ),
    "publish": Row(
        "`arena publish` after one more tournament, seconds",
        "`arena standings`",
        1.3,
        _prepare_publish_benchmark,
        is_time=True,
    ),
    "cluster": Row("`--cluster local`, games a second", "local workers", 0.85, _prepare_cluster_benchmark),
    "thinking": Row(
        "Thinking's share of a run of 120 s, percent",
        "both cores",
        0.75,
        lambda _: (lambda: 100 * thinking_share(0.8, 0.003, 120), lambda: 100),
    ),
    "one-game": Row(
        "One game at a time, decisions a second", "the yardstick", 0.6, _prepare_one_game_at_a_time_benchmark
    ),
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(ROWS))
@click.option("--repeats", default=3, show_default=True)
def targets(names: tuple[str, ...], repeats: int) -> None:
    """Measure the named interfaces, or all of them, and compare each with its target."""
    table = []
    for row in (ROWS[name] for name in names or ROWS):
        with temporary_directory() as folder:
            cases = dict(zip((row.title, row.against), row.prepare(folder), strict=True))
            ours, theirs = interleaved_medians(cases, repeats).values()
        is_met = ours / theirs <= row.target if row.is_time else ours / theirs >= row.target
        target = f"at {'most' if row.is_time else 'least'} {row.target:g}{'' if is_met else ', missed'}"
        figures = [f"{figure:,.{0 if figure > 100 else 1}f}" for figure in (ours, theirs)]
        table.append([row.title, figures[0], f"{row.against}: {figures[1]}", f"{ours / theirs:.2f}", target])
    print(tabulate(table, ["Interface", "Arena", "Against", "Ratio", "Target"], "github", disable_numparse=True))
