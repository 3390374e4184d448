"""A benchmark of how much visitors who play in a browser slow a tournament down, and how long they wait."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from threading import Event
from typing import Any
from urllib.request import urlopen

import click

from arena import League
from arena.league.database import LeagueDatabase
from arena.league.games import games_of
from arena.server.limits import MAX_OPEN_GAMES
from scripts.bench.load import HALF_TIME_BOT, TIGHT_CLOCK
from scripts.bench.running import interleaved_medians, measure_command, temporary_directory
from scripts.local_server import ARENA, LocalServer

_SINGLE_VISITOR_TEST_SECONDS = 20  # Over a much longer time, one visitor would reach the rate limit on new games.
Waits = dict[str, list[float]]  # The seconds until it was the visitor's turn again, by the kind of request.


def _play_as_browser_visitor(address: str, opponent: str, done: Event, waits: Waits) -> None:
    """Play games over HTTP without a pause, asking for a hint before every move, and record each waiting time."""

    def ask(kind: str, path: str, **body: Any) -> Any:
        began = time.perf_counter()
        with urlopen(f"{address}api/play{path}", json.dumps(body).encode()) as answer:
            game = json.load(answer)
        while game["state"] == "waiting":
            with urlopen(f"{address}api/play/{game['id']}?after={game['step']}") as answer:
                game = json.load(answer)
        waits[kind].append(time.perf_counter() - began)
        return game

    while not done.is_set():
        game = ask("start", "", opponents=[opponent] * 3)
        while game["state"] == "choosing" and not done.is_set():
            hint = ask("hint", f"/{game['id']}/hint", step=game["step"])["hint"]
            game = ask("move", f"/{game['id']}/move", step=game["step"], choice=hint)


@contextmanager
def _serve_with_simulated_visitors(league: Path, visitors: int, opponent: str) -> Iterator[None]:
    """Run a server with simulated visitors during the `with` block, and then print their waiting times."""
    League(league).contest(human_play="house")
    server = LocalServer("--league", str(league))
    done, waits = Event(), defaultdict[str, list[float]](list)
    with server, ThreadPoolExecutor(MAX_OPEN_GAMES) as pool:
        visits = [pool.submit(_play_as_browser_visitor, server.url, opponent, done, waits) for _ in range(visitors)]
        try:
            yield
            done.set()
            for visit in visits:
                visit.result()
        finally:
            server.process.terminate()
    for kind, seconds in waits.items():
        usual, slow = median(seconds) * 1000, quantiles(seconds, n=20, method="inclusive")[-1] * 1000
        print(f"{visitors} against {opponent}, {len(seconds)} times {kind}: median {usual:,.0f} ms, 95% {slow:,.0f} ms")


def _count_tournament_moves_with_visitors(visitors: int, seconds: float) -> float:
    with temporary_directory() as folder:
        (bot := folder / "half.py").write_text(HALF_TIME_BOT)
        with _serve_with_simulated_visitors(league := folder / "league", visitors, "search"):
            measure_command(
                [*ARENA, "run", f"one={bot}", f"other={bot}", *TIGHT_CLOCK, "--for", seconds, "--league", league]
            )
        with LeagueDatabase(league) as database:
            games = list(games_of(database, [1]))
    print(f"Beside {visitors} visitors: {sum(len(game.faults) for game in games)} faults in {len(games)} games")
    return sum(sum(game.decisions) for game in games)


@click.command()
@click.option("--seconds", default=30.0, show_default=True)
@click.option("--repeats", default=3, show_default=True)
def visitors(seconds: float, repeats: int) -> None:
    """Time one visitor on an idle server, and then count a run's moves with the maximum of visitors and with none."""
    with temporary_directory() as folder, _serve_with_simulated_visitors(folder / "league", 1, "tactician"):
        time.sleep(_SINGLE_VISITOR_TEST_SECONDS)
    cases = {
        name: partial(_count_tournament_moves_with_visitors, count, seconds)
        for name, count in (("none", 0), ("full", MAX_OPEN_GAMES))
    }
    moves = interleaved_medians(cases, repeats)
    print(f"With the maximum of visitors, the run made {moves['full'] / moves['none']:.2f} times as many moves")
