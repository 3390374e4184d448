"""Games that follow a record, for `arena review`. The referee plays them like any others, with the same clocks."""

from collections.abc import Iterable
from random import Random

from arena.games.game import Action, Game, action_fields
from arena.games.luck import Luck, reseed, seat_seed
from arena.games.moves import MoveReader
from arena.games.ruleset import Ruleset
from arena.games.stepper import Choice, Legal, action_of, read_choice
from arena.records import Difference, GameRecord
from arena.referee.heat import Heat
from arena.referee.running_game import RunningGame

_LONGEST_WORDS = 200
_NO_LUCK = Random(0)  # For the seats that the record plays, which draw nothing.


def begin_game(ruleset: Ruleset, heat: Heat, index: int, listeners: Iterable[int]) -> RunningGame:
    """Start the game of one of a heat's deals, following its script if it has one."""
    return (_ScriptedGame if heat.scripts else RunningGame)(ruleset, heat, index, listeners)


class _ScriptedGame(RunningGame):
    """A game that goes as it was recorded, whatever the bots answer. With a branch, the bots play on from there."""

    def __init__(self, ruleset: Ruleset, heat: Heat, index: int, listeners: Iterable[int]) -> None:
        self._script = script = heat.scripts[index]
        self._recorded: dict[int, Choice] = {}  # For the seats of this step. Empty unless the record is being followed.
        self._differences: list[Difference] = []
        super().__init__(ruleset, heat, index, [seat for seat in listeners if seat not in script.without_bot])
        self.without_bot = script.without_bot
        self._reader = MoveReader(script.moves[len(self.moves) :])  # The random opening is the same as in the record.
        self._read_step()

    def seed_of(self, seat: int) -> int:
        """A bot that follows the record has its recorded seed, so that it arrives at the same memory."""
        branch = self._script.branch
        return seat_seed(branch.luck if branch and seat not in self._script.following else self._first_deal, seat)

    def _read_step(self) -> None:
        """Read the recorded choices of the next step, and decide whose bots are sent it."""
        self._recorded = {seat: read_choice(self._reader, self.game, seat, self.legal(seat)) for seat in self.acting}
        self.stand_ins = {seat: _NO_LUCK for seat in self.acting if not self._is_asked(seat)}

    def _is_asked(self, seat: int) -> bool:
        is_wanted = seat in self._script.following or (self._is_branch(seat) and seat not in self.without_bot)
        return is_wanted and not self.has_fault(seat)

    def _is_branch(self, seat: int) -> bool:
        return self._script.branch is not None and self._script.branch.turn == self._turn_of(seat)

    def stand_in(self, seat: int) -> bool:
        if self._recorded:
            return self.choose(seat, self.legal(seat), self._recorded[seat])
        return super().stand_in(seat)

    def choose(self, seat: int, legal: Legal, choice: Choice) -> bool:
        if not self._recorded:
            return super().choose(seat, legal, choice)
        recorded, branch = self._recorded[seat], self._script.branch
        if choice != recorded and (not branch or self._is_branch(seat)):
            self._note(seat, legal, recorded, choice)
        if branch and branch.choice is not None and self._is_branch(seat):
            recorded = branch.choice
        if len(self._chosen) + 1 == len(self.acting):
            self._before_step(self.game, self._luck, range(self.turn + 1, self.turn + len(self.acting) + 1))
        if not super().choose(seat, legal, recorded):
            return False
        if branch and self.turn >= branch.turn:
            self._recorded, self.deal = {}, branch.luck
            botless = (one for one in range(self._ruleset.players) if one in self.without_bot or self.has_fault(one))
            self.stand_ins = {one: Random(seat_seed(branch.luck, one)) for one in botless}
        else:
            self._read_step()
        return True

    def _before_step(self, game: Game, luck: Luck, turns: range) -> None:
        if (branch := self._script.branch) and branch.turn in turns:
            reseed(luck, branch.luck)
            if reshuffle := game.__keywords__.get("reshuffle"):
                reshuffle(game)

    def _note(self, seat: int, legal: Legal, recorded: Choice, choice: Choice) -> None:
        played, advised = action_of(legal, recorded), action_of(legal, choice)
        if played != advised:  # Free-form actions may differ only in the order of their keys.
            kinds = self._kind_of(played, legal), self._kind_of(advised, legal)
            words, others = (str(self.game.describe(seat, one))[:_LONGEST_WORDS] for one in (played, advised))
            self._differences.append(Difference(self._turn_of(seat), seat, choice, kinds, (words, others)))

    def _kind_of(self, action: Action, legal: Legal) -> str:
        """Return "action" where there is no kind, as for a pair of coordinates."""
        kind = action_fields(self._ruleset.catalogue, action, bool(legal)).get("kind")
        is_kind = isinstance(kind, str) and (kind == action or kind[:1].isalpha())
        return str(kind)[:_LONGEST_WORDS] if is_kind else "action"

    def record(self) -> GameRecord:
        record = super().record()
        record.differences, record.moves, record.logs = self._differences, b"", []
        return record
