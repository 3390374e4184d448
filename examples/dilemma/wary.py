"""A dilemma bot that forgives an occasional defection, but defects if its cooperation is betrayed too often."""

from arena_protocol import Turn, play


def choose(turn: Turn) -> object:
    mine, theirs = turn.view["mine"], turn.view["theirs"]
    replies = [reply for move, reply in zip(mine, theirs[1:], strict=False) if move == "cooperate"]
    betrayals = replies.count("defect")
    return "defect" if betrayals >= 3 and betrayals > len(replies) / 4 else "cooperate"


if __name__ == "__main__":
    play(choose, games=64, events=False)
