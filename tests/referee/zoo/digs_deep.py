import os

from arena_protocol import play


def choose(turn):
    for _ in range(1100):
        os.mkdir("deeper")
        os.chdir("deeper")
    os.mkdir("shut", 0)
    raise OSError("done")


play(choose)
