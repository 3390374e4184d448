"""What the replay viewer draws of a position. A built-in game has its own, with a scene.js that draws it.

A scene is a flat map, so that a frame need hold only the keys that changed.
"""

from collections.abc import Sequence
from typing import Any

from arena.games.game import Event, Game
from arena.games.registry import part_of
from arena.text import escape_controls_in_lines

_LONGEST_PICTURE = 8000


class Scene:
    """Any game, by its text picture."""

    kind = "text"
    title = ""  # The game's name in print, if it differs.
    clash = ""  # What the viewer can skip ahead to, if anything.

    def __init__(self, game: Game) -> None:
        self.game = game

    def hear(self, events: Sequence[Event]) -> None:
        """Take note of one step's events. Every step is heard, also those that are not drawn."""

    def constants(self) -> dict[str, Any]:
        """What the drawing needs once for the whole game."""
        return {}

    def draw(self) -> dict[str, Any]:
        return {"picture": escape_controls_in_lines("\n".join(self.game.picture(None))[:_LONGEST_PICTURE])}


def scene_class(game: str) -> type[Scene]:
    module = part_of(game, "scene")
    return module.SCENE if module else Scene
