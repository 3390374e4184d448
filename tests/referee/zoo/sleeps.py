import time

from arena_protocol import play


def choose(turn):
    time.sleep(1e6)


play(choose)
