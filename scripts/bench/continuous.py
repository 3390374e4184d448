"""Benchmarks of the continuous ladder: how soon an upload is ranked, CPU and memory use, and recovery from kills."""

import json
import random
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles
from threading import Event, Thread
from typing import Any
from urllib.request import Request, urlopen

import click
import psutil

from arena import League
from arena.league.competitors import issue_token
from arena.league.database import LeagueDatabase
from arena.league.tournaments import all_tournaments
from arena.shipped import shipped
from arena.standings.tally import tally
from scripts.bench.running import CORES, temporary_directory
from scripts.local_server import ARENA, LocalServer

_PAGE_PATHS_TO_REQUEST = (
    "index.html",
    "api/status",
    "standings.json",
    "submit.html",
    "rulesets/1/bots/{bot}.html",
    "games/{game}.html",
)
_PAGE_READER_THREADS, _MEAN_SECONDS_BETWEEN_PAGE_REQUESTS = 5, 2.0
# This turns the house bot `greedy` into one whose strength is set by a share of random moves. It uses CPU time for
# thinking only after the time `thinks_from`.
_CARELESS_BOT_SOURCE_TEMPLATE = """
import time

def think_and_choose(turn):
    end = time.process_time() + {thinking} * (time.time() > {thinks_from})
    while time.process_time() < end:
        pass
    return turn.rng.choice(turn.legal) if turn.rng.random() < {carelessness} else choose(turn)

play(think_and_choose)
"""


def _make_careless_greedy_bot_source(rng: random.Random, thinking: float = 0, thinks_from: float = 0) -> str:
    greedy = shipped("bots/greedy.py").read_text().partition("if __name__")[0]
    return greedy + _CARELESS_BOT_SOURCE_TEMPLATE.format(
        thinking=thinking, thinks_from=thinks_from, carelessness=rng.random()
    )


class _RunningContestServer:
    """A league with a running `arena serve --continuous`, and a token for each of its competitors."""

    server: subprocess.Popen[str]

    def __init__(self, folder: Path, bots: int) -> None:
        self.league = League(folder / "league")
        with LeagueDatabase(self.league.folder, create=True) as league:
            self.tokens = [issue_token(league, f"competitor{number}") for number in range(bots)]
        self.start()

    def start(self) -> None:
        server = LocalServer("--league", str(self.league.folder), "--continuous")
        self.server, self.address = server.process, server.url

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        self.server.send_signal(how)
        self.server.communicate()

    def fetch(self, path: str, competitor: int = 0, body: str | None = None) -> bytes:
        headers = {"Authorization": f"Bearer {self.tokens[competitor]}"}
        with urlopen(Request(self.address + path, body.encode() if body else None, headers)) as answer:
            return bytes(answer.read())

    def fetch_json(self, path: str, competitor: int = 0, body: str | None = None) -> Any:
        """Send a request to the server as a competitor, and return the parsed JSON response."""
        return json.loads(self.fetch(path, competitor, body))

    def upload(self, competitor: int, code: str) -> None:
        """Upload a competitor's bot, and wait until it has passed its check."""
        answer = self.fetch_json(f"api/uploads?filename=bot{competitor}.py", competitor, code)
        while answer["state"] != "done":
            answer = self.fetch_json(f"api/uploads/{answer['id']}", competitor)
        assert answer["passed"], answer["report"]

    def wait_until_idle(self) -> None:
        """Wait until the ladder has been idle for eight seconds in a row."""
        resting = 0
        while resting < 8:
            resting = (resting + 1) * (self.fetch_json("api/status")["ladder"] == "resting")
            time.sleep(1)

    def stored_games(self) -> int:
        with LeagueDatabase(self.league.folder) as league:
            return sum(one.games for one in all_tournaments(league))

    def thinking_seconds(self) -> float:
        with LeagueDatabase(self.league.folder) as league, league.reading():
            return float(tally(league, all_tournaments(league)).seconds.sum())

    def processes(self) -> list[psutil.Process]:
        server = psutil.Process(self.server.pid)
        return [server, *server.children(recursive=True)]

    def describe_memory(self) -> str:
        """Describe the memory use of the server and of its child processes, for printing."""
        sizes = []
        for process in self.processes():
            with suppress(psutil.Error):
                sizes.append(process.memory_full_info().pss / 2**20)
        return f"the server has {sizes[0]:.0f} MB, and its {len(sizes) - 1} processes {sum(sizes[1:]):,.0f} MB"

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.processes())


def _time_random_page_requests(
    contest: _RunningContestServer, rng: random.Random, done: Event, seconds: list[float]
) -> None:
    while not done.wait(rng.uniform(0, 2 * _MEAN_SECONDS_BETWEEN_PAGE_REQUESTS)):
        path = rng.choice(_PAGE_PATHS_TO_REQUEST).format(
            bot=rng.randint(1, len(contest.tokens)), game=rng.randint(1, 1000)
        )
        began = time.perf_counter()
        contest.fetch(path)
        seconds.append(time.perf_counter() - began)


