"""Large leagues and large fields."""

import sqlite3
import time
from contextlib import closing, suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median

import click
import psutil

from arena.games.luck import deal_from
from arena.league.games import games_of
from arena.league.recorder import Recorder
from arena.league.store import DATABASE, League
from arena.league.tournaments import find_tournament
from arena.referee.heat import Record
from arena.tournament.runner import Finished
from arena.tournament.schedule import Assignment
from arena.tournament.tables import Tables
from scripts.bench.running import ARENA, CORES, alternating, cost, decision_rate, random_bots, start, workplace

_RUN = 125  # Deals of a heat.


def recorded(league: Path) -> int:
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{(league / DATABASE).as_uri()}?mode=ro", uri=True)) as db:
        return int(db.execute("SELECT coalesce(max(id), 0) FROM games").fetchone()[0])
    return 0


def _fill(folder: Path, games: int) -> float:
    """Store copies of real records under new deals, through the league's writer. Returns its games a second."""
    with League(folder) as league:
        real = [
            Record(0, one.moves, one.scores, one.ranks, one.decisions, one.seconds, one.stats, [], [])
            for one, _ in zip(games_of(league, [1]), range(997), strict=False)
        ]
        recorder, tables, records = Recorder(league, find_tournament(league, 1), 1), Tables(30, 4), cycle(real)
        before, spent = recorded(folder), 0.0
        for visit in range(before // (4 * _RUN), games // (4 * _RUN)):
            table, numbers = visit % len(tables), list(range(visit * _RUN, (visit + 1) * _RUN))
            deals = [deal_from("filler", number) for number in numbers]
            heats = [Assignment(1, table, tables.circle(table, 0), rotation, numbers) for rotation in range(4)]
            batch = [Finished(heat, deal, next(records)) for heat in heats for deal in deals]
            began = time.perf_counter()
            recorder.store(batch, [], 0)
            spent += time.perf_counter() - began
        return (recorded(folder) - before) / spent


@click.command()
@click.option("--games", default=1_000_000, show_default=True)
def scale(games: int) -> None:
    """Disk, the writer, standings and the site over a large league; a field of 1,000; `arena --help`."""
    print(f"arena --help: {median(cost([*ARENA, '--help']).seconds for _ in range(9)):.2f} s")
    with workplace() as folder:
        league = folder / "league"
        cost([*ARENA, "run", *random_bots(folder, 30), "--for", 3, "--league", league])
        times = []
        for size in (games // 10, games):
            rate = _fill(league, size)
            seconds, megabytes = sorted(cost([*ARENA, "standings", "--league", league]) for _ in range(3))[1]
            times.append(seconds)
            print(
                f"{recorded(league):,} games among 30 bots: {(league / DATABASE).stat().st_size / recorded(league):.0f}"
                f" bytes each; the writer took {rate:,.0f} a second;"
                f" standings in {seconds:.2f} s and {megabytes:.0f} MB"
            )
        print(f"Ten times the games: {times[1] / times[0]:.1f} times the time")
        seconds = cost([*ARENA, "publish", folder / "site", "--league", league]).seconds
        size = sum(path.stat().st_size for path in (folder / "site").rglob("*") if path.is_file())
        print(f"arena publish: {seconds:.1f} s and {size / 2**20:.1f} MB")

        began = time.perf_counter()
        with start([*ARENA, "run", *random_bots(folder, 1000), "--league", folder / "crowd"]) as run:
            while not recorded(folder / "crowd") and run.poll() is None:
                time.sleep(0.05)
            first = time.perf_counter() - began
            time.sleep(5)
            arena = psutil.Process(run.pid)
            sizes = [process.memory_info().rss / 2**20 for process in (arena, *arena.children())]
            run.terminate()
        print(
            f"1,000 bots: the first game is stored after {first:.1f} s;"
            f" arena {sizes[0]:.0f} MB, worker {max(sizes[1:]):.0f} MB"
        )


@click.command()
@click.option("--seconds", default=300.0, show_default=True)
@click.option("--repeats", default=1, show_default=True)
def field(seconds: float, repeats: int) -> None:
    """The rate among 30 bots, against that among 4."""
    rates = alternating(
        {f"{bots} bots": partial(decision_rate, bots, "games=64", seconds, CORES) for bots in (4, 30)}, repeats
    )
    print(f"30 bots against 4: {rates['30 bots'] / rates['4 bots']:.2f}")
