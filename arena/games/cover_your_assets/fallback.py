"""The greedy strategy that plays a seat after its bot has failed. It uses only the seat's view."""

from collections.abc import Mapping, Sequence
from random import Random

from arena.games.cover_your_assets.catalogue import Play
from arena.games.game import View


def greedy_action(
    view: View, legal: Sequence[int], plays: Sequence[Play], values: Mapping[str, int], rng: Random
) -> int:
    """Return the legal action that gains the most money. Ties are broken at random, so that no seat is singled out."""
    merits = [_greedy_sort_key(plays[action], view, values) for action in legal]
    most = max(merits)
    best = [action for action, merit in zip(legal, merits, strict=True) if merit == most]
    return best[int(rng.random() * len(best))]


def _greedy_sort_key(play: Play, view: View, values: Mapping[str, int]) -> tuple[int, int]:
    """Return a sort key for an action, which is greater for a better one.

    An action that gains cards beats one that stops, which beats a discard. Dollars decide within each group.
    """
    spent = sum(values.get(card, 0) for card in play.cards)
    match play.kind:
        case "pair" | "improve":
            return 2, spent
        case "take":
            return 2, spent + values[view["discard"]]
        case "draft":
            return 2, spent + values[play.asset]
        case "challenge":
            return 2, view["stacks"][play.target][-play.depth][1] - spent // 100  # Prefer the cheapest cards.
        case "answer":
            return 2, -spent
        case "fold" | "done":
            return 1, 0
        case "discard":
            return 0, -spent
    return -1, 0  # Without planning, a Swap or a Move is just as likely to help an opponent.
