"""Every action of a ruleset, and tables of those that a hand can pay for.

Trained policies depend on the order of the actions, and records on the order of the legal ones: neither may change.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import combinations, combinations_with_replacement
from typing import Any

from arena.games.cover_your_assets.cards import (
    ACTION_CARDS,
    ASSETS,
    JAR,
    ONE,
    WILDS,
    cards_in,
    deck_of,
    hand_of,
)
from arena.games.shared_event import SharedEvent

Choices = tuple[int, ...]


class Play:
    """One action, laid out for the rules. A field that does not apply to its kind is 0 or empty."""

    __slots__ = ("asset", "cards", "depth", "entry", "hand", "kind", "size", "target", "to")

    def __init__(self, entry: dict[str, Any]) -> None:
        self.entry = entry
        self.kind: str = entry["kind"]
        self.cards: tuple[str, ...] = entry["cards"]
        self.hand = hand_of(self.cards)
        self.size = len(self.cards)
        self.target: int = entry.get("target", 0)
        self.depth: int = entry.get("depth", 0)
        self.to: str = entry.get("to", "")
        self.asset: str = entry.get("asset", "")


class ByHand(dict[int, Choices]):
    """For each hand, those of some actions that it can pay for. An entry is worked out when it is first wanted.

    This is a dict because a look-up in one takes half the time of a call through `lru_cache`. It needs no limit:
    no ruleset has more than 54,264 different hands.
    """

    def __init__(self, plays: tuple[Play, ...], actions: Choices) -> None:
        self._by_price: dict[int, Choices] = {}
        for action in actions:
            price = plays[action].hand
            self._by_price[price] = (*self._by_price.get(price, ()), action)
        self._up_to_two = any(plays[action].size == 2 for action in actions)

    def __missing__(self, hand: int) -> Choices:
        prices = [ONE[card] for card in cards_in(hand)]
        if self._up_to_two:
            prices += [first + second for first, second in combinations(prices, 2)]
        affordable = self._by_price.keys() & [0, *prices]
        choices = self[hand] = tuple(sorted([action for price in affordable for action in self._by_price[price]]))
        return choices


class Catalogue:
    """What all games of one ruleset share.

    The rules mask a hand down to the cards that fit the position before they look it up, so the tables stay small.
    """

    def __init__(self, players: int, advanced: bool, drafting: bool, improve_any: bool) -> None:
        self.deck = deck_of(advanced, drafting)
        self.hand_size = 6 if advanced or drafting else 5
        self.entries = tuple(_entries(players, self.deck, advanced, drafting, improve_any))
        self.plays = tuple(map(Play, self.entries))
        self._by_kind: dict[str, list[int]] = {}
        for action, play in enumerate(self.plays):
            self._by_kind.setdefault(play.kind, []).append(action)
        seats = range(players)
        self.opponents = [tuple(other for other in seats if other != seat) for seat in seats]
        self.following = [(*seats[seat + 1 :], *seats[: seat + 1]) for seat in seats]  # In the order of play.
        self.discards_and_pairs = ByHand(self.plays, self._where("discard") + self._where("pair"))
        self.takes = self._table("take")
        self.challenges = [self._table("challenge", target=seat, depth=1) for seat in seats]
        self.second_set_challenges = [self._table("challenge", target=seat, depth=2) for seat in seats]
        self.fold = self._where("fold")
        strong = tuple(one for one in self._where("answer") if _is_strong(self.plays[one].cards))
        self.answers_or_fold = {  # By the number of cards needed.
            1: ByHand(self.plays, self._where("answer", size=1) + self.fold),
            2: ByHand(self.plays, strong + self.fold),
        }
        self.done = self._where("done")
        self.improves = {(self.plays[one].depth, self.plays[one].cards[0]): one for one in self._where("improve")}
        self.swaps = [self._where("swap", target=seat) for seat in seats]
        self.moves = [self._where("move", target=seat) for seat in seats]  # To the bottom, then to the top.
        self.drafts = {card: self._table("draft", asset=card) for card in (*ASSETS, *WILDS) if drafting}
        # An event is never changed, so those that come again and again are built once and then shared.
        self.event = cache(self._event)
        self.draw_events = lru_cache(maxsize=1 << 12)(_draw_events)

    def _event(self, seat: int, action: int, key: str = "", value: object = None) -> SharedEvent:
        """`key` is one more, which depends on the position."""
        more = {key: value} if key else {}
        return SharedEvent({"kind": self.plays[action].kind, "seat": seat} | self.entries[action] | more)

    def _where(self, kind: str, **fields: object) -> Choices:
        return tuple(
            action
            for action in self._by_kind.get(kind, ())
            if all(getattr(self.plays[action], field) == value for field, value in fields.items())
        )

    def _table(self, kind: str, **fields: object) -> ByHand:
        return ByHand(self.plays, self._where(kind, **fields))


catalogue_of = cache(Catalogue)  # There are 18 of them at most.


def _draw_events(seat: int, drawn: int) -> tuple[SharedEvent, SharedEvent]:
    """What the seat is told of its draw, and what the others are."""
    told = {"kind": "draw", "seat": seat, "count": len(cards_in(drawn))}
    return SharedEvent(told | {"cards": cards_in(drawn)}), SharedEvent(told)


@lru_cache(maxsize=1 << 13)
def outcome_event(kind: str, seat: int, loser: int, asset: str, value: int) -> SharedEvent:
    return SharedEvent({"kind": kind, "seat": seat, "loser": loser, "asset": asset, "value": value})


def _is_strong(cards: tuple[str, ...]) -> bool:
    """Whether these cards can open a challenge of a second set, or answer a Penny Jar."""
    return len(cards) == 2 or cards == (JAR,)


def _entries(
    players: int, deck: tuple[str, ...], advanced: bool, drafting: bool, improve_any: bool
) -> Iterator[dict[str, Any]]:
    assets = [card for card in ASSETS if card in deck]
    wilds = [card for card in WILDS if card in deck]
    ones = [(card,) for card in assets + wilds]
    pairs = [(asset, other) for asset in assets for other in (asset, *wilds)]
    twos = [*pairs, *combinations_with_replacement(wilds, 2)] if advanced else []

    for card in dict.fromkeys(deck):
        yield {"kind": "discard", "cards": (card,)}
    for cards in pairs:
        yield {"kind": "pair", "cards": cards}
    for one in ones:
        yield {"kind": "take", "cards": one}
    for target in range(players):
        for one in ones:
            yield {"kind": "challenge", "cards": one, "target": target, "depth": 1}
        for opening in filter(_is_strong, [*ones, *twos]):
            yield {"kind": "challenge", "cards": opening, "target": target, "depth": 2}
    for answer in [*ones, *twos]:
        yield {"kind": "answer", "cards": answer}
    yield {"kind": "fold", "cards": ()}
    if advanced:
        tallest_stack = sum(card not in ACTION_CARDS for card in deck) // 2
        for depth in range(1, tallest_stack + 1 if improve_any else 2):
            for asset in assets:
                yield {"kind": "improve", "cards": (asset,), "depth": depth}
        for target in range(players):
            yield {"kind": "swap", "cards": ("swap",), "target": target}
        for target in range(players):
            for to in ("bottom", "top"):
                yield {"kind": "move", "cards": ("move",), "target": target, "to": to}
        yield {"kind": "done", "cards": ()}
    if drafting:
        for taken in assets + wilds:
            for card in (taken, *wilds) if taken in assets else assets:
                yield {"kind": "draft", "cards": (card,), "asset": taken}
