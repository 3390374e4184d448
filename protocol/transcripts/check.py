"""Play the recorded transcripts to a bot, and check its answers. It needs only msgpack, and nothing of Arena.

python check.py [--exact] COMMAND...
"""

import argparse
import json
import os
import select
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import msgpack

Message = dict[str, Any]
PATIENCE = 30  # Seconds. Only a bot that is stuck should meet this.


class Wrong(Exception):
    """The bot did not keep to the protocol."""


class Skipped(Exception):
    """The arena would not hold this conversation with this bot."""


def exchanges(path: Path) -> Iterator[tuple[list[Message], list[Message]]]:
    """What the arena sends in one write, with the answers that it then waits for."""
    lines = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    runs = [[line["message"] for line in run] for _, run in groupby(lines, lambda line: line["from"])]
    return zip(runs[::2], [*runs[1::2], []], strict=False)


class Bot:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.input, self.output = process.stdin, process.stdout
        self.messages = msgpack.Unpacker(strict_map_key=False)

    def send(self, messages: list[Message], in_halves: bool) -> None:
        data = b"".join(map(msgpack.packb, messages))
        cut = len(data) // 2 if in_halves else 0
        try:
            for part in filter(None, (data[:cut], data[cut:])):
                self.input.write(part)
                self.input.flush()
                time.sleep(0.002 * in_halves)
        except BrokenPipeError:
            raise Wrong("it stopped reading before the end of its input") from None

    def receive(self, awaited: str) -> Any:
        """The next message, or None at the end of the bot's output."""
        while True:
            try:
                for message in self.messages:
                    if not isinstance(message, dict):
                        raise Wrong(f"it wrote {message!r}, which is not a map. Text belongs on stderr")
                    return message
            except (ValueError, TypeError, msgpack.UnpackException):
                raise Wrong("it wrote something that is not msgpack") from None
            if not select.select([self.output], [], [], PATIENCE)[0]:
                raise Wrong(f"waited {PATIENCE} s for {awaited}. Is its output flushed?")
            if not (data := os.read(self.output.fileno(), 65536)):
                return None
            self.messages.feed(data)


def converse(bot: Bot, path: Path, exact: bool) -> None:
    (greeting, (recorded,)), *rest = exchanges(path)
    bot.send(greeting, in_halves=True)
    ready = bot.receive("`ready`")
    if not ready or ready.get("type") != "ready":
        raise Wrong(f"it answered `hello` with {ready!r}, not with `ready`")
    offered = 1 if ready.get("games") is None else ready["games"]
    declined = [key for key in ("view", "events") if ready.get(key) is False]
    if type(offered) is not int or offered < 1:
        raise Wrong(f"`games` in `ready` is a whole number from 1, not {offered!r}")
    if offered < max(sum(one["type"] == "turn" for one in sent) for sent, _ in rest):
        raise Skipped("the bot plays too few games at once")
    if any(not recorded[key] and key not in declined for key in ("view", "events")):
        raise Skipped("the bot does not decline views and events")
    if exact and any(recorded[key] for key in declined):
        raise Skipped("the recorded answers depend on what the bot declines")
    for count, (sent, answers) in enumerate(rest):
        # A pipe may deliver a message in pieces, so the first few come that way.
        bot.send([as_asked(one, ready) for one in sent], in_halves=count < 5)
        for turn, expected in zip([one for one in sent if one["type"] == "turn"], answers, strict=True):
            judge(bot.receive(f"the answer to turn n={turn['n']}"), turn, expected if exact else None)
    bot.input.close()
    if (extra := bot.receive("it to exit at the end of its input")) is not None:
        raise Wrong(f"it sent {extra!r} with no turn to answer")


def as_asked(message: Message, ready: Message) -> Message:
    """A recorded message, less what the bot declined, and packed if it asked for that."""
    message = dict(message)
    for key in message.keys() & {"view", "events"}:
        if ready.get(key) is False:
            del message[key]
        elif ready.get("packed"):
            message[key] = msgpack.packb(message[key])
    return message


def judge(answer: Message | None, turn: Message, expected: Message | None) -> None:
    n, legal = turn["n"], turn["legal"]
    if answer is None:
        raise Wrong(f"it exited before it answered turn n={n}")
    if answer.get("type") != "act" or type(answer.get("n")) is not int or answer["n"] != n:
        raise Wrong(f"it answered turn n={n} with {answer!r}")
    action = answer.get("action")
    if type(action) is not type(legal[0]) or action not in legal:
        raise Wrong(f"in turn n={n} it played {action!r}, which is not among {legal}")
    if expected and action != expected["action"]:
        raise Wrong(f"in turn n={n} it played {action!r}, and the tally bot plays {expected['action']!r}")


def main() -> int:
    parser = argparse.ArgumentParser(description="Play the recorded transcripts to a bot, and check its answers.")
    parser.add_argument("--exact", action="store_true", help="the bot is tally.py's twin, and must play as recorded")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND...", help="how to start the bot")
    asked = parser.parse_args()
    if not asked.command:
        parser.error("give the bot's command, such as: node bot.js")
    failed, pipe = False, subprocess.PIPE
    for path in sorted(Path(__file__).parent.glob("*.jsonl")):
        try:
            process = subprocess.Popen(asked.command, stdin=pipe, stdout=pipe, env=os.environ | {"ARENA_BOT": "1"})
        except OSError as error:
            parser.error(f'cannot run "{asked.command[0]}": {error.strerror}')
        try:
            converse(Bot(process), path, asked.exact)
            print(f"{path.stem}: ok")
        except Skipped as reason:
            print(f"{path.stem}: skipped, as {reason}")
        except Wrong as wrong:
            print(f"{path.stem}: FAILED: {wrong}")
            failed = True
        finally:
            process.kill()
            process.wait()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
