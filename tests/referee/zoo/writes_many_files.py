import os

from arena_protocol import play


def choose(turn):
    for _ in range(1001):
        os.mkdir(os.urandom(8).hex())
    raise OSError("done")


play(choose)
