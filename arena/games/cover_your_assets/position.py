"""Build a game of Cover Your Assets from a partial, hand-written view, for `arena.practice.make_turn`."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.cover_your_assets.cards import ASSETS, cards_in, hand_of
from arena.games.cover_your_assets.rules import CoverYourAssets
from arena.hints import unknown


def lay_out(
    view: Mapping[str, Any], seat: int, players: int | None, options: Mapping[str, Any] | None
) -> CoverYourAssets:
    """Return a game of Cover Your Assets in the position that a partial view describes, with `seat` to act.

    Only the key "hand" is required. Raise `BadInputError` if the view is malformed or the position is impossible.
    """
    game = Ruleset(CoverYourAssets, players, options).start(b"practice")
    assert isinstance(game, CoverYourAssets)
    if seat not in range(game.players):
        raise BadInputError(f"there is no seat {seat}. Count from 0 to {game.players - 1}.")
    blank: dict[str, Any] = game.view(seat) | {"discard": None}
    if "piles" in blank:
        blank["piles"] = [[None, 0]] * len(blank["piles"])
    for key in view:
        if key not in blank:
            raise unknown("key of this ruleset's view", key, blank)
    if "hand" not in view:
        raise BadInputError('the view has no "hand". Add one, such as "hand": ["car", "gold"].')
    full = blank | dict(view)
    _validate_view_types(full, game)
    _validate_view_cards(full, game)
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
    _validate_seat_can_act(game, seat)
    return game


def _matches_shape(value: Any, shape: Any) -> bool:
    """Return whether a value has the structure that `shape` describes.

    A shape is a type, a tuple with the shape of each item, a list with the one shape of all items, or a dict of shapes.
    The shape `int` matches only a whole number that is not negative.
    """
    if isinstance(shape, dict):
        return (
            isinstance(value, dict)
            and value.keys() == shape.keys()
            and all(_matches_shape(value[k], shape[k]) for k in shape)
        )
    if isinstance(shape, list | tuple):
        if not isinstance(value, list | tuple):
            return False
        shapes = shape * len(value) if isinstance(shape, list) else shape
        return len(value) == len(shapes) and all(map(_matches_shape, value, shapes))
    return type(value) is int and value >= 0 if shape is int else isinstance(value, shape)


def _validate_view_types(view: Mapping[str, Any], game: CoverYourAssets) -> None:
    """Raise `BadInputError` if a value in the view has the wrong type or length."""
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
        if not _matches_shape(value, shapes[key]):
            raise BadInputError(f'"{key}" cannot be {value!r} with {game.players} players. Give {game.view_help[key]}.')


def _validate_view_cards(view: Mapping[str, Any], game: CoverYourAssets) -> None:
    """Raise `BadInputError` if the view has an unknown card, more copies than the deck has, or too large a hand."""
    deck = Counter(game.actions.deck)
    shown = [*view["hand"], view["discard"], *(top for top, _ in view.get("piles", ()))]
    for card, copies in Counter(card for card in shown if card is not None).items():
        if card not in deck:
            raise unknown("card in this ruleset", card, deck)
        if copies > deck[card]:
            raise BadInputError(
                f'the view shows "{card}" {copies} times, and the deck has {deck[card]}. Take some away.'
            )
    assets = [asset for asset in ASSETS if asset in deck]
    for stack in view["stacks"]:
        for asset, _, _ in stack:
            if asset not in assets:
                raise unknown("asset in this ruleset", asset, assets)
    if len(view["hand"]) > game.actions.hand_size:
        raise BadInputError(f"a hand has at most {game.actions.hand_size} cards in this ruleset. Take some away.")


def _validate_seat_can_act(game: CoverYourAssets, seat: int) -> None:
    """Raise `BadInputError` if the seat could not be the one to act in this turn, challenge or reaction."""
    if game.action not in (1, 2):
        raise BadInputError(f'"action" cannot be {game.action}. Give 1 or 2.')
    if challenge := game.challenge:
        sides, depth = {challenge["attacker"], challenge["defender"]}, challenge["depth"]
        if seat not in sides or len(sides) < 2 or max(sides) >= game.players:
            raise BadInputError(
                f"make seat {seat} the attacker or the defender of the challenge, against another seat."
            )
        most, exposed = 1 + game.advanced, game.stacks[challenge["defender"]][:0:-1]
        if not (1 <= depth <= most and 1 <= challenge["need"] <= most):
            raise BadInputError(f'make the challenge\'s "depth" and "need" {"1 or 2" if game.advanced else "1"}.')
        if len(exposed) < depth or exposed[depth - 1][0] != challenge["asset"]:
            raise BadInputError(
                'put the challenged set in the defender\'s "stacks", at its depth and above a bottom set.'
            )
    elif game.reaction:
        if len(game.stacks[game.mover]) < 2 or not game.stacks[seat]:
            raise BadInputError('for a reaction, give this seat a set in "stacks" and the opponent two.')
    elif not game.sizes[seat]:
        raise BadInputError('a seat with no cards has no turn. Put a card in "hand".')
