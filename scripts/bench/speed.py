"""Decisions a second, as ratios to the yardstick."""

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
from scripts.bench.running import CORES, decision_rate, python_with, workplace
from scripts.bench.yardstick import round_trips

_PEERS = {
    "kaggle-environments": "rock-paper-scissors, bots in its own process",
    "pelita": "its maze, bots as subprocesses",
}


def _peer(name: str) -> float:
    with workplace() as folder:
        command = [str(python_with(name)), "-P", str(Path(__file__).with_name("peers.py")), name]
        return float(subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout.split()[-1])


@click.command()
@click.option("--seconds", default=30.0, show_default=True, help="Of each `arena run`.")
@click.option("--repeats", default=5, show_default=True)
@click.option("--more/--no-more", default=True, help="Also the cases beyond the first three.")
@click.option("--peers/--no-peers", default=True, help="Also run the peers, which are installed on first use.")
def speed(seconds: float, repeats: int, more: bool, peers: bool) -> None:
    """Decisions a second, as ratios to the yardstick."""
    one = CORES[-1:]
    os.sched_setaffinity(0, one)
    full = "games=64, with view and events"
    cases: dict[str, Callable[[], float]] = {
        full: partial(decision_rate, "games=64", seconds, one),
        "games=64, no view": partial(decision_rate, "games=64, view=False", seconds, one),
        "one game at a time": partial(decision_rate, "games=1", seconds, one),
    }
    if more:
        cases |= {
            "games=64, and the bots read both": partial(decision_rate, "games=64", seconds, one, reads=True),
            "games=64, no view, no events": partial(decision_rate, "games=64, view=False, events=False", seconds, one),
            "games=64, on two cores": partial(decision_rate, "games=64", seconds, CORES[-2:]),
            "the rules core alone": bare_loop,
        }
    cases |= {f"{name} ({game})": partial(_peer, name) for name, game in _PEERS.items() if peers}
    # The machine's pace drifts, so each rate is set against the yardstick just before and just after it.
    rates, ratios, yardstick = defaultdict(list), defaultdict(list), [round_trips()]
    for _ in range(repeats):
        for name, case in cases.items():
            rates[name].append(case())
            yardstick.append(round_trips())
            ratios[name].append(rates[name][-1] / fmean(yardstick[-2:]))
            print(f"{name}: {ratios[name][-1]:.3g}", file=sys.stderr)
    rows = [["the yardstick", f"{median(yardstick):,.0f}", "1", ""]]
    for name, its in ratios.items():
        rows.append([name, f"{median(rates[name]):,.0f}", f"{median(its):.3g}", f"{min(its):.3g} to {max(its):.3g}"])
    print(tabulate(rows, ["Case", "A second", "To the yardstick", "Range"], "github", disable_numparse=True))
    if peers:
        print("The peers play games of their own, so their figures compare harnesses only roughly.")
