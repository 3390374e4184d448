"""Playing a heat of a game that another program referees, one game at a time."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, aclosing
from math import inf
from time import monotonic

import trio

from arena.blocking import unwrapping_exception_groups
from arena.games.game import ranks_of
from arena.games.luck import Luck
from arena.games.outside.base import SEED_LIMIT
from arena.games.ruleset import Ruleset
from arena.games.sides import side_scores
from arena.records import GameRecord, Sides, by_seat
from arena.referee.external.referee import Outcome, PlayAgain, Referee
from arena.referee.external.text_seat import TextSeat
from arena.referee.heat import Heat, HeatReport, SeatReport
from arena.referee.heat_setup import HeatSetup, surroundings_in_heat
from arena.sandbox.errors import MachineError
from arena.sandbox.workdir import Workdir
from arena.withdrawal import FaultStreaks

_BASE_ATTEMPTS_PER_GAME = 4  # A game also gets one attempt for each seat, which finding a deadlock's cause may need.


def open_referee(ruleset: Ruleset, workdir: Workdir) -> Referee:
    """Create the referee for a game that is a referee command or a CodinGame jar."""
    from arena.games.outside.command import CommandGame
    from arena.referee.external.codingame import CodinGameReferee
    from arena.referee.external.command import CommandReferee

    return (CommandReferee if issubclass(ruleset.game, CommandGame) else CodinGameReferee)(ruleset, workdir)


async def play_external_heat(
    heat: Heat, setup: HeatSetup, referee: Referee, deliver: Callable[[GameRecord], None]
) -> HeatReport:
    """Play a heat's deals with an external referee, and pass each record to `deliver` as its game ends."""
    began, streak = monotonic(), FaultStreaks()
    reports = [SeatReport(games=1) for _ in heat.seats]
    for index, deal in enumerate(heat.deals):
        seed = Luck(deal).below(SEED_LIMIT - 1) + 1
        outcome, seats = await _play_game_with_retries(heat, setup, referee, seed)
        deliver(record := _build_game_record(index, seed, outcome, seats, setup.ruleset.sides))
        for total, seat in zip(reports, seats, strict=True):
            total.starts += seat.report.starts
            total.seconds += sum(seat.report.move_seconds)
            total.thinking_seconds = total.seconds
            if heat.time_moves:
                total.move_seconds += seat.report.move_seconds
                total.start_seconds = max(total.start_seconds, seat.report.start_seconds)
                total.log = seat.report.log
        streak.add(0, bool(record.faults))
        if monotonic() > began + heat.seconds or (heat.roles and record.faults and streak.is_failing(0)):
            break
    return HeatReport(reports, play_seconds=monotonic() - began)


async def _play_game_with_retries(
    heat: Heat, setup: HeatSetup, referee: Referee, seed: int
) -> tuple[Outcome, list[TextSeat]]:
    attempts, ruled_out = _BASE_ATTEMPTS_PER_GAME + len(heat.seats), set[frozenset[int]]()
    for _ in range(attempts):
        try:
            with unwrapping_exception_groups():
                async with trio.open_nursery() as nursery, AsyncExitStack() as stack:
                    seats = [
                        await stack.enter_async_context(
                            aclosing(TextSeat(number, heat, surroundings_in_heat(setup, program), nursery))
                        )
                        for number, program in enumerate(heat.seats)
                    ]
                    outcome = await referee.play(seed, seats, ruled_out)
            return outcome, seats
        except PlayAgain as error:
            reason = error
    raise MachineError(f"a game could not be scored in {attempts} attempts: {reason}")


def _build_game_record(index: int, seed: int, outcome: Outcome, seats: Sequence[TextSeat], sides: Sides) -> GameRecord:
    faults = [seat.fault for seat in seats if seat.fault]
    merits = [
        -inf if any(fault.seat in side for fault in faults) else merit
        for side, merit in zip(sides, side_scores(outcome.merits, sides), strict=True)
    ]
    return GameRecord(
        index,
        moves=b"".join(seat.answers_hash.digest() for seat in seats),  # The standings use these hashes to find repeats.
        scores=outcome.scores,
        ranks=ranks_of(by_seat(merits, sides)),
        decisions=[len(seat.report.move_seconds) for seat in seats],
        seconds=[sum(seat.report.move_seconds) for seat in seats],
        stats={"seed": seed, **outcome.stats},
        faults=faults,
        logs=[(1, seat.number, seat.report.log) for seat in seats if seat.report.log],
        start=seed,
        replay=outcome.replay,
    )
