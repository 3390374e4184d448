"""Deciding, once a referee command has exited, whose fault each failure was.

A bot that failed in plain sight already has its fault. But many bots crash when their input ends after the game, and
a referee's own clock also runs while the machine is busy. So the other cases need the referee's result too.
"""

from collections.abc import Sequence

from arena.hints import setting
from arena.referee.external.referee import PlayAgain
from arena.referee.external.relay import Relay
from arena.referee.external.results import Result
from arena.referee.external.text_seat import TextSeat
from arena.referee.external.turn_clock import Turn
from arena.text import short_time

_SHORTEST_LIMIT = 0.045  # No referee is taken to allow less for a turn.
_SHORTEST_FIRST_LIMIT = 0.9


def check_machine_kept_up(relays: Sequence[Relay], result: Result | None) -> None:
    """Raise `PlayAgain` if the referee's clock may have run out for a bot that was within its time."""
    for relay in relays:
        turn = relay.clock.late_turn
        if not turn and result and result.errors[relay.seat.number] and not relay.seat.fault:
            turn = relay.clock.turn if _may_have_been_cut_off(relay) else None
        if turn:
            raise PlayAgain(
                f"the machine is too busy. A turn for which a bot was charged {short_time(turn.charged)} took"
                f" {short_time(turn.wall)}, and the referee's own clock counts all of that. Stop other programs, or"
                f" lower {setting('jobs')}. If the referee has no clock, put has-clock = false in the game's file."
            )


def _may_have_been_cut_off(relay: Relay) -> bool:
    """The referee's limit may be lower than Arena's, so any long delay before an error is suspect."""
    turn = relay.clock.turn
    shortest = _SHORTEST_FIRST_LIMIT if turn.is_first else _SHORTEST_LIMIT
    was_working = turn.is_answered or not relay.clock.is_waiting
    return was_working and turn.wall > shortest and turn.delay > turn.wall / 5


def blame_seats(seats: Sequence[TextSeat], relays: Sequence[Relay], result: Result | None) -> None:
    """Note the faults that the result, or the lack of one, makes certain."""
    for seat in seats:
        relay = next((one for one in reversed(relays) if one.seat is seat), None)
        if seat.fault or not relay:
            continue
        error = result.errors[seat.number] if result else ""
        has_failed = relay.failure and (relay.status != 0 or not relay.clock.turn.is_answered)
        if relay.failure and has_failed and not relay.was_dismissed and (error or _lost_by_it(relay, seats, result)):
            seat.blame(relay.failure.kind, relay.failure.message, relay.failed_turn)
        elif error:
            _blame_for_error(seat, relay, error)


def _lost_by_it(relay: Relay, seats: Sequence[TextSeat], result: Result | None) -> bool:
    """Return whether a bot's exit was its failure, although the referee reports none."""
    if len(seats) == 1:
        return bool(relay.heard) and (relay.status != 0 or not relay.said)
    if relay.said or any(seat.fault for seat in seats if seat is not relay.seat):
        return False
    if not result:
        return relay.is_input_open
    return min(result.merits) == result.merits[relay.seat.number] < max(result.merits)


def _blame_for_error(seat: TextSeat, relay: Relay, error: str) -> None:
    turn, answers = relay.clock.turn, len(seat.report.move_seconds)
    if _ran_out_of_time(turn, relay):
        seat.blame(
            "timeout", f"had used {short_time(turn.charged)} of a turn, and the referee {error}", relay.failed_turn
        )
    else:
        seat.blame("illegal", f"answered in time, and the referee {error}", answers)


def _ran_out_of_time(turn: Turn, relay: Relay) -> bool:
    if turn.charged > 0.9 * relay.seat.limits.move_time:
        return True
    # The referee did not wait for its answer. A last message, such as the result, needs none.
    return not turn.is_answered and (not relay.said or (turn.wall > _SHORTEST_LIMIT and not relay.clock.is_waiting))
