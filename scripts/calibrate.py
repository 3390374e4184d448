"""Measure how often the 95% intervals and rank ranges cover the truth, and how often a test names a false winner.

docs/measurements.md summarises the output. The exit code is 1 if a figure is out of bounds.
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
from arena.ratings.bradley_terry import ELO_PER_LOG_ODDS
from arena.ratings.matrices import Floats, Integers
from arena.ratings.sequential import SequentialScoreTest
from arena.shipped import shipped
from arena_protocol import Turn
from scripts.uneven_schedules import SCHEDULES, WORLDS, is_exempt, trial

SEATS = (2, 4, 6)
DEALS = (5, 20, 200)  # These are numbers of deals for each bot.
TEAM_AND_SCORE_DEALS = (20, 50, 200)
POOL_DEALS = 3000  # This many real deals are played for each size of table, and the trials draw from them.
MAX_DEALS_PER_TEST = 5000

Generator = np.random.Generator
# A function that takes the bot in each seat, indexed by deal, rotation and seat, and returns their ranks.
Play = Callable[[Generator, Integers, Floats], Integers]
# A function that takes a number of deals, and returns A's and B's share of the wins in each.
Outcomes = Callable[[Generator, int], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Case:
    """A field of bots with known true ratings and a way to play their games, for measuring interval coverage."""

    name: str
    truth: Callable[[int], Floats]  # This returns the true Elo of each bot, given the number of seats.
    play: Play
    lopsided: bool = False  # If true, intervals may be too wide even with many deals.


def simulate_ranks(rng: Generator, seated: Integers, elo: Floats, shared: float, by_bot: bool = False) -> Integers:
    """Simulate ranks from strength plus Gumbel noise, under which each pair follows the Elo formula exactly.

    With probability `shared`, a seat's noise comes from the deal and is not drawn afresh. That noise stays with the
    seat through the rotations, as cards do. With `by_bot` it follows the bot instead, as when a deal suits a style.
    """
    deals, _, seats = seated.shape
    if by_bot:
        deal_noise = rng.gumbel(size=(deals, len(elo)))[np.arange(deals)[:, None, None], seated]
    else:
        deal_noise = rng.gumbel(size=(deals, 1, seats))
    noise = np.where(rng.random(seated.shape) < shared, deal_noise, rng.gumbel(size=seated.shape))
    return (-(elo[seated] / ELO_PER_LOG_ODDS + noise)).argsort().argsort() + 1


@cache
def real_pool(seats: int) -> Integers:
    """Play Cover Your Assets between random bots, and return their ranks by deal, rotation and seat.

    Each bot has its own random number generator.
    """
    ruleset = Ruleset("cover-your-assets", seats)
    bots = [Random(f"bot {number}") for number in range(seats)]
    ranks = np.zeros((POOL_DEALS, seats, seats), dtype=int)
    for deal, rotation in np.ndindex(POOL_DEALS, seats):
        game = ruleset.start(deal_from("calibration", seats, deal))
        stepper = Stepper(game)
        while stepper.acting:
            for seat in stepper.acting:
                legal = stepper.legal(seat)
                stepper.choose(seat, legal, bots[(seat + rotation) % seats].randrange(len(legal)))
        ranks[deal, rotation] = game.ranks()
    return ranks


def draw_real_ranks(rng: Generator, seated: Integers, elo: Floats) -> Integers:
    """Return the ranks of real deals, drawn at random from the pool. All the bots are truly equal."""
    return real_pool(seated.shape[2])[rng.integers(POOL_DEALS, size=len(seated))]


def evenly_spaced_elo(bots: int, span: float = 200) -> Floats:
    """Return Elo ratings for this many bots, evenly spaced from 0 to `span`."""
    return np.linspace(0, span, bots)


CASES = (
    Case("200 Elo span, luck stays with the seat", evenly_spaced_elo, partial(simulate_ranks, shared=0.8)),
    Case("200 Elo span, no shared luck", evenly_spaced_elo, partial(simulate_ranks, shared=0)),
    Case("200 Elo span, luck follows the bot", evenly_spaced_elo, partial(simulate_ranks, shared=0.8, by_bot=True)),
    Case("The first case among 12 bots", lambda _: evenly_spaced_elo(12), partial(simulate_ranks, shared=0.8)),
    Case(
        "One bot 800 ahead",
        lambda bots: np.where(np.arange(bots) == 1, 800.0, 0),
        partial(simulate_ranks, shared=0.8),
        True,
    ),
    Case("1,200 Elo span", partial(evenly_spaced_elo, span=1200), partial(simulate_ranks, shared=0.8), True),
    Case(
        "Two classes 800 apart, 12 bots", lambda _: np.tile([0.0, 800.0], 6), partial(simulate_ranks, shared=0.8), True
    ),
    Case("Real games, random bots", np.zeros, draw_real_ranks),
)


def simulate_tournament(rng: Generator, play: Play, elo: Floats, seats: int, deals: int) -> Results:
    """Simulate `deals` rounds, in each of which the bots are split into random tables that play every rotation of a
    deal.
    """
    tables = rng.random((deals, len(elo))).argsort().reshape(-1, seats)
    seated = np.stack([np.roll(tables, -rotation, axis=1) for rotation in range(seats)], axis=1)
    ranks = play(rng, seated, elo)
    return Results(len(elo), seated.reshape(-1, seats), ranks.reshape(-1, seats), np.arange(len(tables)).repeat(seats))


def coverage(case: Case, seats: int, deals: int, trials: int) -> tuple[float, float]:
    """Return the percentage of Elo intervals that cover the truth: with no anchor, and with bot 0 as the anchor."""
    rng, elo = np.random.default_rng([seats, deals, *case.name.encode()]), case.truth(seats)
    covered = np.zeros(2)
    for _ in range(trials):
        results = simulate_tournament(rng, case.play, elo, seats, deals)
        free, anchored = rate_players(results), rate_players(results, anchors={0: elo[0]})
        # If the field splits into groups, its ratings are not comparable, and the trial counts as a miss.
        joined = free.group == free.group[0]
        if joined.all():
            centred = elo + np.mean((free.value - elo)[~free.is_uncertain])
            covered[0] += np.mean((free.low <= centred) & (centred <= free.high))
            covered[1] += np.mean(((anchored.low <= elo) & (elo <= anchored.high))[1:])
    return 100 * covered[0] / trials, 100 * covered[1] / trials


# Teams and scores. The examples' games are played once, and each trial draws its deals from those games.


def play_example(name: str, bots: Sequence[str], deals: int = POOL_DEALS) -> tuple[Floats, Integers]:
    """Play one of the example games, and return the scores and the ranks by deal, rotation and bot.

    A bot written as `NAME/2` plays half of its moves at random.
    """

    def bot(text: str) -> Callable[[Turn], object]:
        script, _, odds = text.partition("/")
        choose = function_of(script if script == "random" else shipped(f"examples/{name}/{script}.py"))
        return lambda turn: choose(turn) if turn.rng.random() * int(odds or 1) < 1 else turn.rng.choice(turn.legal)

    games = play_games([*map(bot, bots)], deals, game=str(shipped(f"examples/{name}/{name}.py")), seed="calibration")
    shape = deals, len(bots), len(bots)
    return np.reshape([one.scores for one in games], shape), np.reshape([one.ranks for one in games], shape)


def team_coverage(ranks: Integers, deals: int, trials: int) -> float:
    """Return the percentage of intervals that cover the true lead of one team's bot over the other's.

    The true lead is taken from the whole pool of deals.
    """
    share = np.mean((1 + np.sign(ranks[..., 1] - ranks[..., 0])) / 2)
    rng, truth, covered = np.random.default_rng(deals), ELO_PER_LOG_ODDS * np.log(share / (1 - share)), 0
    players, labels = np.tile([0, 1], (2 * deals, 1)), np.arange(deals).repeat(2)
    for _ in range(trials):
        drawn = ranks[rng.integers(len(ranks), size=deals)].reshape(-1, 2)
        ratings = rate_players(Results(2, players, drawn, labels), anchors={1: 0})
        covered += ratings.low[0] <= truth <= ratings.high[0]
    return 100 * covered / trials


@dataclass(frozen=True)
class ScorePool:
    """A pool of scores from which trials draw their deals.

    `scores` is indexed by table, deal and position in the seating order. Each score is the mean over the deal's
    rotations.
    """

    seating_orders: Integers
    scores: Floats
    at_random: bool = False  # If true, each deal is played at a randomly chosen table, as in a large field.

    @property
    def truth(self) -> Floats:
        """Each bot's true mean score, over the whole pool."""
        players = self.seating_orders.ravel()
        return np.bincount(players, self.scores.mean(axis=1).ravel()) / np.bincount(players)


