"""How a bot fails before it runs."""

from arena.hints import pointer


class BuildError(Exception):
    """A bot cannot be made ready to run. The message, which follows its name, says why and how to mend it."""


class CannotRunHereError(BuildError):
    """The cause is something that the machine lacks."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"it cannot run here: {reason}" + pointer("", " Tell the organiser."))
