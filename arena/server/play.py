"""The routes for games in a browser, and the limits that keep visitors from starving the contest."""

import time
from collections.abc import Awaitable, Callable
from math import inf
from typing import Annotated, NamedTuple

import trio
from msgspec import Meta, Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.contest.contest import Say
from arena.errors import BadInputError
from arena.games.ruleset import RulesetSpec
from arena.league.games import StoredGame
from arena.referee.browser_seat import Command
from arena.sandbox.machine import total_memory
from arena.server import limits
from arena.server.browser_game import BrowserGame
from arena.server.limits import RateLimit, RequestError
from arena.server.messages import json_response, read_json
from arena.workbench.table_offer import TableOffer
from arena.workers.worker import cores

_GONE = "This game is no longer here. Start a new one."


class PlayPolicy(NamedTuple):
    """What differs between the live site and `arena play --browser`."""

    offer: Callable[[], Awaitable[TableOffer | str]]  # A string says why nobody can play.
    why_closed: Callable[[], Awaitable[str | None]]  # It is asked at each move, so it must be quick.
    say: Say
    is_public: bool


class _NewGame(Struct, forbid_unknown_fields=True):
    opponents: list[str] | None = None
    seat: int | None = None


class _Order(Struct, forbid_unknown_fields=True):
    step: int
    choice: Annotated[int, Meta(ge=0, lt=2**31)] | str | None = None


class BrowserGames:
    """The games that are being played, and the latest that are not. They are kept in memory only."""

    def __init__(self, policy: PlayPolicy, nursery: trio.Nursery) -> None:
        self._policy, self._nursery = policy, nursery
        self._open: dict[str, tuple[BrowserGame, RateLimit, int]] = {}  # With the memory that its bots may take.
        self._past: dict[str, BrowserGame] = {}
        self._starts = RateLimit("new games on this site", limits.GAME_STARTS_SECONDS)
        self._cpu_slots = trio.CapacityLimiter(max(cores() // 4, 1))
        self.routes = [
            Route("/api/play", self._start, methods=["POST"]),
            Route("/api/play/{id}", self._look),
            Route("/api/play/{id}/{command}", self._command, methods=["POST"]),
        ]

    def finished(self, game_id: str) -> tuple[StoredGame, RulesetSpec] | None:
        """Return the record of a game that is over. Before then, a replay would give the hidden cards away."""
        game = self._find(game_id)
        return (game.replay, game.rules) if game and game.replay else None

    def _find(self, game_id: str) -> BrowserGame | None:
        return self._open[game_id][0] if game_id in self._open else self._past.get(game_id)

    async def _start(self, request: Request) -> Response:
        asked = await read_json(request, _NewGame)
        if isinstance(offer := await self._policy.offer(), str):
            raise RequestError(403, offer)
        opponents = offer.opponents if asked.opponents is None else asked.opponents
        offer.check(opponents, seat := offer.seat if asked.seat is None else asked.seat)
        memory = offer.contest.settings.memory * sum(bool(offer.bots[name].version) for name in opponents)
        making_way = self._games_to_end(memory)
        self._starts.count(0, limits.GAME_STARTS)
        for other in making_way:
            other.end("This game has ended, because you had not moved for a while and somebody else wanted to play.")
        game = BrowserGame(offer, opponents, seat)
        self._open[game.id] = game, RateLimit("moves and hints", limits.MOVES_SECONDS), memory
        self._nursery.start_soon(self._run, game)
        await game.wait_for_news(-1, limits.WAIT_SECONDS)
        return json_response(game.describe(-1), 201)

    def _games_to_end(self, memory: int) -> list[BrowserGame]:
        """Return the idle games that must make way for a new one. Raise `RequestError` if too few are idle."""
        staying = {game: own for game, _, own in self._open.values() if game.state in ("waiting", "choosing")}
        since = time.monotonic() - limits.GIVE_WAY_SECONDS
        idle = sorted(
            (one for one in staying if one.state == "choosing" and one.touched < since), key=lambda one: one.touched
        )
        leaving = []
        while len(staying) >= limits.GAMES_AT_ONCE or (
            memory and any(staying.values()) and memory + sum(staying.values()) > total_memory() // 4
        ):
            if not idle:
                raise RequestError(503, "All the tables are taken. Try again in a minute.", 60)
            leaving.append(idle.pop(0))
            del staying[leaving[-1]]
        return leaving

    async def _run(self, game: BrowserGame) -> None:
        is_public = self._policy.is_public
        await game.run(self._cpu_slots, limits.IDLE_SECONDS if is_public else inf, self._policy.say, not is_public)
        del self._open[game.id]
        self._past[game.id] = game
        if len(self._past) > limits.GAMES_KEPT:
            del self._past[next(iter(self._past))]

    def _game_of(self, request: Request) -> BrowserGame:
        if game := self._find(request.path_params["id"]):
            return game
        raise RequestError(404, _GONE)

    async def _look(self, request: Request) -> Response:
        game, after = self._game_of(request), request.query_params.get("after")
        if after is None:
            return json_response(game.describe(-1))
        if not (after.removeprefix("-").isdecimal() and len(after) < 12):
            raise BadInputError("after takes the number of a step, as in ?after=12.")
        return await self._news(game, int(after))

    async def _command(self, request: Request) -> Response:
        game, kind = self._game_of(request), request.path_params["command"]
        if kind == "leave":
            game.end("You have left this game.")
            return json_response(game.describe(game.step))
        if kind not in ("move", "hint", "finish"):
            raise HTTPException(404)
        order = await read_json(request, _Order)
        if kind == "move" and order.choice is None:
            raise BadInputError("a move needs a choice: its place among the choices, counted from 0.")
        if closed := await self._policy.why_closed():
            game.end(closed)
        if game.id in self._open:
            self._open[game.id][1].count(0, limits.MOVES)
        game.send(Command(kind, 0 if order.choice is None else order.choice), order.step)
        return await self._news(game, order.step)

    async def _news(self, game: BrowserGame, after: int) -> Response:
        await game.wait_for_news(after, limits.WAIT_SECONDS)
        return json_response(game.describe(after))
