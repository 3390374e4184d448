"""A person's seat: showing what has happened and the table, and reading a choice."""

import sys
from collections.abc import Iterable, Sequence

from arena.games import Game
from arena.games.game import Action
from arena.text import counted, escape_controls, escape_controls_in_lines
from arena.workbench.story import indented

_NEWS_SHOWN = 60


class QuitError(Exception):
    """The person has left the game."""


class Human:
    """With `pure_luck`, forced turns are all there is, so each is asked for. Otherwise they play themselves."""

    def __init__(self, seat: int, names: Sequence[str], pure_luck: bool) -> None:
        self.seat = seat
        self._names = names
        self._pure_luck = pure_luck
        self._handed_over = False
        self._news: list[str] = []

    def show(self, lines: Iterable[str]) -> None:
        print(escape_controls_in_lines("\n".join(lines)), flush=True)

    def hear(self, game: Game, *remarks: str) -> None:
        """Keep the events so far, and then the remarks, for when the person next looks."""
        self._news += [*(game.narrate(event, self._names) for event in game.events(self.seat)), *remarks]

    def look(self, game: Game) -> None:
        self.hear(game)
        news, self._news = self._news, []
        if len(news) > _NEWS_SHOWN and (self._handed_over or len(news) > 5 * _NEWS_SHOWN):
            news[:-_NEWS_SHOWN] = [f"[{counted(len(news) - _NEWS_SHOWN, 'earlier event')} left out]"]
        self.show(["", *news, *[""] * bool(news), *indented(game.picture(self.seat), "  "), ""])

    def is_asked(self, legal: Sequence[Action]) -> bool:
        return not self._handed_over and (len(legal) > 1 or self._pure_luck)

    def note_forced(self, game: Game, action: Action) -> None:
        """Say why the person was not asked, unless it is the game's usual way."""
        if not self._handed_over and len(game.acting()) == 1:
            self.hear(game, f"(Your only choice: {game.describe(self.seat, action)}.)")

    def choose(self, game: Game) -> int | None:
        """A place among the legal actions, or None to hand the seat over. Raises `QuitError`."""
        choices = [game.describe(self.seat, action) for action in game.legal(self.seat)]
        menu = [f"{number:3}. {choice}" for number, choice in enumerate(choices, 1)]
        numbers = {str(number): number - 1 for number in range(1, len(choices) + 1)}
        wanted = "Enter" if len(choices) == 1 else f"1 to {len(choices)}"
        self.look(game)
        self.show(menu)
        while True:
            typed = _read(f"Your move ({wanted}; a: play the rest for me; q: quit): ")
            word = typed.lower().rstrip(".").lstrip("0") if typed or len(choices) > 1 else "1"
            if word in numbers:
                return numbers[word]
            if word in ("q", "quit", "exit"):
                raise QuitError
            if word in ("a", "auto"):
                self._handed_over = True
                return None
            if word in ("?", "h", "help") or not typed:
                self.look(game)
                self.show(menu)
            else:
                self.show(
                    [f'"{escape_controls(typed[:40])}" is not a choice. Type {wanted}, or ? to see the choices again.']
                )


def _read(prompt: str) -> str:
    print(prompt, end="", flush=True)
    line = sys.stdin.buffer.readline() if sys.stdin else b""  # Bytes, so that nothing typed can fail to decode.
    if not (line and sys.stdin.isatty()):  # No echo has ended the line.
        print()
    if not line:
        raise QuitError
    return line.decode("utf-8-sig", "replace").strip()
