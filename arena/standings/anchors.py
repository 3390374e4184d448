"""Bots whose ratings are fixed: at most one in each group."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from arena.config.reading import one_or_many
from arena.errors import BadInputError
from arena.hints import hint, setting, unknown
from arena.shipped import HOUSE_BOTS
from arena.text import name_key


class Anchor(NamedTuple):
    name: str
    elo: float


class Anchoring(NamedTuple):
    ratings: dict[int, float]  # By player.
    used: list[Anchor]
    clash: str | None  # What is wrong, if a second one in a group was passed over.


def read_anchors(given: object) -> tuple[Anchor, ...]:
    """From one or more `NAME=ELO`, or from a map of names to ratings."""
    if isinstance(given, Mapping):
        anchors = tuple(_anchor(name, elo, {name: elo}) for name, elo in given.items())
    else:
        anchors = tuple(_anchor(*str(text).rpartition("=")[::2], text) for text in one_or_many(given))
    keys = [name_key(one.name) for one in anchors]
    if twice := next((one.name for one, key in zip(anchors, keys, strict=True) if keys.count(key) > 1), None):
        raise BadInputError(f"{setting('anchor')} names {twice} twice. Give it one rating.")
    return anchors


def _anchor(name: object, elo: Any, given: object) -> Anchor:
    with suppress(ValueError, TypeError):
        if str(name).strip() and math.isfinite(float(elo)):
            return Anchor(str(name).strip(), float(elo))
    example = hint("NAME=ELO, such as --anchor random=1000", 'bots and their ratings, such as {"random": 1000}')
    raise BadInputError(f'{setting("anchor")} takes {example}, not "{given}".')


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
    """The one that a setting names."""
    if names := [name] if name in players else [one for one in players if name_key(one) == name_key(name)]:
        return players[names[0]]
    if has_house_bots and name_key(name) in HOUSE_BOTS:
        raise BadInputError(
            f"{setting(keyword)}: {name} has not played in these tournaments. Add it to a run: {setting('also', name)}"
        )
    raise BadInputError(f"{setting(keyword)}: {unknown('bot', name, players)}")
