"""Send the recorded transcripts to a bot, and check its answers. This script needs only msgpack, and not Arena.

Usage: python check.py [--exact] COMMAND...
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
TIMEOUT_SECONDS = 30  # Only a bot that is stuck should reach this timeout.


class ProtocolError(Exception):
    """An error for a bot that broke the protocol."""


class SkipTranscript(Exception):
    """A signal to skip a transcript that does not apply to this bot, given what the bot asked for in `ready`."""


def read_exchanges(path: Path) -> Iterator[tuple[list[Message], list[Message]]]:
    """Split a transcript into pairs: the messages that Arena sends in one write, and the answers to them."""
    lines = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    runs = [[line["message"] for line in run] for _, run in groupby(lines, lambda line: line["from"])]
    return zip(runs[::2], [*runs[1::2], []], strict=False)


class Bot:
    """A running bot, to which msgpack messages are sent and from which they are read."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.input, self.output = process.stdin, process.stdout
        self.messages = msgpack.Unpacker(strict_map_key=False)

    def send(self, messages: list[Message], in_halves: bool) -> None:
        """Write the messages to the bot. With `in_halves`, split them over two writes to test partial reads."""
        data = b"".join(map(msgpack.packb, messages))
        cut = len(data) // 2 if in_halves else 0
        try:
            for part in filter(None, (data[:cut], data[cut:])):
                self.input.write(part)
                self.input.flush()
                time.sleep(0.002 * in_halves)
        except BrokenPipeError:
            raise ProtocolError("it stopped reading before the end of its input") from None

    def receive(self, awaited: str) -> Any:
        """Return the bot's next message, or None at the end of its output. `awaited` names it in a timeout error."""
        while True:
            try:
                for message in self.messages:
                    if not isinstance(message, dict):
                        raise ProtocolError(f"it wrote {message!r}, which is not a map. Text belongs on stderr")
                    return message
            except (ValueError, TypeError, msgpack.UnpackException):
                raise ProtocolError("it wrote something that is not msgpack") from None
            if not select.select([self.output], [], [], TIMEOUT_SECONDS)[0]:
                raise ProtocolError(f"waited {TIMEOUT_SECONDS} s for {awaited}. Is its output flushed?")
            if not (data := os.read(self.output.fileno(), 65536)):
                return None
            self.messages.feed(data)


def play_transcript(bot: Bot, path: Path, exact: bool) -> None:
    """Play one transcript to the bot, and check each answer. With `exact`, each must equal the recorded answer."""
    (greeting, (recorded,)), *rest = read_exchanges(path)
    bot.send(greeting, in_halves=True)
    ready = bot.receive("`ready`")
    if not ready or ready.get("type") != "ready":
        raise ProtocolError(f"it answered `hello` with {ready!r}, not with `ready`")
    offered = 1 if ready.get("games") is None else ready["games"]
    declined = [key for key in ("view", "events") if ready.get(key) is False]
    if type(offered) is not int or offered < 1:
        raise ProtocolError(f"`games` in `ready` is a whole number from 1, not {offered!r}")
    if offered < max(sum(message["type"] == "turn" for message in sent) for sent, _ in rest):
        raise SkipTranscript("the bot plays too few games at once")
    if any(not recorded[key] and key not in declined for key in ("view", "events")):
        raise SkipTranscript("the bot does not decline views and events")
    if exact and any(recorded[key] for key in declined):
        raise SkipTranscript("the recorded answers depend on what the bot declines")
    for count, (sent, answers) in enumerate(rest):
        # A pipe may deliver a message in pieces, so the first few messages are sent that way.
        bot.send([adapt_message(message, ready) for message in sent], in_halves=count < 5)
        for turn, expected in zip([message for message in sent if message["type"] == "turn"], answers, strict=True):
            check_answer(bot.receive(f"the answer to turn n={turn['n']}"), turn, expected if exact else None)
    bot.input.close()
    if (extra := bot.receive("it to exit at the end of its input")) is not None:
        raise ProtocolError(f"it sent {extra!r} with no turn to answer")


def adapt_message(message: Message, ready: Message) -> Message:
    """Adapt a recorded message to the bot's `ready`: drop or pack the view and the events, as it asked."""
    message = dict(message)
    for key in message.keys() & {"view", "events"}:
        if ready.get(key) is False:
            del message[key]
        elif ready.get("packed"):
            message[key] = msgpack.packb(message[key])
    return message


def check_answer(answer: Message | None, turn: Message, expected: Message | None) -> None:
    """Raise `ProtocolError` unless the answer is a legal action for this turn, and matches any `expected` one."""
    n, legal = turn["n"], turn["legal"]
    if answer is None:
        raise ProtocolError(f"it exited before it answered turn n={n}")
    if answer.get("type") != "act" or type(answer.get("n")) is not int or answer["n"] != n:
        raise ProtocolError(f"it answered turn n={n} with {answer!r}")
    action = answer.get("action")
    if type(action) is not type(legal[0]) or action not in legal:
        raise ProtocolError(f"in turn n={n} it played {action!r}, which is not among {legal}")
    if expected and action != expected["action"]:
        raise ProtocolError(f"in turn n={n} it played {action!r}, and the tally bot plays {expected['action']!r}")


def main() -> int:
    parser = argparse.ArgumentParser(description="Play the recorded transcripts to a bot, and check its answers.")
    parser.add_argument("--exact", action="store_true", help="require the recorded answers, for a port of tally.py")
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
            play_transcript(Bot(process), path, asked.exact)
            print(f"{path.stem}: ok")
        except SkipTranscript as reason:
            print(f"{path.stem}: skipped, as {reason}")
        except ProtocolError as error:
            print(f"{path.stem}: FAILED: {error}")
            failed = True
        finally:
            process.kill()
            process.wait()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
