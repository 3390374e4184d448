"""The cards, the decks made of them, and hands. A card is its name."""

from collections.abc import Iterable
from functools import lru_cache

# Name, copies, dollars. Hands and actions list their cards in this order.
_TABLE = (
    ("comics", 10, 5_000),
    ("piano", 10, 5_000),
    ("train", 10, 5_000),
    ("jewels", 9, 10_000),
    ("cash", 9, 10_000),
    ("piggy_bank", 9, 10_000),
    ("scooter", 9, 15_000),
    ("plane", 9, 15_000),
    ("car", 9, 15_000),
    ("cabin", 8, 20_000),
    ("silver", 8, 25_000),
    ("gold", 4, 50_000),
    ("penny_jar", 2, 1_000),
    ("swap", 2, 0),
    ("move", 2, 0),
)
CARDS = tuple(name for name, _, _ in _TABLE)
ASSETS = CARDS[:10]
WILDS = ("silver", "gold", "penny_jar")
JAR = "penny_jar"
ACTION_CARDS = ("swap", "move")
VALUES = {name: dollars for name, _, dollars in _TABLE if name not in ACTION_CARDS}
_ADVANCED_ONLY = (JAR, *ACTION_CARDS)
_REMOVED_FOR_DRAFT = {"cabin": 8, "silver": 2, "gold": 1}

DRAFT_PILES = 3
DRAFT_PILE_SIZE = 10

Set = tuple[str, int, int]  # The asset, the value in dollars and the number of cards.
Stack = tuple[Set, ...]  # From bottom to top.


def deck_of(advanced: bool, drafting: bool) -> tuple[str, ...]:
    """Every physical card of a ruleset."""
    removed = _REMOVED_FOR_DRAFT if drafting else {}
    return tuple(
        name
        for name, copies, _ in _TABLE
        if advanced or name not in _ADVANCED_ONLY
        for _ in range(copies - removed.get(name, 0))
    )


# A hand is one integer, with three bits that count the copies of each card. So a card comes or goes in one
# addition, `hand & mask` picks out the cards that matter to a choice, and the result is a key for a table.
ONE = {card: 1 << 3 * place for place, card in enumerate(CARDS)}


def hand_of(cards: Iterable[str]) -> int:
    """The hand that holds these cards: at most seven of a kind."""
    return sum(map(ONE.__getitem__, cards))


def copies_in(hand: int, card: str) -> int:
    return hand // ONE[card] & 7


@lru_cache(maxsize=1 << 16)
def cards_in(hand: int) -> tuple[str, ...]:
    cards: tuple[str, ...] = ()
    while hand:
        card = CARDS[(hand.bit_length() - 1) // 3]
        cards = (card, *cards)
        hand -= ONE[card]
    return cards


def mask_of(cards: Iterable[str]) -> int:
    """`hand & mask_of(cards)` is the part of a hand that is among these cards."""
    return 7 * hand_of(cards)


# What makes a set with each card. For an asset, this is also what challenges or defends a set of it.
MATCHES = {
    **{asset: mask_of((asset, *WILDS)) for asset in ASSETS},
    **dict.fromkeys(WILDS, mask_of(ASSETS)),
    **dict.fromkeys(ACTION_CARDS, 0),
}
