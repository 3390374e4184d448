import time

from arena_protocol import play


def choose(turn):
    time.sleep(turn.time + 0.1)
    return turn.legal[0]


play(choose)
