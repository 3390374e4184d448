"""A habit in the game's own words."""

from math import isinf
from typing import NamedTuple

from arena.games.game import Game
from arena.records import RankBy

ANY_KIND = "action"
_VAGUE_KINDS = ANY_KIND, "move"  # A game whose actions have no kinds calls them all by one of these.


class Wording(NamedTuple):
    game: type[Game]
    adviser: str
    unit: RankBy

    def summary(self, played: str, advised: str, per_game: float, cost: float, low: float, high: float) -> str:
        """Return words such as `folds where search answers: 3.0 times a game, and costs $18,000 a game (…)`."""
        often = f"{self._habit(played, advised)}: {per_game:,.{1 if per_game >= 0.95 else 2}f} times a game"
        if isinf(low):
            return f"{often}, with too little evidence for a price"
        if cost < 0:
            return f"{often}, and gains {self._amount(-cost)} a game ({_rounded(-high)} to {_rounded(-low)})"
        return f"{often}, and costs {self._amount(cost)} a game ({_rounded(low)} to {_rounded(high)})"

    def _habit(self, played: str, advised: str) -> str:
        verbs = self.game.__keywords__.get("verbs", {})
        if played != advised:
            own, other = (verbs.get(kind, f'plays "{kind}"') for kind in (played, advised))
            return f"{own} where {self.adviser} {other}"
        verb = verbs.get(played, "chooses" if played in _VAGUE_KINDS else f'plays "{played}"')
        return f"{verb} differently from {self.adviser}"

    def _amount(self, number: float) -> str:
        form = self.game.__keywords__.get("score_format", "{} points") if self.unit == "score" else "{} places"
        text = str(form).replace("{}", _rounded(number))
        return {"1 points": "1 point", "1 places": "1 place"}.get(text, text)


def _rounded(number: float) -> str:
    """Keep two significant digits."""
    return f"{float(f'{number:.2g}'):z,.15g}"
