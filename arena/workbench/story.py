"""A game in plain words. Lines may hold a bot's own text, so whoever prints them escapes its control codes."""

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

_EXCERPT_TURNS = 8
_MARGIN = 14  # Room for `Turns 101-102`.


def seat_names(bots: Iterable[str]) -> list[str]:
    """Each has its seat, since a bot may have several and a game's picture knows only seats."""
    return [f"{escape_controls(bot)} (seat {seat})" for seat, bot in enumerate(bots)]


def fault_lines(fault: Fault, name: str) -> list[str]:
    return [f"Fault of {name} in turn {fault.turn}: {fault.kind}", *indented(fault.message)]


def result_lines(record: StoredGame | GameRecord | SeatRecord, names: Sequence[str], sides: Sides = ()) -> list[str]:
    faults = {fault.seat: f"; last for its fault ({fault.kind})" for fault in record.faults}
    hurt = [seat for side in sides if faults.keys() & side for seat in side]
    faults = dict.fromkeys(hurt, "; last for its partner's fault") | faults
    places = [
        f"{record.ranks[seat]}. {names[seat]}: score {record.scores[seat]:z,.12g}{faults.get(seat, '')}"
        for seat in sorted(range(len(names)), key=record.ranks.__getitem__)
    ]
    return ["Result", *indented(places, "  ")]


def heading(record: StoredGame, ruleset: Ruleset) -> list[str]:
    seats = [f"  seat {seat}: {escape_controls(bot.name)}, version {bot.short}" for seat, bot in enumerate(record.bots)]
    return [f"Game {record.id}, of tournament {record.tournament}: {ruleset}.", *seats]


def bare_facts(record: StoredGame, viewer: int | None) -> Iterator[str]:
    """Tell what needs no rules: the prints of one seat or of all, the faults and the result."""
    names = seat_names(bot.name for bot in record.bots)
    for _, seat, text in record.logs:
        if viewer in (seat, None):
            yield from (f"{names[seat]} printed:", *indented(text, "  | "))
    for fault in record.faults:
        yield from fault_lines(fault, names[fault.seat])
    yield from result_lines(record, names)


def seat_story(record: SeatRecord) -> Iterator[str]:
    """Tell a downloaded seat's turns."""
    names = seat_names(record.bots)
    yield from (f"Game {record.game}, of {record.hello.game}, as {names[record.seat]} played it.", "")
    for turn in record.turns:
        yield f"{f'Turn {turn.turn}':{_MARGIN - 1}} {turn.words}"
        yield from indented(turn.log, " " * _MARGIN + "  | ") if turn.log else ()
    yield from fault_lines(record.fault, names[record.seat]) if record.fault else ()
    yield from ("", *result_lines(record, names))


class Story:
    """A record as one seat saw it or, for None, with everything open. Telling it may raise `ReplayError`."""

    def __init__(self, record: StoredGame, ruleset: Ruleset, viewer: int | None) -> None:
        self._record = record
        self._viewer = viewer
        self._sides = ruleset.sides
        self._game: Game = ruleset.start(record.deal, [viewer])
        self._names = seat_names(bot.name for bot in record.bots)
        self._stand_ins = {fault.seat: fault.turn for fault in record.faults}
        self._logs: dict[int, list[tuple[int, str]]] = {}
        for turn, seat, text in record.logs:
            if viewer in (seat, None):  # Another bot may print its cards.
                self._logs.setdefault(turn, []).append((seat, text))

    def lines(self, every_table: bool, first: int | None = None) -> Iterator[str]:
        """Tell the whole game, or a few turns from the `first` on."""
        game, viewer, names = self._game, self._viewer, self._names
        start, stop = (0, inf) if first is None else (first, first + _EXCERPT_TURNS)
        yield "Everything is shown open." if viewer is None else f"This is what seat {viewer} saw."
        opening = game.events(viewer)
        if first is None:
            yield from ("", *(game.narrate(event, names) for event in opening))
        turns, choices = range(1, 1), 0
        chosen: list[tuple[int, str]] = []
        for step in replay_steps(game, self._record.moves):
            if chosen:
                yield from self._outcome(turns, chosen)  # A step's events come once the next one is asked for.
            if turns.stop >= stop:
                yield from ("", f"The game goes on to turn {sum(self._record.decisions):,}.")
                break
            turns = range(turns.stop, turns.stop + len(step))
            if turns.stop <= start:
                continue
            if start in turns:
                game.events(viewer)  # Those of the turns that were passed over.
            faults = [fault for fault in self._record.faults if fault.turn in turns]
            choosers = [seat for seat, _ in step if len(game.legal(seat) or ()) != 1]
            # With everything open, the table comes back about every second time round.
            due = viewer in choosers if viewer is not None else bool(choosers) and choices % (2 * game.players) == 0
            choices += bool(choosers)
            if every_table or faults or start in turns or (due and first is None):
                yield from self._table()
            for fault in faults:
                yield from fault_lines(fault, names[fault.seat])
                if bot_kind(type(game)) != "kaggle":  # Kaggle's games handle a failed agent themselves.
                    yield f"From here a stand-in plays seat {fault.seat}."
            chosen = [(seat, self._choice(seat, action)) for seat, action in step]
        else:
            yield from self._outcome(turns, chosen)
            yield from self._table()
        yield from result_lines(self._record, names, self._sides)

    def _table(self) -> list[str]:
        return ["", *indented(self._game.picture(self._viewer)), ""]

    def _choice(self, seat: int, action: Action) -> str:
        if self._viewer in (seat, None):
            return f"{self._names[seat]} chooses: {self._game.describe(seat, action)}."
        return f"{self._names[seat]} acts unseen."

    def _outcome(self, turns: range, chosen: list[tuple[int, str]]) -> Iterator[str]:
        """What a step brought about, and what was printed in it."""
        if not turns:
            return
        names = [
            f"{name} [stand-in]" if self._stand_ins.get(seat, turns.stop) < turns.stop else name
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
        yield f"{label:{_MARGIN - 1}} {lines[0]}"
        yield from indented(lines[1:], " " * _MARGIN)
