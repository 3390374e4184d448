"""Measures how many games `arena compare` saves by pairing its deals and by taking off the luck of the draw.

Each pair of bots plays one pool of deals. Many tests are then run on deals drawn from that pool, in three ways: with
unrelated deals for A and B, with the same deals, and with the same deals and the controls. Prints the table of
docs/compare.md.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from arena.config.tournament import TournamentConfig
from arena.games.luck import deal_from
from arena.pairing.paired_deals import OPPONENTS, Outing, controls_pay, extra_luck, looks, pairings, shares, unlike
from arena.programs.prepare import Preparer
from arena.programs.source import Source, house_source, source_of
from arena.ratings import SequentialTest
from arena.ratings.results import Floats
from arena.referee.heat import Heat, RulesetSpec
from arena.shipped import HOUSE_BOTS
from arena.workers.worker import Worker

# A house bot with one habit changed: it no longer takes the actions that fit a condition.
CHANGES = {
    "greedy, never pairing a wild": ("greedy", "action.kind == 'pair' and action.cards[1] in ('silver', 'gold')"),
    "tactician, never challenging with gold": ("tactician", "action.kind == 'challenge' and 'gold' in action.cards"),
}
MOST_GAMES = 2_000_000  # In all the runs behind one figure.
CHANGED_BOT = """
import house
from arena_protocol import play

def choose(turn):
    turn.legal = [action for action in turn.legal if not ({condition})]
    return house.choose(turn)

play(choose, games=64, events=False)
"""
CASES = [  # A, B and their opponents. With none, two players.
    *((name, base, OPPONENTS) for name, (base, _) in CHANGES.items()),
    ("tactician, never challenging with gold", "tactician", ()),
    ("tactician", "greedy", OPPONENTS),
    ("tactician", "greedy", ("greedy",)),
    ("tactician", "greedy", ()),
]


class Pool(NamedTuple):
    """By deal. Deal n has place n % cycle in the cycle of seatings."""

    a: Floats  # The share of places that A had in its game.
    b: Floats
    luck: Floats
    unlike: np.typing.NDArray[np.bool_]
    cycle: int
    direct: bool


def source(name: str) -> Source:
    if name in HOUSE_BOTS:
        return house_source(name)
    base, condition = CHANGES[name]
    (script,) = house_source(base).files.values()
    return source_of(name, {"house.py": script, "bot.py": CHANGED_BOT.format(condition=condition).encode()}, name)


def pools(worker: Worker, preparer: Preparer, deals: int) -> Callable[[str, str, tuple[str, ...]], Pool]:
    @cache
    def outings(seating: tuple[str, ...], seat: int, first: int, step: int) -> list[Outing]:
        luck = [deal_from("savings", number) for number in range(first, deals - deals % step, step)]
        programs = [preparer.prepare(source(name)) for name in seating]
        heat = Heat(RulesetSpec("cover-your-assets", len(seating)), TournamentConfig().limits, programs, luck)
        records = worker.play_all(heat).records
        if any(record.faults for record in records):
            raise SystemExit(f"A bot had a fault at the table {seating}.")
        return [Outing(deal, seat, record) for deal, record in zip(luck, records, strict=True)]

    def pool(a: str, b: str, opponents: tuple[str, ...]) -> Pool:
        names, players = [a, b, *opponents], 4 if opponents else 2
        cycle = pairings(players, len(names) - 2)
        sides = []
        for side in (0, 1):
            lanes = [
                outings(tuple(names[bot] for bot in pairing.seatings[side]), pairing.seat, first, len(cycle))
                for first, pairing in enumerate(cycle)
            ]
            sides.append([outing for one_cycle in zip(*lanes, strict=True) for outing in one_cycle])
        ruleset = RulesetSpec("cover-your-assets", players).load()
        ours, theirs = (np.array([outing.share for outing in side]) for side in sides)
        luck, differs = extra_luck(ruleset, *sides), np.isin(np.arange(len(ours)), unlike(*sides))
        # A pool's mean luck is not exactly zero, as that of all deals is. Left in, it would shift the pool's result.
        luck[differs] -= luck[differs].mean()
        return Pool(ours, theirs, luck, differs, len(cycle), players == 2)

    return pool


def games_needed(pool: Pool, paired: bool, controlled: bool, rng: np.random.Generator) -> int:
    """One run of the test, to its verdict."""

    def draw(count: int) -> np.typing.NDArray[np.int64]:
        return rng.integers(len(pool.a) // pool.cycle, size=count) * pool.cycle + np.arange(count) % pool.cycle

    test, differing = SequentialTest(direct=pool.direct), 0
    for deals in looks(pool.cycle):
        ours = draw(deals - test.result.deals)
        a, b = shares(pool.a[ours], pool.b[ours if paired else draw(len(ours))], pool.direct)
        luck = pool.luck[ours, None] * controls_pay(differing, test.result.deals) if controlled else None
        differing += int(pool.unlike[ours].sum())
        if test.add(a, b, luck).verdict:
            break
    return 2 * test.result.deals


def mean_games(pool: Pool, paired: bool, controlled: bool, trials: int) -> float:
    """Paired runs get the same draws with and without controls, so what the controls add is measured closely."""
    runs: list[int] = []
    while len(runs) < trials and sum(runs) < MOST_GAMES:
        runs.append(games_needed(pool, paired, controlled, np.random.default_rng(len(runs))))
    return float(np.mean(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=3000, help="in each pool")
    parser.add_argument("--trials", type=int, default=200, help="the most runs of the test, for each figure")
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder, Worker() as worker:
        pool_of = pools(worker, Preparer(Path(folder), True, None, [], print), arguments.deals)
        for a, b, opponents in CASES:
            pool = pool_of(a, b, opponents)
            ways = (False, False), (True, False), (True, True)
            plain, paired, controlled = (mean_games(pool, *way, arguments.trials) for way in ways)
            elo = SequentialTest(direct=False).add(pool.a, pool.b).elo / (1 + pool.direct)
            alike = f"{1 - pool.unlike.mean():.0%}"
            saved = [f"{games:,.0f} ({plain / games:.2f}x)" for games in (paired, controlled)]
            rows.append([a, b, ", ".join(opponents) or "each other", f"{elo:+.0f}", alike, f"{plain:,.0f}", *saved])
            print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    headers = ["A", "B", "Against", "Elo", "Played alike", "Independent deals", "Paired deals", "Paired, with controls"]
    print(tabulate(rows, headers, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
