"""Run bots' functions in this process: whole games for training, and single turns for unit tests.

`play_games` plays deals between `choose` functions and returns the results. `make_turn` builds one `Turn` that a test
can pass to `choose`. Both are in this file, so read it first. `loading.py` gets the function of a bot that is given by
its path or by a house bot's name.

There is no sandbox and no time limit, and nothing is recorded. An exception in a bot's function reaches the caller.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from operator import index
from os import PathLike
from typing import Any, NamedTuple

from msgpack import unpackb
from msgspec.msgpack import Encoder

from arena.errors import BadInputError
from arena.games import Game, Ruleset
from arena.games.cover_your_assets.position import lay_out
from arena.games.free_form import encode_valid
from arena.games.luck import deal_from, seat_seed
from arena.games.registry import DEFAULT_GAME, find_game, games_by_name
from arena.games.ruleset import options_for_bots
from arena.games.sides import final_result, side_scores
from arena.games.stepper import Choice, Legal, Stepper, offered_fallback
from arena.practice.loading import Choose, await_if_needed, function_of
from arena.records import Sides, sides_without_teams
from arena_protocol import Turn
from arena_protocol._answers import to_plain_data, to_sendable_action
from arena_protocol._turn import Seat, Table

__all__ = ["Result", "make_turn", "play_games"]

_TURN_TIME_SECONDS = 6.0  # The value of `turn.time` under the default limits: the move time plus a full bank.
_encode_msgpack = Encoder().encode


class Result(NamedTuple):
    """The result of one practice game. Each list has one item per bot, in the order in which the bots were given.

    For a bot that fills a team, the lists hold the team's first seat, that seat's memory, and the team's score.
    """

    deal: int
    seats: list[int]
    scores: list[float]
    ranks: list[int]
    memories: list[dict[Any, Any]]  # Each bot's `turn.memory` at the end of the game.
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
    """Play games between bots in this process, and return one `Result` for each game.

    `bots` has one entry for each seat, or for each team. An entry is a `choose` function, the path of a Python bot, or
    the name of a house bot. `params` may give each bot's `turn.params`, in the same order.

    `deals` is a number of deals, or an iterable of deal numbers counted from 0. They are the same deals that `arena run
    --seed` gives to the table numbered `table`. Each deal is played once in every rotation of the bots. With
    `rotate=False` it is played only with the bots seated in the given order.
    """
    if isinstance(bots, str | PathLike) or callable(bots):
        raise BadInputError('give a list with one bot for each seat, such as [choose, "greedy", "greedy"].')
    if params is not None and (isinstance(params, Mapping) or len(params) != len(bots)):
        raise BadInputError('give params as a list with an entry for each bot, such as [{"depth": 3}, None].')
    functions = [function_of(bot) for bot in bots]
    ruleset, sides = _ruleset_and_sides_for_bot_count(game, len(functions), options)
    count, players = len(sides), ruleset.players
    # Each seat of each bot gets its own copy, so that no bot can modify the data of an opponent or a partner.
    tables = [
        [_make_kit_table(ruleset.game, players, ruleset.options, bot_params) for _ in range(max(map(len, sides)))]
        for bot_params in params or [None] * count
    ]
    results = []
    for number in _parse_deal_numbers(deals):
        deal = deal_from(str(seed), 0, table * (count > 1), number)
        for rotation in range(count if rotate else 1):
            taken = [sides[(bot - rotation) % count] for bot in range(count)]
            seated = {
                seat: (choose, Seat(seat_table, seat, seat_seed(deal, seat)))
                for choose, bot_tables, side in zip(functions, tables, taken, strict=True)
                for seat, seat_table in zip(side, bot_tables, strict=False)
            }
            played = ruleset.start(deal, range(players))
            _play_to_end(played, deal, seated)
            (scores, ranks), first_seats = final_result(played, ruleset.sides), [side[0] for side in taken]
            outcome = side_scores(scores, tuple(taken)), [ranks[seat] for seat in first_seats]
            results.append(
                Result(number, first_seats, *outcome, [seated[seat][1].memory for seat in first_seats], played.stats())
            )
    return results


def _ruleset_and_sides_for_bot_count(
    game: str | type[Game], bots: int, options: Mapping[str, Any] | None
) -> tuple[Ruleset, Sides]:
    """Return a ruleset that suits this number of bots, and the groups of seats through which the bots rotate."""
    cls = find_game(game) if isinstance(game, str) else game
    may_have_teams = "teams" in cls.__keywords__
    if may_have_teams:
        for players in (None, *range(bots, cls.max_players + 1)):  # None tries the default size first.
            with suppress(BadInputError):
                ruleset = Ruleset(cls, players, options)
                if len(ruleset.sides) == bots:
                    return ruleset, ruleset.sides
    if not cls.min_players <= bots <= cls.max_players:
        span = " to ".join(map(str, sorted({cls.min_players, cls.max_players})))
        each = "each seat, or for each team" if may_have_teams else "each seat"
        raise BadInputError(f"{cls.name} is for {span} players, not {bots}. Give one bot for {each}.")
    return Ruleset(cls, bots, options), sides_without_teams(bots)


def make_turn(
    position: Game | Mapping[str, Any],
    seat: int | None = None,
    *,
    players: int | None = None,
    options: Mapping[str, Any] | None = None,
    params: Mapping[str, Any] | None = None,
) -> Turn:
    """Build the `Turn` that a bot would be given in a position, with an empty memory. Use it in unit tests.

    `position` may be a game in progress, which is not modified. `seat` defaults to the first acting seat. The turn has
    the seat's events if the seat is one of the game's listeners.

    `position` may also be a partial view of Cover Your Assets, such as `{"hand": ["car", "gold"], "discard": "car"}`.
    `players` and `options` then give the ruleset. `seat` defaults to 0, and the turn has no events.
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
    kit_seat = Seat(
        _make_kit_table(type(game), game.players, game.options, params), seat, seat_seed(game.luck._deal, seat)
    )
    offered = game.legal(seat) or {"fallback": offered_fallback(game, seat, game.luck._deal, 0)}
    return Turn(
        kit_seat,
        offered,
        _copy_via_msgpack(game.view(seat)),
        _copy_via_msgpack(game._inboxes.get(seat, [])),
        _TURN_TIME_SECONDS,
    )


