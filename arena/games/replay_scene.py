"""What a page draws of a position. A built-in game has its own, with a scene.js that draws it.

A scene is a flat map, so that a frame need hold only the keys that changed.
"""

from collections.abc import Sequence
from math import isfinite
from typing import Any

from arena.games.game import Event, Game
from arena.games.registry import part_of
from arena.games.scene_parts import SceneParts, takes_seat
from arena.text import escape_controls, escape_controls_in_lines

_LONGEST_PICTURE = 8000
_MOST_KEYS, _MOST_VALUES, _DEEPEST = 60, 2500, 5  # Of a view, and of what is under one key.


class Scene:
    """Draws only what `seat` may see. With a seat of None it draws everything open."""

    kind: str  # Names its script and its style among the site's assets.
    title: str  # Of a built-in game, its name in print.
    clash = ""  # What the viewer can skip ahead to, if anything.
    has_secrets = True  # False if no seat knows more than another.
    script_hides_hands = False  # Its script can draw one seat's view from the open scene.

    def __init__(self, game: Game, seat: int | None = None) -> None:
        self.game = game
        self.seat = seat

    def hear(self, events: Sequence[Event]) -> None:
        """Take note of one step's events. Every step is heard, also those that are not drawn."""

    def constants(self) -> dict[str, Any]:
        """Return what the drawing needs once for the whole game. Call this after `draw`."""
        return {}

    def draw(self) -> dict[str, Any]:
        raise NotImplementedError


class _PartsScene(Scene):
    """By the game's class keyword `scene`."""

    kind = "parts"

    def __init__(self, game: Game, seat: int | None = None) -> None:
        super().__init__(game, seat)
        self._parts = SceneParts(game, seat)

    def constants(self) -> dict[str, Any]:
        return {"colors": [self._parts.colors.get(seat) for seat in range(self.game.players)]}

    def draw(self) -> dict[str, Any]:
        return self._parts.flat()


class _TextScene(Scene):
    """By the game's own `picture`."""

    kind = "text"

    def draw(self) -> dict[str, Any]:
        return {"picture": escape_controls_in_lines("\n".join(self.game.picture(self.seat))[:_LONGEST_PICTURE])}


class _ViewScene(Scene):
    """By the seats' views. What all seats see alike is shown once, for no seat."""

    kind = "views"

    def draw(self) -> dict[str, Any]:
        seats = range(self.game.players) if self.seat is None else [self.seat]
        views = [self.game.view(seat) for seat in seats]
        rows: list[tuple[int | None, Any, Any]] = []
        for key in list(dict.fromkeys(key for view in views for key in view))[:_MOST_KEYS]:
            if all(key in view and view[key] == views[0][key] for view in views):
                rows.append((None, key, views[0][key]))
            else:
                rows += [(seat, key, view[key]) for seat, view in enumerate(views) if key in view]
        shown = {f"{seat} {key}": [seat, escape_controls(str(key)), _Clipped().of(value)] for seat, key, value in rows}
        return {"rows": list(shown), **shown}


class _Clipped:
    """Makes a value safe for a page, and small enough for it."""

    def __init__(self) -> None:
        self._room = _MOST_VALUES

    def of(self, value: Any, depth: int = 0) -> Any:
        self._room -= 1
        if isinstance(value, dict | list | tuple):
            if depth == _DEEPEST or len(value) > self._room:
                return f"({len(value):,} items)"
            if isinstance(value, dict):
                return {escape_controls(str(key)): self.of(item, depth + 1) for key, item in value.items()}
            return [self.of(item, depth + 1) for item in value]
        if value is None or isinstance(value, int) or (isinstance(value, float) and isfinite(value)):
            return value
        return escape_controls_in_lines(str(value)[:_LONGEST_PICTURE])


def built_in_scene(game: str) -> type[Scene] | None:
    module = part_of(game, "scene")
    return module.SCENE if module else None


def scenes_for(game: type[Game], for_a_seat: bool = False) -> list[type[Scene]]:
    """List the kinds of scene that can draw a game, the best first. A second takes over if the author's scene fails.

    An author's scene that takes no seat may show secrets, so it is never drawn for a seat.
    """
    if own := built_in_scene(game.name):
        return [own]
    has_picture = game.picture is not Game.picture and (not for_a_seat or getattr(game, "pictures_seats", True))
    plain = _TextScene if has_picture else _ViewScene
    scene = game.__keywords__.get("scene")
    return [_PartsScene, plain] if scene and (not for_a_seat or takes_seat(scene)) else [plain]
