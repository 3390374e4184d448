"""Deciding which failures were a bot's fault, after a referee command has exited.

A bot that clearly failed during play already has its fault. But many bots crash when their input ends after the game,
and a referee's own clock also runs while the machine is busy. Deciding those cases needs the referee's result.
"""

from collections.abc import Iterable, Sequence

from arena.hints import setting
from arena.referee.external.deadlock import UNFLUSHED_ANSWER_MESSAGE
from arena.referee.external.referee import PlayAgain
from arena.referee.external.relay import Relay
from arena.referee.external.results import Result
from arena.referee.external.text_seat import TextSeat
from arena.referee.external.turn_clock import Turn
from arena.text import short_time

_MIN_REFEREE_TURN_LIMIT_SECONDS = 0.045  # Arena assumes that no referee allows less than this for a turn.
_MIN_REFEREE_FIRST_TURN_LIMIT_SECONDS = 0.9


def raise_if_machine_was_too_busy(relays: Sequence[Relay], result: Result | None) -> None:
    """Raise `PlayAgain` if a busy machine may have made the referee time out a bot that was within its time."""
    for relay in relays:
        turn = relay.clock.late_turn
        if not turn and result and result.errors[relay.seat.number] and not relay.seat.fault:
            turn = relay.clock.turn if _machine_delay_may_explain_error(relay) else None
        if turn:
            raise PlayAgain(
                f"the machine is too busy. A turn for which a bot was charged {short_time(turn.charged)} took"
                f" {short_time(turn.wall)}, and the referee's own clock counts all of that. Stop other programs, or"
                f" lower {setting('jobs')}. If the referee has no clock, put has-clock = false in the game's file."
            )


def _machine_delay_may_explain_error(relay: Relay) -> bool:
    """Return True if the machine delayed the bot's last turn enough to explain an error that the referee reports.

    The referee's time limit may be lower than Arena's, so any long delay counts.
    """
    turn = relay.clock.turn
    shortest = _MIN_REFEREE_FIRST_TURN_LIMIT_SECONDS if turn.is_first else _MIN_REFEREE_TURN_LIMIT_SECONDS
    was_working = turn.is_answered or not relay.clock.is_waiting
    return was_working and turn.wall > shortest and turn.delay > turn.wall / 5


def blame_seats(seats: Sequence[TextSeat], relays: Sequence[Relay], result: Result | None) -> None:
    """Record the faults that can be decided only from the referee's result, or from its failure to give one."""
    for relay in relays:  # A seat has several relays if the referee starts the bot again for each move.
        if (failure := relay.failure) and _did_bot_crash_during_game(relay, result):
            relay.seat.blame(failure.kind, failure.message, relay.failed_turn)
    last_relays = {relay.seat: relay for relay in relays}.values()
    for relay in last_relays:
        error = result.errors[relay.seat.number] if result else ""
        if _exited_cleanly_without_answering(relay) and (
            error or _did_bot_exit_too_early(relay, last_relays, seats, result)
        ):
            relay.seat.blame("crash", "exited with status 0 before it had answered")
        elif error:
            _record_fault_for_referee_error(relay, error)


def _did_bot_crash_during_game(relay: Relay, result: Result | None) -> bool:
    """Return True if the bot crashed during the game, and not because the game or the referee had ended.

    A referee that fails closes the input of all its running bots, and they may crash because of that.
    """
    return relay.was_asked and not relay.is_after_game and (bool(result) or relay.is_alone)


def _exited_cleanly_without_answering(relay: Relay) -> bool:
    is_unanswered = relay.missed_input or not relay.clock.turn.is_answered
    return relay.status == 0 and is_unanswered and not relay.is_after_game


def _did_bot_exit_too_early(
    relay: Relay, relays: Iterable[Relay], seats: Sequence[TextSeat], result: Result | None
) -> bool:
    """Return True if a bot's exit with status 0 was a failure, although the referee reports no error.

    A bot may exit after its last move, and so miss a message that needs no answer. But then every bot gets such a
    message.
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


def _record_fault_for_referee_error(relay: Relay, error: str) -> None:
    seat, turn = relay.seat, relay.clock.turn
    if not _did_bot_run_out_of_time(turn, relay):
        seat.blame("illegal", f"answered, but the referee {error}", len(seat.report.move_seconds))
    elif relay.clock.is_waiting and not turn.is_answered:
        seat.blame("timeout", f"{UNFLUSHED_ANSWER_MESSAGE}, and the referee {error}", relay.failed_turn)
    else:
        used = short_time(turn.charged)
        seat.blame("timeout", f"had spent {used} on its turn, and the referee {error}", relay.failed_turn)


def _did_bot_run_out_of_time(turn: Turn, relay: Relay) -> bool:
    if turn.charged > 0.9 * relay.seat.limits.move_time:
        return True
    # The referee did not wait for the bot's answer. A last message, such as the result, needs no answer.
    return not turn.is_answered and (
        not relay.bytes_out or (turn.wall > _MIN_REFEREE_TURN_LIMIT_SECONDS and not relay.clock.is_waiting)
    )
