"""A human's seat: showing what has happened and the table, and reading a choice."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Protocol

from arena.games import Game
from arena.games.free_form import encode_typed
from arena.games.game import Action
from arena.games.stepper import Choice, Legal, Stepper, valid_fallback
from arena.text import counted, escape_controls, indented

_NEWS_SHOWN = 60
_QUIT, _AUTO, _HELP = ("q", "quit", "exit"), ("a", "auto"), ("?", "h", "help")


class QuitError(Exception):
    """The human has left the game."""


class Terminal(Protocol):
    def show(self, lines: Iterable[str]) -> None: ...

    async def read(self, prompt: str) -> str | None:
        """A line, or None at the end of the input."""


class HumanSeat:
    """With `pure_luck`, forced turns are all there is, so each is asked for. Otherwise they play themselves."""

    def __init__(self, seat: int, names: Sequence[str], pure_luck: bool, rng: Random, terminal: Terminal) -> None:
        self.seat = seat
        self._names = names
        self._pure_luck = pure_luck
        self._rng = rng
        self._terminal = terminal
        self._handed_over = False
        self._news: list[str] = []

    def _hear(self, game: Game, *remarks: str) -> None:
        """Keep the events so far, and then the remarks, for when the human next looks."""
        self._news += [*(game.narrate(event, self._names) for event in game.events(self.seat)), *remarks]

    def note_fault(self, game: Game, seat: int) -> None:
        self._hear(game, f"{self._names[seat]} had a fault, and a stand-in has taken over its seat.")

    async def watch(self, game: Game, acted: Sequence[int]) -> None:
        if not game.acting():
            self._look(game)

    def _look(self, game: Game) -> None:
        self._hear(game)
        news, self._news = self._news, []
        if len(news) > _NEWS_SHOWN and (self._handed_over or len(news) > 5 * _NEWS_SHOWN):
            news[:-_NEWS_SHOWN] = [f"[{counted(len(news) - _NEWS_SHOWN, 'earlier event')} left out]"]
        self._terminal.show(["", *news, *([""] if news else []), *indented(game.picture(self.seat), "  "), ""])

    async def choose(self, stepper: Stepper, legal: Legal) -> Choice:
        """Raises `QuitError`."""
        game = stepper.game
        if self._handed_over:
            pass
        elif len(legal) != 1 or self._pure_luck:
            asking = (
                self._ask(game, legal) if legal else self._ask_freely(game, valid_fallback(game, self.seat, self._rng))
            )
            if (choice := await asking) is not None:
                return choice
            self._handed_over = True
        elif len(stepper.acting) == 1:  # Say why the human was not asked, unless it is the game's usual way.
            self._hear(game, f"(Your only choice: {game.describe(self.seat, legal[0])}.)")
        return stepper.fallback(self.seat, legal, self._rng)

    async def _ask(self, game: Game, legal: Sequence[Action]) -> int | None:
        """A place among the legal actions, or None to hand the seat over."""
        menu = [f"{number:3}. {game.describe(self.seat, action)}" for number, action in enumerate(legal, 1)]
        numbers = {str(number): number - 1 for number in range(1, len(legal) + 1)}
        wanted = "Enter" if len(legal) == 1 else f"1 to {len(legal)}"
        self._look(game)
        self._terminal.show(menu)
        while (
            typed := await self._terminal.read(f"Your move ({wanted}; a: play the rest for me; q: quit): ")
        ) is not None:
            word = typed.lower().rstrip(".").lstrip("0") if typed or len(legal) > 1 else "1"
            if word in numbers:
                return numbers[word]
            if word in _QUIT:
                break
            if word in _AUTO:
                return None
            if word in _HELP or not typed:
                self._look(game)
                self._terminal.show(menu)
            else:
                advice = f"Type {wanted}, or ? to see the choices again."
                self._terminal.show([f'"{escape_controls(typed[:40])}" is not a choice. {advice}'])
        raise QuitError

    async def _ask_freely(self, game: Game, fallback: bytes) -> bytes | None:
        """A free-form action, or None to hand the seat over."""
        advice = [f"Type your move as JSON, or as plain text. Enter alone plays: {fallback.decode()}"]
        self._look(game)
        self._terminal.show(advice)
        while (typed := await self._terminal.read("Your move (a: play the rest for me; q: quit): ")) is not None:
            if typed.lower() in _QUIT:
                break
            if not typed or typed.lower() in _AUTO:
                return None if typed else fallback
            if typed.lower() in _HELP:
                self._look(game)
                self._terminal.show(advice)
                continue
            try:
                return encode_typed(game, self.seat, typed)
            except ValueError as error:
                self._terminal.show([str(error)])
        raise QuitError