@click.command()
@click.option("--bots", default=60, show_default=True)
@click.option("--seconds", default=600.0, show_default=True)
@click.option("--settling", default=240.0, show_default=True, help="Seconds for the field to be entered and rated.")
def ladder(bots: int, seconds: float, settling: float) -> None:
    """Upload a bot every 30 s to a rated field whose bots think for 2 ms, while five clients request pages."""
    rng, thinks_from = random.Random(1), time.time() + settling
    with temporary_directory() as folder:
        contest = _RunningContestServer(folder, bots)
        try:
            for competitor in range(bots):
                contest.upload(competitor, _make_careless_greedy_bot_source(rng, 0.002, thinks_from))
            contest.wait_until_idle()
            before = contest.cpu_seconds()
            time.sleep(10)
            print(
                f"At rest after {contest.stored_games():,} games: {(contest.cpu_seconds() - before) / 10:.1%} of a core"
            )
            contest.stop()  # Restart the server, so that the measurement includes starting every bot's processes.
            time.sleep(max(thinks_from - time.time(), 0))
            contest.start()
            _measure_time_from_upload_to_rank(contest, rng, seconds)
        finally:
            contest.stop()


def _measure_time_from_upload_to_rank(contest: _RunningContestServer, rng: random.Random, seconds: float) -> None:
    done, pages, waits = Event(), list[float](), list[float]()
    readers = [
        Thread(target=_time_random_page_requests, args=[contest, random.Random(n), done, pages])
        for n in range(_PAGE_READER_THREADS)
    ]
    thought, began = contest.thinking_seconds(), time.monotonic()
    for reader in readers:
        reader.start()
    while (sent := time.monotonic()) < began + seconds - 1:
        contest.upload(competitor := rng.randrange(len(contest.tokens)), _make_careless_greedy_bot_source(rng, 0.002))
        while not ((bot := contest.fetch_json("api/me", competitor)["bots"][0])["rank"] and bot["games"] >= 100):
            time.sleep(1)
        waits.append(time.monotonic() - sent)
        time.sleep(max(sent + 30 - time.monotonic(), 0))
    elapsed = time.monotonic() - began
    done.set()
    share = (contest.thinking_seconds() - thought) / (elapsed * len(CORES))
    for reader in readers:
        reader.join()
    print(f"{len(waits)} uploads had a rank from 100 games after {median(waits):.0f} s, and at most {max(waits):.0f} s")
    print(f"Thinking had {share:.1%} of {len(CORES)} cores over {elapsed:.0f} s")
    usual, slow = median(pages) * 1000, quantiles(pages, n=20)[-1] * 1000
    print(f"{len(pages):,} pages: median {usual:.0f} ms, 95% under {slow:.0f} ms, at most {max(pages) * 1000:.0f} ms")


@click.command()
@click.option("--bots", default=20, show_default=True)
@click.option("--uploads", default=200, show_default=True)
@click.option("--kills", default=20, show_default=True)
def churn(bots: int, uploads: int, kills: int) -> None:
    """Track memory through many uploads, kill the server many times, and compare the ranks with a round-robin."""
    rng = random.Random(2)
    with temporary_directory() as folder:
        contest = _RunningContestServer(folder, bots)
        try:
            for number in range(1, uploads + 1):
                contest.upload(number % bots, _make_careless_greedy_bot_source(rng))
                time.sleep(1)
                if number % (uploads // 5) == 0:
                    contest.wait_until_idle()
                    contest.fetch("index.html")
                    print(f"After {number} uploads and {contest.stored_games():,} games, {contest.describe_memory()}")
            for number in range(kills):
                contest.upload(number % bots, _make_careless_greedy_bot_source(rng))
                time.sleep(rng.uniform(0.5, 2.5))
                stored = contest.stored_games()
                contest.stop(signal.SIGKILL)
                assert contest.stored_games() >= stored
                contest.start()
            contest.upload(0, _make_careless_greedy_bot_source(rng))
            contest.wait_until_idle()
            print(f"After {kills} kills and {contest.stored_games():,} games, {contest.describe_memory()}")
        finally:
            contest.stop()
        _report_league_integrity_and_rank_accuracy(contest.league, folder)


def _report_league_integrity_and_rank_accuracy(league: League, folder: Path) -> None:
    games = list(league.games())
    repeats = sum(count - 1 for count in Counter((game.deal, *game.versions) for game in games).values())
    with LeagueDatabase(league.folder) as database:
        (integrity,) = database.one("PRAGMA integrity_check")
    print(f"{sum(not game.rated for game in games)} games are unrated and {repeats} repeated. SQLite says: {integrity}")
    subprocess.run([*ARENA, "replay", "--verify", "--league", league.folder], check=True)
    ranks = {row.bot: row.rank or 0 for row in league.standings().rows}
    league.backup(folder / "copy")
    copy = League(folder / "copy")
    rows = copy.standings(tournament=copy.run(new=True).tournaments[-1]).rows
    beyond = [max((row.best_rank or 0) - ranks[row.bot], ranks[row.bot] - (row.worst_rank or 0), 0) for row in rows]
    print(
        f"{beyond.count(0)} of {len(rows)} ranks are within the ranges of a round-robin; the worst is {max(beyond)} off"
    )
