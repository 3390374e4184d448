"""Cover Your Assets in the replay viewer. scene.js draws it."""

from collections.abc import Sequence
from typing import Any

from arena.games.game import Event
from arena.games.replay_scene import Scene


class AssetsScene(Scene):
    kind = "assets"
    title = "Cover Your Assets"
    clash = "challenge"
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

    def constants(self) -> dict[str, Any]:
        return {"values": self.game.options["values"], "byRounds": self.game.options["winner"] == "rounds"}

    def draw(self) -> dict[str, Any]:
        view = self.game.view(0)
        scene = {key: view.get(key) for key in ("discard", "draw", "round", "totals", "wins", "piles")}
        scene["duel"] = self._duel and {"value": (view["challenge"] or {}).get("value"), **self._duel}
        for seat, stack in enumerate(view["stacks"]):
            scene |= {f"hand{seat}": self.game.view(seat)["hand"], f"stack{seat}": stack}
        return scene


SCENE = AssetsScene
