"""What the replay viewer draws of a position. Each kind of scene has its drawing in assets/drawing.js.

A scene is a flat map, so that a frame need hold only the keys that changed.
"""

from collections.abc import Sequence
from typing import Any

from arena.games.game import Event, Game
from arena.text import escape_controls_in_lines

_LONGEST_PICTURE = 8000


class Scene:
    """Any game, by its text picture."""

    kind = "text"

    def __init__(self, game: Game) -> None:
        self.game = game

    def hear(self, events: Sequence[Event]) -> None:
        """Take note of one step's events. Every step is heard, also those that are not drawn."""

    def draw(self) -> dict[str, Any]:
        return {"picture": escape_controls_in_lines("\n".join(self.game.picture(None))[:_LONGEST_PICTURE])}


class _Assets(Scene):
    kind = "assets"
    _duel: dict[str, Any] | None = None  # The challenge, which stays in the picture for the step that ends it.

    def hear(self, events: Sequence[Event]) -> None:
        duel = None if self._duel and "winner" in self._duel else self._duel
        for event in events:
            kind, seat = event["kind"], event["seat"]
            if kind == "challenge":
                duel = {"attacker": seat, "defender": event["target"], "played": []}
                duel |= {"asset": event["asset"], "depth": event["depth"]}
            if duel and kind in ("challenge", "answer"):
                duel = duel | {"played": [*duel["played"], *([seat, card] for card in event["cards"])]}
            elif duel and kind in ("steal", "keep"):
                duel = duel | {"winner": seat, "value": event["value"]}
        self._duel = duel

    def draw(self) -> dict[str, Any]:
        view = self.game.view(0)
        scene = {key: view.get(key) for key in ("discard", "draw", "round", "totals", "piles")}
        scene["duel"] = self._duel and {"value": (view["challenge"] or {}).get("value"), **self._duel}
        for seat, stack in enumerate(view["stacks"]):
            scene |= {f"hand{seat}": self.game.view(seat)["hand"], f"stack{seat}": stack}
        return scene


class _Tricks(Scene):
    """The rules clear a trick away as soon as it is won, so its cards are gathered from the events."""

    kind = "tricks"

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._laid = [""] * game.players  # With "?" for a card face down.
        self._trick = 0
        self._winner: int | None = None

    def hear(self, events: Sequence[Event]) -> None:
        if events and events[0]["kind"] == "flip":
            self._laid, self._winner = [""] * self.game.players, None
            self._trick += 1
        for event in events:
            if event["kind"] == "flip":
                self._laid[event["seat"]] += event["card"]
            elif event["kind"] == "cover":
                self._laid[event["seat"]] += "?" * bool(event["count"]) + (event["card"] or "")
            elif event["kind"] in ("trick", "pick"):
                self._winner = event["seat"]

    def draw(self) -> dict[str, Any]:
        view = self.game.view(0)
        return {
            "cards": view["cards"],
            "pot": view["pot"],
            "laid": self._laid[:],
            "trick": self._trick,
            "winner": self._winner,
        }


def scene_of(game: Game) -> Scene:
    return {"cover-your-assets": _Assets, "cover-cover": _Tricks}.get(game.name, Scene)(game)
