from arena_protocol import play


def choose(turn):
    with open("huge", "wb") as file:
        while True:
            file.write(bytes(2**20))


play(choose)
