"""Decisions a second, as ratios to the yardstick."""

import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean, median

import click
from tabulate import tabulate

from arena.games import Ruleset
from scripts.bench.running import CORES, decision_rate, workplace
from scripts.bench.yardstick import round_trips

_PEERS = {
    "kaggle-environments": "rock-paper-scissors, bots in its own process",
    "pelita": "its maze, bots as subprocesses",
}
_PEERS_HOME = Path(sys.prefix) / "peers"


def playouts(seconds: float = 3) -> float:
    """Decisions a second in the rules core alone, with each game's set-up and the random choice."""
    ruleset, chance = Ruleset(), Random(0).random
    decisions, began = 0, time.perf_counter()
    while (spent := time.perf_counter() - began) < seconds:
        game = ruleset.start(os.urandom(16))
        acting, legal, apply = game.acting, game.legal, game.apply
        while seats := acting():
            seat = seats[0]
            choices = legal(seat)
            apply(seat, choices[int(chance() * len(choices))])
            decisions += 1
    return decisions / spent


def _peer(name: str) -> float:
    python = _PEERS_HOME / "bin/python"
    if not (_PEERS_HOME / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", _PEERS_HOME], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_PEERS], check=True)
        (_PEERS_HOME / "installed").touch()
    with workplace() as folder:
        command = [str(python), "-P", str(Path(__file__).with_name("peers.py")), name]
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
        full: partial(decision_rate, 4, "games=64", seconds, one),
        "games=64, no view": partial(decision_rate, 4, "games=64, view=False", seconds, one),
        "one game at a time": partial(decision_rate, 4, "games=1", seconds, one),
    }
    if more:
        cases |= {
            "games=64, and the bots read both": partial(decision_rate, 4, "games=64", seconds, one, reads=True),
            "games=64, no view, no events": partial(
                decision_rate, 4, "games=64, view=False, events=False", seconds, one
            ),
            "games=64, on two cores": partial(decision_rate, 4, "games=64", seconds, CORES[-2:]),
            "the rules core alone": playouts,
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
