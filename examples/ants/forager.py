"""A bot for Ants that sends each ant by the shortest path to the nearest food that no other of its ants has claimed."""

from collections import deque

from arena_protocol import Turn, play

Cell = tuple[int, int]
STEPS = {"N": (0, -1), "S": (0, 1), "E": (1, 0), "W": (-1, 0)}


def choose(turn: Turn) -> object:
    """Return a list with an order for each ant. The action is free-form, so `turn.legal` is None."""
    view = turn.view
    ground = {(x, y) for x in range(view["size"]) for y in range(view["size"])} - {(x, y) for x, y in view["walls"]}
    food = {(x, y) for x, y in view["food"]}
    return [claim_food((x, y), food, ground) for x, y in view["ants"][turn.seat]]


def claim_food(ant: Cell, food: set[Cell], ground: set[Cell]) -> str | None:
    """Find the nearest food by breadth-first search, remove it from `food`, and return the ant's first step to it."""
    first_steps: dict[Cell, str | None] = {ant: None}
    frontier = deque([ant])
    while frontier and food:
        x, y = cell = frontier.popleft()
        if cell in food:
            food.remove(cell)
            return first_steps[cell]
        for order, (right, down) in STEPS.items():
            if (beside := (x + right, y + down)) in ground and beside not in first_steps:
                first_steps[beside] = first_steps[cell] or order
                frontier.append(beside)
    return None


if __name__ == "__main__":
    play(choose, games=64, events=False)
