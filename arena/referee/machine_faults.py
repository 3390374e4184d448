"""Making sure that a bot's failure is its own, and not the machine's, before it is scored."""

from arena.records import Limits, Program
from arena.sandbox.bot_process import BotProcess
from arena.sandbox.confinement import guards_files
from arena.sandbox.errors import BotProcessError, OutOfMemoryError
from arena.sandbox.machine import check_files


class MachineFaults:
    """The checks for one seat."""

    def __init__(self, program: Program, limits: Limits) -> None:
        self._program, self._limits = program, limits
        self._checked_message = ""  # The message of the last fault for which the bot's files were found intact.

    def check(self, process: BotProcess | None, message: str) -> None:
        """Raise `MachineError` if the bot lacked disk space or its files."""
        if process:
            process.check_room(message)
        # Files take long to check, and one that went would have changed the message.
        if message != self._checked_message and guards_files(self._limits.sandbox):
            check_files(self._program)
            self._checked_message = message


def bots_own_fault(killed: BotProcess, seat: int) -> BotProcessError:
    """Return the fault of an ended process that the kernel killed for memory, or raise `OutOfMemoryError`."""
    if fault := killed.blame_for_peak():
        return fault
    raise OutOfMemoryError(seat)
