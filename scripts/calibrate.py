"""Measures how often the 95% intervals and the ranges of ranks hold the truth, and how often a winner is false.

docs/measurements.md sums up its tables. It exits with 1 if a figure is out of bounds.
"""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations, product
from random import Random

import numpy as np
from tabulate import tabulate

from arena.games import Ruleset
from arena.games.luck import deal_from
from arena.games.stepper import Stepper
from arena.practice import play_games
from arena.practice.loading import function_of
from arena.ratings import Results, ScoreRows, SequentialTest, mean_scores, rate_players
from arena.ratings.bradley_terry import ELO
from arena.ratings.matrices import Floats, Integers
from arena.ratings.sequential_scores import SequentialScoreTest
from arena.shipped import shipped
from arena_protocol import Turn
from scripts.uneven_schedules import SCHEDULES, WORLDS, is_exempt, trial

SEATS = (2, 4, 6)
DEALS = (5, 20, 200)  # For each bot.
TEAM_AND_SCORE_DEALS = (20, 50, 200)
POOL = 3000  # Real deals played for each size of table.
LONGEST_TEST = 5000  # Deals.

Generator = np.random.Generator
# From the bots in each seat, as an array of deals by rotations by seats, to their ranks.
Play = Callable[[Generator, Integers, Floats], Integers]
# From a number of deals to A's shares and B's.
Outcomes = Callable[[Generator, int], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Case:
    name: str
    truth: Callable[[int], Floats]  # The Elo of each bot, for a size of table.
    play: Play
    lopsided: bool = False  # Then an interval may be cautious even with many deals.


def simulated(rng: Generator, seated: Integers, elo: Floats, shared: float, by_bot: bool = False) -> Integers:
    """Ranks by strength plus Gumbel luck, under which each pair follows the Elo formula exactly.

    With the chance `shared`, a seat has the deal's luck and not its own. That luck stays with the seat through the
    rotations, as cards do, or with `by_bot` it follows the bot, as when a deal suits a style.
    """
    deals, _, seats = seated.shape
    if by_bot:
        of_deal = rng.gumbel(size=(deals, len(elo)))[np.arange(deals)[:, None, None], seated]
    else:
        of_deal = rng.gumbel(size=(deals, 1, seats))
    luck = np.where(rng.random(seated.shape) < shared, of_deal, rng.gumbel(size=seated.shape))
    return (-(elo[seated] / ELO + luck)).argsort().argsort() + 1


@cache
def real_pool(seats: int) -> Integers:
    """Ranks in Cover Your Assets between random bots, each with a stream of its own, by deal, rotation and seat."""
    ruleset = Ruleset("cover-your-assets", seats)
    bots = [Random(f"bot {number}") for number in range(seats)]
    ranks = np.zeros((POOL, seats, seats), dtype=int)
    for deal, rotation in np.ndindex(POOL, seats):
        game = ruleset.start(deal_from("calibration", seats, deal))
        stepper = Stepper(game)
        while stepper.acting:
            for seat in stepper.acting:
                legal = stepper.legal(seat)
                stepper.choose(seat, legal, bots[(seat + rotation) % seats].randrange(len(legal)))
        ranks[deal, rotation] = game.ranks()
    return ranks


def real(rng: Generator, seated: Integers, elo: Floats) -> Integers:
    """Deals drawn from the pool. The bots are alike and are seated at random, so all are truly equal."""
    return real_pool(seated.shape[2])[rng.integers(POOL, size=len(seated))]


def spread(bots: int, span: float = 200) -> Floats:
    return np.linspace(0, span, bots)


CASES = (
    Case("200 Elo span, luck stays with the seat", spread, partial(simulated, shared=0.8)),
    Case("200 Elo span, no shared luck", spread, partial(simulated, shared=0)),
    Case("200 Elo span, luck follows the bot", spread, partial(simulated, shared=0.8, by_bot=True)),
    Case("The first case among 12 bots", lambda _: spread(12), partial(simulated, shared=0.8)),
    Case(
        "One bot 800 ahead", lambda bots: np.where(np.arange(bots) == 1, 800.0, 0), partial(simulated, shared=0.8), True
    ),
    Case("1,200 Elo span", partial(spread, span=1200), partial(simulated, shared=0.8), True),
    Case("Two classes 800 apart, 12 bots", lambda _: np.tile([0.0, 800.0], 6), partial(simulated, shared=0.8), True),
    Case("Real games, random bots", np.zeros, real),
)


def tournament(rng: Generator, play: Play, elo: Floats, seats: int, deals: int) -> Results:
    """In each of `deals` rounds the field is split into tables at random, and each table rotates a deal."""
    tables = rng.random((deals, len(elo))).argsort().reshape(-1, seats)
    seated = np.stack([np.roll(tables, -rotation, axis=1) for rotation in range(seats)], axis=1)
    ranks = play(rng, seated, elo)
    return Results(len(elo), seated.reshape(-1, seats), ranks.reshape(-1, seats), np.arange(len(tables)).repeat(seats))


def coverage(case: Case, seats: int, deals: int, trials: int) -> tuple[float, float]:
    """The percentage of intervals that hold the truth: about the mean, and with the first bot as the anchor."""
    rng, elo = np.random.default_rng([seats, deals, *case.name.encode()]), case.truth(seats)
    covered = np.zeros(2)
    for _ in range(trials):
        results = tournament(rng, case.play, elo, seats, deals)
        free, anchored = rate_players(results), rate_players(results, anchors={0: elo[0]})
        joined = free.group == free.group[0]  # A field that falls into groups has no such truth, and counts as a miss.
        if joined.all():
            centred = elo + np.mean((free.value - elo)[~free.blurred])
            covered[0] += np.mean((free.low <= centred) & (centred <= free.high))
            covered[1] += np.mean(((anchored.low <= elo) & (elo <= anchored.high))[1:])
    return 100 * covered[0] / trials, 100 * covered[1] / trials


# Teams and scores. The games of the examples are played once, and trials draw their deals from those.


def example(name: str, bots: Sequence[str], deals: int = POOL) -> tuple[Floats, Integers]:
    """Scores and ranks by deal, rotation and bot. `NAME/2` plays half of its moves at random."""

    def bot(text: str) -> Callable[[Turn], object]:
        script, _, odds = text.partition("/")
        choose = function_of(script if script == "random" else shipped(f"examples/{name}/{script}.py"))
        return lambda turn: choose(turn) if turn.rng.random() * int(odds or 1) < 1 else turn.rng.choice(turn.legal)

    games = play_games([*map(bot, bots)], deals, game=str(shipped(f"examples/{name}/{name}.py")), seed="calibration")
    shape = deals, len(bots), len(bots)
    return np.reshape([one.scores for one in games], shape), np.reshape([one.ranks for one in games], shape)


def team_coverage(ranks: Integers, deals: int, trials: int) -> float:
    """Of the lead of one team's bot over the other's. The truth is that of the whole pool."""
    share = np.mean((1 + np.sign(ranks[..., 1] - ranks[..., 0])) / 2)
    rng, truth, covered = np.random.default_rng(deals), ELO * np.log(share / (1 - share)), 0
    players, labels = np.tile([0, 1], (2 * deals, 1)), np.arange(deals).repeat(2)
    for _ in range(trials):
        drawn = ranks[rng.integers(len(ranks), size=deals)].reshape(-1, 2)
        ratings = rate_players(Results(2, players, drawn, labels), anchors={1: 0})
        covered += ratings.low[0] <= truth <= ratings.high[0]
    return 100 * covered / trials


@dataclass(frozen=True)
class ScorePool:
    """`scores` are by table, deal and place in the table's circle. Each is the mean over the deal's rotations."""

    circles: Integers
    scores: Floats
    at_random: bool = False  # Each deal is played at a table that is drawn by lot, as in a large field.

    @property
    def truth(self) -> Floats:
        players = self.circles.ravel()
        return np.bincount(players, self.scores.mean(axis=1).ravel()) / np.bincount(players)


def example_scores(name: str, bots: Sequence[str], sides: int, deals: int = POOL) -> ScorePool:
    circles = list(combinations(range(len(bots)), sides))
    scores = [example(name, [bots[bot] for bot in circle], deals)[0].mean(axis=1) for circle in circles]
    return ScorePool(np.array(circles), np.array(scores))


def auction(bots: int, seats: int) -> ScorePool:
    """Sealed bids of a fixed share of a private value. Most games pay a bot nothing, so the scores are skewed."""
    rng, circles = np.random.default_rng(0), np.array(list(combinations(range(bots), seats)))
    values = rng.uniform(0, 100, (len(circles), POOL, seats))
    values = np.stack([np.roll(values, turn, axis=2) for turn in range(seats)], axis=2)
    bids = values * np.linspace(0.6, 0.95, bots)[circles][:, None, None]
    profits = (values - bids) * (bids == bids.max(axis=3, keepdims=True))
    return ScorePool(circles, profits.mean(axis=2), at_random=len(circles) > 130)


SCORE_POOLS: dict[str, Callable[[], ScorePool]] = {
    "Whist, two teams": lambda: example_scores("whist", ["partner", "partner/2"], 2),
    "The dilemma, 4 bots": lambda: example_scores("dilemma", ["wary", "tit_for_tat", "defector", "random"], 2, 1000),
    "Packing, 3 bots alone": lambda: example_scores("packing", ["snug", "snug/2", "random"], 1, 1000),
    "An auction, 3 bots at tables of 2": partial(auction, 3, 2),
    "An auction, 4 bots at one table": partial(auction, 4, 4),
    "An auction, 12 bots at random tables of 4": partial(auction, 12, 4),
}


def score_coverage(pool: ScorePool, deals: int, trials: int) -> tuple[float, float]:
    """The percentage of intervals that hold the truth: of a mean score, and of the difference of two."""
    rng, truth, (count, seats) = np.random.default_rng(deals), pool.truth, pool.circles.shape
    bots, covered = len(truth), np.zeros(2)
    size = deals * bots // seats if pool.at_random else round(deals * bots / seats / count) * count
    for _ in range(trials):
        tables = rng.integers(count, size=size) if pool.at_random else np.arange(size) % count
        labels = np.arange(size) // (count if seats == 1 else 1)  # Bots that play alone share their deals.
        circles, scores = (
            pool.circles[tables],
            pool.scores[tables, rng.integers(len(pool.scores[0]), size=size)[labels]],
        )
        bounds, group = (scores.min(), scores.max()), np.zeros(bots, int)
        rows = ScoreRows(circles, scores, labels, np.ones(size))
        found = mean_scores(rows, group, bounds)
        level = mean_scores(rows._replace(scores=scores - truth[circles]), group, bounds)  # Now all are truly equal.
        covered[0] += np.mean((found.low <= truth) & (truth <= found.high))
        covered[1] += np.mean([not level.apart(*pair) for pair in combinations(range(bots), 2)])
    return 100 * covered[0] / trials, 100 * covered[1] / trials


def team_rows(trials: int, misses: list[str]) -> Iterator[list[str]]:
    for name, bots in {
        "Whist, a good bot against random": ["partner", "random"],
        "Whist, a good bot against a careless one": ["partner", "partner/2"],
        "Whist, two careless bots": ["partner/2", "partner/3"],
    }.items():
        ranks = example("whist", bots)[1]
        yield judged(name, [(team_coverage(ranks, deals, trials),) for deals in TEAM_AND_SCORE_DEALS], misses)


def score_rows(trials: int, misses: list[str]) -> Iterator[list[str]]:
    for name, make in SCORE_POOLS.items():
        pool = make()
        yield judged(name, [score_coverage(pool, deals, trials) for deals in TEAM_AND_SCORE_DEALS], misses)


def judged(name: str, cells: Sequence[Sequence[float]], misses: list[str]) -> list[str]:
    """As for the other intervals, one may be cautious while the deals are few."""
    if min(map(min, cells)) < 93 or max(cells[-1]) > 97:
        misses.append(name)
    row = [name, *(" / ".join(f"{figure:.1f}" for figure in cell) for cell in cells)]
    print(*row, sep="  ", file=sys.stderr)
    return row


# The sequential test


def real_outcomes(rng: Generator, deals: int) -> tuple[Floats, Floats]:
    ranks = real_pool(2)[rng.integers(POOL, size=deals)]
    share = (2 + np.sign(ranks[:, 0, 1] - ranks[:, 0, 0]) + np.sign(ranks[:, 1, 0] - ranks[:, 1, 1])) / 4
    share = np.where(rng.random(deals) < 0.5, share, 1 - share)
    return share, 1 - share


def sweeps(rng: Generator, deals: int, swept: float) -> tuple[Floats, Floats]:
    share = rng.choice(np.array([0, 0.5, 1]), size=deals, p=[swept / 2, 1 - swept, swept / 2])
    return share, 1 - share


def rare_collapses(rng: Generator, deals: int) -> tuple[Floats, Floats]:
    share = np.where(rng.random(deals) < 1 / 21, 0, 0.525)
    return share, 1 - share


EQUAL_BOTS: dict[str, Outcomes] = {
    "Real games, random bots": real_outcomes,
    "Every deal is swept by one side": partial(sweeps, swept=1),
    "98% of deals split": partial(sweeps, swept=0.02),
    "A is slightly ahead in most deals, and collapses in the rest": rare_collapses,
}


def false_winners(outcomes: Outcomes, trials: int) -> int:
    """With no margin, so that no trial escapes by ending early."""
    rng, named = np.random.default_rng(0), 0
    for _ in range(trials):
        test = SequentialTest(direct=True, margin=0)
        while test.result.verdict == "undecided" and (done := test.result.deals) < LONGEST_TEST:
            test.add(*outcomes(rng, min(max(10, done // 5), LONGEST_TEST - done)))
        named += test.result.verdict != "undecided"
    return named


def false_winners_by_score(trials: int) -> int:
    """Two bots bid alike in the auction, each on its own values."""
    rng, named, profits = np.random.default_rng(0), 0, auction(4, 4).scores[0, :, 0]
    for _ in range(trials):
        test = SequentialScoreTest(margin=0, alpha=0.05)
        while test.result.verdict == "undecided" and (done := test.result.deals) < LONGEST_TEST:
            scores = rng.choice(profits, (min(max(10, done // 5), LONGEST_TEST - done), 2, 1))
            test.add(scores, np.zeros(scores.shape, bool))
        named += test.result.verdict != "undecided"
    return named


def interval_rows(trials: int, misses: list[str]) -> Iterator[list[str]]:
    for case in CASES:
        for seats in SEATS:
            row = [case.name if seats == SEATS[0] else "", str(seats)]
            for deals in DEALS:
                figures = coverage(case, seats, deals, trials)
                row.append("{:.1f} / {:.1f}".format(*figures))
                if min(figures) < 93 or (deals == max(DEALS) and not case.lopsided and max(figures) > 97):
                    misses.append(f"{case.name}, {seats} seats, {deals} deals")
            print(*row, sep="  ", file=sys.stderr)
            yield row


def sequential_rows(trials: int, misses: list[str]) -> Iterator[list[str]]:
    tests: dict[str, Callable[[int], int]] = {name: partial(false_winners, one) for name, one in EQUAL_BOTS.items()}
    tests["By score, in an auction"] = false_winners_by_score
    for name, test in tests.items():
        named = test(trials)
        if named > 0.066 * trials:
            misses.append(name)
        yield [name, f"{named} of {trials:,}"]


def schedule_rows(trials: int, misses: list[str]) -> Iterator[list[str]]:
    """Yield, for each schedule, the percentage of rank ranges that hold and of wrong podiums called settled."""
    with ProcessPoolExecutor() as pool:
        for world, seats in product(WORLDS, (2, 4)):
            row = [world, str(seats)]
            for schedule in SCHEDULES:
                results = pool.map(partial(trial, world, seats, schedule), range(trials), chunksize=5)
                held, wrong = 100 * np.mean([*results], axis=0)
                row.append(
                    ("({:.1f} / {:.1f})" if is_exempt(world, schedule) else "{:.1f} / {:.1f}").format(held, wrong)
                )
                if (held < 93 or wrong > 5) and not is_exempt(world, schedule):
                    misses.append(f"{world}, {seats} seats, {schedule}")
            print(*row, sep="  ", file=sys.stderr)
            yield row


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--trials", type=int, default=2000, help="for each case; schedules get a tenth, and the sequential test half"
    )
    parser.add_argument("--only", choices=["intervals", "teams", "scores", "schedules", "sequential"])
    arguments = parser.parse_args()
    if arguments.trials < 2:
        parser.error("give 2 or more --trials")
    misses: list[str] = []
    if arguments.only in (None, "intervals"):
        headers = ["Field", "Seats", *(f"{deals} deals" for deals in DEALS)]
        print(tabulate(interval_rows(arguments.trials, misses), headers, "github"), end="\n\n")
    for part, rows in {"teams": team_rows, "scores": score_rows}.items():
        if arguments.only in (None, part):
            headers = [part.capitalize(), *(f"{deals} deals" for deals in TEAM_AND_SCORE_DEALS)]
            print(tabulate(rows(arguments.trials, misses), headers, "github", disable_numparse=True), end="\n\n")
    if arguments.only in (None, "schedules"):
        table = schedule_rows(max(arguments.trials // 10, 1), misses)
        print(tabulate(table, ["Field", "Seats", *SCHEDULES], "github", disable_numparse=True), end="\n\n")
    if arguments.only in (None, "sequential"):
        print(tabulate(sequential_rows(arguments.trials // 2, misses), ["Equal bots", "Winner named"], "github"))
    for miss in misses:
        print(f"Out of bounds: {miss}", file=sys.stderr)
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
