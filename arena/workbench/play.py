"""Play one game between a person at a terminal and bots, for `arena play`."""

import secrets
from collections.abc import Iterable, Sequence
from random import Random
from typing import Protocol

from arena.blocking import unwrapping_exception_groups
from arena.contest.contest import Say
from arena.games import Game
from arena.games.free_form import encode_typed
from arena.games.game import Action
from arena.games.luck import deal_from, seat_seed
from arena.games.stepper import Choice, Legal, Stepper, valid_fallback
from arena.hints import setting
from arena.referee.human_game import play_with_human
from arena.sandbox.workdir import Workdir
from arena.text import counted, escape_controls, indented
from arena.workbench.story import fault_lines, result_lines, seat_names
from arena.workbench.table_offer import HUMAN, TableOffer

_MAX_EVENTS_SHOWN = 60
_QUIT_COMMANDS, _AUTOPLAY_COMMANDS, _HELP_COMMANDS = ("q", "quit", "exit"), ("a", "auto"), ("?", "h", "help")


class QuitError(Exception):
    """The exception raised when the person leaves the game."""


class Terminal(Protocol):
    """The interface for showing text to a person and reading what they type."""

    def show(self, lines: Iterable[str]) -> None: ...

    async def read(self, prompt: str) -> str | None:
        """Show a prompt and return the line that the person types, or None at the end of the input."""


class HumanSeat:
    """A seat played by a person at a terminal. It shows the events and the position, and reads each move.

    A turn with only one legal action is played automatically. With `pure_luck` every turn is like that, so the person
    is prompted for each.
    """

    def __init__(self, seat: int, names: Sequence[str], pure_luck: bool, rng: Random, terminal: Terminal) -> None:
        self.seat = seat
        self._names = names
        self._pure_luck = pure_luck
        self._rng = rng
        self._terminal = terminal
        self._is_autoplaying = False
        self._unshown_events: list[str] = []

    def _queue_events_to_show(self, game: Game, *remarks: str) -> None:
        """Queue the game's new events, followed by `remarks`, to show when the position is next displayed."""
        self._unshown_events += [*(game.narrate(event, self._names) for event in game.events(self.seat)), *remarks]

    def note_fault(self, game: Game, seat: int) -> None:
        """Queue a message that a bot had a fault and that a stand-in now plays its seat."""
        self._queue_events_to_show(game, f"{self._names[seat]} had a fault, and a stand-in has taken over its seat.")

    async def watch(self, game: Game, acted: Sequence[int]) -> None:
        """Show the final position once the game is over."""
        if not game.acting():
            self._show_events_and_position(game)

    def _show_events_and_position(self, game: Game) -> None:
        self._queue_events_to_show(game)
        events, self._unshown_events = self._unshown_events, []
        if len(events) > _MAX_EVENTS_SHOWN and (self._is_autoplaying or len(events) > 5 * _MAX_EVENTS_SHOWN):
            events[:-_MAX_EVENTS_SHOWN] = [f"[{counted(len(events) - _MAX_EVENTS_SHOWN, 'earlier event')} left out]"]
        self._terminal.show(["", *events, *([""] if events else []), *indented(game.picture(self.seat), "  "), ""])

    async def choose(self, stepper: Stepper, legal: Legal) -> Choice:
        """Return the person's move, prompting for it if there is a choice. Raise `QuitError` if they quit."""
        game = stepper.game
        if self._is_autoplaying:
            pass
        elif len(legal) != 1 or self._pure_luck:
            asking = (
                self._prompt_for_listed_action(game, legal)
                if legal
                else self._prompt_for_free_form_action(game, valid_fallback(game, self.seat, self._rng))
            )
            if (choice := await asking) is not None:
                return choice
            self._is_autoplaying = True
        elif len(stepper.acting) == 1:  # Say why the person was not asked, except when several seats act at once.
            self._queue_events_to_show(game, f"(Your only choice: {game.describe(self.seat, legal[0])}.)")
        return stepper.fallback(self.seat, legal, self._rng)

    async def _prompt_for_listed_action(self, game: Game, legal: Sequence[Action]) -> int | None:
        """Prompt for one of the legal actions and return its index, or None if the person wants automatic play."""
        menu = [f"{number:3}. {game.describe(self.seat, action)}" for number, action in enumerate(legal, 1)]
        numbers = {str(number): number - 1 for number in range(1, len(legal) + 1)}
        wanted = "Enter" if len(legal) == 1 else f"1 to {len(legal)}"
        self._show_events_and_position(game)
        self._terminal.show(menu)
        while (
            typed := await self._terminal.read(f"Your move ({wanted}; a: play the rest for me; q: quit): ")
        ) is not None:
            word = typed.lower().rstrip(".").lstrip("0") if typed or len(legal) > 1 else "1"
            if word in numbers:
                return numbers[word]
            if word in _QUIT_COMMANDS:
                break
            if word in _AUTOPLAY_COMMANDS:
                return None
            if word in _HELP_COMMANDS or not typed:
                self._show_events_and_position(game)
                self._terminal.show(menu)
            else:
                advice = f"Type {wanted}, or ? to see the choices again."
                self._terminal.show([f'"{escape_controls(typed[:40])}" is not a choice. {advice}'])
        raise QuitError

    async def _prompt_for_free_form_action(self, game: Game, fallback: bytes) -> bytes | None:
        """Prompt for a free-form action and return it encoded, or None if the person wants automatic play."""
        advice = [f"Type your move as JSON, or as plain text. Enter alone plays: {fallback.decode()}"]
        self._show_events_and_position(game)
        self._terminal.show(advice)
        while (typed := await self._terminal.read("Your move (a: play the rest for me; q: quit): ")) is not None:
            if typed.lower() in _QUIT_COMMANDS:
                break
            if not typed or typed.lower() in _AUTOPLAY_COMMANDS:
                return None if typed else fallback
            if typed.lower() in _HELP_COMMANDS:
                self._show_events_and_position(game)
                self._terminal.show(advice)
                continue
            try:
                return encode_typed(game, self.seat, typed)
            except ValueError as error:
                self._terminal.show([str(error)])
        raise QuitError


