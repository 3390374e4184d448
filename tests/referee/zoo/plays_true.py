from arena_protocol import play


def choose(turn):
    return True


play(choose)
