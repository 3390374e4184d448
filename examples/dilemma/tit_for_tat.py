"""Cooperates at first, and then does what the other did last."""

from arena_protocol import Turn, play


def choose(turn: Turn) -> object:
    return turn.view["theirs"][-1] if turn.view["theirs"] else "cooperate"


if __name__ == "__main__":
    play(choose, games=64, events=False)
