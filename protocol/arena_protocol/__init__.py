"""The Python kit for writing a bot: `play(choose)` turns a function into a bot.

Arena calls `choose(turn)` for each decision. The `Turn` holds the position and the legal actions, and the function
returns one of those actions. In a game with a catalogue, each legal action is an `Action`.

Read `_turn.py` first, for what a bot is given. `_bot.py` has `play`, which is the loop that speaks the protocol.
`_answers.py` builds the replies, and `_streams.py` separates them from the bot's printed output. `_concurrent.py` runs
an `async def choose`, and `_kaggle.py` runs an agent written for Kaggle.

Every bot's start-up is timed, so this package imports as little as it can.
"""

from arena_protocol._bot import play
from arena_protocol._turn import Action, Turn

__all__ = ["Action", "Turn", "play"]
