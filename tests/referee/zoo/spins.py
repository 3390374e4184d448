from arena_protocol import play


def choose(turn):
    while True:
        pass


play(choose)
