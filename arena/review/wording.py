"""Describing a habit and its cost in a sentence, with the game's own verbs and unit of score."""

from math import isinf
from typing import NamedTuple

from arena.games.game import Game
from arena.records import RankBy

ANY_KIND = "action"
_GENERIC_ACTION_KINDS = ANY_KIND, "move"  # A game whose actions have no kinds calls every action by one of these.


class Wording(NamedTuple):
    """A formatter for the sentence that summarises each habit in one review."""

    game: type[Game]
    adviser: str
    unit: RankBy
    sides_in_only_game: int | None  # In a review of one game, the number of sides that the bot played. Otherwise None.

    def summary(self, played: str, advised: str, per_game: float, cost: float, low: float, high: float) -> str:
        """Describe a habit, how often it occurs and what it costs.

        An example is `folds where search answers: 3.0 times a game, and costs $18,000 a game (9,000 to 27,000)`.
        """
        if self.sides_in_only_game is None:
            per = " a game"
            frequency = f"{per_game:,.{1 if per_game >= 0.95 else 2}f} times a game"
        else:
            per = " per side" if self.sides_in_only_game > 1 else ""
            times = "once" if per_game == 1 else f"{round(per_game, 2):,g} times"
            frequency = f"{times}{per} in this game"
        start = f"{self._describe_habit(played, advised)}: {frequency}"
        if isinf(low):
            return f"{start}, with too little evidence to estimate the cost"
        if cost < 0:
            return (
                f"{start}, and gains {self._format_cost_with_unit(-cost)}{per}"
                f" ({_format_two_significant_digits(-high)} to {_format_two_significant_digits(-low)})"
            )
        return (
            f"{start}, and costs {self._format_cost_with_unit(cost)}{per} ({_format_two_significant_digits(low)} to"
            f" {_format_two_significant_digits(high)})"
        )

    def _describe_habit(self, played: str, advised: str) -> str:
        verbs = self.game.__keywords__.get("verbs", {})
        if played != advised:
            own, other = (verbs.get(kind, f'plays "{kind}"') for kind in (played, advised))
            return f"{own} where {self.adviser} {other}"
        verb = verbs.get(played, "chooses" if played in _GENERIC_ACTION_KINDS else f'plays "{played}"')
        return f"{verb} differently from {self.adviser}"

    def _format_cost_with_unit(self, number: float) -> str:
        form = self.game.__keywords__.get("score_format", "{} points") if self.unit == "score" else "{} places"
        text = str(form).replace("{}", _format_two_significant_digits(number))
        return {"1 points": "1 point", "1 places": "1 place"}.get(text, text)


def _format_two_significant_digits(number: float) -> str:
    return f"{float(f'{number:.2g}'):z,.15g}"
