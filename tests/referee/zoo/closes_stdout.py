import os
import time

import msgpack

for message in msgpack.Unpacker(open(0, "rb", 0, closefd=False)):  # noqa: SIM115
    if message["type"] == "hello":
        os.write(1, msgpack.packb({"type": "ready"}))
    elif message["type"] == "turn":
        os.close(1)
        time.sleep(1e6)
