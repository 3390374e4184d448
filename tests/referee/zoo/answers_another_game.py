import os

import msgpack

for message in msgpack.Unpacker(open(0, "rb", 0, closefd=False)):  # noqa: SIM115
    if message["type"] == "hello":
        os.write(1, msgpack.packb({"type": "ready"}))
    elif message["type"] == "turn":
        os.write(1, msgpack.packb({"type": "act", "n": message["n"] + 1, "action": message["legal"][0]}))
