"""Games that follow a record, for `arena review`. The referee plays them like any others, with the same clocks."""

from collections.abc import Iterable
from random import Random

from arena.games.game import Game, action_fields
from arena.games.luck import Luck, reseed, seat_seed
from arena.games.moves import MoveReader
from arena.games.ruleset import Ruleset
from arena.games.stepper import Choice, Legal, action_of, read_choice
from arena.records import Advice, Difference, GameRecord, Playout
from arena.referee.heat import Heat
from arena.referee.running_game import RunningGame

_LONGEST_WORDS = 200


def begin_game(ruleset: Ruleset, heat: Heat, index: int, listeners: Iterable[int]) -> RunningGame:
    """Start the game of one of a heat's deals, following its script if it has one."""
    if not heat.scripts:
        return RunningGame(ruleset, heat, index, listeners)
    if isinstance(script := heat.scripts[index], Advice):
        return _AdvisedGame(ruleset, heat, index, listeners, script)
    return _PlayedOutGame(ruleset, heat, index, listeners, script)


class _AdvisedGame(RunningGame):
    """A game that goes as it was recorded, whatever the bots answer."""

    def __init__(self, ruleset: Ruleset, heat: Heat, index: int, listeners: Iterable[int], script: Advice) -> None:
        super().__init__(ruleset, heat, index, [seat for seat in listeners if seat in script.asked])
        self.stand_ins = {seat: _UNUSED for seat in range(ruleset.players) if seat not in script.asked}
        self._reader = MoveReader(script.moves[len(self.moves) :])  # The opening has been played.
        self._differences: list[Difference] = []
        self._read_step()

    def _read_step(self) -> None:
        self._recorded = {seat: read_choice(self._reader, self.game, seat, self.legal(seat)) for seat in self.acting}

    def stand_in(self, seat: int) -> bool:
        return self.choose(seat, self.legal(seat), self._recorded[seat])

    def choose(self, seat: int, legal: Legal, choice: Choice) -> bool:
        if not hasattr(self, "_recorded"):  # The random opening, which is the same as in the record.
            return super().choose(seat, legal, choice)
        if choice != (recorded := self._recorded[seat]):
            self._note(seat, legal, recorded, choice)
        if moved := super().choose(seat, legal, recorded):
            self._read_step()
        return moved

    def _note(self, seat: int, legal: Legal, recorded: Choice, choice: Choice) -> None:
        played, advised = action_of(legal, recorded), action_of(legal, choice)
        if played != advised:  # Free-form actions may differ only in the order of their keys.
            kinds = [action_fields(self._ruleset.catalogue, one, bool(legal)).get("kind") for one in (played, advised)]
            kind, its_kind = (one[:_LONGEST_WORDS] if isinstance(one, str) else "action" for one in kinds)
            words, its_words = (str(self.game.describe(seat, one))[:_LONGEST_WORDS] for one in (played, advised))
            self._differences.append(
                Difference(self._turn_of(seat), seat, choice, (kind, its_kind), (words, its_words))
            )

    def record(self) -> GameRecord:
        record = super().record()
        record.differences, record.moves, record.logs = self._differences, b"", []
        return record


_UNUSED = Random(0)  # The record plays the other seats of an advised game, so they draw nothing.


class _PlayedOutGame(RunningGame):
    """A recorded game that bots play on from one turn, with new luck. Their first turn has all earlier events."""

    def __init__(self, ruleset: Ruleset, heat: Heat, index: int, listeners: Iterable[int], script: Playout) -> None:
        super().__init__(ruleset, heat, index, [seat for seat in listeners if seat not in script.unmanned])
        self._script, reader = script, MoveReader(script.moves[len(self.moves) :])
        while self.turn < script.turn:
            step = []
            for turn, seat in enumerate(self.acting, self.turn + 1):
                choice = read_choice(reader, self.game, seat, legal := self.legal(seat))
                step.append((seat, legal, choice if turn != script.turn or script.choice is None else script.choice))
            self._before_step(self.game, self._luck, range(self.turn + 1, self.turn + len(step) + 1))
            for one in step:
                self.choose(*one)
        self.deal = script.luck  # The bots' seeds come from it.
        self.stand_ins = {seat: Random(seat_seed(self.deal, seat)) for seat in script.unmanned}

    def _before_step(self, game: Game, luck: Luck, turns: range) -> None:
        if self._script.turn in turns:
            reseed(luck, self._script.luck)
            if reshuffle := game.__keywords__.get("reshuffle"):
                reshuffle(game)

    def record(self) -> GameRecord:
        record = super().record()
        record.moves, record.logs = b"", []
        return record
