from arena_protocol import play


def choose(turn):
    pass


play(choose)
