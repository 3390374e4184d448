import os
import signal

from arena_protocol import play


def choose(turn):
    os.kill(os.getpid(), signal.SIGSTOP)


play(choose)
