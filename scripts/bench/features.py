"""The time of each feature from the command, from Python and over HTTP, at a usual size and at ten times that."""

import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

import click
from tabulate import tabulate

from arena import League, compare, rate
from arena.league.bots import submitted
from arena.league.competitors import issue_token
from arena.league.database import LeagueDatabase
from scripts.bench.running import ARENA, cost, start_server, workplace
from scripts.bench.season import BOT, Nights
from scripts.sample_class import zipped

_STUDENTS, _NIGHTS, _DEALS = 20, 10, 200  # The usual size.
Timing = tuple[str, str, float]  # A feature, an interface and the seconds.


def _seconds(call: Callable[[], Any]) -> float:
    began = time.perf_counter()
    if isinstance(result := call(), Iterator):
        for _ in result:
            pass
    return time.perf_counter() - began


class Course:
    """A class in which each student has a bot, and its league. `times` multiplies the students, games and deals."""

    def __init__(self, folder: Path, times: int) -> None:
        self._folder, self._times = folder, times
        self.league, self._nights = League(folder / "league"), Nights(folder / "league")

    def timings(self) -> Iterator[Timing]:
        yield from self._enrol()
        yield from self._read()
        yield from self._serve()
        yield from self._play()

    def _both(self, feature: str, command: str, call: Callable[[], Any]) -> Iterator[Timing]:
        yield feature, "command", cost([*ARENA, *command.split(), "--league", self.league.folder]).seconds
        yield feature, "Python", _seconds(call)

    def _enrol(self) -> Iterator[Timing]:
        students, exports = range(_STUDENTS * self._times), [self._folder / f"week{week}.zip" for week in (1, 2)]
        for week, export in enumerate(exports):
            files = {f"student{one}_{one + 500}_{week}{one}_bot.py": f"{BOT}# {one} {week}" for one in students}
            export.write_bytes(zipped({name: code.encode() for name, code in files.items()}))
        submit_again = partial(self.league.submit_class, exports[1], "canvas")
        yield from self._both("Submit a class", f"submit --from canvas {exports[0]}", submit_again)
        with LeagueDatabase(self.league.folder) as league:
            field = submitted(league)
            strengths, self._bots = self._nights.rng.normal(size=len(field)), [one.name for one in field]
            for _ in range(_NIGHTS * self._times):
                self._nights.store(league, field, strengths)
        self._game = max(game.id for game in self.league.games(bot=self._bots[0]))

    def _read(self) -> Iterator[Timing]:
        league, (me, other, *_), game, both = self.league, self._bots, self._game, self._both
        yield from both("Change the contest", "contest --title Cup", partial(league.contest, title="Class"))
        yield from both("Invite", "token invite", league.invite)
        yield from both("Audit", "league audit", league.audit)
        grades = partial(league.gradebook, "canvas", points=10, assignment="Bots")
        yield from both("Grade file", "standings --points 10 --format canvas --assignment Bots", grades)
        losses = partial(league.games, bot=me, losses=True, opponent=other)
        yield from both("Losses to an opponent", f"games --bot {me} --losses --opponent {other}", losses)
        yield from both("A bot's turns", f"games --bot {me} --turns", partial(league.turns, bot=me))
        yield from both("One position", f"replay {game} --turn 50", partial(league.position, game, 50))
        yield from both("Separate", f"league separate {me} {other}", partial(league.separate, me, other, undo=True))
        races = self._write_races()
        yield from both("Rate races of four", f"rate {races}", partial(rate, races))
        yield from both("Publish", f"publish {self._folder}/site", partial(league.publish, self._folder / "again"))

    def _write_races(self) -> Path:
        """Write the league's games as a CSV file with numbered players and scores."""
        rows = [[f"{column}{seat}" for column in ("player", "score") for seat in range(1, 5)]]
        rows += [[*game.bots, *map(str, game.scores)] for game in self.league.games()]
        (path := self._folder / "races.csv").write_text("".join(f"{','.join(row)}\n" for row in rows))
        return path

    def _serve(self) -> Iterator[Timing]:
        with LeagueDatabase(self.league.folder) as league:
            mine = next(one for one in submitted(league) if one.name == self._bots[0])
            token = issue_token(league, league.one("SELECT name FROM competitors WHERE id = ?", mine.owner)[0])
        admin, invitation = self.league.admin_token(), self.league.invite()
        seat = next(game for game in self.league.games(bot=mine.name) if game.id == self._game).bots.index(mine.name)
        requests: list[tuple[str, str, str, Any]] = [
            ("Front page, first", "index.html", "", None),
            ("Front page, again", "index.html", "", None),
            ("A bot's page, first", f"bots/{mine.bot_id}.html", "", None),
            ("A replay", f"games/{self._game}.html", "", None),
            ("Own rank", "api/me", token, None),
            ("Own logs", f"api/bots/{mine.bot_id}/logs", token, None),
            ("A seat's file", f"api/games/{self._game}/seats/{seat}", token, None),
            ("Organiser's page", "api/admin", admin, None),
            ("Disk space", "api/admin/disk", admin, None),
            ("Audit", "api/admin/audit", admin, None),
            ("Invite", "api/admin/invite", admin, {}),
            ("Join", "api/join", "", {"invite": invitation, "name": "Newcomer"}),
            ("Start a game in a browser", "api/play", "", {}),
            ("Upload and check", "api/uploads?filename=bot.py", token, BOT),
            ("Change the contest", "api/admin/contest", admin, {"settings": {"title": "Open"}}),
            ("Front page, after that change", "index.html", "", None),
            ("Separate", "api/admin/separate", admin, {"bots": self._bots[2:4]}),
        ]
        server, address = start_server(self.league.folder)
        try:
            for feature, path, bearer, body in requests:
                data = None if body is None else (body if isinstance(body, str) else json.dumps(body)).encode()
                request = Request(address + path, data, {"Authorization": f"Bearer {bearer}"})
                yield feature, "HTTP", _seconds(partial(_fetch, request))
        finally:
            server.terminate()
            server.communicate()

    def _play(self) -> Iterator[Timing]:
        league, me, deals, both = self.league, self._bots[0], _DEALS * self._times, self._both
        review = partial(league.review, me, by="tactician", game=self._game)
        yield from both("Review one game", f"review {me} --by tactician --game {self._game}", review)
        to_the_end: dict[str, Any] = {"deals": deals, "alpha": 1e-100, "margin": 0, "record": True, "new": True}
        flags = f"--deals {deals} --alpha 1e-100 --margin 0 --record"
        comparison = partial(compare, me, self._bots[1], league=league.folder, **to_the_end)
        yield from both("Recorded comparison", f"compare {me} {self._bots[1]} {flags}", comparison)
        tuning = partial(league.tune, "tactician", {"wild": (0.0, 60.0)}, deals=deals, new=True)
        yield from both("Tune", f"tune tactician --range wild=0.0:60.0 --deals {deals}", tuning)
        swiss = partial(league.run, pairing="swiss", rounds=5, deals=1)
        yield from both("Swiss, five rounds", "run --pairing swiss --rounds 5 --deals 1", swiss)
        earlier = partial(league.submit, f"{me}@-1")
        yield from both("Enter an earlier version", f"submit {me}@-1", earlier)


def _fetch(request: Request) -> None:
    with urlopen(request) as answer:
        answer.read()


@click.command()
def features() -> None:
    """Time each feature in a class of 20 bots and 10,000 games, and in one of 200 bots and 100,000 games."""
    seconds: dict[tuple[str, str], list[float]] = {}
    for times in 1, 10:
        with workplace() as folder:
            for feature, interface, spent in Course(folder, times).timings():
                seconds.setdefault((feature, interface), []).append(spent)
                click.echo(f"{feature}, {interface}: {spent:.3f} s", err=True)
    rows = [[*key, f"{usual:.3f}", f"{large:.3f}", f"{large / usual:.1f}"] for key, (usual, large) in seconds.items()]
    headers = ["Feature", "Interface", "Usual, s", "Ten times, s", "Growth"]
    print(tabulate(rows, headers, "github", disable_numparse=True))
