import threading
import time

from arena_protocol import play


def choose(turn):
    threading.stack_size(65536)
    for _ in range(200):
        threading.Thread(target=time.sleep, args=[1e6]).start()
    raise OSError("done")


play(choose)
