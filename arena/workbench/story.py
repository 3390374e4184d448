"""Describe a recorded game in words, turn by turn.

The lines may include a bot's own output, so the caller must escape control characters before printing them.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import inf

from arena.games import Game, Ruleset
from arena.games.game import Action
from arena.games.outside.base import bot_kind
from arena.games.stepper import replay_steps
from arena.league.games import StoredGame
from arena.records import Fault, GameRecord, Sides
from arena.text import escape_controls, indented
from arena.workbench.seat_record import SeatRecord

_TURNS_PER_EXCERPT = 8
_TURN_LABEL_WIDTH = 14  # Wide enough for `Turns 101-102`.


def seat_names(bots: Iterable[str]) -> list[str]:
    """Return a label such as `greedy (seat 2)` for each seat.

    The number is included because a bot may fill several seats, and a game's picture shows only seat numbers.
    """
    return [f"{escape_controls(bot)} (seat {seat})" for seat, bot in enumerate(bots)]


def fault_lines(fault: Fault, name: str) -> list[str]:
    """Format a fault as a heading with the bot's name and the turn, followed by its indented message."""
    return [f"Fault of {name} in turn {fault.turn}: {fault.kind}", *indented(fault.message)]


def result_lines(record: StoredGame | GameRecord | SeatRecord, names: Sequence[str], sides: Sides = ()) -> list[str]:
    """Format a game's result, with one line for each seat in order of rank, giving its score and any fault."""
    faults = {fault.seat: f"; last for its fault ({fault.kind})" for fault in record.faults}
    penalised = [seat for side in sides if faults.keys() & side for seat in side]
    faults = dict.fromkeys(penalised, "; last for its partner's fault") | faults
    places = [
        f"{record.ranks[seat]}. {names[seat]}: score {record.scores[seat]:z,.12g}{faults.get(seat, '')}"
        for seat in sorted(range(len(names)), key=record.ranks.__getitem__)
    ]
    return ["Result", *indented(places, "  ")]


def heading(record: StoredGame, ruleset: Ruleset) -> list[str]:
    """Return the opening lines of a replay: the game, its tournament and ruleset, and the bot in each seat."""
    seats = [f"  seat {seat}: {escape_controls(bot.name)}, version {bot.short}" for seat, bot in enumerate(record.bots)]
    return [f"Game {record.id}, of tournament {record.tournament}: {ruleset}.", *seats]


def bare_facts(record: StoredGame, viewer: int | None) -> Iterator[str]:
    """Yield the parts of a replay that need no game code: what the bots printed, the faults and the result.

    Only the output of the seat `viewer` is shown, or that of every seat if it is None.
    """
    names = seat_names(bot.name for bot in record.bots)
    for _, seat, text in record.logs:
        if viewer in (seat, None):
            yield from (f"{names[seat]} printed:", *indented(text, "  | "))
    for fault in record.faults:
        yield from fault_lines(fault, names[fault.seat])
    yield from result_lines(record, names)


def seat_story(record: SeatRecord) -> Iterator[str]:
    """Yield lines that describe each turn in a downloaded seat's file, followed by the result."""
    names = seat_names(record.bots)
    yield from (f"Game {record.game}, of {record.hello.game}, as {names[record.seat]} played it.", "")
    for turn in record.turns:
        yield f"{f'Turn {turn.turn}':{_TURN_LABEL_WIDTH - 1}} {turn.words}"
        yield from indented(turn.log, " " * _TURN_LABEL_WIDTH + "  | ") if turn.log else ()
    yield from fault_lines(record.fault, names[record.seat]) if record.fault else ()
    yield from ("", *result_lines(record, names))