def example_scores(name: str, bots: Sequence[str], sides: int, deals: int = POOL_DEALS) -> ScorePool:
    """Play an example game at every possible table of these bots, and return the pool of scores."""
    seating_orders = list(combinations(range(len(bots)), sides))
    scores = [
        play_example(name, [bots[bot] for bot in seating_order], deals)[0].mean(axis=1)
        for seating_order in seating_orders
    ]
    return ScorePool(np.array(seating_orders), np.array(scores))


def auction(bots: int, seats: int) -> ScorePool:
    """Simulate a pool of sealed-bid auctions in which each bot bids a fixed share of its private value.

    Most games pay a bot nothing, so the scores are skewed.
    """
    rng, seating_orders = np.random.default_rng(0), np.array(list(combinations(range(bots), seats)))
    values = rng.uniform(0, 100, (len(seating_orders), POOL_DEALS, seats))
    values = np.stack([np.roll(values, turn, axis=2) for turn in range(seats)], axis=2)
    bids = values * np.linspace(0.6, 0.95, bots)[seating_orders][:, None, None]
    profits = (values - bids) * (bids == bids.max(axis=3, keepdims=True))
    return ScorePool(seating_orders, profits.mean(axis=2), at_random=len(seating_orders) > 130)


SCORE_POOLS: dict[str, Callable[[], ScorePool]] = {
    "Whist, two teams": lambda: example_scores("whist", ["partner", "partner/2"], 2),
    "The dilemma, 4 bots": lambda: example_scores("dilemma", ["wary", "tit_for_tat", "defector", "random"], 2, 1000),
    "Packing, 3 bots alone": lambda: example_scores("packing", ["snug", "snug/2", "random"], 1, 1000),
    "An auction, 3 bots at tables of 2": partial(auction, 3, 2),
    "An auction, 4 bots at one table": partial(auction, 4, 4),
    "An auction, 12 bots at random tables of 4": partial(auction, 12, 4),
}


