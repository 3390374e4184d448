"""The baseline for speed: two Python processes on one core that take turns to send msgpack over blocking pipes."""

import os
import subprocess
import sys
import time

import msgpack

_REPLYING_CHILD_PROCESS_SOURCE = """
import os, msgpack
messages = msgpack.Unpacker()
while data := os.read(0, 65536):
    messages.feed(data)
    for message in messages:
        os.write(1, msgpack.packb({"type": "act", "n": message["n"], "action": message["legal"][0]}))
"""


def _build_sample_turn_message() -> dict[str, object]:
    """Build a message that packs to 400 bytes and is nested like a real turn message."""
    stacks = [[["piano", 10000, 2], ["cabin", 45000, 2], ["jewels", 30000, 3]] for _ in range(4)]
    hand = ["comics", "piano", "cash", "plane", "gold"]
    message: dict[str, object] = {"type": "turn", "id": 1, "n": 1000, "legal": list(range(9)), "pad": ""}
    message["view"] = {"hand": hand, "discard": "train", "draw": 50, "stacks": stacks}
    message["events"] = [{"kind": "discard", "seat": 1, "card": "train"}, {"kind": "draw", "seat": 1, "count": 1}]
    while len(msgpack.packb(message)) < 400:
        message["pad"] = f"{message['pad']}x"
    return message


def round_trips(seconds: float = 3) -> float:
    """Measure the message round trips per second between two Python processes. Pin this process to one core first."""
    message, pack, replies = _build_sample_turn_message(), msgpack.Packer().pack, msgpack.Unpacker()
    with subprocess.Popen(
        [sys.executable, "-c", _REPLYING_CHILD_PROCESS_SOURCE], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        assert child.stdin and child.stdout
        outgoing, incoming = child.stdin.fileno(), child.stdout.fileno()

        def exchange(times: int) -> None:
            for _ in range(times):
                os.write(outgoing, pack(message))
                replies.feed(os.read(incoming, 65536))
                next(replies)

        exchange(1000)
        trips, began = 0, time.perf_counter()
        while (spent := time.perf_counter() - began) < seconds:
            exchange(1000)
            trips += 1000
    return trips / spent
