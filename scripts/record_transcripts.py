"""Record protocol/transcripts from the real referee: `python scripts/record_transcripts.py [FOLDER]`."""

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


class Scene(NamedTuple):
    rules: RulesetSpec
    deals: list[int]
    games_at_once: int = 1
    arguments: tuple[str, ...] = ()


class Said(NamedTuple):
    speaker: str
    data: bytes


SCENES = {
    "cover-your-assets": Scene(RulesetSpec("cover-your-assets", 4), [0, 1]),
    "cover-cover": Scene(RulesetSpec("cover-cover", 2, {"pickup": "choose"}), [476]),  # A deal that ends soon.
    "many-games": Scene(RulesetSpec("cover-your-assets", 5), [0, 1, 2, 3], games_at_once=3),
    "advanced": Scene(RulesetSpec("cover-your-assets", 2, {"rules": "advanced"}), [0]),
    "declined": Scene(RulesetSpec("cover-your-assets", 4), [0], arguments=("--decline",)),
}

# A value in each of the forms that a reader must get past, apart from the three that need 65,536 items.
NOVELTY = {
    "numbers": [0, -1, -33, -129, -32769, -(2**31) - 1, 128, 256, 65536, 2**32, 2**53 - 1, 0.5, -2.5e10],
    "texts": ["", "é♠🂡", "x" * 32, "x" * 256],
    "others": [None, True, False, [], {}, [[[1]]], list(range(16)), dict.fromkeys("abcdefghijklmnop", 1)],
    "__proto__": {"type": "turn"},
}


def record(scene: Scene) -> list[Said]:
    """What passes between the referee and the tally bot in seat 0, with `random` in the other seats."""
    heard: dict[Connection, list[Said]] = {}
    send, receive_quickly, receive = Connection.send, Connection.receive_quickly, Connection.receive

    def sending(connection: Connection) -> bool:
        queued = bytes(connection.outbox)
        took = send(connection)
        heard.setdefault(connection, []).append(Said("arena", queued[: len(queued) - len(connection.outbox)]))
        return took

    def noted(connection: Connection, received: Any) -> Any:
        for message in received[0] if received else []:
            for key in ("packed", "_shorthand"):  # The transcripts show the plain form, which every kit must read.
                message.pop(key, None)
            heard[connection].append(Said("bot", msgpack.packb(message)))
        return received

    async def receiving(connection: Connection, allowed: float) -> Any:
        return noted(connection, await receive(connection, allowed))

    tally = Program(str(TRANSCRIPTS), ["python", "tally.py", *scene.arguments])
    others = [Program(str(shipped("bots")), ["python", "random.py"])] * (scene.rules.load().players - 1)
    deals = [deal_from("transcripts", 0, 0, number) for number in scene.deals]
    heat = Heat(scene.rules, LIMITS, [tally, *others], deals, games_at_once=scene.games_at_once)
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


def messages(conversation: list[Said]) -> Iterator[tuple[str, Any]]:
    unpackers = {"arena": msgpack.Unpacker(), "bot": msgpack.Unpacker()}
    for speaker, data in conversation:
        unpackers[speaker].feed(data)
        yield from ((speaker, message) for message in unpackers[speaker])


def from_the_future(conversation: list[Said]) -> Iterator[Said]:
    """The first game of a conversation, as a later arena might hold it: with more keys, and more types of message."""
    for speaker, message in messages(conversation):
        if speaker == "bot":
            yield Said(speaker, msgpack.packb(message))
            continue
        yield Said(speaker, msgpack.packb({"novelty": NOVELTY if message.get("n", 1) == 1 else 1} | message))
        yield Said(speaker, msgpack.packb({"type": "novelty", "id": 1, "n": 1, "legal": [0]}))
        if message["type"] == "end":
            return


def main(folder: Path) -> None:
    conversations = {name: record(scene) for name, scene in SCENES.items()}
    conversations["unknown"] = list(from_the_future(conversations["cover-your-assets"]))
    folder.mkdir(parents=True, exist_ok=True)
    for name, conversation in conversations.items():
        lines = [{"from": speaker, "message": message} for speaker, message in messages(conversation)]
        text = "".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n" for line in lines)
        (folder / f"{name}.jsonl").write_text(text, "utf-8")
        (folder / f"{name}.msgpack").write_bytes(b"".join(data for who, data in conversation if who == "arena"))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else TRANSCRIPTS)