def score_coverage(pool: ScorePool, deals: int, trials: int) -> tuple[float, float]:
    """Return the percentage of intervals that cover the truth, for a mean score and for the difference of two."""
    rng, truth, (count, seats) = np.random.default_rng(deals), pool.truth, pool.seating_orders.shape
    bots, covered = len(truth), np.zeros(2)
    size = deals * bots // seats if pool.at_random else round(deals * bots / seats / count) * count
    for _ in range(trials):
        tables = rng.integers(count, size=size) if pool.at_random else np.arange(size) % count
        labels = np.arange(size) // (count if seats == 1 else 1)  # Bots that play alone share their deals.
        seating_orders, scores = (
            pool.seating_orders[tables],
            pool.scores[tables, rng.integers(len(pool.scores[0]), size=size)[labels]],
        )
        bounds, group = (scores.min(), scores.max()), np.zeros(bots, int)
        rows = ScoreRows(seating_orders, scores, labels, np.ones(size))
        found = mean_scores(rows, group, bounds)
        # Subtracting the true means makes all the bots truly equal.
        level = mean_scores(rows._replace(scores=scores - truth[seating_orders]), group, bounds)
        covered[0] += np.mean((found.low <= truth) & (truth <= found.high))
        covered[1] += np.mean([not level.apart(*pair) for pair in combinations(range(bots), 2)])
    return 100 * covered[0] / trials, 100 * covered[1] / trials


def team_rows(trials: int, misses: list[str]) -> Iterator[list[str]]:
    """Yield a row of coverage figures for each match of two teams at whist, and add any failures to `misses`."""
    for name, bots in {
        "Whist, a good bot against random": ["partner", "random"],
        "Whist, a good bot against a careless one": ["partner", "partner/2"],
        "Whist, two careless bots": ["partner/2", "partner/3"],
    }.items():
        ranks = play_example("whist", bots)[1]
        yield check_and_format_row(
            name, [(team_coverage(ranks, deals, trials),) for deals in TEAM_AND_SCORE_DEALS], misses
        )


def score_rows(trials: int, misses: list[str]) -> Iterator[list[str]]:
    """Yield a row of coverage figures for each game that is ranked by score, and add any failures to `misses`."""
    for name, make in SCORE_POOLS.items():
        pool = make()
        yield check_and_format_row(
            name, [score_coverage(pool, deals, trials) for deals in TEAM_AND_SCORE_DEALS], misses
        )


