"""The errors that tell a bot's failure apart from a failure of the machine."""

from arena.errors import HarnessError
from arena.records import FaultKind


class BotProcessError(Exception):
    """A failure after which a bot's process cannot continue. The referee records it as a fault."""

    def __init__(self, kind: FaultKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message


class ForkServerError(HarnessError):
    """The error raised when the fork server has died, and its bots with it. The bots are not at fault."""


class MachineError(HarnessError):
    """An error of the machine, which lacks something that a bot needs. The message names the cause and the fix."""


class OutOfMemoryError(MachineError):
    """The error raised when the machine ran out of memory and the kernel killed a bot that was within its limit."""

    def __init__(self, seat: int) -> None:
        super().__init__(
            "the machine ran out of memory, and the kernel killed a bot that was within its limit. The bot is not at"
            " fault. Free some memory, or lower the memory limit."
        )
        self.seat = seat
