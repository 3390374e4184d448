"""The routes for games that people play in a browser, and the limits that keep those games from slowing the contest."""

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

_GAME_NOT_FOUND_MESSAGE = "This game is no longer available. Start a new one."


class PlayPolicy(NamedTuple):
    """The callbacks and options for browser games that differ between the live site and `arena play --browser`."""

    offer: Callable[[], Awaitable[TableOffer | str]]  # Returns the bots on offer, or the reason why nobody can play.
    why_closed: Callable[[], Awaitable[str | None]]  # This is called at each move, so it must be quick.
    say: Say
    is_public: bool
    is_any_forgotten: Callable[[list[int]], Awaitable[bool]] | None = None  # It is given the ids of versions.


class _NewGameRequestBody(Struct, forbid_unknown_fields=True):
    opponents: list[str] | None = None
    seat: int | None = None


class _CommandRequestBody(Struct, forbid_unknown_fields=True):
    step: int
    choice: Annotated[int, Meta(ge=0, lt=2**31)] | str | None = None


class BrowserGames:
    """The browser games in progress and the most recent past ones, with their routes. They are held in memory only."""

    def __init__(self, policy: PlayPolicy, nursery: trio.Nursery) -> None:
        self._policy, self._nursery = policy, nursery
        # Each game by its id, with its limit on moves and the bytes of memory that its bots may use.
        self._open_games: dict[str, tuple[BrowserGame, RateLimit, int]] = {}
        self._past_games: dict[str, BrowserGame] = {}
        self._start_rate_limit = RateLimit("new games on this site", limits.GAME_START_WINDOW_SECONDS)
        self._cpu_slots = trio.CapacityLimiter(max(cores() // 4, 1))
        self.routes = [
            Route("/api/play", self._handle_new_game, methods=["POST"]),
            Route("/api/play/{id}", self._handle_get_game),
            Route("/api/play/{id}/{command}", self._handle_player_command, methods=["POST"]),
        ]

    def finished(self, game_id: str) -> tuple[StoredGame, RulesetSpec] | None:
        """Return the record and rules of a finished game, or None. An earlier replay would reveal the hidden cards."""
        game = self._find_game(game_id)
        return (game.replay, game.rules) if game and game.replay else None

    def _find_game(self, game_id: str) -> BrowserGame | None:
        return self._open_games[game_id][0] if game_id in self._open_games else self._past_games.get(game_id)

    async def _handle_new_game(self, request: Request) -> Response:
        asked = await read_json(request, _NewGameRequestBody)
        if isinstance(offer := await self._policy.offer(), str):
            raise RequestError(403, offer)
        opponents = offer.opponents if asked.opponents is None else asked.opponents
        offer.check(opponents, seat := offer.seat if asked.seat is None else asked.seat)
        memory = offer.contest.settings.memory * sum(bool(offer.bots[name].version) for name in opponents)
        evicted = self._idle_games_to_evict(memory)
        self._start_rate_limit.count(0, limits.MAX_GAME_STARTS)
        for other in evicted:
            other.end("This game has ended, because you had not moved for a while and somebody else wanted to play.")
        game = BrowserGame(offer, opponents, seat)
        self._open_games[game.id] = game, RateLimit("moves and hints", limits.MOVE_WINDOW_SECONDS), memory
        self._nursery.start_soon(self._run_and_archive_game, game)
        await game.wait_for_update(-1, limits.MAX_LONG_POLL_SECONDS)
        return await self._game_response(game, -1, 201)

    def _idle_games_to_evict(self, memory: int) -> list[BrowserGame]:
        """Return the idle games that must end to make room for a new game whose bots may use `memory` bytes.

        Raise `RequestError` if too few games are idle.
        """
        staying = {game: own for game, _, own in self._open_games.values() if game.state in ("waiting", "choosing")}
        since = time.monotonic() - limits.BUSY_IDLE_TIMEOUT_SECONDS
        idle = sorted(
            (game for game in staying if game.state == "choosing" and game.last_activity_time < since),
            key=lambda game: game.last_activity_time,
        )
        leaving = []
        while len(staying) >= limits.MAX_OPEN_GAMES or (
            memory and any(staying.values()) and memory + sum(staying.values()) > total_memory() // 4
        ):
            if not idle:
                raise RequestError(503, "Too many people are playing right now. Try again in a minute.", 60)
            leaving.append(idle.pop(0))
            del staying[leaving[-1]]
        return leaving

    async def _run_and_archive_game(self, game: BrowserGame) -> None:
        is_public = self._policy.is_public
        await game.run(
            self._cpu_slots, limits.IDLE_TIMEOUT_SECONDS if is_public else inf, self._policy.say, not is_public
        )
        del self._open_games[game.id]
        self._past_games[game.id] = game
        if len(self._past_games) > limits.MAX_PAST_GAMES:
            del self._past_games[next(iter(self._past_games))]

    def _require_requested_game(self, request: Request) -> BrowserGame:
        if game := self._find_game(request.path_params["id"]):
            return game
        raise RequestError(404, _GAME_NOT_FOUND_MESSAGE)

    async def _handle_get_game(self, request: Request) -> Response:
        game, after = self._require_requested_game(request), request.query_params.get("after")
        if after is None:
            return await self._game_response(game, -1)
        if not (after.removeprefix("-").isdecimal() and len(after) < 12):
            raise BadInputError("after takes the number of a step, as in ?after=12.")
        return await self._respond_after_next_update(game, int(after))

    async def _handle_player_command(self, request: Request) -> Response:
        game, kind = self._require_requested_game(request), request.path_params["command"]
        if kind == "leave":
            game.end("You have left this game.")
            return await self._game_response(game, game.step)
        if kind not in ("move", "hint", "finish"):
            raise HTTPException(404)
        order = await read_json(request, _CommandRequestBody)
        if kind == "move" and order.choice is None:
            raise BadInputError("a move needs a choice: its position in the list of choices, counted from 0.")
        if closed := await self._policy.why_closed():
            game.end(closed)
        if game.id in self._open_games:
            self._open_games[game.id][1].count(0, limits.MAX_MOVES)
        game.send(Command(kind, 0 if order.choice is None else order.choice), order.step)
        return await self._respond_after_next_update(game, order.step)

    async def _respond_after_next_update(self, game: BrowserGame, after: int) -> Response:
        await game.wait_for_update(after, limits.MAX_LONG_POLL_SECONDS)
        return await self._game_response(game, after)

    async def _game_response(self, game: BrowserGame, after: int, status: int = 200) -> Response:
        """Respond with a game's state and its frames after step `after`.

        If one of its bots has been forgotten, end the game and respond with 404, because the frames name that bot.
        """
        is_any_forgotten = self._policy.is_any_forgotten
        if game.version_ids and is_any_forgotten and await is_any_forgotten(game.version_ids):
            game.end(_GAME_NOT_FOUND_MESSAGE)
            raise RequestError(404, _GAME_NOT_FOUND_MESSAGE)
        return json_response(game.describe(after), status)
