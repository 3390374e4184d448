"""Readers for the server's routes, which send requests to a real `arena serve` on this machine.

A sample has one request on each line. A line with a space is a POST, with the path before the space and the body after
it. Any other line is a GET. A case sends only the lines that differ from the sample.
"""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import quote

from arena import League
from arena.league.competitors import issue_token
from arena.league.database import LeagueDatabase
from scripts.fuzz.cases import Reader, save_file
from scripts.local_server import LocalServer

# The rate limits would refuse most cases before their content is read.
_ARENA_WITHOUT_RATE_LIMITS = [
    *(sys.executable, "-P", "-c"),
    "from arena.server.limits import RateLimit; RateLimit.count = lambda *_: None; from arena.cli import main; main()",
]
_MAX_REQUESTS_PER_CASE = 5
_MAX_BYTES_ALWAYS_ANSWERED = 16_000  # The server may close the connection of a larger request.
_VISITOR_REQUESTS = b"""api/join {"invite":"$I","name":"Zo\xc3\xab $N"}
api/play {"opponents":["random"],"seat":0}
api/play/$G?after=-1
api/play/$G/hint {"step":$S}
api/play/$G/move {"step":$S,"choice":0}
api/play/$G/finish {"step":$S}
games/1.html?seat=1
rulesets/1/standings.json"""
_COMPETITOR_REQUESTS = b"""api/me
api/uploads?filename=a.py&name=ada&param=depth%3D1&wait=20 raise SystemExit
api/uploads/$U?wait=0
api/bots/1/logs
api/games/1/prints
api/games/1/seats/$A"""
_ORGANISER_REQUESTS = b"""api/admin/invite {"uses":3}
api/admin/revoke-invitation {"invitation":1}
api/admin/issue-token {"competitor":"Cy","replace":true}
api/admin/revoke-token {"competitor":"Cy"}
api/admin/disqualify {"bot":"ada","undo":true}
api/admin/rename {"bot":"ada","name":"ada"}
api/admin/void {"tournament":1,"undo":true}
api/admin/separate {"bots":["ada","bo"],"undo":true}
api/admin/contest {"settings":{"title":"T","bank":"5s","closes":"2099-01-02 03:04 UTC","quota":"1GB"},"same_rules":true}
api/admin/final {"top":2,"deals":1,"pairing":"swiss"}
api/admin/audit"""
# Most edits to the requests above break their JSON. These templates put the edited input into well-formed JSON, as $V.
_REQUEST_TEMPLATES = b"""api/join {"invite":"$I","name":$V}
api/play {"opponents":[$V]}
api/play {"seat":$V}
api/play/$G/move {"step":$S,"choice":$V}
api/admin/invite {"uses":$V}
api/admin/revoke-invitation {"invitation":$V}
api/admin/issue-token {"competitor":$V,"replace":true}
api/admin/revoke-token {"competitor":$V}
api/admin/rename {"bot":"bo","name":$V}
api/admin/rename {"bot":$V,"name":"bo"}
api/admin/void {"tournament":$V,"undo":true}
api/admin/dismiss {"bots":["ada",$V]}
api/admin/final {"top":$V,"deals":$V}
api/admin/contest {"settings":{"title":$V,"notice":$V}}
api/admin/contest {"settings":{"freeze":$V}}
api/admin/contest {"settings":{"quota":$V}}
api/admin/contest {"settings":{"bank":$V}}
api/admin/contest {"settings":{"freeze":null,"quota":null,"bank":null}}"""


class RefusedRequestError(Exception):
    """The server's refusal of a request, with its message."""


