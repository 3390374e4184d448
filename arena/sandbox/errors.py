"""How a process fails."""

from arena.errors import HarnessError
from arena.records import FaultKind


class BotProcessError(Exception):
    """A bot's process has failed and cannot go on. It becomes a fault."""

    def __init__(self, kind: FaultKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message


class ForkServerError(HarnessError):
    """The fork server has died, and its bots with it. That is no fault of theirs."""


class MachineError(HarnessError):
    """This machine cannot give a bot what it is due. The message names the cause and the fix."""


class OutOfMemoryError(MachineError):
    """The kernel killed a bot that was within its limit, because the machine had no memory left."""

    def __init__(self, seat: int) -> None:
        super().__init__(
            "the machine ran out of memory, and the kernel killed a bot that was within its limit. The bot is not at"
            " fault. Free some memory, or lower the memory limit."
        )
        self.seat = seat
