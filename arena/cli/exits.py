"""The end of a command: its exit code, its error message, and the signals that stop it."""

import signal
import time
from math import inf

import click

from arena.errors import BadInputError, HarnessError

CHECK_FAILED, BAD_INPUT, FAILURE, INTERRUPTED = 1, 2, 3, 130
# A second Ctrl-C is ignored for this long, so that it cannot interrupt the cleanup.
_IGNORE_SECOND_INTERRUPT_SECONDS = 5
_last_interrupt_time = -inf


def stop_signals() -> list[int]:
    """Return the signals that stop a command: SIGINT, SIGTERM and, unless it is ignored as under nohup, SIGHUP."""
    hang_up = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    return [signal.SIGINT, signal.SIGTERM, *hang_up]


def stop_on_signals() -> None:
    """Install handlers that raise `KeyboardInterrupt` for each signal that stops a command.

    Trio runs in another thread, so the exception never occurs inside Trio. It only cancels the work there.
    """
    for number in stop_signals():
        signal.signal(number, _raise_keyboard_interrupt)


def _raise_keyboard_interrupt(*_: object) -> None:
    """Handle a stop signal by raising `KeyboardInterrupt`, unless one was raised a few seconds ago."""
    global _last_interrupt_time
    if time.monotonic() > _last_interrupt_time + _IGNORE_SECOND_INTERRUPT_SECONDS:
        _last_interrupt_time = time.monotonic()
        raise KeyboardInterrupt


def report_error(error: BaseException) -> int:
    """Print a message about the error that ended a command, and return the exit code for it."""
    if isinstance(error, click.exceptions.Exit):
        return error.exit_code
    from arena.text import escape_controls_in_lines

    code, message = _choose_exit_code_and_message(error)
    click.echo(f"arena: {escape_controls_in_lines(message)}", err=True)
    return code


def _takes_deals(context: click.Context | None) -> bool:
    return context is not None and any("--deals" in parameter.opts for parameter in context.command.params)


def _choose_exit_code_and_message(error: BaseException) -> tuple[int, str]:
    from arena.games.blame import comes_from_a_game, explain_crash

    if isinstance(error, click.UsageError):
        command = error.ctx.command_path if error.ctx else "arena"
        if isinstance(error, click.NoSuchOption) and error.option_name == "--games" and _takes_deals(error.ctx):
            return BAD_INPUT, f"there is no flag --games. For the number of games, see --deals in `{command} --help`."
        return BAD_INPUT, f"{error.format_message()} See `{command} --help`."
    if isinstance(error, BadInputError):
        return BAD_INPUT, str(error)
    if isinstance(error, HarnessError):
        return FAILURE, str(error)
    # Interrupted code, such as an import, may turn the `KeyboardInterrupt` into another error.
    if (
        isinstance(error, KeyboardInterrupt | click.Abort)
        or time.monotonic() < _last_interrupt_time + _IGNORE_SECOND_INTERRUPT_SECONDS
    ):
        return INTERRUPTED, "interrupted."
    if isinstance(error, OSError | MemoryError) and not comes_from_a_game(error):
        return (
            FAILURE,
            f"the machine failed: {str(error) or 'out of memory'}. Check its disk space, memory and permissions.",
        )
    return FAILURE, explain_crash(error)
