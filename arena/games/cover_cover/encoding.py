"""Cover-cover for PettingZoo."""

from collections.abc import Iterator

from arena.games.cover_cover.cards import DECK, RANKS
from arena.games.encoding import Encoding, one_hot
from arena.games.game import View


class TricksEncoding(Encoding):
    actions = ("flip", "cover", *(f"pick {rank}" for rank in RANKS))

    def features(self, view: View) -> Iterator[float]:
        for cards, up in zip(view["cards"], view["up"], strict=True):
            yield from (cards / len(DECK), *one_hot(up, RANKS))
        yield view["pot"] / len(DECK)


ENCODING = TricksEncoding
