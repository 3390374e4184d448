"""Standings over a long season, and of a large file of results."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import click
import numpy as np
from msgspec.structs import replace

from arena.games.luck import deal_from, deal_label
from arena.league.bots import Version, keep_version
from arena.league.database import LeagueDatabase
from arena.league.results import ResultStore
from arena.league.tournaments import StoredTournament, begin_tournament, find_tournament
from arena.programs.source import source_of
from arena.ratings.matrices import Floats, Integers
from arena.records import Assignment, FinishedGame, GameRecord, Round, Table
from scripts.bench.running import ARENA, Cost, cost, median_cost, workplace
from scripts.bench.scale import real_deals

RealDeals = Sequence[tuple[bytes, list[GameRecord]]]
_BOTS, _HOUSE_BOTS, _SEATS = 200, 2, 4
# Bots on `turn.rng` would play every rotation of a deal alike, and so all end level.
BOT = "import random, arena_protocol\narena_protocol.play(lambda turn: random.choice(turn.legal))\n"
_TOURNAMENTS_A_VERSION, _DEALS_A_TOURNAMENT = 10, 250


class Nights:
    """Stores tournaments of 1,000 games through the league's writer. The games are copies of deals that were played.

    The stronger a bot, the likelier it is to get the place of the deal that did best.
    """

    def __init__(self, folder: Path) -> None:
        """Play the deals that are copied, as the league's first tournament, and make it void."""
        self.rng = np.random.default_rng(0)
        (script := folder.with_name("bot.py")).write_text(BOT)
        cost([*ARENA, "run", *(f"bot{seat}={script}" for seat in range(_SEATS)), "--deals", 200, "--league", folder])
        with LeagueDatabase(folder) as league:
            self._real, self._like = real_deals(league), find_tournament(league, 1)
            with league.writing():
                league.rows("UPDATE tournaments SET void = 1")
        self._places = [
            np.sum([np.roll(one.ranks, turn) for turn, one in enumerate(records)], 0) for _, records in self._real
        ]

    def store(self, league: LeagueDatabase, field: Iterable[Version], strengths: Floats) -> None:
        rng, like = self.rng, self._like
        stored = begin_tournament(league, like.ruleset.id, [(one, ()) for one in field], like.limits, like.pairing)
        circles = rng.random((_DEALS_A_TOURNAMENT, len(strengths))).argsort()[:, :_SEATS]
        best_first = (-strengths[circles] - rng.gumbel(size=circles.shape) / 2).argsort()
        chosen = rng.integers(len(self._real), size=len(circles)).tolist()
        for circle, order, deal in zip(circles, best_first, chosen, strict=True):
            circle[np.lexsort((np.arange(_SEATS), self._places[deal]))] = circle[order]
        _store(league, stored, circles, [self._real[deal] for deal in chosen])


def _store(league: LeagueDatabase, stored: StoredTournament, circles: Integers, deals: RealDeals) -> None:
    store = ResultStore(league, stored, 1)
    tables = [Table(place, tuple(circle), 0, 1, 1) for place, circle in enumerate(circles.tolist())]
    store.add_round(Round(0, [], None, 0, None, tables))
    store.take_up_round()
    labels = [deal_from("season", stored.id, place) for place in range(len(tables))]
    games = [
        FinishedGame(Assignment(place, turn, seating, [0]), labels[place], replace(deals[place][1][turn], index=0))
        for place, table in enumerate(tables)
        for turn, seating in enumerate(table.seatings)
    ]
    store.store(games, [], 0)
    with league.writing():  # With the real luck the copies replay, as the site needs.
        for label, (luck, _) in zip(labels, deals, strict=True):
            league.rows("UPDATE deals SET luck = ? WHERE label = ?", luck, deal_label(label))
    store.finish()


def new_season(folder: Path, versions: int, staggered: bool = True, site: Path | None = None) -> Path:
    """Make a league in which each of 200 bots has `versions` versions. Two more bots never change.

    If a `site` is given, publish the league there before its last night.
    """
    nights, count = Nights(path := folder / f"league-{versions}"), _BOTS + _HOUSE_BOTS
    strengths, field = nights.rng.normal(size=count), dict[int, Version]()
    with LeagueDatabase(path) as league:
        for number in range(total := versions * _TOURNAMENTS_A_VERSION):
            if site and number == total - 1:
                cost([*ARENA, "publish", site, "--league", path])
            with league.writing():
                for bot in range(count):
                    age = number + 1 + (bot % _TOURNAMENTS_A_VERSION) * staggered  # The last has new versions too.
                    is_due = age % _TOURNAMENTS_A_VERSION == 0 and age > _TOURNAMENTS_A_VERSION
                    if not number or (bot < _BOTS and is_due):
                        strengths[bot] += nights.rng.normal(0.01, 0.15)
                        source = source_of(f"player{bot}", {"bot.py": f"{BOT}# {number}\n".encode()}, "")
                        field[bot] = keep_version(league, source)
            nights.store(league, field.values(), strengths)
    return path


def random_results(players: int, games: int) -> Integers:
    """Return the winner and the loser of each game, among players who meet at random."""
    rng = np.random.default_rng(0)
    one = rng.integers(players, size=games)
    other, strengths = (one + rng.integers(1, players, size=games)) % players, rng.normal(size=players)
    won = strengths[one] - strengths[other] > rng.logistic(size=games)
    return np.where(won, (one, other), (other, one)).T


def _text(spent: Cost) -> str:
    return f"{spent.seconds:.1f} s, {spent.megabytes:.0f} MB"


@click.command()
@click.option("--versions", default=100, show_default=True, help="Of each of 200 bots.")
@click.option("--staggered/--all-at-once", default=True, help="Whether bots are renewed in turn, or together.")
@click.option("--repeats", default=3, show_default=True)
def season(versions: int, staggered: bool, repeats: int) -> None:
    """Standings and the site for a long season, against one with a tenth of the versions, tournaments and games."""
    times = []
    with workplace() as folder:
        for size in (versions // 10, versions):
            began, league = time.perf_counter(), new_season(folder, size, staggered)
            games = size * _TOURNAMENTS_A_VERSION * _DEALS_A_TOURNAMENT * _SEATS
            print(f"{size * _BOTS:,} versions and {games:,} games, stored in {time.perf_counter() - began:.0f} s")
            for command in (["standings"], ["standings", "--rank-by", "score"], ["publish", folder / f"site-{size}"]):
                spent = median_cost([*command, "--league", league], repeats)
                times += [spent.seconds] * (len(command) == 1)
                print(f"  arena {' '.join(word for word in command if isinstance(word, str))}: {_text(spent)}")
    print(f"Standings of ten times the versions: {times[1] / times[0]:.1f} times the time")


@click.command()
@click.option("--players", default=5000, show_default=True)
@click.option("--repeats", default=3, show_default=True)
def rate(players: int, repeats: int) -> None:
    """`arena rate` for players who meet at random, against a tenth of the players and games."""
    with workplace() as folder:
        for count, games in (players // 10, 2 * players), (players, 20 * players), (players, 200 * players):
            np.savetxt(
                file := folder / "results.csv",
                random_results(count, games),
                "p%d",
                ",",
                header="winner,loser",
                comments="",
            )
            print(f"{count:,} players and {games:,} games: {_text(median_cost(['rate', file], repeats))}")
