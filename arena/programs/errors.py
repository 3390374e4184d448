"""The errors that can stop a bot from being prepared."""

from arena.errors import HarnessError
from arena.hints import pointer
from arena.sandbox.errors import MachineError


class BuildError(Exception):
    """A failure to build a bot or to install its packages.

    The message is shown after the bot's name. It gives the cause and how to fix it.
    """


class CannotRunHereError(BuildError):
    """A failure to prepare or run a bot because this machine lacks something, such as a compiler or memory."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"it cannot run here: {reason}" + pointer("", " Tell the organiser."))


class PackageIndexError(MachineError):
    """An outage of the package index during an install. The bot is not at fault, and its packages may be fine."""

    def __init__(self) -> None:
        super().__init__(
            "the package index is not answering properly, so the packages cannot be installed. The bot is not at fault."
            + pointer(" Try again later, or check the network and `python -m pip config list`.")
        )


class UnconfinedError(HarnessError):
    """A refusal to run a competitor's code without a complete sandbox, which the organiser has not allowed."""

    def __init__(self, bot: str, reason: str) -> None:
        super().__init__(f"{bot} is a competitor's bot, and {reason}")
