from arena_protocol import play


def choose(turn):
    hoard = []
    while True:
        hoard.append(bytearray(40 * 2**20))


play(choose)
