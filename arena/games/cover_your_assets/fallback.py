"""How a seat is played once its bot has failed: greedily, from its view alone."""

from collections.abc import Mapping, Sequence
from random import Random

from arena.games.cover_your_assets.catalogue import Play
from arena.games.game import View


def greedy_action(
    view: View, legal: Sequence[int], plays: Sequence[Play], values: Mapping[str, int], rng: Random
) -> int:
    """The action with the most money in it. Ties are drawn by lot, so that no seat is picked on."""
    merits = [_merit(plays[action], view, values) for action in legal]
    most = max(merits)
    best = [action for action, merit in zip(legal, merits, strict=True) if merit == most]
    return best[int(rng.random() * len(best))]


def _merit(play: Play, view: View, values: Mapping[str, int]) -> tuple[int, int]:
    """Gaining comes before stopping, and stopping before giving a card away. Dollars settle the rest."""
    spent = sum(values.get(card, 0) for card in play.cards)
    match play.kind:
        case "pair" | "improve":
            return 2, spent
        case "take":
            return 2, spent + values[view["discard"]]
        case "draft":
            return 2, spent + values[play.asset]
        case "challenge":
            return 2, view["stacks"][play.target][-play.depth][1] - spent // 100  # The cheapest cards that will do.
        case "answer":
            return 2, -spent
        case "fold" | "done":
            return 1, 0
        case "discard":
            return 0, -spent
    return -1, 0  # A Swap or a Move is as likely to help an opponent, unless it is thought through.
