from arena_protocol import play


def choose(turn):
    return float(turn.legal[0])


play(choose)
