"""Measure how many games `arena compare` saves by giving both bots the same deals.

Each pair of bots plays one pool of deals. Many tests are then run on deals drawn from that pool, in two ways: with
unrelated deals for A and B, and with the same deals. See docs/measurements.md.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import trio
from tabulate import tabulate

from arena.config.settings import Settings
from arena.contest.contest import Conditions
from arena.games.luck import deal_from
from arena.games.ruleset import RulesetSpec
from arena.pairing.paired_deals import deal_cycle, looks, share_of, shares
from arena.programs.prepare import Preparer
from arena.programs.source import Source, house_source, source_of
from arena.ratings.matrices import Floats
from arena.ratings.sequential import SequentialTest
from arena.shipped import HOUSE_BOTS
from arena.tournament.compare import OPPONENTS
from arena.workers.worker import Worker

# Each entry is a house bot with one habit changed: it never takes the actions that match a condition.
CHANGES = {
    "greedy, never pairing a wild": ("greedy", "action.kind == 'pair' and action.cards[1] in ('silver', 'gold')"),
    "tactician, never challenging with gold": ("tactician", "action.kind == 'challenge' and 'gold' in action.cards"),
}
MAX_GAMES_PER_FIGURE = 2_000_000  # This limits the total games in all the tests that are averaged for one figure.
CHANGED_BOT = """
import house
from arena_protocol import play

def choose(turn):
    turn.legal = [action for action in turn.legal if not ({condition})]
    return house.choose(turn)

play(choose, games=64, events=False)
"""
CASES = [  # Each case is A, B and their opponents. Without opponents, A and B play each other.
    *((name, base, OPPONENTS) for name, (base, _) in CHANGES.items()),
    ("tactician, never challenging with gold", "tactician", ()),
    ("tactician", "greedy", OPPONENTS),
    ("tactician", "greedy", ("greedy",)),
    ("tactician", "greedy", ()),
]


class Pool(NamedTuple):
    """The results of bots A and B in a pool of deals, from which simulated tests draw.

    Deal n uses seating n % `cycle` in the cycle of seatings.
    """

    a: Floats  # The share of its opponents that A placed above, in each deal.
    b: Floats
    alike: float  # The share of deals whose two games had exactly the same moves.
    cycle: int
    direct: bool


def source(name: str) -> Source:
    """Return the source of a house bot, or of one of the altered house bots in `CHANGES`."""
    if name in HOUSE_BOTS:
        return house_source(name)
    base, condition = CHANGES[name]
    (script,) = house_source(base).files.values()
    return source_of(name, {"house.py": script, "bot.py": CHANGED_BOT.format(condition=condition).encode()}, name)


async def play_pool(names: list[str], deals: int, worker: Worker, preparer: Preparer) -> Pool:
    """Play a pool of paired deals, and return the results. `names` lists bot A, bot B and then their opponents."""
    programs = [await preparer.prepare(source(name)) for name in names]
    players = 4 if names[2:] else 2
    conditions = Conditions(RulesetSpec("cover-your-assets", players), Settings().limits, [])
    cycle = deal_cycle(players, len(names) - 2)
    deals -= deals % len(cycle)
    places, moves = np.zeros((2, deals)), np.empty((2, deals), dtype=object)
    for first, (seat, seatings) in enumerate(cycle):
        numbers = range(first, deals, len(cycle))
        luck = [deal_from("savings", number) for number in numbers]
        for side, seating in enumerate(seatings):
            records, _ = await worker.collect(conditions.heat([programs[bot] for bot in seating], luck))
            if any(record.faults for record in records):
                raise SystemExit(f"A bot had a fault among {names}.")
            for number, record in zip(numbers, records, strict=True):
                places[side, number], moves[side, number] = share_of(record.ranks, seat), record.moves
    return Pool(places[0], places[1], float(np.mean(moves[0] == moves[1])), len(cycle), players == 2)


async def play_pools(deals: int) -> list[Pool]:
    with tempfile.TemporaryDirectory() as cache:
        preparer = Preparer(Path(cache), [], print)
        async with Worker() as worker:
            return [await play_pool([a, b, *opponents], deals, worker, preparer) for a, b, opponents in CASES]


def games_needed(pool: Pool, paired: bool, rng: np.random.Generator) -> int:
    """Run the sequential test once on deals drawn from the pool, and return the number of games until its verdict."""

    def draw(count: int) -> np.typing.NDArray[np.int64]:
        return rng.integers(len(pool.a) // pool.cycle, size=count) * pool.cycle + np.arange(count) % pool.cycle

    test = SequentialTest(direct=pool.direct)
    for deals in looks(pool.cycle):
        ours = draw(deals - test.result.deals)
        a, b = shares(pool.a[ours], pool.b[ours if paired else draw(len(ours))], pool.direct)
        if test.add(a, b).verdict != "undecided":
            break
    return 2 * test.result.deals


def mean_games(pool: Pool, paired: bool, trials: int) -> float:
    """Return the mean number of games that the sequential test needs, over up to `trials` runs."""
    runs: list[int] = []
    while len(runs) < trials and sum(runs) < MAX_GAMES_PER_FIGURE:
        runs.append(games_needed(pool, paired, np.random.default_rng(len(runs))))
    return float(np.mean(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=3000, help="the number of deals in each pool")
    parser.add_argument("--trials", type=int, default=200, help="the maximum number of tests for each figure")
    arguments = parser.parse_args()
    rows = []
    for (a, b, opponents), pool in zip(CASES, trio.run(play_pools, arguments.deals), strict=True):
        plain, paired = (mean_games(pool, paired, arguments.trials) for paired in (False, True))
        elo = SequentialTest(direct=False).add(pool.a, pool.b).lead / (1 + pool.direct)
        figures = f"{elo:+.0f}", f"{pool.alike:.0%}", f"{plain:,.0f}", f"{paired:,.0f} ({plain / paired:.2f}x)"
        rows.append([a, b, ", ".join(opponents) or "each other", *figures])
        print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    headers = ["A", "B", "Against", "Elo", "Played alike", "Independent deals", "Paired deals"]
    print(tabulate(rows, headers, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
