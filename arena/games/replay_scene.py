"""Prepare each step of a game for a web page: a scene of the position, and sentences that say what happened.

A scene is the data from which the page's JavaScript draws one position. It is a flat map, so that each frame of a
replay need hold only the keys that changed. A built-in game has its own subclass of `Scene`, and a `scene.js` that
draws it. Any other game is drawn from its `scene` keyword, its `picture` method or its views.
"""

from collections.abc import Iterable, Sequence
from math import isfinite
from typing import Any

from arena.games.game import Action, Event, Game
from arena.games.registry import BUILT_IN, built_in_game_module
from arena.games.scene_parts import SceneParts, takes_seat
from arena.text import escape_controls, escape_controls_in_lines

_MAX_TEXT_CHARS = 8000
_MAX_VIEW_KEYS, _MAX_VALUES_PER_KEY, _MAX_VALUE_DEPTH = 60, 2500, 5
_MAX_SENTENCES_PER_STEP, _MAX_SENTENCE_CHARS = 24, 600


class Scene:
    """The base class that turns a game's current position into data for a web page to draw.

    It includes only what `seat` may see. If `seat` is None, it includes everything.
    """

    kind: str  # The name of the scene's script and stylesheet among the site's assets.
    title: str  # The display name of a built-in game.
    clash = ""  # The kind of moment that a viewer can skip ahead to, such as "challenge". It may be empty.
    has_secrets = True  # This is False if all seats know the same.
    script_hides_hands = False  # This is True if the script can draw one seat's view from the full scene.

    def __init__(self, game: Game, seat: int | None = None) -> None:
        self.game = game
        self.seat = seat

    def hear(self, events: Sequence[Event]) -> None:
        """Update the scene with one step's events. Call this for every step, even one that is not drawn."""

    def constants(self) -> dict[str, Any]:
        """Return the drawing data that is sent only once for the whole game. Call this after `draw`."""
        return {}

    def draw(self) -> dict[str, Any]:
        """Return the current position as a flat map, for the page's script to draw."""
        raise NotImplementedError


class _SceneFromParts(Scene):
    """A scene made of the grids, cards and counts that the game's `scene` function returns."""

    kind = "parts"

    def __init__(self, game: Game, seat: int | None = None) -> None:
        super().__init__(game, seat)
        self._parts = SceneParts(game, seat)

    def constants(self) -> dict[str, Any]:
        return {"colors": [self._parts.colors.get(seat) for seat in range(self.game.players)]}

    def draw(self) -> dict[str, Any]:
        return self._parts.flat()


class _SceneFromPictureText(Scene):
    """A scene that shows the text from the game's `picture` method."""

    kind = "text"

    def draw(self) -> dict[str, Any]:
        return {"picture": escape_controls_in_lines("\n".join(self.game.picture(self.seat))[:_MAX_TEXT_CHARS])}


class _SceneFromViews(Scene):
    """A scene that lists the keys and values of the seats' views. A value that all seats share is listed only once."""

    kind = "views"

    def draw(self) -> dict[str, Any]:
        seats = range(self.game.players) if self.seat is None else [self.seat]
        views = [self.game.view(seat) for seat in seats]
        rows: list[tuple[int | None, Any, Any]] = []
        for key in list(dict.fromkeys(key for view in views for key in view))[:_MAX_VIEW_KEYS]:
            if all(key in view and view[key] == views[0][key] for view in views):
                rows.append((None, key, views[0][key]))
            else:
                rows += [(seat, key, view[key]) for seat, view in enumerate(views) if key in view]
        shown = {
            f"{seat} {key}": [seat, escape_controls(str(key)), _ValueTruncator().truncate(value)]
            for seat, key, value in rows
        }
        return {"rows": list(shown), **shown}


class _ValueTruncator:
    """A converter that escapes one value of a view for a web page, and truncates it if it is too large or too deep."""

    def __init__(self) -> None:
        self._values_left = _MAX_VALUES_PER_KEY

    def truncate(self, value: Any, depth: int = 0) -> Any:
        self._values_left -= 1
        if isinstance(value, dict | list | tuple):
            if depth == _MAX_VALUE_DEPTH or len(value) > self._values_left:
                return f"({len(value):,} items)"
            if isinstance(value, dict):
                return {escape_controls(str(key)): self.truncate(item, depth + 1) for key, item in value.items()}
            return [self.truncate(item, depth + 1) for item in value]
        if value is None or isinstance(value, int) or (isinstance(value, float) and isfinite(value)):
            return value
        return escape_controls_in_lines(str(value)[:_MAX_TEXT_CHARS])


def built_in_scene(game: str) -> type[Scene] | None:
    """Return the `Scene` subclass of a built-in game, or None for any other game."""
    module = built_in_game_module(game, "scene")
    return module.SCENE if module else None


def scenes_for(game: type[Game], for_a_seat: bool = False) -> list[type[Scene]]:
    """Return the `Scene` classes that can draw a game, the best first. A second class is used if the first one fails.

    A game's `scene` function that has no `seat` parameter may show secrets, so it is left out if `for_a_seat` is set.
    """
    if own := built_in_scene(game.name):
        return [own]
    has_picture = game.picture is not Game.picture and (not for_a_seat or getattr(game, "pictures_seats", True))
    plain = _SceneFromPictureText if has_picture else _SceneFromViews
    scene = game.__keywords__.get("scene")
    return [_SceneFromParts, plain] if scene and (not for_a_seat or takes_seat(scene)) else [plain]


class Narrator:
    """A describer of each step of a game in sentences, for a web page.

    It describes only what `seat` knows. If `seat` is None, it describes everything.
    """

    def __init__(self, game: Game, names: Sequence[str], seat: int | None) -> None:
        self._game, self._names, self._seat = game, names, seat
        self._action_sentences: list[str] = []

    def note_choices(self, step: Iterable[tuple[int, Action]]) -> None:
        """Remember descriptions of a step's actions, for `tell` to use if the game announces no events.

        Call this before the actions are applied.
        """
        if self._game.name not in BUILT_IN:
            self._action_sentences = [
                f"{self._names[seat]}: {self._game.describe(seat, action)}"
                if self._seat in (seat, None)
                else f"{self._names[seat]} makes a move."
                for seat, action in step
            ]

    def tell(self, events: Sequence[Event]) -> list[str]:
        """Return a sentence for each of a step's events. If the step had no events, describe its actions."""
        sentences = [
            self._game.narrate(event, self._names) for event in events[:_MAX_SENTENCES_PER_STEP]
        ] or self._action_sentences
        return [sentence[:_MAX_SENTENCE_CHARS] for sentence in sentences]


def distinct_names(bots: Iterable[str]) -> list[str]:
    """Return a display name for each seat's bot, with control characters escaped and the seat added to duplicates."""
    names = [escape_controls(bot) for bot in bots]
    return [name if names.count(name) == 1 else f"{name} (seat {seat})" for seat, name in enumerate(names)]
