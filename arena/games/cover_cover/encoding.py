"""The numeric encoding of Cover-cover's views and actions, for PettingZoo."""

from arena.games.cover_cover.state import DECK, RANKS
from arena.games.encoding import Encoding, one_hot, pack_floats
from arena.games.game import View


class TricksEncoding(Encoding):
    """The PettingZoo encoding of Cover-cover: each seat's card count and face-up card, and the size of the pot."""

    actions = ("flip", "cover", *(f"pick {rank}" for rank in RANKS))

    def features(self, view: View) -> list[bytes]:
        seats = zip(view["cards"], view["up"], strict=True)
        return [
            *(pack_floats(cards / len(DECK)) + one_hot(up, RANKS) for cards, up in seats),
            pack_floats(view["pot"] / len(DECK)),
        ]


ENCODING = TricksEncoding
