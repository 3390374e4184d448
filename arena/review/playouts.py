"""Playing a game to its end after both moves of each difference, in pairs of playouts with the same random numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import NamedTuple

from arena.games.luck import deal_from
from arena.games.sides import side_scores
from arena.league.games import StoredGame
from arena.pairing.paired_deals import share_of
from arena.records import Branch, Difference, GameRecord, Script, Sides
from arena.review.lineup import ADVISER, STAND_IN, Lineup
from arena.review.tasks import Task

# A batch is sorted by seating, so that its heats are long.
_FIRST_BATCH_PLAYOUT_PAIRS = 8
_MAX_PLAYOUT_PAIRS_PER_BATCH = 2048
# If this many pairs only repeat the results of an earlier pair, the game has no randomness left, and more playouts
# would show nothing new.
_IDENTICAL_PAIRS_BEFORE_STOPPING = 200


class SideResult(NamedTuple):
    """The reviewed side's score and places in a playout, or the gain in both from playing the advised move."""

    score: float
    places: float  # The number of opponents that the side placed above. A tie counts as a half.


def result_of_side(game: GameRecord | StoredGame, sides: Sides, side: int) -> SideResult:
    """Return one side's score in a game, and the number of opponents that it placed above."""
    ranks = [game.ranks[seats[0]] for seats in sides]
    return SideResult(
        side_scores(game.scores, sides)[side], share_of(ranks, side) * (len(ranks) - 1) if ranks[1:] else 0.0
    )


@dataclass
class ComparedMove:
    """A turn in which the adviser chose differently, with what its move gained in each pair of playouts so far."""

    game: StoredGame
    difference: Difference
    gains: dict[int, SideResult] = field(default_factory=dict)  # The gains, by the number of the round of playouts.
    first_results: tuple[SideResult, ...] = ()
    # True if the bot that continues the game may have the same habit. The gain then includes later turns in which the
    # same opportunity is missed again, although those turns are also counted separately.
    may_overlap: bool = False


class Playouts:
    """The source of a review's playouts, which also records their results in the moves.

    In each of the `rounds`, every move gets one more pair of playouts.
    """

    def __init__(self, moves: Sequence[ComparedMove], sides: Sides, lineup: Lineup, rounds: int, seed: str) -> None:
        self._moves, self._sides, self._lineup, self._rounds, self._seed = moves, sides, lineup, rounds, seed
        self.wanted = len(moves) * rounds
        self.pairs = self.failed = 0  # The number of finished pairs, and of playouts that were dropped for a fault.
        self._repeated_pairs = 0
        self._results_vary = False

    def tasks(self) -> Iterator[Task]:
        """Yield a task for each playout, round by round. Stop early if the results turn out never to vary."""
        pairs = ((move, number) for number in range(self._rounds) for move in self._moves)
        size = _FIRST_BATCH_PLAYOUT_PAIRS
        while batch := [*islice(pairs, size)]:
            yield from sorted(
                (task for pair in batch for task in self._make_playout_pair_tasks(*pair)), key=lambda task: task.seating
            )
            size = min(2 * size, _MAX_PLAYOUT_PAIRS_PER_BATCH)
            if self._repeated_pairs >= _IDENTICAL_PAIRS_BEFORE_STOPPING and not self._results_vary:
                return

    def _make_playout_pair_tasks(self, move: ComparedMove, number: int) -> Iterator[Task]:
        """Yield two playouts with the same random numbers: one for the recorded move, and one for the advised move."""
        game, difference, results = move.game, move.difference, dict[int, SideResult]()
        side = next(place for place, seats in enumerate(self._sides) if difference.seat in seats)
        seats = self._lineup.seats_for(game, self._sides[side])
        playout_seed = deal_from(self._seed, "review", game.deal, difference.seat, difference.turn, number)

        def finish(which: int, record: GameRecord) -> None:
            self._lineup.count_faults(seats.seating, record)
            if record.faults:
                self.failed += 1
                return
            move.may_overlap |= seats.own != ADVISER and not (seats.own == STAND_IN and record.differences)
            results[which] = result_of_side(record, self._sides, side)
            if len(results) == 2:
                self._record_gain_of_pair(move, number, results[0], results[1])

        for which, choice in enumerate((None, difference.choice)):
            script = Script(
                game.moves, seats.following, seats.without_bot, Branch(difference.turn, choice, playout_seed)
            )
            yield Task(seats.seating, game.deal, script, partial(finish, which))

    def _record_gain_of_pair(self, move: ComparedMove, number: int, played: SideResult, advised: SideResult) -> None:
        self.pairs += 1
        self._repeated_pairs += bool(move.gains)
        move.first_results = move.first_results or (played, advised)
        self._results_vary |= move.first_results != (played, advised)
        move.gains[number] = SideResult(advised.score - played.score, advised.places - played.places)
