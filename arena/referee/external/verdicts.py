"""Deciding, once a referee command has exited, whose fault each failure was.

A bot that failed in plain sight already has its fault. But many bots crash when their input ends after the game, and
a referee's own clock also runs while the machine is busy. So the other cases need the referee's result too.
"""

from collections.abc import Iterable, Sequence

from arena.hints import setting
from arena.referee.external.deadlock import WAS_WAITING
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
    for relay in relays:  # A seat has several if the referee starts the bot anew for each move.
        if (failure := relay.failure) and _was_crash_in_play(relay, result):
            relay.seat.blame(failure.kind, failure.message, relay.failed_turn)
    last_relays = {relay.seat: relay for relay in relays}.values()
    for relay in last_relays:
        error = result.errors[relay.seat.number] if result else ""
        if _left_input_unanswered(relay) and (error or _was_exit_too_early(relay, last_relays, seats, result)):
            relay.seat.blame("crash", "exited with status 0 before it had answered")
        elif error:
            _blame_for_error(relay, error)


def _was_crash_in_play(relay: Relay, result: Result | None) -> bool:
    """A referee that fails closes the input of all its running bots, and they may crash because of that."""
    return relay.was_asked and not relay.is_after_game and (bool(result) or relay.is_alone)


def _left_input_unanswered(relay: Relay) -> bool:
    is_unanswered = relay.missed_input or not relay.clock.turn.is_answered
    return relay.status == 0 and is_unanswered and not relay.is_after_game


def _was_exit_too_early(
    relay: Relay, relays: Iterable[Relay], seats: Sequence[TextSeat], result: Result | None
) -> bool:
    """Return whether an exit with status 0 was a failure, although the referee reports none.

    A bot may rightly exit after its last move, and miss a message that needs no answer. But all get such a message.
    """
    if len(seats) == 1:
        return relay.was_asked and not relay.bytes_out
    if any(seat.fault for seat in seats):
        return False
    if result:
        return not relay.bytes_out and min(result.merits) == result.merits[relay.seat.number] < max(result.merits)
    if not relay.bytes_out:
        return relay.is_input_open or relay.is_alone
    others = [other for other in relays if other is not relay]
    return all(other.clock.turn.is_answered and not other.missed_input for other in others)


def _blame_for_error(relay: Relay, error: str) -> None:
    seat, turn = relay.seat, relay.clock.turn
    if not _ran_out_of_time(turn, relay):
        seat.blame("illegal", f"answered, but the referee {error}", len(seat.report.move_seconds))
    elif relay.clock.is_waiting and not turn.is_answered:
        seat.blame("timeout", f"{WAS_WAITING}, and the referee {error}", relay.failed_turn)
    else:
        used = short_time(turn.charged)
        seat.blame("timeout", f"had used {used} of a turn, and the referee {error}", relay.failed_turn)


def _ran_out_of_time(turn: Turn, relay: Relay) -> bool:
    if turn.charged > 0.9 * relay.seat.limits.move_time:
        return True
    # The referee did not wait for its answer. A last message, such as the result, needs none.
    return not turn.is_answered and (
        not relay.bytes_out or (turn.wall > _SHORTEST_LIMIT and not relay.clock.is_waiting)
    )
