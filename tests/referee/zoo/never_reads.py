import os
import time

import msgpack

os.write(1, msgpack.packb({"type": "ready", "games": 256}))
time.sleep(1e6)
