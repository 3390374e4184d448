"""The data from which `scene.js` draws Cover-cover on a web page."""

from collections.abc import Sequence
from typing import Any

from arena.games.game import Event, Game
from arena.games.replay_scene import Scene


class TricksScene(Scene):
    """The scene of Cover-cover, which shows the cards of the latest trick and each seat's card count.

    The rules clear a trick as soon as it is won, so the scene collects its cards from the events.
    """

    kind = "tricks"
    title = "Cover-cover"
    clash = "cover"
    has_secrets = False

    def __init__(self, game: Game, seat: int | None = None) -> None:
        super().__init__(game, seat)
        self._laid = [""] * game.players  # The cards that each seat has laid, with "?" for a face-down card.
        self._trick_number = 0
        self._winner: int | None = None
        self._is_trick_over = False  # A trick can end without a winner.

    def hear(self, events: Sequence[Event]) -> None:
        for event in events:
            if event["kind"] == "flip":
                if self._is_trick_over or not self._trick_number:
                    self._laid, self._winner, self._is_trick_over = [""] * self.game.players, None, False
                    self._trick_number += 1
                self._laid[event["seat"]] += event["card"]
            elif event["kind"] == "cover":
                self._laid[event["seat"]] += ("?" if event["count"] else "") + (event["card"] or "")
            elif event["kind"] == "trick":
                self._winner, self._is_trick_over = event["seat"], True

    def draw(self) -> dict[str, Any]:
        view, acting = self.game.view(0), self.game.acting()
        step = self.game.legal(acting[0])[0].partition(" ")[0] if acting else None
        return {
            "cards": view["cards"],
            "pot": view["pot"],
            "laid": self._laid[:],
            "trick": self._trick_number,
            "winner": acting[0] if step == "pick" else self._winner,
            "tied": step == "cover",
            "over": self._is_trick_over,
        }


SCENE = TricksScene
