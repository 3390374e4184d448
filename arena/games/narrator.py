"""Telling a game in sentences, step by step, for a page."""

from collections.abc import Iterable, Sequence

from arena.games.game import Action, Event, Game
from arena.games.registry import BUILT_IN
from arena.text import escape_controls

_MOST_SENTENCES, _LONGEST_SENTENCE = 24, 600  # For one step.


class Narrator:
    """Tells only what `seat` knows. With a seat of None it tells everything."""

    def __init__(self, game: Game, names: Sequence[str], seat: int | None) -> None:
        self._game, self._names, self._seat = game, names, seat
        self._choices: list[str] = []

    def note_choices(self, step: Iterable[tuple[int, Action]]) -> None:
        """Note a step's actions before they are applied, since a game need not announce them."""
        if self._game.name not in BUILT_IN:
            self._choices = [
                f"{self._names[seat]}: {self._game.describe(seat, action)}"
                if self._seat in (seat, None)
                else f"{self._names[seat]} makes a move."
                for seat, action in step
            ]

    def tell(self, events: Sequence[Event]) -> list[str]:
        """Return a step's events as sentences or, if it had none, its actions."""
        told = [self._game.narrate(event, self._names) for event in events[:_MOST_SENTENCES]] or self._choices
        return [sentence[:_LONGEST_SENTENCE] for sentence in told]


def distinct_names(bots: Iterable[str]) -> list[str]:
    """Escape the name in each seat, and add the seat to a name that occurs more than once."""
    names = [escape_controls(bot) for bot in bots]
    return [name if names.count(name) == 1 else f"{name} (seat {seat})" for seat, name in enumerate(names)]
