"""The function `play`, which reads Arena's messages, calls the bot's function, and writes the answers."""

from __future__ import annotations

import os
import sys
from time import perf_counter

from msgpack import Packer, Unpacker

from arena_protocol._answers import answer_with, is_debugger_exit, traceback_of, with_log
from arena_protocol._streams import PROTOCOL_PIPES, open_progress, printed
from arena_protocol._turn import Seat, Table, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Answers are buffered to save writes. The delay is short, because the clock of the oldest answer is running.
_MAX_ANSWER_BUFFER_SECONDS = 0.001
# After a single decision takes longer than that, this many answers are sent without buffering.
_UNBUFFERED_ANSWERS_AFTER_SLOW_TURN = 64
_COROUTINE_CODE_FLAG = 0x80  # This is inspect.CO_COROUTINE. That module is slow to import.
_MSGPACK_SMALL_INTS = [bytes([number]) for number in range(128)]  # The list index is the number.
# While `arena.practice` loads a script, this is a list. `play` then appends the bot's function to it and returns.
captured: list[Callable[[Turn], Any]] | None = None


def play(
    choose: Callable[[Turn], Any], games: int = 1, view: bool = True, events: bool = True, fallback: bool = True
) -> None:
    """Run a bot: call `choose(turn)` for each decision, until Arena ends the session.

    `choose` takes a `Turn`, and returns one item of `turn.legal`.

    `games` is the maximum number of games that the bot plays at once. A value above 1 is faster, but `choose` must then
    keep all its state in `turn.memory`. If `choose` is an `async def`, the turns of those games are awaited
    concurrently with asyncio.

    Pass `view=False`, `events=False` or `fallback=False` if the bot does not read that part of a turn. Arena then saves
    time by not sending it.
    """
    if not callable(choose):
        raise TypeError("play() takes the function itself: write play(choose), not play(choose(...))")
    if captured is not None:
        captured.append(choose)
        return
    if PROTOCOL_PIPES is None:
        print(f"This is a bot for Arena. Try it with:\n\n    arena check {_quoted_script_path()}\n", file=sys.stderr)
        return
    if getattr(getattr(choose, "__code__", None), "co_flags", 0) & _COROUTINE_CODE_FLAG:
        # asyncio is slow to import. Importing it here counts towards the start time, and not the first move.
        import asyncio  # noqa: F401
    incoming, outgoing = PROTOCOL_PIPES
    pack = Packer(unicode_errors="replace").pack
    messages = Unpacker(strict_map_key=False)
    table = Table("", 0, {}, None)
    seats: dict[int, Seat] = {}
    buffered = bytearray()
    unbuffered_left = n = received = 0
    is_buffering = games != 1  # With one game, there is never another answer to wait for.
    progress = open_progress() if is_buffering else [0]

    while data := os.read(incoming, 65536):
        messages.feed(data)
        received += len(data)
        if is_buffering:
            sent_at = last = perf_counter()
        for message in messages:
            # Arena uses a shorthand with this kit. Turns arrive as an array of arrays, and an answer may be just an
            # index into `legal`.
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
                    preferences = {"games": games, "view": bool(view), "events": bool(events), "packed": True}
                    preferences |= {} if fallback else {"fallback": False}
                    buffered += pack({"type": "ready", **preferences, "_shorthand": True})
                continue
            for game, legal, seconds, turn_view, turn_events in (rest := iter(turns)):
                progress[0] = n = n + 1
                if printed:
                    printed.clear()
                try:
                    action = choose(Turn(seats[game], legal, turn_view, turn_events, seconds))
                except MemoryError:
                    raise  # The process is not safe to continue.
                except Exception as error:
                    buffered += pack(with_log({"type": "error", "n": n, "message": traceback_of(error)}, printed))
                except SystemExit as error:
                    if not is_debugger_exit(error):
                        raise
                    buffered += pack(with_log({"type": "error", "n": n, "message": "bdb.BdbQuit"}, printed))
                else:
                    listed = type(legal) is list
                    if shorthand and listed and type(action) is table.action_type and not printed and action in legal:
                        place = legal.index(action)
                        buffered += _MSGPACK_SMALL_INTS[place] if place < len(_MSGPACK_SMALL_INTS) else pack(place)
                    elif hasattr(action, "__await__"):
                        from arena_protocol._concurrent import answer_together

                        while buffered:
                            del buffered[: os.write(outgoing, buffered)]
                        progress[0] = 0  # If the process dies now, the fault is charged to the oldest turn.
                        others = [Turn(seats[item[0]], item[1], item[3], item[4], item[2]) for item in rest]
                        answer_together(n, action, not listed, choose, others, outgoing)
                        n += len(others)
                    else:
                        buffered += pack(with_log(answer_with(action, n, not listed), printed))
                if not is_buffering:
                    continue
                now = perf_counter()
                if unbuffered_left or now - sent_at > _MAX_ANSWER_BUFFER_SECONDS:
                    unbuffered_left = (
                        _UNBUFFERED_ANSWERS_AFTER_SLOW_TURN
                        if now - last > _MAX_ANSWER_BUFFER_SECONDS
                        else max(unbuffered_left - 1, 0)
                    )
                    while buffered:
                        del buffered[: os.write(outgoing, buffered)]
                    sent_at = now = perf_counter()
                last = now
            if messages.tell() == received:  # Letting msgpack detect the end costs a tenth of a fast turn.
                break
        while buffered:
            del buffered[: os.write(outgoing, buffered)]


def _quoted_script_path() -> str:
    from shlex import quote

    return quote(sys.argv[0] or "BOT.py")