async def play(offer: TableOffer, terminal: Terminal, say: Say) -> None:
    """Play one game between a person at a terminal and the offer's default opponents, and show the result."""
    contest, opponents, seat = offer.contest, offer.opponents, offer.seat
    ruleset, seed = contest.ruleset, contest.settings.seed or secrets.token_hex(8)
    with contest.preparer(say) as preparer:
        seats = await offer.prepare(opponents, seat, preparer)
        contest.warn(say)
        names, deal = seat_names([*opponents[:seat], HUMAN, *opponents[seat:]]), deal_from(seed, 0, 0, 0)
        terminal.show([f"{ruleset}. You are {names[seat]}.", f"{setting('seed', seed)} deals these cards again."])
        if partners := [names[one] for side in ruleset.sides if seat in side for one in side if one != seat]:
            terminal.show([f"On your side: {', '.join(partners)}."])
        if ruleset.pure_luck:
            terminal.show(["This game has no decisions: press Enter for each turn, or type a to see how it ends."])
        human = HumanSeat(seat, names, ruleset.pure_luck, Random(seat_seed(deal, seat)), terminal)
        try:
            with unwrapping_exception_groups():
                async with Workdir() as workdir:
                    record = await play_with_human(contest.conditions.heat(seats, [deal]), workdir, human)
        except QuitError:
            terminal.show(["You left the game."])
            return
    # Faults are explained only after the game, because a message may reveal a bot's hand.
    faults = [line for fault in record.faults for line in fault_lines(fault, names[fault.seat])]
    terminal.show([*faults, *result_lines(record, names, ruleset.sides)])
