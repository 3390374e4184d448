"""Plays any legal action, each as likely as the next. Where they cannot be listed, it plays the game's fallback."""

from arena_protocol import Turn, play


def choose(turn: Turn) -> object:
    return turn.rng.choice(turn.legal) if turn.legal else turn.fallback


if __name__ == "__main__":
    play(choose, games=64, view=False, events=False)
