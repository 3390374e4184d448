"""Games that follow a recorded game, for `arena review`. They have the same sandbox and time limits as other games.

A script may have a branch: the turn from which the bots play on by themselves, with new random numbers.
"""

from collections.abc import Iterable
from random import Random

from arena.games.game import Action, Game, action_fields
from arena.games.luck import Luck, reseed, seat_seed
from arena.games.ruleset import Ruleset
from arena.games.stepper import Choice, Legal, MoveReader, action_of, read_choice
from arena.records import Difference, GameRecord
from arena.referee.heat import Heat
from arena.referee.running_game import RunningGame

_MAX_ACTION_TEXT_CHARACTERS = 200
# A placeholder for the seats that follow the record, which use no random numbers.
_PLACEHOLDER_RANDOM_GENERATOR = Random(0)


def begin_game(ruleset: Ruleset, heat: Heat, index: int, listeners: Iterable[int]) -> RunningGame:
    """Start the game of one of a heat's deals, following its script if it has one."""
    return (_RecordFollowingGame if heat.scripts else RunningGame)(ruleset, heat, index, listeners)


class _RecordFollowingGame(RunningGame):
    """A game that repeats the recorded moves whatever the bots answer, and notes where their answers differ.

    If the script has a branch, the bots play the game themselves from that turn on.
    """

    def __init__(self, ruleset: Ruleset, heat: Heat, index: int, listeners: Iterable[int]) -> None:
        self._script = script = heat.scripts[index]
        self._recorded: dict[int, Choice] = {}  # The recorded choice of each seat in this step. Empty after the branch.
        self._differences: list[Difference] = []
        super().__init__(ruleset, heat, index, [seat for seat in listeners if seat not in script.without_bot])
        self.without_bot = script.without_bot
        self._reader = MoveReader(script.moves[len(self.moves) :])  # The random opening is the same as in the record.
        self._read_next_recorded_step()

    def seed_of(self, seat: int) -> int:
        """Return a seat's random seed. A bot that follows the record gets its original seed, so that it reaches the
        same state.
        """
        branch = self._script.branch
        return seat_seed(branch.luck if branch and seat not in self._script.following else self._first_deal, seat)

    def _read_next_recorded_step(self) -> None:
        """Read the recorded choices of the next step, and decide which seats' bots are asked in it."""
        self._recorded = {seat: read_choice(self._reader, self.game, seat, self.legal(seat)) for seat in self.acting}
        self.stand_ins = {seat: _PLACEHOLDER_RANDOM_GENERATOR for seat in self.acting if not self._should_ask_bot(seat)}

    def _should_ask_bot(self, seat: int) -> bool:
        is_wanted = seat in self._script.following or (self._is_branch_turn(seat) and seat not in self.without_bot)
        return is_wanted and not self.has_fault(seat)

    def _is_branch_turn(self, seat: int) -> bool:
        return self._script.branch is not None and self._script.branch.turn == self._next_turn_number_of_seat(seat)

    def stand_in(self, seat: int) -> bool:
        if self._recorded:
            return self.choose(seat, self.legal(seat), self._recorded[seat])
        return super().stand_in(seat)

    def choose(self, seat: int, legal: Legal, choice: Choice) -> bool:
        if not self._recorded:
            return super().choose(seat, legal, choice)
        recorded, branch = self._recorded[seat], self._script.branch
        if choice != recorded and (not branch or self._is_branch_turn(seat)):
            self._record_difference(seat, legal, recorded, choice)
        if branch and branch.choice is not None and self._is_branch_turn(seat):
            recorded = branch.choice
        if len(self._pending_choices) + 1 == len(self.acting):
            self._reshuffle_if_playout_starts_in_step(
                self.game, self._luck, range(self.turn + 1, self.turn + len(self.acting) + 1)
            )
        if not super().choose(seat, legal, recorded):
            return False
        if branch and self.turn >= branch.turn:
            self._recorded, self.deal = {}, branch.luck
            botless = (n for n in range(self._ruleset.players) if n in self.without_bot or self.has_fault(n))
            self.stand_ins = {other: Random(seat_seed(branch.luck, other)) for other in botless}
        else:
            self._read_next_recorded_step()
        return True

    def _reshuffle_if_playout_starts_in_step(self, game: Game, luck: Luck, turns: range) -> None:
        if (branch := self._script.branch) and branch.turn in turns:
            reseed(luck, branch.luck)
            if reshuffle := game.__keywords__.get("reshuffle"):
                reshuffle(game)

    def _record_difference(self, seat: int, legal: Legal, recorded: Choice, choice: Choice) -> None:
        played, advised = action_of(legal, recorded), action_of(legal, choice)
        if played != advised:  # Free-form actions whose encodings differ may differ only in the order of their keys.
            kinds = self._action_kind_name(played, legal), self._action_kind_name(advised, legal)
            words, others = (
                str(self.game.describe(seat, action))[:_MAX_ACTION_TEXT_CHARACTERS] for action in (played, advised)
            )
            self._differences.append(
                Difference(self._next_turn_number_of_seat(seat), seat, choice, kinds, (words, others))
            )

    def _action_kind_name(self, action: Action, legal: Legal) -> str:
        """Return the name of an action's kind, or "action" if it has none, as for a pair of coordinates."""
        kind = action_fields(self._ruleset.catalogue, action, bool(legal)).get("kind")
        is_kind = isinstance(kind, str) and (kind == action or kind[:1].isalpha())
        return str(kind)[:_MAX_ACTION_TEXT_CHARACTERS] if is_kind else "action"

    def record(self) -> GameRecord:
        record = super().record()
        record.differences, record.moves, record.logs = self._differences, b"", []
        return record
