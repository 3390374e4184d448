"""How a bot fails before it runs."""


class BuildError(Exception):
    """A bot cannot be made ready to run. The message, which follows its name, says why and how to mend it."""
