"""Measure each house bot's Elo lead over the next weaker one, and how long `search` thinks.

docs/measurements.md has the figures. Everything runs in this process, through `arena.practice`.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from runpy import run_path
from statistics import fmean
from time import process_time
from typing import Any

import numpy as np
from tabulate import tabulate

from arena.practice import play_games
from arena.ratings import Results, rate_players
from arena.shipped import shipped
from arena_protocol import Turn

# Each ruleset's number of players, its options, and the number of deals for a table with `search`.
RULESETS: dict[str, tuple[int, dict[str, Any], int]] = {
    "classic": (4, {}, 100),
    "advanced": (4, {"rules": "advanced"}, 30),
    "two-player": (2, {}, 80),
}
QUICK_DEALS = 400  # The number of deals for a table without `search`.
ADJACENT_HOUSE_BOTS = (("greedy", "random"), ("tactician", "greedy"), ("search", "tactician"))


def with_move_timing(choose: Callable[[Turn], object], seconds: list[float]) -> Callable[[Turn], object]:
    """Wrap a bot's function so that it appends the CPU time of each move that is not forced to `seconds`."""

    def timed_choose(turn: Turn) -> object:
        began = process_time()
        action = choose(turn)
        if len(turn.legal) > 1:
            seconds.append(process_time() - began)
        return action

    return timed_choose


def measure_lead(upper: Callable[[Turn], object], lower: str, ruleset: str, deals: int, seed: str) -> str:
    """Play one bot against a table filled with another, and format its Elo lead with the 95% interval."""
    players, options, _ = RULESETS[ruleset]
    bots: Sequence[Callable[[Turn], object] | str] = [upper, *[lower] * (players - 1)]
    games = play_games(bots, deals, options=options, seed=seed)
    results = Results(
        2,
        np.array([[1] + [0] * (players - 1)] * len(games)),
        np.array([game.ranks for game in games]),
        np.array([game.deal for game in games]),
    )
    ratings = rate_players(results, anchors={0: 0.0})
    return f"{ratings.value[1]:+.0f} ({ratings.low[1]:.0f} to {ratings.high[1]:.0f}), {len(games):,} games"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ruleset", choices=RULESETS, action="append", help="measure only this ruleset")
    parser.add_argument("--scale", type=float, default=1, help="play this many times the usual deals")
    parser.add_argument("--seed", default="ladder", help="the seed of the deals")
    arguments = parser.parse_args()
    if not 0 < arguments.scale <= 1000:
        parser.error("--scale must be above 0 and at most 1000")

    leads, times = [], []
    for ruleset in arguments.ruleset or RULESETS:
        row = [ruleset]
        for upper, lower in ADJACENT_HOUSE_BOTS:
            deals = max(1, round(arguments.scale * (RULESETS[ruleset][2] if upper == "search" else QUICK_DEALS)))
            seconds: list[float] = []
            choose = with_move_timing(run_path(str(shipped(f"bots/{upper}.py")))["choose"], seconds)
            row.append(measure_lead(choose, lower, ruleset, deals, arguments.seed))
            print(f"{ruleset}: {upper} above {lower}: {row[-1]}", file=sys.stderr)
            if upper == "search":
                times.append([ruleset, f"{1000 * fmean(seconds):.0f} ms", f"{1000 * max(seconds):.0f} ms"])
        leads.append(row)
    print(
        tabulate(leads, ["Ruleset", *(f"`{upper}` above `{lower}`" for upper, lower in ADJACENT_HOUSE_BOTS)], "github")
    )
    print()
    print(tabulate(times, ["Ruleset", "Mean move of `search`", "Slowest"], "github"))


if __name__ == "__main__":
    main()
