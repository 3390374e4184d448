"""An example game that ranks bots by score and not by place. Here the bot that wins most games earns the least."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from arena.games import Game, Option
from arena.games.scene import Count, Grid, Piece

PAYOFF = {
    ("cooperate", "cooperate"): 3,
    ("cooperate", "defect"): 0,
    ("defect", "cooperate"): 5,
    ("defect", "defect"): 1,
}
ROUNDS_IN_A_LINE = 15


def draw(game: "Dilemma", seat: int | None) -> Iterator[object]:
    """Draw the moves as a grid. The number of rounds is secret, so a seat sees room only for the next round."""
    pieces = [
        Piece(x, 3 * line + player, move[0].upper(), shape="block", color="green" if move == "cooperate" else "red")
        for player, moves in enumerate(game.moves)
        for number, move in enumerate(moves)
        for line, x in [divmod(number, ROUNDS_IN_A_LINE)]
    ]
    rounds = game.rounds if seat is None else len(game.moves[1]) + 1
    lines = (rounds - 1) // ROUNDS_IN_A_LINE + 1
    yield Grid(ROUNDS_IN_A_LINE, (["0", "1", ""] * lines)[:-1], pieces)
    yield "The moves of seats 0 and 1, round by round: C cooperates, and D defects."
    for player, points in enumerate(game.points()):
        yield Count("Points", points, player)


class Dilemma(Game, rank_by="score", scene=draw):
    """The iterated prisoner's dilemma. In each round both seats "cooperate" or "defect", at the same time.

    Two who cooperate get 3 points each, and two who defect get 1. One who defects alone gets 5, and the other nothing.
    No seat knows which round is the last. The score is the mean number of points per round.
    """

    name = "dilemma"
    settings = (
        Option("rounds", 50, "the minimum number of rounds; a game has up to 50% more", minimum=2, maximum=300),
        Option("noise", 1, "the percentage of moves that are flipped to the opposite", minimum=0, maximum=50),
    )
    view_help: ClassVar = {"mine": "your moves so far, after any flips", "theirs": "the other seat's moves"}
    event_help: ClassVar = {"move": "`seat` plays `move`, after any flip"}

    def setup(self) -> None:
        self.rounds = self.options["rounds"] + self.luck.below(self.options["rounds"] // 2 + 1)
        self.moves: list[list[str]] = [[], []]

    def acting(self) -> list[int]:
        return [0, 1] if len(self.moves[1]) < self.rounds else []

    def legal(self, seat: int) -> list[str]:
        return ["cooperate", "defect"]

    def apply(self, seat: int, action: str) -> None:
        if self.luck.below(100, seat) < self.options["noise"]:
            action = "defect" if action == "cooperate" else "cooperate"
        self.moves[seat].append(action)
        self.tell({"kind": "move", "seat": seat, "move": action})

    def view(self, seat: int) -> dict[str, Any]:
        return {"mine": list(self.moves[seat]), "theirs": list(self.moves[1 - seat])}

    def points(self) -> list[int]:
        """Return each seat's total points so far."""
        rounds = list(zip(*self.moves, strict=True))
        return [sum(PAYOFF[moves[seat], moves[1 - seat]] for moves in rounds) for seat in (0, 1)]

    def scores(self) -> list[float]:
        return [points / self.rounds for points in self.points()]

    def narrate(self, event: dict[str, Any], names: Sequence[str]) -> str:
        return f"{names[event['seat']]} {event['move']}s."
