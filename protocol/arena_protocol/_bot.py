"""The bot's end of the wire."""

from __future__ import annotations

import os
import sys
from time import perf_counter

from msgpack import Packer, Unpacker

from arena_protocol._answers import answer_with, quit_the_debugger, traceback_of, with_log
from arena_protocol._progress import open_progress
from arena_protocol._streams import WIRE, printed
from arena_protocol._turn import Seat, Table, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Answers are held back, to save writes, for at most this long: the clock of the oldest one is running.
_HOLD_SECONDS = 0.001
# After a decision that alone took longer than that, this many answers go out one by one.
_PROMPT_ANSWERS = 64
_IS_ASYNC = 0x80  # inspect.CO_COROUTINE. That module is slow to import.
_SMALL = [bytes([number]) for number in range(128)]  # As msgpack.
# While `arena.practice` loads a script, this is a list, to which `play` only adds the bot's function.
captured: list[Callable[[Turn], Any]] | None = None


def play(
    choose: Callable[[Turn], Any], games: int = 1, view: bool = True, events: bool = True, fallback: bool = True
) -> None:
    """Play until the arena says goodbye, calling `choose(turn)` for each decision.

    `games` above 1 plays that many at once, which is faster; `choose` must then keep no state outside
    `turn.memory`. If it is an `async def`, it is awaited for all those games concurrently, under asyncio.
    `view=False`, `events=False` and `fallback=False` decline what the bot does not read.
    """
    if not callable(choose):
        raise TypeError("play() takes the function itself: write play(choose), not play(choose(...))")
    if captured is not None:
        captured.append(choose)
        return
    if WIRE is None:
        print(f"This is a bot for Arena. Try it with:\n\n    arena check {_script()}\n", file=sys.stderr)
        return
    if getattr(getattr(choose, "__code__", None), "co_flags", 0) & _IS_ASYNC:
        import asyncio  # noqa: F401 (It is slow to import, which is then part of the start and not of the first move.)
    incoming, outgoing = WIRE
    pack = Packer(unicode_errors="replace").pack
    messages = Unpacker(strict_map_key=False)
    table = Table("", 0, {}, None)
    seats: dict[int, Seat] = {}
    held = bytearray()
    prompt = n = received = 0
    holds = games != 1  # With one game there is never another answer to wait for.
    progress = open_progress() if holds else [0]

    while data := os.read(incoming, 65536):
        messages.feed(data)
        received += len(data)
        if holds:
            sent_at = last = perf_counter()
        for message in messages:
            # Arena's shorthand for this kit: turns come as an array of arrays, and a place in `legal` is an answer.
            if shorthand := type(message) is list:
                turns = message
            elif (kind := message["type"]) == "turn":
                n = message["n"] - 1
                legal = message["legal"] or {"fallback": message.get("fallback")}
                turns = [(message["id"], legal, message["time"], message.get("view"), message.get("events"))]
            else:
                if kind == "start":
                    seats[message["id"]] = Seat(table, message["seat"], message["seed"])
                    last = perf_counter()
                elif kind == "end":
                    seats.pop(message["id"], None)
                elif kind == "hello":
                    table = Table(
                        message["game"],
                        message["players"],
                        message["options"],
                        message["actions"],
                        message.get("params"),
                    )
                    wishes = {"games": games, "view": bool(view), "events": bool(events), "packed": True}
                    wishes |= {} if fallback else {"fallback": False}
                    held += pack({"type": "ready", **wishes, "_shorthand": True})
                continue
            for game, legal, seconds, its_view, its_events in (rest := iter(turns)):
                progress[0] = n = n + 1
                if printed:
                    printed.clear()
                try:
                    action = choose(Turn(seats[game], legal, its_view, its_events, seconds))
                except MemoryError:
                    raise  # The process cannot be trusted to go on.
                except Exception as error:
                    held += pack(with_log({"type": "error", "n": n, "message": traceback_of(error)}, printed))
                except SystemExit as error:
                    if not quit_the_debugger(error):
                        raise
                    held += pack(with_log({"type": "error", "n": n, "message": "bdb.BdbQuit"}, printed))
                else:
                    listed = type(legal) is list
                    if shorthand and listed and type(action) is table.action_type and not printed and action in legal:
                        place = legal.index(action)
                        held += _SMALL[place] if place < len(_SMALL) else pack(place)
                    elif hasattr(action, "__await__"):
                        from arena_protocol._concurrent import answer_together

                        while held:
                            del held[: os.write(outgoing, held)]
                        progress[0] = 0  # If the process is lost, the oldest turn takes the fault.
                        others = [Turn(seats[one[0]], one[1], one[3], one[4], one[2]) for one in rest]
                        answer_together(n, action, not listed, choose, others, outgoing)
                        n += len(others)
                    else:
                        held += pack(with_log(answer_with(action, n, not listed), printed))
                if not holds:
                    continue
                now = perf_counter()
                if prompt or now - sent_at > _HOLD_SECONDS:
                    prompt = _PROMPT_ANSWERS if now - last > _HOLD_SECONDS else max(prompt - 1, 0)
                    while held:
                        del held[: os.write(outgoing, held)]
                    sent_at = now = perf_counter()
                last = now
            if messages.tell() == received:  # Letting msgpack find that out takes a tenth of a quick turn.
                break
        while held:
            del held[: os.write(outgoing, held)]


def _script() -> str:
    from shlex import quote

    return quote(sys.argv[0] or "BOT.py")