def _parse_deal_numbers(deals: int | Iterable[int]) -> Sequence[int]:
    """Return the deal numbers for a count or an iterable of numbers. Raise `BadInputError` for anything else."""
    with suppress(TypeError):
        numbers = [*map(index, deals)] if isinstance(deals, Iterable) else [index(deals)]
        if min(numbers, default=0) >= 0:
            return numbers if isinstance(deals, Iterable) else range(deals)
    raise BadInputError(
        f"deals cannot be {deals!r}. Give a count, or the deals' numbers from 0, such as range(10, 20)."
    )


def _copy_via_msgpack(data: Any) -> Any:
    """Copy data by encoding and decoding it as the protocol does. The copy has lists for tuples, and shares nothing."""
    return unpackb(_encode_msgpack(data), strict_map_key=False)


def _make_kit_table(
    game: type[Game], players: int, options: Mapping[str, Any], params: Mapping[str, Any] | None
) -> Table:
    """Return the kit's `Table` for a ruleset, and register the game so that a bot can find it by name."""
    games_by_name[game.name] = game  # This is needed for a game that was given as a class.
    bot_options = options_for_bots(game, players, options)
    return Table(
        game.name, players, _copy_via_msgpack(bot_options), _copy_via_msgpack(game.catalogue(players, options)), params
    )


class _LazyTurn(Turn):
    """A turn that copies the game's view and events only when the bot reads them.

    Each is passed in a tuple of one item, which marks it as not copied yet.
    """

    __slots__ = ()

    @property
    def view(self) -> dict[str, Any]:
        if type(self._view) is tuple:
            (self._view,) = _copy_via_msgpack(self._view)
        return self._view  # type: ignore[no-any-return]

    @property
    def events(self) -> list[dict[str, Any]]:
        if type(self._events) is tuple:
            (self._events,) = _copy_via_msgpack(self._events)
        return self._events  # type: ignore[no-any-return]


def _play_to_end(game: Game, deal: bytes, seated: Mapping[int, tuple[Choose, Seat]]) -> None:
    stepper = Stepper(game)
    while stepper.acting:
        for number in stepper.acting:
            (choose, seat), legal = seated[number], stepper.legal(number)
            offered = legal or {"fallback": offered_fallback(game, number, deal, stepper.turn)}
            returned = choose(
                _LazyTurn(seat, offered, (game.view(number),), (game.events(number),), _TURN_TIME_SECONDS)
            )
            if type(returned) is seat.table.action_type and returned in legal:
                choice: Choice = legal.index(returned)
            else:
                choice = _validate_returned_action(
                    game, legal, await_if_needed(returned), getattr(choose, "__name__", "the bot"), seat
                )
            stepper.choose(number, legal, choice)


def _validate_returned_action(game: Game, legal: Legal, returned: Any, name: str, seat: Seat) -> Choice:
    """Convert the value that a bot returned to a choice. Raise `BadInputError` if it is not a legal action."""
    if not legal:
        try:
            return encode_valid(game, seat.number, to_plain_data(returned))
        except (TypeError, ValueError) as error:
            problem = f"not valid: {error}"
    elif not isinstance(action := to_sendable_action(returned), bool | float) and action in legal:
        return legal.index(action)
    else:
        problem = f"not legal. Return an element of turn.legal: {[*map(seat.table.action, legal)]}"
    raise BadInputError(f"{name} in seat {seat.number} returned {returned!r:.200}, which is {problem}")