class _ServerUnderTest:
    """A server whose league has two competitors, a played tournament, an invitation and a visitor's game."""

    def __init__(self, server: LocalServer, league: League) -> None:
        self._server = server
        with LeagueDatabase(league.folder) as database:
            self.tokens = {"visitor": "", "competitor": issue_token(database, "Ada")}
        self.tokens["organiser"] = league.admin_token()
        self._invitation, self._ada_seat = league.invite(), next(league.games()).bots.index("ada")
        self._game_id, self._upload_id, self._requests_sent = "", 0, 0

    def send(self, line: bytes, token: str) -> None:
        """Send one request. Raise `RefusedRequestError` for a clear refusal, and fail on any other error."""
        path, is_post, body = self._fill_in_placeholders(line).partition(b" ")
        try:
            status, answer = self._server.request(quote(path, "/?&=%"), token, body if is_post else None)
        except ConnectionError:
            if len(line) <= _MAX_BYTES_ALWAYS_ANSWERED:
                raise
            raise RefusedRequestError("too large") from None
        assert status < 500, (status, line[:300], answer[:300])
        if status >= 400:
            is_json = path.startswith(b"api/") and len(path) <= _MAX_BYTES_ALWAYS_ANSWERED
            raise RefusedRequestError(json.loads(answer)["error"] if is_json else status)
        if is_post:
            self._follow_up_accepted_post(path, json.loads(answer))
            for page in ("index.html", "submit.html", "api/status", "api/admin"):  # Stored input must not break these.
                assert self._server.request(page, self.tokens["organiser"])[0] == 200, (page, line[:300])

    def _fill_in_placeholders(self, line: bytes) -> bytes:
        """Replace each placeholder in a request, such as `$G` for the id of a visitor's game, by its value."""
        self._requests_sent += 1
        values: dict[bytes, object] = {b"$I": self._invitation, b"$N": self._requests_sent, b"$A": self._ada_seat}
        values[b"$U"] = self._upload_id
        if b"$G" in line:
            values |= {b"$S": self._wait_for_visitors_turn(), b"$G": self._game_id}
        return re.sub(rb"\$[A-Z]", lambda found: str(values.get(found[0], 0)).encode(), line)

    def _wait_for_visitors_turn(self) -> int:
        """Return the step at which the visitor must move. Start a new game if the last one has ended."""
        game = self._server.ask(f"api/play/{self._game_id}") if self._game_id else {"state": "finished"}
        while game["state"] != "choosing":
            if game["state"] == "waiting":
                game = self._server.ask(f"api/play/{game['id']}?after={game['step']}")
            else:
                game = self._server.ask("api/play", "", {"opponents": ["random"]})
        self._game_id = game["id"]
        return int(game["step"])

    def _follow_up_accepted_post(self, path: bytes, answer: dict[str, Any]) -> None:
        """End the game or the final that a request has started, or remember the id of its upload."""
        if path.startswith(b"api/uploads?"):
            self._upload_id = answer["id"]
        elif path == b"api/play":
            self._server.ask(f"api/play/{answer['id']}/leave", "", {})
        elif path == b"api/admin/final" and answer["tournament"]:
            self._server.ask("api/admin/void", self.tokens["organiser"], {"tournament": answer["tournament"]})


@contextmanager
def _start_server_under_test() -> Iterator[_ServerUnderTest]:
    league = League("league")
    league.contest(players=2)
    for place, name in enumerate(("Ada", "Bo")):
        source = f"from arena_protocol import play\nplay(lambda turn: turn.legal[{-place}], games=64)\n"
        league.submit(save_file(f"{name.lower()}.py", source.encode()), competitor=name)
    league.run(deals=1, jobs=1)
    with LocalServer(command=_ARENA_WITHOUT_RATE_LIMITS) as server:
        yield _ServerUnderTest(server, league)


def _send_changed_requests(sample: bytes, role: str, server: _ServerUnderTest, data: bytes) -> None:
    """Send the lines of `data` that are not in the sample, or every line if `data` is the sample itself."""
    lines, valid_lines = data.split(b"\n"), sample.split(b"\n")
    changed = [line for line in lines if line not in valid_lines][:_MAX_REQUESTS_PER_CASE]
    refusal = None
    for line in lines if data == sample else changed:
        try:
            server.send(line, server.tokens[role])
        except RefusedRequestError as error:
            refusal = error
    if refusal:
        raise refusal


def _send_value_in_every_template(server: _ServerUnderTest, data: bytes) -> None:
    """Send a value as a JSON string and, if it looks like one, as a number. It is refused if nobody can join as it."""
    as_string = json.dumps(data.decode(errors="surrogateescape")).encode()
    first, *others = _REQUEST_TEMPLATES.split(b"\n")
    for value in [as_string, data] if re.fullmatch(rb"[-\d.e]+", data) else [as_string]:
        for template in others:
            with suppress(RefusedRequestError):
                server.send(template.replace(b"$V", value), server.tokens["organiser"])
    server.send(first.replace(b"$V", as_string.replace(b'"', b'"Guest $N ', 1)), "")


ROUTE_READERS = {
    f"routes, {role}": Reader(
        sample, partial(_send_changed_requests, sample, role), (RefusedRequestError,), _start_server_under_test, cost
    )
    for role, sample, cost in (
        ("visitor", _VISITOR_REQUESTS, 5),
        ("competitor", _COMPETITOR_REQUESTS, 10),
        ("organiser", _ORGANISER_REQUESTS, 3),
    )
} | {
    "routes, field values": Reader(
        b"2", _send_value_in_every_template, (RefusedRequestError,), _start_server_under_test, cost=30
    )
}
