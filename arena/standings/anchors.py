"""Matching anchors, which are bots with a fixed rating, to players. Each connected group may have one anchor."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from arena.config.per_bot import Anchor
from arena.errors import BadInputError
from arena.hints import setting, unknown
from arena.shipped import HOUSE_BOTS
from arena.text import name_key


class Anchoring(NamedTuple):
    """The anchors that apply to one standings table, with the ratings that they fix."""

    ratings: dict[int, float]  # The fixed rating of each anchored player.
    used: list[Anchor]
    clash: str | None  # The error message, if a second anchor in one group was ignored.


def place_anchors(
    anchors: Sequence[Anchor],
    players: Mapping[str, int],
    groups: Sequence[int],
    leniently: bool = False,
    has_house_bots: bool = True,
) -> Anchoring:
    """Find the player of each anchor, and check that no group has two anchors.

    `groups` holds each player's group, or -1 for a player with no rated game. An anchor that cannot be used raises
    `BadInputError`, unless `leniently` is true. Then it is ignored.
    """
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
    """Return the number of the player called `name`. Raise `BadInputError`, which blames the setting `keyword`, if
    there is none.
    """
    if names := [name] if name in players else [one for one in players if name_key(one) == name_key(name)]:
        return players[names[0]]
    if has_house_bots and name_key(name) in HOUSE_BOTS:
        raise BadInputError(
            f"{setting(keyword)}: {name} has not played in these tournaments. Add it to a run: {setting('also', name)}"
        )
    raise BadInputError(f"{setting(keyword)}: {unknown('bot', name, players)}")
