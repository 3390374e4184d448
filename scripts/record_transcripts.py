"""Record protocol/transcripts from the real referee: `python scripts/record_transcripts.py [DIRECTORY]`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import msgpack
import trio

from arena.games.luck import deal_from
from arena.games.ruleset import RulesetSpec
from arena.records import GameRecord, Limits, Program
from arena.referee.connection import Connection
from arena.referee.heat import Heat
from arena.referee.kept import keeping
from arena.referee.play import play_heat
from arena.sandbox.workdir import Workdir
from arena.shipped import shipped

TRANSCRIPTS = shipped("protocol/transcripts")
# No move comes near this time, so the bank stays full and `time` is the same in every recording.
LIMITS = Limits(move_time=60.0, bank=300.0, start_time=60.0, memory=512 * 2**20)


class Scenario(NamedTuple):
    """The rules, deals and bot arguments from which one transcript is recorded."""

    rules: RulesetSpec
    deals: list[int]
    games_at_once: int = 1
    arguments: tuple[str, ...] = ()


class Transmission(NamedTuple):
    """A piece of a recorded conversation: its sender, "arena" or "bot", and its msgpack bytes."""

    speaker: str
    data: bytes


SCENARIOS = {
    "cover-your-assets": Scenario(RulesetSpec("cover-your-assets", 4), [0, 1]),
    "cover-cover": Scenario(RulesetSpec("cover-cover", 2, {"pickup": "choose"}), [476]),  # This deal ends quickly.
    "many-games": Scenario(RulesetSpec("cover-your-assets", 5), [0, 1, 2, 3], games_at_once=3),
    "advanced": Scenario(RulesetSpec("cover-your-assets", 2, {"rules": "advanced"}), [0]),
    "declined": Scenario(RulesetSpec("cover-your-assets", 4), [0], arguments=("--decline",)),
}

# A value of every msgpack type that a kit must be able to skip, except the three types that need 65,536 items.
UNKNOWN_VALUES = {
    "numbers": [0, -1, -33, -129, -32769, -(2**31) - 1, 128, 256, 65536, 2**32, 2**53 - 1, 0.5, -2.5e10],
    "texts": ["", "é♠🂡", "x" * 32, "x" * 256],
    "others": [None, True, False, [], {}, [[[1]]], list(range(16)), dict.fromkeys("abcdefghijklmnop", 1)],
    "__proto__": {"type": "turn"},
}


def record(scenario: Scenario) -> list[Transmission]:
    """Play a scenario's games, and return all that the referee and the tally bot in seat 0 sent each other.

    The house bot `random` fills the other seats.
    """
    heard: dict[Connection, list[Transmission]] = {}
    send, receive_quickly, receive = Connection.send, Connection.receive_quickly, Connection.receive

    def sending(connection: Connection) -> bool:
        queued = bytes(connection.outbox)
        took = send(connection)
        heard.setdefault(connection, []).append(Transmission("arena", queued[: len(queued) - len(connection.outbox)]))
        return took

    def noted(connection: Connection, received: Any) -> Any:
        for message in received[0] if received else []:
            for key in ("packed", "_shorthand"):  # The transcripts show the plain form, which every kit must read.
                message.pop(key, None)
            heard[connection].append(Transmission("bot", msgpack.packb(message)))
        return received

    async def receiving(connection: Connection, move_time: float, allowed: float) -> Any:
        return noted(connection, await receive(connection, move_time, allowed))

    tally = Program(str(TRANSCRIPTS), ["python", "tally.py", *scenario.arguments])
    others = [Program(str(shipped("bots")), ["python", "random.py"])] * (scenario.rules.load().players - 1)
    deals = [deal_from("transcripts", 0, 0, number) for number in scenario.deals]
    heat = Heat(scenario.rules, LIMITS, [tally, *others], deals, games_at_once=scenario.games_at_once)
    records: list[GameRecord] = []
    taps = {
        "send": sending,
        "receive": receiving,
        "receive_quickly": lambda connection: noted(connection, receive_quickly(connection)),
    }

    async def play() -> None:
        async with Workdir() as workdir, keeping(workdir) as kept:
            await play_heat(heat, kept, records.append)

    with patch.multiple(Connection, **taps):  # type: ignore[call-overload]
        trio.run(play)
    if faults := [fault for one in records for fault in one.faults]:
        raise SystemExit(f"a bot had a fault: {faults[0]}")
    return next(iter(heard.values()))


def messages(conversation: list[Transmission]) -> Iterator[tuple[str, Any]]:
    """Decode a recorded conversation, and yield each message with its sender."""
    unpackers = {"arena": msgpack.Unpacker(), "bot": msgpack.Unpacker()}
    for speaker, data in conversation:
        unpackers[speaker].feed(data)
        yield from ((speaker, message) for message in unpackers[speaker])


def with_unknown_keys_and_messages(conversation: list[Transmission]) -> Iterator[Transmission]:
    """Yield a conversation's first game with unknown keys and message types added, as a later Arena might send."""
    for speaker, message in messages(conversation):
        if speaker == "bot":
            yield Transmission(speaker, msgpack.packb(message))
            continue
        yield Transmission(
            speaker, msgpack.packb({"novelty": UNKNOWN_VALUES if message.get("n", 1) == 1 else 1} | message)
        )
        yield Transmission(speaker, msgpack.packb({"type": "novelty", "id": 1, "n": 1, "legal": [0]}))
        if message["type"] == "end":
            return


def main(folder: Path) -> None:
    conversations = {name: record(scenario) for name, scenario in SCENARIOS.items()}
    conversations["unknown"] = list(with_unknown_keys_and_messages(conversations["cover-your-assets"]))
    folder.mkdir(parents=True, exist_ok=True)
    for name, conversation in conversations.items():
        lines = [{"from": speaker, "message": message} for speaker, message in messages(conversation)]
        text = "".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n" for line in lines)
        (folder / f"{name}.jsonl").write_text(text, "utf-8")
        (folder / f"{name}.msgpack").write_bytes(b"".join(data for who, data in conversation if who == "arena"))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else TRANSCRIPTS)
