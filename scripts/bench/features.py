"""A benchmark that times each feature as a command, from Python and over HTTP, in a usual class and a larger one."""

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
from scripts.bench.running import measure_command, temporary_directory
from scripts.bench.season import BOT, FakeTournaments
from scripts.local_server import ARENA, LocalServer
from scripts.sample_class import zipped

_USUAL_STUDENT_COUNT, _USUAL_TOURNAMENT_COUNT, _USUAL_DEAL_COUNT = 20, 10, 200  # These are the sizes for a usual class.
Timing = tuple[str, str, float]  # The feature, the interface, and the time in seconds.


def _time_call_in_seconds(call: Callable[[], Any]) -> float:
    began = time.perf_counter()
    if isinstance(result := call(), Iterator):
        for _ in result:
            pass
    return time.perf_counter() - began


class Course:
    """A simulated class of students and its league, on which the features are timed.

    Each student has one bot. `times` multiplies the numbers of students, games and deals.
    """

    def __init__(self, folder: Path, times: int) -> None:
        self._folder, self._size_multiplier = folder, times
        self.league, self._tournaments = League(folder / "league"), FakeTournaments(folder / "league")

    def timings(self) -> Iterator[Timing]:
        """Run every feature, and yield its name, the interface that was used and the seconds that it took."""
        yield from self._time_class_submission_and_store_games()
        yield from self._time_league_queries_and_admin()
        yield from self._time_http_requests()
        yield from self._time_features_that_play_games()

    def _time_as_command_and_in_python(self, feature: str, command: str, call: Callable[[], Any]) -> Iterator[Timing]:
        yield feature, "command", measure_command([*ARENA, *command.split(), "--league", self.league.folder]).seconds
        yield feature, "Python", _time_call_in_seconds(call)

    def _time_class_submission_and_store_games(self) -> Iterator[Timing]:
        students, exports = (
            range(_USUAL_STUDENT_COUNT * self._size_multiplier),
            [self._folder / f"week{week}.zip" for week in (1, 2)],
        )
        for week, export in enumerate(exports):
            files = {f"student{one}_{one + 500}_{week}{one}_bot.py": f"{BOT}# {one} {week}" for one in students}
            export.write_bytes(zipped({name: code.encode() for name, code in files.items()}))
        submit_again = partial(self.league.submit_class, exports[1], "canvas")
        yield from self._time_as_command_and_in_python(
            "Submit a class", f"submit --from canvas {exports[0]}", submit_again
        )
        with LeagueDatabase(self.league.folder) as league:
            field = submitted(league)
            strengths, self._bots = self._tournaments.rng.normal(size=len(field)), [one.name for one in field]
            for _ in range(_USUAL_TOURNAMENT_COUNT * self._size_multiplier):
                self._tournaments.store(league, field, strengths)
        self._game = max(game.id for game in self.league.games(bot=self._bots[0]))

    def _time_league_queries_and_admin(self) -> Iterator[Timing]:
        league, (me, other, *_), game, time_both = (
            self.league,
            self._bots,
            self._game,
            self._time_as_command_and_in_python,
        )
        yield from time_both("Change the contest", "contest --title Cup", partial(league.contest, title="Class"))
        yield from time_both("Invite", "token invite", league.invite)
        yield from time_both("Audit", "league audit", league.audit)
        grades = partial(league.gradebook, "canvas", points=10, assignment="Bots")
        yield from time_both("Grade file", "standings --points 10 --format canvas --assignment Bots", grades)
        losses = partial(league.games, bot=me, losses=True, opponent=other)
        yield from time_both("Losses to an opponent", f"games --bot {me} --losses --opponent {other}", losses)
        yield from time_both("A bot's turns", f"games --bot {me} --turns", partial(league.turns, bot=me))
        yield from time_both("One position", f"replay {game} --turn 50", partial(league.position, game, 50))
        yield from time_both(
            "Separate", f"league separate {me} {other}", partial(league.separate, me, other, undo=True)
        )
        races = self._write_games_as_results_csv()
        yield from time_both("Rate races of four", f"rate {races}", partial(rate, races))
        yield from time_both("Publish", f"publish {self._folder}/site", partial(league.publish, self._folder / "again"))

    def _write_games_as_results_csv(self) -> Path:
        """Write the league's games as a CSV file with numbered players and scores."""
        rows = [[f"{column}{seat}" for column in ("player", "score") for seat in range(1, 5)]]
        rows += [[*game.bots, *map(str, game.scores)] for game in self.league.games()]
        (path := self._folder / "races.csv").write_text("".join(f"{','.join(row)}\n" for row in rows))
        return path

    def _time_http_requests(self) -> Iterator[Timing]:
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
        with LocalServer("--league", str(self.league.folder)) as server:
            for feature, path, bearer, body in requests:
                data = None if body is None else (body if isinstance(body, str) else json.dumps(body)).encode()
                request = Request(server.url + path, data, {"Authorization": f"Bearer {bearer}"})
                yield feature, "HTTP", _time_call_in_seconds(partial(_send_request_and_read_response, request))

    def _time_features_that_play_games(self) -> Iterator[Timing]:
        league, me, deals, time_both = (
            self.league,
            self._bots[0],
            _USUAL_DEAL_COUNT * self._size_multiplier,
            self._time_as_command_and_in_python,
        )
        review = partial(league.review, me, by="tactician", game=self._game)
        yield from time_both("Review one game", f"review {me} --by tactician --game {self._game}", review)
        to_the_end: dict[str, Any] = {"deals": deals, "alpha": 1e-100, "margin": 0, "record": True, "new": True}
        flags = f"--deals {deals} --alpha 1e-100 --margin 0 --record"
        comparison = partial(compare, me, self._bots[1], league=league.folder, **to_the_end)
        yield from time_both("Recorded comparison", f"compare {me} {self._bots[1]} {flags}", comparison)
        tuning = partial(league.tune, "tactician", {"wild": (0.0, 60.0)}, deals=deals, new=True)
        yield from time_both("Tune", f"tune tactician --range wild=0.0:60.0 --deals {deals}", tuning)
        swiss = partial(league.run, pairing="swiss", rounds=5, deals=1)
        yield from time_both("Swiss, five rounds", "run --pairing swiss --rounds 5 --deals 1", swiss)
        earlier = partial(league.submit, f"{me}@-1")
        yield from time_both("Enter an earlier version", f"submit {me}@-1", earlier)


def _send_request_and_read_response(request: Request) -> None:
    with urlopen(request) as answer:
        answer.read()


@click.command()
def features() -> None:
    """Time each feature in a class of 20 bots and 10,000 games, and in one of 200 bots and 100,000 games."""
    seconds: dict[tuple[str, str], list[float]] = {}
    for times in 1, 10:
        with temporary_directory() as folder:
            for feature, interface, spent in Course(folder, times).timings():
                seconds.setdefault((feature, interface), []).append(spent)
                click.echo(f"{feature}, {interface}: {spent:.3f} s", err=True)
    rows = [[*key, f"{usual:.3f}", f"{large:.3f}", f"{large / usual:.1f}"] for key, (usual, large) in seconds.items()]
    headers = ["Feature", "Interface", "Usual, s", "Ten times, s", "Growth"]
    print(tabulate(rows, headers, "github", disable_numparse=True))
