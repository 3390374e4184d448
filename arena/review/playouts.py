"""Playing out both moves of each difference, in pairs of games that have the same luck."""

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

_FIRST_BATCH, _LARGEST_BATCH = 8, 2048  # Of pairs. A batch is sorted by seating, so that its heats are long.
_REPEATS_FOR_NO_LUCK = 200  # If so many pairs only repeat an earlier pair's results, more would tell nothing new.


class Result(NamedTuple):
    """What the reviewed side got in a playout, or how much more it got with the advised move."""

    score: float
    places: float  # The opponents that it placed above. A tie counts a half.


def result_of_side(game: GameRecord | StoredGame, sides: Sides, side: int) -> Result:
    ranks = [game.ranks[seats[0]] for seats in sides]
    return Result(side_scores(game.scores, sides)[side], share_of(ranks, side) * (len(ranks) - 1) if ranks[1:] else 0.0)


@dataclass
class PricedMove:
    """A difference, and what the advised move gained in each pair of playouts so far."""

    game: StoredGame
    difference: Difference
    gains: dict[int, Result] = field(default_factory=dict)  # By round.
    first_results: tuple[Result, ...] = ()
    # Whether the bot that plays on has the habit too. The gain then includes the later turns in which the same
    # opportunity is missed again, and those turns are priced as well.
    may_overlap: bool = False


class Playouts:
    """Makes the tasks. In each of the `rounds`, every move gets one more pair of playouts."""

    def __init__(self, moves: Sequence[PricedMove], sides: Sides, lineup: Lineup, rounds: int, seed: str) -> None:
        self._moves, self._sides, self._lineup, self._rounds, self._seed = moves, sides, lineup, rounds, seed
        self.wanted = len(moves) * rounds
        self.pairs = self.failed = 0  # Those that are done, and those that were dropped for a fault.
        self._repeats = 0
        self._has_luck = False

    def tasks(self) -> Iterator[Task]:
        pairs, size = ((move, number) for number in range(self._rounds) for move in self._moves), _FIRST_BATCH
        while batch := [*islice(pairs, size)]:
            yield from sorted((task for pair in batch for task in self._pair(*pair)), key=lambda task: task.seating)
            size = min(2 * size, _LARGEST_BATCH)
            if self._repeats >= _REPEATS_FOR_NO_LUCK and not self._has_luck:
                return

    def _pair(self, move: PricedMove, number: int) -> Iterator[Task]:
        game, difference, results = move.game, move.difference, dict[int, Result]()
        side = next(place for place, seats in enumerate(self._sides) if difference.seat in seats)
        seats = self._lineup.seats_for(game, self._sides[side])
        luck = deal_from(self._seed, "review", game.deal, difference.seat, difference.turn, number)

        def finish(which: int, record: GameRecord) -> None:
            self._lineup.note(seats.seating, record)
            if record.faults:
                self.failed += 1
                return
            move.may_overlap |= seats.own != ADVISER and not (seats.own == STAND_IN and record.differences)
            results[which] = result_of_side(record, self._sides, side)
            if len(results) == 2:
                self._add(move, number, results[0], results[1])

        for which, choice in enumerate((None, difference.choice)):
            script = Script(game.moves, seats.following, seats.without_bot, Branch(difference.turn, choice, luck))
            yield Task(seats.seating, game.deal, script, partial(finish, which))

    def _add(self, move: PricedMove, number: int, played: Result, advised: Result) -> None:
        self.pairs += 1
        self._repeats += bool(move.gains)
        move.first_results = move.first_results or (played, advised)
        self._has_luck |= move.first_results != (played, advised)
        move.gains[number] = Result(advised.score - played.score, advised.places - played.places)
