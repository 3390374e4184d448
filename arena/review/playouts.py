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
from arena.records import Difference, GameRecord, Playout, Sides
from arena.review.lineup import Lineup
from arena.review.tasks import Task

_FIRST_BATCH, _LARGEST_BATCH = 8, 2048  # Of pairs. A batch is sorted by seating, so that its heats are long.
_REPEATS_FOR_NO_LUCK = 200  # If so many pairs only repeat an earlier pair's results, more would tell nothing new.


class Result(NamedTuple):
    """What the reviewed side got in a playout, or how much more it got with the advised move."""

    score: float
    places: float  # The opponents that it placed above. A tie counts a half.


@dataclass
class PricedMove:
    """A difference, and what the advised move gained in each pair of playouts so far."""

    game: StoredGame
    difference: Difference
    gains: dict[int, Result] = field(default_factory=dict)  # By round.
    first_results: tuple[Result, ...] = ()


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
        seating, unmanned = self._lineup.seats_for(game, self._sides[side])
        luck = deal_from(self._seed, "review", game.id, difference.turn, number)

        def finish(which: int, record: GameRecord) -> None:
            self._lineup.note(seating, record)
            if record.faults:
                self.failed += 1
                return
            results[which] = self._result(record, side)
            if len(results) == 2:
                self._add(move, number, results[0], results[1])

        for which, choice in enumerate((None, difference.choice)):
            script = Playout(game.moves, difference.turn, choice, luck, unmanned)
            yield Task(seating, game.deal, script, partial(finish, which))

    def _result(self, record: GameRecord, side: int) -> Result:
        ranks = [record.ranks[seats[0]] for seats in self._sides]
        places = share_of(ranks, side) * (len(ranks) - 1) if ranks[1:] else 0.0
        return Result(side_scores(record.scores, self._sides)[side], places)

    def _add(self, move: PricedMove, number: int, played: Result, advised: Result) -> None:
        self.pairs += 1
        self._repeats += bool(move.gains)
        move.first_results = move.first_results or (played, advised)
        self._has_luck |= move.first_results != (played, advised)
        move.gains[number] = Result(advised.score - played.score, advised.places - played.places)
