"""A dilemma bot that always defects. It hardly ever loses a game, but it earns few points."""

from arena_protocol import Turn, play


def choose(turn: Turn) -> object:
    return "defect"


if __name__ == "__main__":
    play(choose, games=64, view=False, events=False)
