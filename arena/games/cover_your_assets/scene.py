"""The data from which `scene.js` draws Cover Your Assets on a web page."""

from collections.abc import Sequence
from typing import Any

from arena.games.cover_your_assets.cards import WILDS
from arena.games.game import Event, Game
from arena.games.replay_scene import Scene


class AssetsScene(Scene):
    """The scene of Cover Your Assets, which shows the piles, the hands, the stacks and any open challenge.

    The rules store only a set's value and size, so the scene collects each set's wild cards from the events.
    """

    kind = "assets"
    title = "Cover Your Assets"
    clash = "challenge"
    script_hides_hands = True

    def __init__(self, game: Game, seat: int | None = None) -> None:
        super().__init__(game, seat)
        self._challenge: dict[str, Any] | None = None  # The open challenge. It is still drawn in the step that ends it.
        self._wilds: list[list[list[str]]] = []  # The wild cards of each seat's sets, from the bottom set up.

    def hear(self, events: Sequence[Event]) -> None:
        duel = None if self._challenge and "winner" in self._challenge else self._challenge
        for event in events:
            kind, seat = event["kind"], event["seat"]
            if kind == "challenge":
                duel = {"attacker": seat, "defender": event["target"], "played": []}
                duel |= {"asset": event["asset"], "depth": event["depth"]}
            if duel and kind in ("challenge", "answer"):
                duel = duel | {"played": [*duel["played"], *([seat, card] for card in event["cards"])]}
            elif duel and kind in ("steal", "keep"):
                duel = duel | {"winner": seat, "value": event["value"]}
                self._track_wilds_after_challenge(duel)
            else:
                self._track_wilds_in_sets(event)
        self._challenge = duel

    def _track_wilds_after_challenge(self, duel: dict[str, Any]) -> None:
        """Add the wild cards played in a challenge to the contested set, and move that set if it was stolen."""
        stack, place = self._wilds[duel["defender"]], -duel["depth"]
        stack[place] = stack[place] + [card for _, card in duel["played"] if card in WILDS]
        if duel["winner"] == duel["attacker"]:
            self._wilds[duel["attacker"]].append(stack.pop(place))

    def _track_wilds_in_sets(self, event: Event) -> None:
        """Update the wild cards of each set for an event that starts a round, or that creates, swaps or moves a set."""
        stacks, seat = self._wilds, event["seat"]
        match event["kind"]:
            case "round":
                self._wilds = [[] for _ in range(self.game.players)]
            case "pair" | "take" | "draft":
                stacks[seat].append([card for card in (*event["cards"], *event.get("taken", ())) if card in WILDS])
            case "swap":
                stacks[seat][-1], stacks[event["target"]][-1] = stacks[event["target"]][-1], stacks[seat][-1]
            case "move":
                stack, cut = stacks[event["target"]], -1 if event["to"] == "bottom" else 1
                stack[:] = stack[cut:] + stack[:cut]

    def constants(self) -> dict[str, Any]:
        return {"values": self.game.options["values"], "byRounds": self.game.options["winner"] == "rounds"}

    def draw(self) -> dict[str, Any]:
        """Return the position for the page's script. A hidden hand is given as its number of cards."""
        view = self.game.view(self.seat or 0)
        scene = {key: view.get(key) for key in ("discard", "draw", "round", "totals", "wins", "piles")}
        scene["duel"] = self._challenge and {"value": (view["challenge"] or {}).get("value"), **self._challenge}
        for seat, stack in enumerate(view["stacks"]):
            scene[f"hand{seat}"] = self.game.view(seat)["hand"] if self.seat in (seat, None) else view["hands"][seat]
            scene |= {f"stack{seat}": stack, f"wilds{seat}": self._wilds[seat][:]}
        return scene


SCENE = AssetsScene
