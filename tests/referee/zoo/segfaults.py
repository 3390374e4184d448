import ctypes

from arena_protocol import play


def choose(turn):
    return ctypes.string_at(0)


play(choose)
