"""A benchmark of decisions per second, compared with the baseline in `yardstick.py` and with other harnesses."""

import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, median

import click
from tabulate import tabulate

from scripts.bench.in_process import bare_loop
from scripts.bench.running import CORES, decision_rate, python_with, temporary_directory
from scripts.bench.yardstick import round_trips

_GAME_DESCRIPTION_BY_PEER_HARNESS = {
    "kaggle-environments": "rock-paper-scissors, bots in its own process",
    "pelita": "its maze, bots as subprocesses",
}


def _measure_peer_decisions_per_second(name: str) -> float:
    with temporary_directory() as folder:
        command = [str(python_with(name)), "-P", str(Path(__file__).with_name("peers.py")), name]
        return float(subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout.split()[-1])


@click.command()
@click.option("--seconds", default=30.0, show_default=True, help="The duration of each `arena run`.")
@click.option("--repeats", default=5, show_default=True)
@click.option("--more/--no-more", default=True, help="Also measure the cases after the first three.")
@click.option("--peers/--no-peers", default=True, help="Also run other harnesses, installing them on first use.")
def speed(seconds: float, repeats: int, more: bool, peers: bool) -> None:
    """Measure decisions per second, as ratios to a baseline of two processes that only exchange messages."""
    one_core = CORES[-1:]
    os.sched_setaffinity(0, one_core)
    full = "games=64, with view and events"
    cases: dict[str, Callable[[], float]] = {
        full: partial(decision_rate, "games=64", seconds, one_core),
        "games=64, no view": partial(decision_rate, "games=64, view=False", seconds, one_core),
        "one game at a time": partial(decision_rate, "games=1", seconds, one_core),
    }
    if more:
        cases |= {
            "games=64, and the bots read both": partial(decision_rate, "games=64", seconds, one_core, reads=True),
            "games=64, no view, no events": partial(
                decision_rate, "games=64, view=False, events=False", seconds, one_core
            ),
            "games=64, on two cores": partial(decision_rate, "games=64", seconds, CORES[-2:]),
            "the rules core alone": bare_loop,
        }
    cases |= {
        f"{name} ({game})": partial(_measure_peer_decisions_per_second, name)
        for name, game in _GAME_DESCRIPTION_BY_PEER_HARNESS.items()
        if peers
    }
    # The machine's speed drifts, so each rate is compared with the baseline measured just before and after it.
    rates, ratios, yardstick = defaultdict(list), defaultdict(list), [round_trips()]
    for _ in range(repeats):
        for name, case in cases.items():
            rates[name].append(case())
            yardstick.append(round_trips())
            ratios[name].append(rates[name][-1] / fmean(yardstick[-2:]))
            print(f"{name}: {ratios[name][-1]:.3g}", file=sys.stderr)
    rows = [["the yardstick", f"{median(yardstick):,.0f}", "1", ""]]
    for name, case_ratios in ratios.items():
        rows.append(
            [
                name,
                f"{median(rates[name]):,.0f}",
                f"{median(case_ratios):.3g}",
                f"{min(case_ratios):.3g} to {max(case_ratios):.3g}",
            ]
        )
    print(tabulate(rows, ["Case", "Per second", "To the yardstick", "Range"], "github", disable_numparse=True))
    if peers:
        print("The peers play games of their own, so their figures compare harnesses only roughly.")
