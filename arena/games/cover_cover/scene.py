"""Cover-cover on a page. scene.js draws it."""

from collections.abc import Sequence
from typing import Any

from arena.games.game import Event, Game
from arena.games.replay_scene import Scene


class TricksScene(Scene):
    """The rules clear a trick away as soon as it is won, so its cards are gathered from the events."""

    kind = "tricks"
    title = "Cover-cover"
    clash = "cover"
    has_secrets = False

    def __init__(self, game: Game, seat: int | None = None) -> None:
        super().__init__(game, seat)
        self._laid = [""] * game.players  # With "?" for a card face down.
        self._trick = 0
        self._winner: int | None = None
        self._is_over = False  # The trick, which nobody need have won.

    def hear(self, events: Sequence[Event]) -> None:
        for event in events:
            if event["kind"] == "flip":
                if self._is_over or not self._trick:
                    self._laid, self._winner, self._is_over = [""] * self.game.players, None, False
                    self._trick += 1
                self._laid[event["seat"]] += event["card"]
            elif event["kind"] == "cover":
                self._laid[event["seat"]] += ("?" if event["count"] else "") + (event["card"] or "")
            elif event["kind"] == "trick":
                self._winner, self._is_over = event["seat"], True

    def draw(self) -> dict[str, Any]:
        view, acting = self.game.view(0), self.game.acting()
        step = self.game.legal(acting[0])[0].partition(" ")[0] if acting else None
        return {
            "cards": view["cards"],
            "pot": view["pot"],
            "laid": self._laid[:],
            "trick": self._trick,
            "winner": acting[0] if step == "pick" else self._winner,
            "tied": step == "cover",
            "over": self._is_over,
        }


SCENE = TricksScene
