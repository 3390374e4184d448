"""The bot whose answers are recorded in the transcripts.

Its choice depends on everything that it is sent, so it tests whether a kit reads messages correctly. Port it to your
kit, and test the port with `check.py --exact`.
"""

import sys
from typing import Any

from arena_protocol import Turn, play


def weight(value: Any) -> int:
    """Reduce any value from a message to one number that depends on all its contents."""
    if isinstance(value, dict):
        return sum(weight(key) + weight(item) for key, item in value.items())
    if isinstance(value, list):
        return sum(1 + weight(item) for item in value)
    if isinstance(value, str):
        return len(value.encode())
    return int(value or 0)  # None and False are 0, True is 1, and a float loses its fraction.


def choose(turn: Turn) -> object:
    tally = turn.memory.get("tally", turn.seat + turn.players + weight(turn.game) + weight(turn.options))
    tally += weight(turn.view) + weight(turn.events) + sum(weight(action.kind) for action in turn.legal)
    turn.memory["tally"] = tally
    return turn.legal[tally % len(turn.legal)]


if __name__ == "__main__":
    wanted = "--decline" not in sys.argv
    play(choose, games=64, view=wanted, events=wanted)
