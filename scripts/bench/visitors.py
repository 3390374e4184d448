"""What visitors who play in a browser cost a tournament, and how long they wait."""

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
from arena.server.limits import GAMES_AT_ONCE
from scripts.bench.load import HALF_TIME_BOT, TIGHT_CLOCK
from scripts.bench.running import ARENA, alternating, cost, start_server, workplace

_ALONE_SECONDS = 20  # In much longer, one visitor would reach the limit on new games.
Waits = dict[str, list[float]]  # The seconds until it was the visitor's turn again, by the kind of request.


def _visit(address: str, opponent: str, done: Event, waits: Waits) -> None:
    """Play game after game without a pause, and ask for a hint before every move."""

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
def _visited(league: Path, visitors: int, opponent: str) -> Iterator[None]:
    """Serve the league to busy visitors, and print their waits at the end."""
    League(league).contest(human_play="house")
    server, address = start_server(league)
    done, waits = Event(), defaultdict[str, list[float]](list)
    with server, ThreadPoolExecutor(GAMES_AT_ONCE) as pool:
        visits = [pool.submit(_visit, address, opponent, done, waits) for _ in range(visitors)]
        try:
            yield
            done.set()
            for visit in visits:
                visit.result()
        finally:
            server.terminate()
    for kind, seconds in waits.items():
        usual, slow = median(seconds) * 1000, quantiles(seconds, n=20, method="inclusive")[-1] * 1000
        print(f"{visitors} against {opponent}, {len(seconds)} times {kind}: median {usual:,.0f} ms, 95% {slow:,.0f} ms")


def _moves_beside(visitors: int, seconds: float) -> float:
    with workplace() as folder:
        (bot := folder / "half.py").write_text(HALF_TIME_BOT)
        with _visited(league := folder / "league", visitors, "search"):
            cost([*ARENA, "run", f"one={bot}", f"other={bot}", *TIGHT_CLOCK, "--for", seconds, "--league", league])
        with LeagueDatabase(league) as database:
            games = list(games_of(database, [1]))
    print(f"Beside {visitors} visitors: {sum(len(game.faults) for game in games)} faults in {len(games)} games")
    return sum(sum(game.decisions) for game in games)


@click.command()
@click.option("--seconds", default=30.0, show_default=True)
@click.option("--repeats", default=3, show_default=True)
def visitors(seconds: float, repeats: int) -> None:
    """Time one visitor on an idle server. Then count a run's moves with every table taken, and with none."""
    with workplace() as folder, _visited(folder / "league", 1, "tactician"):
        time.sleep(_ALONE_SECONDS)
    cases = {name: partial(_moves_beside, count, seconds) for name, count in (("none", 0), ("full", GAMES_AT_ONCE))}
    moves = alternating(cases, repeats)
    print(f"With every table taken, the run made {moves['full'] / moves['none']:.2f} of its moves")
