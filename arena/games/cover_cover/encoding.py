"""Cover-cover for PettingZoo."""

from arena.games.cover_cover.cards import DECK, RANKS
from arena.games.encoding import Encoding, floats, one_hot
from arena.games.game import View


class TricksEncoding(Encoding):
    actions = ("flip", "cover", *(f"pick {rank}" for rank in RANKS))

    def features(self, view: View) -> list[bytes]:
        seats = zip(view["cards"], view["up"], strict=True)
        return [
            *(floats(cards / len(DECK)) + one_hot(up, RANKS) for cards, up in seats),
            floats(view["pot"] / len(DECK)),
        ]


ENCODING = TricksEncoding