def check_and_format_row(name: str, cells: Sequence[Sequence[float]], misses: list[str]) -> list[str]:
    """Format and print a row of coverage figures, and add its name to `misses` if a figure is out of bounds.

    Coverage above 97% is allowed except with the most deals.
    """
    if min(map(min, cells)) < 93 or max(cells[-1]) > 97:
        misses.append(name)
    row = [name, *(" / ".join(f"{figure:.1f}" for figure in cell) for cell in cells)]
    print(*row, sep="  ", file=sys.stderr)
    return row


# The sequential test


def real_outcomes(rng: Generator, deals: int) -> tuple[Floats, Floats]:
    """Return the shares of the wins that two equal random bots got in real deals, drawn from the pool."""
    ranks = real_pool(2)[rng.integers(POOL_DEALS, size=deals)]
    share = (2 + np.sign(ranks[:, 0, 1] - ranks[:, 0, 0]) + np.sign(ranks[:, 1, 0] - ranks[:, 1, 1])) / 4
    share = np.where(rng.random(deals) < 0.5, share, 1 - share)
    return share, 1 - share


def sweeps(rng: Generator, deals: int, swept: float) -> tuple[Floats, Floats]:
    """Simulate the shares of two equal bots, where one of them wins both games of a deal with probability `swept`."""
    share = rng.choice(np.array([0, 0.5, 1]), size=deals, p=[swept / 2, 1 - swept, swept / 2])
    return share, 1 - share


def rare_collapses(rng: Generator, deals: int) -> tuple[Floats, Floats]:
    """Simulate the shares of two equal bots, where A is slightly ahead in most deals and loses the rest outright."""
    share = np.where(rng.random(deals) < 1 / 21, 0, 0.525)
    return share, 1 - share


EQUAL_BOTS: dict[str, Outcomes] = {
    "Real games, random bots": real_outcomes,
    "Every deal is swept by one side": partial(sweeps, swept=1),
    "98% of deals split": partial(sweeps, swept=0.02),
    "A is slightly ahead in most deals, and collapses in the rest": rare_collapses,
}


def false_winners(outcomes: Outcomes, trials: int) -> int:
    """Count the trials in which the sequential test names a winner between two equal bots.

    The margin is zero, so that no trial avoids an error by ending early with the verdict "equal".
    """
    rng, named = np.random.default_rng(0), 0
    for _ in range(trials):
        test = SequentialTest(direct=True, margin=0)
        while test.result.verdict == "undecided" and (done := test.result.deals) < MAX_DEALS_PER_TEST:
            test.add(*outcomes(rng, min(max(10, done // 5), MAX_DEALS_PER_TEST - done)))
        named += test.result.verdict != "undecided"
    return named


def false_winners_by_score(trials: int) -> int:
    """Count the trials in which the sequential test by score names a winner between two equal bidders in an auction."""
    rng, named, profits = np.random.default_rng(0), 0, auction(4, 4).scores[0, :, 0]
    for _ in range(trials):
        test = SequentialScoreTest(margin=0, alpha=0.05)
        while test.result.verdict == "undecided" and (done := test.result.deals) < MAX_DEALS_PER_TEST:
            scores = rng.choice(profits, (min(max(10, done // 5), MAX_DEALS_PER_TEST - done), 2, 1))
            test.add(scores, np.zeros(scores.shape, bool))
        named += test.result.verdict != "undecided"
    return named


def interval_rows(trials: int, misses: list[str]) -> Iterator[list[str]]:
    """Yield a row of Elo coverage figures for each case and number of seats, and add any failures to `misses`."""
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
    """Yield the number of false winners for each kind of equal bots, and add any failures to `misses`."""
    tests: dict[str, Callable[[int], int]] = {name: partial(false_winners, one) for name, one in EQUAL_BOTS.items()}
    tests["By score, in an auction"] = false_winners_by_score
    for name, test in tests.items():
        named = test(trials)
        if named > 0.066 * trials:
            misses.append(name)
        yield [name, f"{named} of {trials:,}"]


def schedule_rows(trials: int, misses: list[str]) -> Iterator[list[str]]:
    """Yield a row of figures for each simulated field and number of seats, and add any failures to `misses`.

    For each schedule, the figures are the percentage of rank ranges that cover the true rank, and the percentage of
    trials in which a wrong podium was called settled.
    """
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
        "--trials",
        type=int,
        default=2000,
        help="trials per case (schedules get a tenth of them, and the sequential test half)",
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
