"""The cards and decks of Cover Your Assets, and hands packed into integers. A card is represented by its name."""

from collections.abc import Iterable
from functools import lru_cache

# Each card's name, number of copies and value in dollars. Hands and actions list their cards in this order.
_CARD_COPIES_AND_VALUES = (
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
CARDS = tuple(name for name, _, _ in _CARD_COPIES_AND_VALUES)
ASSETS = CARDS[:10]
WILDS = ("silver", "gold", "penny_jar")
JAR = "penny_jar"
ACTION_CARDS = ("swap", "move")
VALUES = {name: dollars for name, _, dollars in _CARD_COPIES_AND_VALUES if name not in ACTION_CARDS}
_ADVANCED_ONLY_CARDS = (JAR, *ACTION_CARDS)
_COPIES_REMOVED_FOR_DRAFT = {"cabin": 8, "silver": 2, "gold": 1}

DRAFT_PILES = 3
DRAFT_PILE_SIZE = 10

Set = tuple[str, int, int]  # The asset, the value in dollars and the number of cards.
Stack = tuple[Set, ...]  # A seat's sets, from bottom to top.


def deck_of(advanced: bool, drafting: bool) -> tuple[str, ...]:
    """Return the deck for these rules, with one item for each copy of a card."""
    removed = _COPIES_REMOVED_FOR_DRAFT if drafting else {}
    return tuple(
        name
        for name, copies, _ in _CARD_COPIES_AND_VALUES
        if advanced or name not in _ADVANCED_ONLY_CARDS
        for _ in range(copies - removed.get(name, 0))
    )


# A hand is packed into one integer, with three bits that count the copies of each card. Adding or removing a card is
# then one addition or subtraction. `hand & mask` selects the cards that matter to a choice, and the result is a key for
# a lookup table. ONE[card] is the packed hand that holds one copy of the card.
ONE = {card: 1 << 3 * place for place, card in enumerate(CARDS)}


def hand_of(cards: Iterable[str]) -> int:
    """Pack these cards into the integer that represents a hand. A hand holds at most seven copies of a card."""
    return sum(map(ONE.__getitem__, cards))


def copies_in(hand: int, card: str) -> int:
    """Return the number of copies of a card in a packed hand."""
    return hand // ONE[card] & 7


@lru_cache(maxsize=1 << 16)
def cards_in(hand: int) -> tuple[str, ...]:
    """Return the names of the cards in a packed hand, in the order of `CARDS`."""
    cards: tuple[str, ...] = ()
    while hand:
        card = CARDS[(hand.bit_length() - 1) // 3]
        cards = (card, *cards)
        hand -= ONE[card]
    return cards


def mask_of(cards: Iterable[str]) -> int:
    """Return a bit mask for these cards. `hand & mask` keeps only the copies of them in a packed hand."""
    return 7 * hand_of(cards)


# For each card, a mask of the cards that form a set with it. For an asset, the same cards can challenge or defend a set
# of it.
MATCHES = {
    **{asset: mask_of((asset, *WILDS)) for asset in ASSETS},
    **dict.fromkeys(WILDS, mask_of(ASSETS)),
    **dict.fromkeys(ACTION_CARDS, 0),
}
