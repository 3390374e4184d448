"""Calling a bot's function in this process: whole games for training, and single turns for unit tests.

There is no sandbox and no clock, and nothing is recorded. What the function raises reaches the caller.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from operator import index
from runpy import run_path
from typing import Any, NamedTuple

from msgpack import packb, unpackb

from arena.errors import BadInput, unknown
from arena.games import Game, Ruleset
from arena.games.cover_your_assets import CoverYourAssets
from arena.games.cover_your_assets.cards import ASSETS, cards_in, hand_of
from arena.games.luck import deal_from, seat_seed
from arena.games.registry import DEFAULT_GAME, by_name
from arena.shipped import shipped
from arena_protocol import Turn
from arena_protocol._bot import _packable
from arena_protocol._turn import Seat, Table

__all__ = ["Result", "make_turn", "play_games"]

_Choose = Callable[[Turn], Any]
_HOUSE_BOTS = ("random", "greedy", "tactician", "search")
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
    bots: Sequence[_Choose | str],
    deals: int | Iterable[int] = 1,
    *,
    game: str | type[Game] = DEFAULT_GAME,
    options: Mapping[str, Any] | None = None,
    seed: str = "practice",
    table: int = 0,
    rotate: bool = True,
) -> list[Result]:
    """Play deals at one table. `bots` has a `choose` function or a house bot's name for each seat.

    `deals` is a count, or the deals' numbers from 0. They are those of this `table` in `arena run --seed`. Each is
    played as seated and then, unless `rotate` is false, in every other rotation.
    """
    if isinstance(bots, str) or callable(bots) or len(bots) == 1:
        raise BadInput('give a list with one bot for each seat, such as [choose, "greedy", "greedy"].')
    functions = [_function(bot) for bot in bots]
    ruleset, count = Ruleset(game, len(functions), options), len(functions)
    tables = [_table(ruleset.game, count, ruleset.options) for _ in functions]  # One bot cannot spoil another's.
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
) -> Turn:
    """The turn of a seat, with an empty memory.

    `position` is a game in progress, which is left unchanged. The seat is by default the first that is to act, and
    has its events if it is one of the game's listeners.

    Or it is part of a view of Cover Your Assets, such as `{"hand": ["car", "gold"], "discard": "car"}`, under the
    rules that `players` and `options` give. The seat is by default 0, and has no events.
    """
    if isinstance(position, Game):
        if players is not None or options is not None:
            raise BadInput("a game in progress has its own players and options. Leave them out.")
        game = position
    elif isinstance(position, Mapping):
        game = _lay_out(position, seat or 0, players, options)
    else:
        raise BadInput('a position is a game in progress, or a dict such as {"hand": ["car", "gold"]}.')
    acting = game.acting()
    if not acting:
        raise BadInput("this game is over. Make the turn before its last action.")
    seat = acting[0] if seat is None else seat
    if seat not in acting:
        raise BadInput(f"seat {seat} is not to act. Choose from: {', '.join(map(str, acting))}.")
    own = Seat(_table(type(game), game.players, game.options), seat, seat_seed(game.luck._deal, seat))
    return _turn(game, own, game._inboxes.get(seat, []))


def _numbers(deals: int | Iterable[int]) -> Sequence[int]:
    with suppress(TypeError):
        numbers = [*map(index, deals)] if isinstance(deals, Iterable) else [index(deals)]
        if min(numbers, default=0) >= 0:
            return numbers if isinstance(deals, Iterable) else range(deals)
    raise BadInput(f"deals cannot be {deals!r}. Give a count, or the deals' numbers from 0, such as range(10, 20).")


def _function(bot: _Choose | str) -> _Choose:
    if isinstance(bot, str):
        return _house_bot(bot)
    if not callable(bot):
        raise BadInput(f"{bot!r} is not a bot. Give its `choose` function, or the name of a house bot.")
    return bot


@cache
def _house_bot(name: str) -> _Choose:
    if name not in _HOUSE_BOTS:
        raise BadInput(f"{unknown('house bot', name, _HOUSE_BOTS)} For a bot of your own, give its `choose` function.")
    choose: _Choose = run_path(str(shipped(f"bots/{name}.py")))["choose"]
    return choose


def _as_sent(data: Any) -> Any:
    """A copy that has been through the wire's encoding, so it has lists for tuples and shares nothing."""
    return unpackb(packb(data), strict_map_key=False)


def _table(game: type[Game], players: int, options: Mapping[str, Any]) -> Table:
    by_name[game.name] = game  # So that a bot can find a game that was given as a class by its name.
    return Table(game.name, players, _as_sent(options), _as_sent(game.catalogue(players, options)))


def _turn(game: Game, seat: Seat, events: list[dict[str, Any]]) -> Turn:
    view, events = _as_sent((game.view(seat.number), events))
    return Turn(seat, game.legal(seat.number), view, events, _SECONDS)


def _play(game: Game, seated: Mapping[int, tuple[_Choose, Seat]]) -> None:
    while acting := game.acting():
        # Seats that act at once all choose from the same position.
        for number, action in [(number, _ask(game, *seated[number])) for number in acting]:
            game.apply(number, action)


def _ask(game: Game, choose: _Choose, seat: Seat) -> Any:
    returned = choose(_turn(game, seat, game.events(seat.number)))
    action, legal = _packable(returned), game.legal(seat.number)
    if isinstance(action, bool | float) or action not in legal:
        name = getattr(choose, "__name__", "the bot")
        raise BadInput(
            f"{name} in seat {seat.number} returned {returned!r}, which is not legal. "
            f"Return an element of turn.legal: {[*map(seat.table.action, legal)]}"
        )
    return legal[legal.index(action)]


