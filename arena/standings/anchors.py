"""Bots whose ratings are fixed: at most one in each group."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from arena.config.per_bot import Anchor
from arena.errors import BadInputError
from arena.hints import setting, unknown
from arena.shipped import HOUSE_BOTS
from arena.text import name_key


class Anchoring(NamedTuple):
    ratings: dict[int, float]  # By player.
    used: list[Anchor]
    clash: str | None  # What is wrong, if a second one in a group was passed over.


def place_anchors(
    anchors: Sequence[Anchor],
    players: Mapping[str, int],
    groups: Sequence[int],
    leniently: bool = False,
    has_house_bots: bool = True,
) -> Anchoring:
    """`groups` has each player's, or -1. An anchor that cannot serve is refused, or `leniently` passed over."""
    ratings, clash = {}, None
    used: dict[int, Anchor] = {}
    for anchor in anchors:
        try:
            if groups[player := find_player("anchor", anchor.name, players, has_house_bots)] < 0:
                raise BadInputError(
                    f"{setting('anchor')}: {anchor.name} has no rated game against another player. Choose one that has."
                )
            if other := used.get(groups[player]):
                clash = (
                    f"{setting('anchor')}: games connect {other.name} and {anchor.name}, so fixing one of them fixes"
                    " the other. Give one anchor for each group."
                )
                raise BadInputError(clash)
        except BadInputError:
            if leniently:
                continue
            raise
        ratings[player], used[groups[player]] = anchor.elo, anchor
    return Anchoring(ratings, list(used.values()), clash)


def find_player(keyword: str, name: str, players: Mapping[str, int], has_house_bots: bool = True) -> int:
    """Return the number of the player that a setting names."""
    if names := [name] if name in players else [one for one in players if name_key(one) == name_key(name)]:
        return players[names[0]]
    if has_house_bots and name_key(name) in HOUSE_BOTS:
        raise BadInputError(
            f"{setting(keyword)}: {name} has not played in these tournaments. Add it to a run: {setting('also', name)}"
        )
    raise BadInputError(f"{setting(keyword)}: {unknown('bot', name, players)}")
