"""A dilemma bot that cooperates in the first round, and then copies its opponent's last move."""

from arena_protocol import Turn, play


def choose(turn: Turn) -> object:
    return turn.view["theirs"][-1] if turn.view["theirs"] else "cooperate"


if __name__ == "__main__":
    play(choose, games=64, events=False)
