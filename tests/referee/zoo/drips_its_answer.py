import os
import time

import msgpack

for message in msgpack.Unpacker(open(0, "rb", 0, closefd=False)):  # noqa: SIM115
    if message["type"] == "hello":
        os.write(1, msgpack.packb({"type": "ready"}))
    elif message["type"] == "turn":
        for byte in msgpack.packb({"type": "act", "n": message["n"], "action": message["legal"][0], "log": "x" * 200}):
            os.write(1, bytes([byte]))
            time.sleep(0.002)
