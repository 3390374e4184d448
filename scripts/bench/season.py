"""Benchmarks of the standings of a league with many tournaments, and of rating a large results file."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import click
import numpy as np
from msgspec.structs import replace

from arena.games.luck import deal_from, deal_label
from arena.league.bots import Version, store_version
from arena.league.database import LeagueDatabase
from arena.league.results import ResultStore
from arena.league.tournaments import StoredTournament, begin_tournament, find_tournament
from arena.programs.source import source_of
from arena.ratings.matrices import Floats, Integers
from arena.records import Assignment, FinishedGame, GameRecord, Round, Table
from scripts.bench.running import Cost, measure_command, median_cost, temporary_directory
from scripts.bench.scale import real_deals
from scripts.local_server import ARENA

RealDeals = Sequence[tuple[bytes, list[GameRecord]]]
_CHANGING_BOT_COUNT, _UNCHANGING_BOT_COUNT, _SEATS_PER_TABLE = 200, 2, 4
# Bots that used `turn.rng` would play every rotation of a deal alike, and so all would get the same rating.
BOT = "import random, arena_protocol\narena_protocol.play(lambda turn: random.choice(turn.legal))\n"
_TOURNAMENTS_PER_VERSION, _DEALS_PER_TOURNAMENT = 10, 250


class FakeTournaments:
    """A generator of fake tournaments of 1,000 games each, which it stores in a league as copies of real deals.

    The stronger a bot is, the more likely it is to get the position that did best in the copied deal.
    """

    def __init__(self, folder: Path) -> None:
        """Play the deals that will be copied, as the league's first tournament, and then void that tournament."""
        self.rng = np.random.default_rng(0)
        (script := folder.with_name("bot.py")).write_text(BOT)
        measure_command(
            [
                *ARENA,
                "run",
                *(f"bot{seat}={script}" for seat in range(_SEATS_PER_TABLE)),
                "--deals",
                200,
                "--league",
                folder,
            ]
        )
        with LeagueDatabase(folder) as league:
            self._real_deals, self._template_tournament = real_deals(league), find_tournament(league, 1)
            with league.writing():
                league.rows("UPDATE tournaments SET void = 1")
        self._rank_sums_by_deal = [
            np.sum([np.roll(one.ranks, turn) for turn, one in enumerate(records)], 0) for _, records in self._real_deals
        ]

    def store(self, league: LeagueDatabase, field: Iterable[Version], strengths: Floats) -> None:
        """Store one fake tournament among the versions in `field`, whose results follow these strengths."""
        rng, template = self.rng, self._template_tournament
        stored = begin_tournament(
            league, template.ruleset.id, [(one, ()) for one in field], template.limits, template.pairing
        )
        seating_orders = rng.random((_DEALS_PER_TOURNAMENT, len(strengths))).argsort()[:, :_SEATS_PER_TABLE]
        best_first = (-strengths[seating_orders] - rng.gumbel(size=seating_orders.shape) / 2).argsort()
        chosen = rng.integers(len(self._real_deals), size=len(seating_orders)).tolist()
        for seating_order, order, deal in zip(seating_orders, best_first, chosen, strict=True):
            seating_order[np.lexsort((np.arange(_SEATS_PER_TABLE), self._rank_sums_by_deal[deal]))] = seating_order[
                order
            ]
        _store_copied_deals_as_tournament(league, stored, seating_orders, [self._real_deals[deal] for deal in chosen])


def _store_copied_deals_as_tournament(
    league: LeagueDatabase, stored: StoredTournament, seating_orders: Integers, deals: RealDeals
) -> None:
    store = ResultStore(league, stored, 1)
    tables = [
        Table(place, tuple(seating_order), 0, 1, 1) for place, seating_order in enumerate(seating_orders.tolist())
    ]
    store.add_round(Round(0, [], None, 0, None, tables))
    store.open_latest_round()
    labels = [deal_from("season", stored.id, place) for place in range(len(tables))]
    games = [
        FinishedGame(Assignment(place, turn, seating, [0]), labels[place], replace(deals[place][1][turn], index=0))
        for place, table in enumerate(tables)
        for turn, seating in enumerate(table.seatings)
    ]
    store.store(games, [], 0)
    with league.writing():  # The copies get the real deals' seeds so that they can be replayed, which the site needs.
        for label, (luck, _) in zip(labels, deals, strict=True):
            league.rows("UPDATE deals SET luck = ? WHERE label = ?", luck, deal_label(label))
    store.finish()


