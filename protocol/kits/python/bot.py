"""A starter bot for Arena.

Test this file with `arena check`. `arena rules` prints a game's view and actions.
"""

from arena_protocol import Turn, play


def choose(turn: Turn) -> object:
    """Return one element of turn.legal.

    turn.view    the position, as a dict
    turn.events  the events since this seat's last turn
    turn.memory  a dict for your own data, which lasts for this game
    turn.rng     a random.Random, seeded so that a game can be repeated
    """
    if turn.legal is None:  # The game cannot list its actions. Return any data that it accepts.
        return turn.fallback
    # Anything that you print is stored with the game, and `arena replay` shows it.
    pairs = [action for action in turn.legal if action.kind == "pair"]
    return turn.rng.choice(pairs or turn.legal)


if __name__ == "__main__":
    # Add games=64 for more speed, if `choose` keeps all its state in turn.memory.
    play(choose)
