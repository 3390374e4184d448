"""Calling a bot's function in this process: whole games for training, and single turns for unit tests.

There is no sandbox and no clock, and nothing is recorded. What the function raises reaches the caller.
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
from arena.games.registry import DEFAULT_GAME, by_name, find_game
from arena.games.ruleset import options_for_bots
from arena.games.sides import final_result, side_scores
from arena.games.stepper import Choice, Legal, Stepper, offered_fallback
from arena.practice.loading import Choose, awaited, function_of
from arena.records import Sides, each_for_itself
from arena_protocol import Turn
from arena_protocol._answers import packable, plain
from arena_protocol._turn import Seat, Table

__all__ = ["Result", "make_turn", "play_games"]

_SECONDS = 6.0  # What `turn.time` says under the default limits: the move time and a full bank.
_pack = Encoder().encode


class Result(NamedTuple):
    """One game. The lists are in the order in which the bots were given, wherever they sat.

    Of a bot that fills a team, they have its first seat, that seat's memory, and the team's score.
    """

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
    """Play deals at one table. For each seat, or for each team, `bots` has a `choose` function, the path of a Python
    bot or a house bot's name, and `params` may have its `turn.params`.

    `deals` is a count, or the deals' numbers from 0. They are those of this `table` in `arena run --seed`. Each is
    played as seated and then, unless `rotate` is false, in every other rotation.
    """
    if isinstance(bots, str | PathLike) or callable(bots):
        raise BadInputError('give a list with one bot for each seat, such as [choose, "greedy", "greedy"].')
    if params is not None and (isinstance(params, Mapping) or len(params) != len(bots)):
        raise BadInputError('give params as a list with an entry for each bot, such as [{"depth": 3}, None].')
    functions = [function_of(bot) for bot in bots]
    ruleset, sides = _seating(game, len(functions), options)
    count, players = len(sides), ruleset.players
    # One bot cannot spoil another's, nor one seat of a team its partner's.
    tables = [
        [_table(ruleset.game, players, ruleset.options, own) for _ in range(max(map(len, sides)))]
        for own in params or [None] * count
    ]
    results = []
    for number in _numbers(deals):
        deal = deal_from(str(seed), 0, table * (count > 1), number)
        for rotation in range(count if rotate else 1):
            taken = [sides[(bot - rotation) % count] for bot in range(count)]
            seated = {
                seat: (choose, Seat(told, seat, seat_seed(deal, seat)))
                for choose, its_tables, side in zip(functions, tables, taken, strict=True)
                for seat, told in zip(side, its_tables, strict=False)
            }
            played = ruleset.start(deal, range(players))
            _play(played, deal, seated)
            (scores, ranks), firsts = final_result(played, ruleset.sides), [side[0] for side in taken]
            outcome = side_scores(scores, tuple(taken)), [ranks[seat] for seat in firsts]
            results.append(
                Result(number, firsts, *outcome, [seated[seat][1].memory for seat in firsts], played.stats())
            )
    return results


def _seating(game: str | type[Game], bots: int, options: Mapping[str, Any] | None) -> tuple[Ruleset, Sides]:
    """The table for so many bots, and the seats that they take in turn."""
    cls = find_game(game) if isinstance(game, str) else game
    may_have_teams = "teams" in cls.__keywords__
    if may_have_teams:
        for players in (None, *range(bots, cls.max_players + 1)):  # The usual size first.
            with suppress(BadInputError):
                ruleset = Ruleset(cls, players, options)
                if len(ruleset.sides) == bots:
                    return ruleset, ruleset.sides
    if not cls.min_players <= bots <= cls.max_players:
        span = " to ".join(map(str, sorted({cls.min_players, cls.max_players})))
        each = "each seat, or for each team" if may_have_teams else "each seat"
        raise BadInputError(f"{cls.name} is for {span} players, not {bots}. Give one bot for {each}.")
    return Ruleset(cls, bots, options), each_for_itself(bots)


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
    offered = game.legal(seat) or {"fallback": offered_fallback(game, seat, game.luck._deal, 0)}
    return Turn(own, offered, _as_sent(game.view(seat)), _as_sent(game._inboxes.get(seat, [])), _SECONDS)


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
    return unpackb(_pack(data), strict_map_key=False)


def _table(game: type[Game], players: int, options: Mapping[str, Any], params: Mapping[str, Any] | None) -> Table:
    by_name[game.name] = game  # So that a bot can find a game that was given as a class by its name.
    told = options_for_bots(game, players, options)
    return Table(game.name, players, _as_sent(told), _as_sent(game.catalogue(players, options)), params)


class _LazyTurn(Turn):
    """A turn that copies the game's view and events only when the bot reads them.

    Each is passed in a tuple of one item, which marks it as not copied yet.
    """

    __slots__ = ()

    @property
    def view(self) -> dict[str, Any]:
        if type(self._view) is tuple:
            (self._view,) = _as_sent(self._view)
        return self._view  # type: ignore[no-any-return]

    @property
    def events(self) -> list[dict[str, Any]]:
        if type(self._events) is tuple:
            (self._events,) = _as_sent(self._events)
        return self._events  # type: ignore[no-any-return]


def _play(game: Game, deal: bytes, seated: Mapping[int, tuple[Choose, Seat]]) -> None:
    stepper = Stepper(game)
    while stepper.acting:
        for number in stepper.acting:
            (choose, seat), legal = seated[number], stepper.legal(number)
            offered = legal or {"fallback": offered_fallback(game, number, deal, stepper.turn)}
            returned = choose(_LazyTurn(seat, offered, (game.view(number),), (game.events(number),), _SECONDS))
            if type(returned) is seat.table.action_type and returned in legal:
                choice: Choice = legal.index(returned)
            else:
                choice = _choice(game, legal, awaited(returned), getattr(choose, "__name__", "the bot"), seat)
            stepper.choose(number, legal, choice)


def _choice(game: Game, legal: Legal, returned: Any, name: str, seat: Seat) -> Choice:
    if not legal:
        try:
            return encode_valid(game, seat.number, plain(returned))
        except (TypeError, ValueError) as error:
            problem = f"not valid: {error}"
    elif not isinstance(action := packable(returned), bool | float) and action in legal:
        return legal.index(action)
    else:
        problem = f"not legal. Return an element of turn.legal: {[*map(seat.table.action, legal)]}"
    raise BadInputError(f"{name} in seat {seat.number} returned {returned!r:.200}, which is {problem}")
