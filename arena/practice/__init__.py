"""Calling a bot's function in this process: whole games for training, and single turns for unit tests.

There is no sandbox and no clock, and nothing is recorded. What the function raises reaches the caller.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from operator import index
from os import PathLike
from typing import Any, NamedTuple

from msgpack import packb, unpackb

from arena.errors import BadInputError
from arena.games import Game, Ruleset
from arena.games.cover_your_assets.position import lay_out
from arena.games.luck import deal_from, seat_seed
from arena.games.registry import DEFAULT_GAME, by_name
from arena.games.stepper import Stepper
from arena.practice.loading import Choose, awaited, function_of
from arena_protocol import Turn
from arena_protocol._answers import packable
from arena_protocol._turn import Seat, Table

__all__ = ["Result", "make_turn", "play_games"]

_SECONDS = 6.0  # What `turn.time` says under the default limits: the move time and a full bank.


class Result(NamedTuple):
    """One game. The lists are in the order in which the bots were given, wherever they sat."""

    deal: int
    seats: list[int]
    scores: list[float]
    ranks: list[int]
    memories: list[dict[Any, Any]]  # Each bot's `turn.memory`, as the game left it.
    stats: dict[str, Any]


def play_games(
    bots: Sequence[Choose | str | PathLike[str]],
    deals: int | Iterable[int] = 1,
    *,
    game: str | type[Game] = DEFAULT_GAME,
    options: Mapping[str, Any] | None = None,
    seed: str = "practice",
    table: int = 0,
    rotate: bool = True,
    params: Sequence[Mapping[str, Any] | None] | None = None,
) -> list[Result]:
    """Play deals at one table. For each seat, `bots` has a `choose` function, the path of a Python bot or a house
    bot's name, and `params` may have its `turn.params`.

    `deals` is a count, or the deals' numbers from 0. They are those of this `table` in `arena run --seed`. Each is
    played as seated and then, unless `rotate` is false, in every other rotation.
    """
    if isinstance(bots, str | PathLike) or callable(bots) or len(bots) == 1:
        raise BadInputError('give a list with one bot for each seat, such as [choose, "greedy", "greedy"].')
    if params is not None and (isinstance(params, Mapping) or len(params) != len(bots)):
        raise BadInputError('give params as a list with an entry for each bot, such as [{"depth": 3}, None].')
    functions = [function_of(bot) for bot in bots]
    ruleset, count = Ruleset(game, len(functions), options), len(functions)
    # One bot cannot spoil another's.
    tables = [_table(ruleset.game, count, ruleset.options, own) for own in params or [None] * count]
    results = []
    for number in _numbers(deals):
        deal = deal_from(str(seed), 0, table, number)
        for rotation in range(count if rotate else 1):
            places = [(bot - rotation) % count for bot in range(count)]
            seats = [Seat(told, place, seat_seed(deal, place)) for told, place in zip(tables, places, strict=True)]
            played = ruleset.start(deal, range(count))
            _play(played, {seat.number: (choose, seat) for choose, seat in zip(functions, seats, strict=True)})
            scores, ranks = [played.scores()[place] for place in places], [played.ranks()[place] for place in places]
            results.append(Result(number, places, scores, ranks, [seat.memory for seat in seats], played.stats()))
    return results


def make_turn(
    position: Game | Mapping[str, Any],
    seat: int | None = None,
    *,
    players: int | None = None,
    options: Mapping[str, Any] | None = None,
    params: Mapping[str, Any] | None = None,
) -> Turn:
    """The turn of a seat, with an empty memory.

    `position` is a game in progress, which is left unchanged. The seat is by default the first that is to act, and
    has its events if it is one of the game's listeners.

    Or it is part of a view of Cover Your Assets, such as `{"hand": ["car", "gold"], "discard": "car"}`, under the
    rules that `players` and `options` give. The seat is by default 0, and has no events.
    """
    if isinstance(position, Game):
        if players is not None or options is not None:
            raise BadInputError("a game in progress has its own players and options. Leave them out.")
        game = position
    elif isinstance(position, Mapping):
        game = lay_out(position, seat or 0, players, options)
    else:
        raise BadInputError('a position is a game in progress, or a dict such as {"hand": ["car", "gold"]}.')
    acting = game.acting()
    if not acting:
        raise BadInputError("this game is over. Make the turn before its last action.")
    seat = acting[0] if seat is None else seat
    if seat not in acting:
        raise BadInputError(f"seat {seat} is not to act. Choose from: {', '.join(map(str, acting))}.")
    own = Seat(_table(type(game), game.players, game.options, params), seat, seat_seed(game.luck._deal, seat))
    return _turn(game, own, game.legal(seat), game._inboxes.get(seat, []))


def _numbers(deals: int | Iterable[int]) -> Sequence[int]:
    with suppress(TypeError):
        numbers = [*map(index, deals)] if isinstance(deals, Iterable) else [index(deals)]
        if min(numbers, default=0) >= 0:
            return numbers if isinstance(deals, Iterable) else range(deals)
    raise BadInputError(
        f"deals cannot be {deals!r}. Give a count, or the deals' numbers from 0, such as range(10, 20)."
    )


def _as_sent(data: Any) -> Any:
    """A copy that has been through the wire's encoding, so it has lists for tuples and shares nothing."""
    return unpackb(packb(data), strict_map_key=False)


def _table(game: type[Game], players: int, options: Mapping[str, Any], params: Mapping[str, Any] | None) -> Table:
    by_name[game.name] = game  # So that a bot can find a game that was given as a class by its name.
    return Table(game.name, players, _as_sent(options), _as_sent(game.catalogue(players, options)), params)


def _turn(game: Game, seat: Seat, legal: Sequence[Any], events: list[dict[str, Any]]) -> Turn:
    view, events = _as_sent((game.view(seat.number), events))
    return Turn(seat, legal, view, events, _SECONDS)


def _play(game: Game, seated: Mapping[int, tuple[Choose, Seat]]) -> None:
    stepper = Stepper(game)
    while stepper.acting:
        for number in stepper.acting:
            legal = stepper.legal(number)
            stepper.choose(number, legal, legal.index(_ask(game, legal, *seated[number])))


def _ask(game: Game, legal: Sequence[Any], choose: Choose, seat: Seat) -> Any:
    returned = awaited(choose(_turn(game, seat, legal, game.events(seat.number))))
    action = packable(returned)
    if isinstance(action, bool | float) or action not in legal:
        name = getattr(choose, "__name__", "the bot")
        raise BadInputError(
            f"{name} in seat {seat.number} returned {returned!r}, which is not legal. "
            f"Return an element of turn.legal: {[*map(seat.table.action, legal)]}"
        )
    return action
