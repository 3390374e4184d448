"""The cards. Suits play no part, so a card is one character, and a run of cards is a string."""

RANKS = "23456789TJQKA"
DECK = RANKS * 4


def hand_size(players: int) -> int:
    """Equal hands with an even total, since most games with an odd total never end."""
    size = len(DECK) // players
    return size - size * players % 2
