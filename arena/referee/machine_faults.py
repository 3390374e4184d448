"""Checks that a bot's failure was not caused by the machine, which run before the failure is scored as a fault."""

from arena.records import Limits, Program
from arena.sandbox.bot_process import BotProcess
from arena.sandbox.confinement import guards_files
from arena.sandbox.errors import BotProcessError, OutOfMemoryError
from arena.sandbox.machine import raise_if_files_changed


class MachineChecks:
    """A checker that raises an error if one seat's failure came from a full disk or from damaged bot files."""

    def __init__(self, program: Program, limits: Limits) -> None:
        self._program, self._limits = program, limits
        self._checked_message = ""  # The message of the last fault for which the bot's files were found intact.

    def check(self, process: BotProcess | None, message: str) -> None:
        """Raise `MachineError` if the bot that failed with this message lacked disk space or had damaged files."""
        if process:
            process.raise_if_disk_full(message)
        # Checking the files is slow. A missing file would have changed the message, so a repeated message is not
        # checked again.
        if message != self._checked_message and guards_files(self._limits.sandbox):
            raise_if_files_changed(self._program)
            self._checked_message = message


def memory_fault_or_raise(killed: BotProcess, seat: int) -> BotProcessError:
    """Return a memory fault if a bot that the kernel killed had exceeded its own memory limit.

    Otherwise the machine was short of memory, so raise `OutOfMemoryError`. The process must have ended.
    """
    if fault := killed.peak_memory_fault():
        return fault
    raise OutOfMemoryError(seat)
