"""The Python kit: `play(choose)` turns a function into a bot."""

from arena_protocol._bot import play
from arena_protocol._turn import Action, Turn

__all__ = ["Action", "Turn", "play"]