def create_long_running_league(folder: Path, versions: int, staggered: bool = True, site: Path | None = None) -> Path:
    """Create a league in which each of 200 bots has `versions` versions and two more bots never change. Return its
    path.

    If a `site` is given, publish the league there before its last tournament.
    """
    tournaments, count = (
        FakeTournaments(path := folder / f"league-{versions}"),
        _CHANGING_BOT_COUNT + _UNCHANGING_BOT_COUNT,
    )
    strengths, field = tournaments.rng.normal(size=count), dict[int, Version]()
    with LeagueDatabase(path) as league:
        for number in range(total := versions * _TOURNAMENTS_PER_VERSION):
            if site and number == total - 1:
                measure_command([*ARENA, "publish", site, "--league", path])
            with league.writing():
                for bot in range(count):
                    # The 1 is added so that the last tournament has new versions too.
                    age = number + 1 + (bot % _TOURNAMENTS_PER_VERSION) * staggered
                    is_due = age % _TOURNAMENTS_PER_VERSION == 0 and age > _TOURNAMENTS_PER_VERSION
                    if not number or (bot < _CHANGING_BOT_COUNT and is_due):
                        strengths[bot] += tournaments.rng.normal(0.01, 0.15)
                        source = source_of(f"player{bot}", {"bot.py": f"{BOT}# {number}\n".encode()}, "")
                        field[bot] = store_version(league, source)
            tournaments.store(league, field.values(), strengths)
    return path


def random_results(players: int, games: int) -> Integers:
    """Simulate games between random pairs of players, and return the winner and the loser of each."""
    rng = np.random.default_rng(0)
    one = rng.integers(players, size=games)
    other, strengths = (one + rng.integers(1, players, size=games)) % players, rng.normal(size=players)
    won = strengths[one] - strengths[other] > rng.logistic(size=games)
    return np.where(won, (one, other), (other, one)).T


def _format_time_and_memory(spent: Cost) -> str:
    return f"{spent.seconds:.1f} s, {spent.megabytes:.0f} MB"


@click.command()
@click.option("--versions", default=100, show_default=True, help="The number of versions of each of the 200 bots.")
@click.option("--staggered/--all-at-once", default=True, help="Give bots new versions in turn, or all together.")
@click.option("--repeats", default=3, show_default=True)
def season(versions: int, staggered: bool, repeats: int) -> None:
    """Time the standings and the site for a league with many tournaments, and for one a tenth of its size."""
    times = []
    with temporary_directory() as folder:
        for size in (versions // 10, versions):
            began, league = time.perf_counter(), create_long_running_league(folder, size, staggered)
            games = size * _TOURNAMENTS_PER_VERSION * _DEALS_PER_TOURNAMENT * _SEATS_PER_TABLE
            print(
                f"{size * _CHANGING_BOT_COUNT:,} versions and {games:,} games,"
                f" stored in {time.perf_counter() - began:.0f} s"
            )
            for command in (["standings"], ["standings", "--rank-by", "score"], ["publish", folder / f"site-{size}"]):
                spent = median_cost([*command, "--league", league], repeats)
                times += [spent.seconds] * (len(command) == 1)
                print(
                    f"  arena {' '.join(word for word in command if isinstance(word, str))}:"
                    f" {_format_time_and_memory(spent)}"
                )
    print(f"Standings of ten times the versions: {times[1] / times[0]:.1f} times the time")


@click.command()
@click.option("--players", default=5000, show_default=True)
@click.option("--repeats", default=3, show_default=True)
def rate(players: int, repeats: int) -> None:
    """Time `arena rate` on games between random pairs of players, and on a file a tenth of the size."""
    with temporary_directory() as folder:
        for count, games in (players // 10, 2 * players), (players, 20 * players), (players, 200 * players):
            np.savetxt(
                file := folder / "results.csv",
                random_results(count, games),
                "p%d",
                ",",
                header="winner,loser",
                comments="",
            )
            print(
                f"{count:,} players and {games:,} games:"
                f" {_format_time_and_memory(median_cost(['rate', file], repeats))}"
            )
