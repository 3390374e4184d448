"""A benchmark of a league with a million games, and of a tournament with 1,000 bots."""

import os
import sqlite3
import time
from collections import defaultdict
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from statistics import median

import click
import psutil
from msgspec.structs import replace

from arena.games.luck import deal_from, deal_label
from arena.league.database import DATABASE, LeagueDatabase
from arena.league.games import games_of
from arena.league.results import ResultStore
from arena.league.tournaments import find_tournament
from arena.pairing.tables import Tables
from arena.records import Assignment, FinishedGame, GameRecord, Round, Table
from scripts.bench.running import (
    measure_command,
    median_cost,
    random_bots,
    start,
    temporary_directory,
)
from scripts.local_server import ARENA

_DEALS_PER_HEAT = 125


def count_stored_games(league: Path) -> int:
    """Return the number of games stored in a league, or 0 if its database cannot be read yet."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{(league / DATABASE).as_uri()}?mode=ro", uri=True)) as db:
        return int(db.execute("SELECT coalesce(max(id), 0) FROM games").fetchone()[0])
    return 0


def real_deals(league: LeagueDatabase) -> list[tuple[bytes, list[GameRecord]]]:
    """Return the random seed and the four game records of some deals from the league's first tournament."""
    deals = defaultdict[bytes, list[GameRecord]](list)
    for one in islice(games_of(league, [1]), 1000):
        deals[one.deal].append(
            GameRecord(0, one.moves, one.scores, one.ranks, one.decisions, one.seconds, one.stats, [], [])
        )
    return [(luck, records) for luck, records in deals.items() if len(records) == 4]


def _fill_league_with_copied_games(folder: Path, games: int, real: list[tuple[bytes, list[GameRecord]]]) -> float:
    """Fill a league to `games` games with relabelled copies of real deals, and return the games stored per second."""
    with LeagueDatabase(folder) as league:
        store, tables = ResultStore(league, find_tournament(league, 1), 1), Tables(30, 4)
        before, spent = count_stored_games(folder), 0.0
        for visit in range(before // (4 * _DEALS_PER_HEAT), games // (4 * _DEALS_PER_HEAT)):
            place = visit % len(tables)
            table = Table(place, tables.circle(place, 0), visit * _DEALS_PER_HEAT, (visit + 1) * _DEALS_PER_HEAT, 1)
            store.add_round(Round(1000, [], None, 0, None, [table]))
            store.open_latest_round()
            numbers = list(table.deals)
            copies = {deal_from("filler", number): real[number % len(real)] for number in numbers}
            heats = [Assignment(0, rotation, seating, numbers) for rotation, seating in enumerate(table.seatings)]
            batch = [
                FinishedGame(heat, deal, replace(records[heat.rotation], index=index))
                for heat in heats
                for index, (deal, (_, records)) in enumerate(copies.items())
            ]
            began = time.perf_counter()
            store.store(batch, [], 0)
            spent += time.perf_counter() - began
            # The copies get the real deals' seeds so that they can be replayed, which the site needs.
            with league.writing():
                for deal, (luck, _) in copies.items():
                    league.rows("UPDATE deals SET luck = ? WHERE label = ?", luck, deal_label(deal))
        return (count_stored_games(folder) - before) / spent


def _measure_startup_with_1000_bots(folder: Path) -> str:
    league = folder / "crowd"
    before, began = count_stored_games(league), time.perf_counter()
    with start([*ARENA, "run", *random_bots(folder, 1000), "--new", "--league", league]) as run:
        while count_stored_games(league) == before and run.poll() is None:
            time.sleep(0.05)
        first = time.perf_counter() - began
        time.sleep(5)
        arena = psutil.Process(run.pid)
        sizes = [process.memory_info().rss / 2**20 for process in (arena, *arena.children())]
        run.terminate()
    return f"the first game is stored after {first:.1f} s; arena {sizes[0]:.0f} MB, worker {max(sizes[1:]):.0f} MB"


@click.command()
@click.option("--games", default=1_000_000, show_default=True)
def scale(games: int) -> None:
    """Measure disk use, storing, standings and publishing in a large league, a field of 1,000, and `arena --help`."""
    print(f"arena --help: {median(measure_command([*ARENA, '--help']).seconds for _ in range(9)):.2f} s")
    with temporary_directory() as folder:
        league = folder / "league"
        measure_command([*ARENA, "run", *random_bots(folder, 30), "--for", 3, "--league", league])
        with LeagueDatabase(league) as opened:
            real = real_deals(opened)
        times = []
        for size in (games // 10, games):
            rate = _fill_league_with_copied_games(league, size, real)
            seconds, megabytes = median_cost(["standings", "--league", league], 3)
            times.append(seconds)
            print(
                f"{count_stored_games(league):,} games among 30 bots:"
                f" {(league / DATABASE).stat().st_size / count_stored_games(league):.0f}"
                f" bytes each; the writer took {rate:,.0f} a second;"
                f" standings in {seconds:.2f} s and {megabytes:.0f} MB"
            )
        print(f"Ten times the games: {times[1] / times[0]:.1f} times the time")
        seconds = measure_command([*ARENA, "publish", folder / "site", "--league", league]).seconds
        size = sum(path.stat().st_size for path in (folder / "site").rglob("*") if path.is_file())
        print(f"arena publish: {seconds:.1f} s and {size / 2**20:.1f} MB")

        os.sync()
        for age in ("new to the league", "already in the league"):
            print(f"1,000 bots {age}: {_measure_startup_with_1000_bots(folder)}")
