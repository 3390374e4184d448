from arena_protocol import play


def choose(turn):
    return 1 / 0


play(choose)
