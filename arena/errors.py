"""The two kinds of error that stop Arena. A bot's fault is neither, because it is part of a game's record."""


class BadInputError(ValueError):
    """An error in the user's input, which ends a command with exit code 2. Its message gives the cause and the fix."""


class HarnessError(RuntimeError):
    """A failure of Arena, a game's code or the machine, which ends a command with exit code 3.

    It is never scored against a bot.
    """


NEEDS_WSL = (
    "Arena needs WSL 2 (the Windows Subsystem for Linux) to run on Windows."
    " Run `wsl --install`, and then install Arena there."
)


def unwrap_exception_group(error: BaseException) -> BaseException:
    """Return the first error inside nested exception groups, or the error itself if it is not a group.

    An ordinary `Exception` is preferred to a cancellation.
    """
    while isinstance(error, BaseExceptionGroup):
        error = (error.subgroup(Exception) or error).exceptions[0]
    return error
