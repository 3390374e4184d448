"""How a command ends: its exit code, its last message, and the signals that stop it."""

import signal
import time
from math import inf

import click

from arena.errors import BadInputError, HarnessError

CHECK_FAILED, BAD_INPUT, FAILURE, INTERRUPTED = 1, 2, 3, 130
_REPEAT_SECONDS = 5  # For this long an impatient second Ctrl-C does nothing, so that it cannot break the tidying up.
_interrupted_at = -inf


def stop_signals() -> list[int]:
    """A hang-up counts too, unless it is ignored, as under nohup."""
    hang_up = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    return [signal.SIGINT, signal.SIGTERM, *hang_up]


def stop_on_signals() -> None:
    """Each raises `KeyboardInterrupt`. Trio runs in another thread, where that only cancels it."""
    for number in stop_signals():
        signal.signal(number, _interrupt)


def _interrupt(*_: object) -> None:
    global _interrupted_at
    if time.monotonic() > _interrupted_at + _REPEAT_SECONDS:
        _interrupted_at = time.monotonic()
        raise KeyboardInterrupt


def exit_code_for(error: BaseException) -> int:
    """Say what went wrong, and choose the exit code."""
    if isinstance(error, click.exceptions.Exit):
        return error.exit_code
    from arena.text import escape_controls_in_lines

    code, message = _explain(error)
    click.echo(f"arena: {escape_controls_in_lines(message)}", err=True)
    return code


def _explain(error: BaseException) -> tuple[int, str]:
    from arena.games.blame import comes_from_a_game, explain_crash

    if isinstance(error, click.UsageError):
        command = error.ctx.command_path if error.ctx else "arena"
        return BAD_INPUT, f"{error.format_message()} See `{command} --help`."
    if isinstance(error, BadInputError):
        return BAD_INPUT, str(error)
    if isinstance(error, HarnessError):
        return FAILURE, str(error)
    # What an interruption strikes, such as an import, may make another error of it.
    if isinstance(error, KeyboardInterrupt | click.Abort) or time.monotonic() < _interrupted_at + _REPEAT_SECONDS:
        return INTERRUPTED, "interrupted."
    if isinstance(error, OSError | MemoryError) and not comes_from_a_game(error):
        return (
            FAILURE,
            f"the machine failed: {str(error) or 'out of memory'}. Check its disk space, memory and permissions.",
        )
    return FAILURE, explain_crash(error)