class Story:
    """A turn-by-turn description of a recorded game, as the seat `viewer` saw it.

    If `viewer` is None, all hidden information is shown. Producing the lines may raise `ReplayError`.
    """

    def __init__(self, record: StoredGame, ruleset: Ruleset, viewer: int | None) -> None:
        self._record = record
        self._viewer = viewer
        self._sides = ruleset.sides
        self._game: Game = ruleset.start(record.deal, [viewer])
        self._names = seat_names(bot.name for bot in record.bots)
        self._fault_turn_by_seat = {fault.seat: fault.turn for fault in record.faults}
        self._logs: dict[int, list[tuple[int, str]]] = {}
        for turn, seat, text in record.logs:
            if viewer in (seat, None):  # Another bot's output could reveal its cards.
                self._logs.setdefault(turn, []).append((seat, text))

    def lines(self, every_table: bool, first: int | None = None) -> Iterator[str]:
        """Yield the lines that describe the whole game, or only a few turns starting at turn `first`.

        With `every_table`, the position is shown before every turn.
        """
        game, viewer, names = self._game, self._viewer, self._names
        start, stop = (0, inf) if first is None else (first, first + _TURNS_PER_EXCERPT)
        yield "All hidden information is shown." if viewer is None else f"This is what seat {viewer} saw."
        opening = game.events(viewer)
        if first is None:
            yield from ("", *(game.narrate(event, names) for event in opening))
        turns, choices = range(1, 1), 0
        chosen: list[tuple[int, str]] = []
        for step in replay_steps(game, self._record.moves):
            if chosen:
                # A step is applied, and its events appear, only when the next step is requested.
                yield from self._describe_step(turns, chosen)
            if turns.stop >= stop:
                yield from ("", f"The game goes on to turn {sum(self._record.decisions):,}.")
                break
            turns = range(turns.stop, turns.stop + len(step))
            if turns.stop <= start:
                continue
            if start in turns:
                game.events(viewer)  # Discard the events of the skipped turns.
            faults = [fault for fault in self._record.faults if fault.turn in turns]
            choosers = [seat for seat, _ in step if len(game.legal(seat) or ()) != 1]
            # With no viewer, the position is shown after each seat has made about two choices.
            due = viewer in choosers if viewer is not None else bool(choosers) and choices % (2 * game.players) == 0
            choices += bool(choosers)
            if every_table or faults or start in turns or (due and first is None):
                yield from self._format_position()
            for fault in faults:
                yield from fault_lines(fault, names[fault.seat])
                if bot_kind(type(game)) != "kaggle":  # Kaggle's games handle a failed agent themselves.
                    yield f"From here a stand-in plays seat {fault.seat}."
            chosen = [(seat, self._describe_choice(seat, action)) for seat, action in step]
        else:
            yield from self._describe_step(turns, chosen)
            yield from self._format_position()
        yield from result_lines(self._record, names, self._sides)

    def _format_position(self) -> list[str]:
        return ["", *indented(self._game.picture(self._viewer)), ""]

    def _describe_choice(self, seat: int, action: Action) -> str:
        if self._viewer in (seat, None):
            return f"{self._names[seat]} chooses: {self._game.describe(seat, action)}."
        return f"{self._names[seat]} acts unseen."

    def _describe_step(self, turns: range, chosen: list[tuple[int, str]]) -> Iterator[str]:
        """Yield the lines for one step: its turn numbers, the actions, the resulting events and the bots' output."""
        if not turns:
            return
        names = [
            f"{name} [stand-in]" if self._fault_turn_by_seat.get(seat, turns.stop) < turns.stop else name
            for seat, name in enumerate(self._names)
        ]
        if turns.start <= self._record.openings:
            names = [f"{name} [random opening]" for name in self._names]
        events = self._game.events(self._viewer)
        announced = {event.get("seat") for event in events}
        lines = [text.replace(self._names[seat], names[seat], 1) for seat, text in chosen if seat not in announced]
        lines += [self._game.narrate(event, names) for event in events]
        for turn in turns:
            for seat, text in self._logs.get(turn, ()):
                lines += [f"{self._names[seat]} printed:", *indented(text, "  | ")]
        label = f"Turn {turns[0]}" if len(turns) == 1 else f"Turns {turns[0]}-{turns[-1]}"
        yield f"{label:{_TURN_LABEL_WIDTH - 1}} {lines[0]}"
        yield from indented(lines[1:], " " * _TURN_LABEL_WIDTH)
