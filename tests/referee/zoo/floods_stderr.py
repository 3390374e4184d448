import os

from arena_protocol import play


def choose(turn):
    while True:
        os.write(2, b"noise\n" * 10_000)


play(choose)