# A position from a view. The rules work out what is legal in it, so the turn cannot offer anything else.


def _lay_out(view: Mapping[str, Any], seat: int, players: int | None, options: Mapping[str, Any] | None) -> Game:
    game = Ruleset(CoverYourAssets, players, options).start(b"practice")
    assert isinstance(game, CoverYourAssets)
    if seat not in range(game.players):
        raise BadInput(f"there is no seat {seat}. Count from 0 to {game.players - 1}.")
    blank = _as_sent(game.view(seat)) | {"discard": None}
    if "piles" in blank:
        blank["piles"] = [[None, 0]] * len(blank["piles"])
    for key in view:
        if key not in blank:
            raise unknown("key of this ruleset's view", key, blank)
    if "hand" not in view:
        raise BadInput('the view has no "hand". Add one, such as "hand": ["car", "gold"].')
    full = blank | dict(view)
    _check_shapes(full, game)
    _check_cards(full, game)
    game.hands[seat], game.sizes = hand_of(full["hand"]), list(full["hands"])
    game.sizes[seat] = len(cards_in(game.hands[seat]))
    game.stacks = [tuple(map(tuple, stack)) for stack in full["stacks"]]
    game.discards = [full["discard"]] if full["discard"] else []
    game.left, game.round, game.totals, game.wins = full["draw"], full["round"], full["totals"], full["wins"]
    game.action, game.barred = full.get("action", 1), full.get("barred", ())
    game.draft_tops = [top for top, _ in full.get("piles", ())]
    game.draft_piles = [("",) * (count - (top is not None)) for top, count in full.get("piles", ())]
    game.challenge, game.reaction = full["challenge"], full.get("reaction", False)
    game.mover, game.to_act = 1 - seat if game.reaction else seat, (seat,)
    _check_moment(game, seat)
    return game


def _fits(value: Any, shape: Any) -> bool:
    """A shape is a type, a tuple of the fields' shapes, a list of the one shape of all items, or a dict of shapes."""
    if isinstance(shape, dict):
        return (
            isinstance(value, dict) and value.keys() == shape.keys() and all(_fits(value[k], shape[k]) for k in shape)
        )
    if isinstance(shape, list | tuple):
        if not isinstance(value, list | tuple):
            return False
        shapes = shape * len(value) if isinstance(shape, list) else shape
        return len(value) == len(shapes) and all(map(_fits, value, shapes))
    return type(value) is int and value >= 0 if shape is int else isinstance(value, shape)


def _check_shapes(view: Mapping[str, Any], game: CoverYourAssets) -> None:
    numbers = (int,) * game.players
    challenge = {"attacker": int, "defender": int, "asset": str, "depth": int, "value": int, "need": int}
    shapes = {
        "hand": [str],
        "discard": str | None,
        "draw": int,
        "hands": numbers,
        "round": int,
        "totals": numbers,
        "wins": numbers,
        "action": int,
        "barred": [int],
        "reaction": bool,
        "stacks": ([(str, int, int)],) * game.players,
        "challenge": type(None) if view["challenge"] is None else challenge,
        "piles": ((str | None, int),) * len(game.draft_tops),
    }
    for key, value in view.items():
        if not _fits(value, shapes[key]):
            raise BadInput(f'"{key}" cannot be {value!r} with {game.players} players. Give {game.view_help[key]}.')


def _check_cards(view: Mapping[str, Any], game: CoverYourAssets) -> None:
    deck = Counter(game.actions.deck)
    shown = [*view["hand"], view["discard"], *(top for top, _ in view.get("piles", ()))]
    for card, copies in Counter(card for card in shown if card is not None).items():
        if card not in deck:
            raise unknown("card in this ruleset", card, deck)
        if copies > deck[card]:
            raise BadInput(f'the view shows "{card}" {copies} times, and the deck has {deck[card]}. Take some away.')
    assets = [asset for asset in ASSETS if asset in deck]
    for stack in view["stacks"]:
        for asset, _, _ in stack:
            if asset not in assets:
                raise unknown("asset in this ruleset", asset, assets)
    if len(view["hand"]) > game.actions.hand_size:
        raise BadInput(f"a hand has at most {game.actions.hand_size} cards in this ruleset. Take some away.")


def _check_moment(game: CoverYourAssets, seat: int) -> None:
    if game.action not in (1, 2):
        raise BadInput(f'"action" cannot be {game.action}. Give 1 or 2.')
    if challenge := game.challenge:
        sides, depth = {challenge["attacker"], challenge["defender"]}, challenge["depth"]
        if seat not in sides or len(sides) < 2 or max(sides) >= game.players:
            raise BadInput(f"make seat {seat} the attacker or the defender of the challenge, against another seat.")
        most, exposed = 1 + game.advanced, game.stacks[challenge["defender"]][:0:-1]
        if not (1 <= depth <= most and 1 <= challenge["need"] <= most):
            raise BadInput(f'make the challenge\'s "depth" and "need" {"1 or 2" if game.advanced else "1"}.')
        if len(exposed) < depth or exposed[depth - 1][0] != challenge["asset"]:
            raise BadInput('put the challenged set in the defender\'s "stacks", at its depth and above a bottom set.')
    elif game.reaction:
        if len(game.stacks[game.mover]) < 2 or not game.stacks[seat]:
            raise BadInput('for a reaction, give this seat a set in "stacks" and the opponent two.')
    elif not game.sizes[seat]:
        raise BadInput('a seat with no cards has no turn. Put a card in "hand".')
