"""The list of every action of a ruleset, and lookup tables of the actions that each hand has the cards for.

Trained policies depend on the order of the actions, and stored games depend on the order of the legal actions. Neither
order may change.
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
    """One action of Cover Your Assets, with its fields as attributes. An unused field is 0 or empty."""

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
    """A lookup table from a packed hand to the actions, out of a given group, that the hand has the cards for.

    Each entry is computed on first use. This is a dict because a lookup takes half the time of a call through
    `lru_cache`. It needs no size limit, since no ruleset has more than 54,264 different hands.
    """

    def __init__(self, plays: tuple[Play, ...], actions: Choices) -> None:
        self._actions_by_cards_needed: dict[int, Choices] = {}
        for action in actions:
            cards_needed = plays[action].hand
            self._actions_by_cards_needed[cards_needed] = (*self._actions_by_cards_needed.get(cards_needed, ()), action)
        self._has_two_card_actions = any(plays[action].size == 2 for action in actions)

    def __missing__(self, hand: int) -> Choices:
        card_combinations = [ONE[card] for card in cards_in(hand)]
        if self._has_two_card_actions:
            card_combinations += [first + second for first, second in combinations(card_combinations, 2)]
        playable = self._actions_by_cards_needed.keys() & [0, *card_combinations]
        choices = self[hand] = tuple(
            sorted([action for cards_needed in playable for action in self._actions_by_cards_needed[cards_needed]])
        )
        return choices


class Catalogue:
    """The deck, the actions and the lookup tables that all games of one Cover Your Assets ruleset share.

    Before a lookup, the rules mask a hand down to the cards that matter in the position. That keeps the tables small.
    """

    def __init__(self, players: int, advanced: bool, drafting: bool, improve_any: bool) -> None:
        self.deck = deck_of(advanced, drafting)
        self.hand_size = 6 if advanced or drafting else 5
        self.entries = tuple(_generate_catalogue_entries(players, self.deck, advanced, drafting, improve_any))
        self.plays = tuple(map(Play, self.entries))
        self._actions_by_kind: dict[str, list[int]] = {}
        for action, play in enumerate(self.plays):
            self._actions_by_kind.setdefault(play.kind, []).append(action)
        seats = range(players)
        self.opponents = [tuple(other for other in seats if other != seat) for seat in seats]
        # The seats after each seat, in the order of play and ending with that seat itself.
        self.following = [(*seats[seat + 1 :], *seats[: seat + 1]) for seat in seats]
        self.discards_and_pairs = ByHand(
            self.plays, self._find_actions_matching("discard") + self._find_actions_matching("pair")
        )
        self.takes = self._build_hand_lookup("take")
        self.challenges = [self._build_hand_lookup("challenge", target=seat, depth=1) for seat in seats]
        self.second_set_challenges = [self._build_hand_lookup("challenge", target=seat, depth=2) for seat in seats]
        self.fold = self._find_actions_matching("fold")
        strong = tuple(
            action for action in self._find_actions_matching("answer") if _counts_as_two_cards(self.plays[action].cards)
        )
        self.answers_or_fold = {  # The key is the number of cards needed.
            1: ByHand(self.plays, self._find_actions_matching("answer", size=1) + self.fold),
            2: ByHand(self.plays, strong + self.fold),
        }
        self.done = self._find_actions_matching("done")
        self.improves = {
            (self.plays[action].depth, self.plays[action].cards[0]): action
            for action in self._find_actions_matching("improve")
        }
        self.swaps = [self._find_actions_matching("swap", target=seat) for seat in seats]
        # The move to the bottom comes first.
        self.moves = [self._find_actions_matching("move", target=seat) for seat in seats]
        self.drafts = {card: self._build_hand_lookup("draft", asset=card) for card in (*ASSETS, *WILDS) if drafting}
        # Events are never modified, so frequent ones are built once and then shared.
        self.event = cache(self._build_action_event)
        self.draw_events = lru_cache(maxsize=1 << 12)(_build_draw_events)

    def _build_action_event(self, seat: int, action: int, key: str = "", value: object = None) -> SharedEvent:
        """Build the event for a seat's action. `key` and `value` add a field that depends on the position."""
        more = {key: value} if key else {}
        return SharedEvent({"kind": self.plays[action].kind, "seat": seat} | self.entries[action] | more)

    def _find_actions_matching(self, kind: str, **fields: object) -> Choices:
        """Return the numbers of the actions that have this kind and these field values."""
        return tuple(
            action
            for action in self._actions_by_kind.get(kind, ())
            if all(getattr(self.plays[action], field) == value for field, value in fields.items())
        )

    def _build_hand_lookup(self, kind: str, **fields: object) -> ByHand:
        """Return a table from a hand to its playable actions, among those with this kind and these field values."""
        return ByHand(self.plays, self._find_actions_matching(kind, **fields))


catalogue_of = cache(Catalogue)  # There are at most 18 different catalogues.


def _build_draw_events(seat: int, drawn: int) -> tuple[SharedEvent, SharedEvent]:
    """Return two events for a draw: one for the seat, which names the cards, and one for the others, which does not."""
    public_event = {"kind": "draw", "seat": seat, "count": len(cards_in(drawn))}
    return SharedEvent(public_event | {"cards": cards_in(drawn)}), SharedEvent(public_event)


@lru_cache(maxsize=1 << 13)
def outcome_event(kind: str, seat: int, loser: int, asset: str, value: int) -> SharedEvent:
    """Return the shared "steal" or "keep" event that announces the result of a challenge."""
    return SharedEvent({"kind": kind, "seat": seat, "loser": loser, "asset": asset, "value": value})


def _counts_as_two_cards(cards: tuple[str, ...]) -> bool:
    """Return whether the cards are two cards or a Penny Jar, as is needed to challenge a second set or answer a Jar."""
    return len(cards) == 2 or cards == (JAR,)


def _generate_catalogue_entries(
    players: int, deck: tuple[str, ...], advanced: bool, drafting: bool, improve_any: bool
) -> Iterator[dict[str, Any]]:
    """Yield the catalogue entry of every action of a ruleset, in their fixed order."""
    assets = [card for card in ASSETS if card in deck]
    wilds = [card for card in WILDS if card in deck]
    singles = [(card,) for card in assets + wilds]
    pairs = [(asset, other) for asset in assets for other in (asset, *wilds)]
    doubles = [*pairs, *combinations_with_replacement(wilds, 2)] if advanced else []

    for card in dict.fromkeys(deck):
        yield {"kind": "discard", "cards": (card,)}
    for cards in pairs:
        yield {"kind": "pair", "cards": cards}
    for single in singles:
        yield {"kind": "take", "cards": single}
    for target in range(players):
        for single in singles:
            yield {"kind": "challenge", "cards": single, "target": target, "depth": 1}
        for opening in filter(_counts_as_two_cards, [*singles, *doubles]):
            yield {"kind": "challenge", "cards": opening, "target": target, "depth": 2}
    for answer in [*singles, *doubles]:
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
