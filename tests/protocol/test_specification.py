"""Tests that the bot in protocol/README.md plays, and that the limits stated there match the referee's."""

import re
from pathlib import Path

from arena.games import free_form
from arena.referee import bot_protocol, formats, running_game
from arena.referee.heat import Heat
from arena.sandbox import bot_process

SPECIFICATION = (Path(__file__).parents[2] / "protocol/README.md").read_text()


def test_the_bot_on_msgpack_alone_completes_a_tournament(arena):
    (source,) = re.findall(r"```python\n(.*?)```", SPECIFICATION, re.S)
    assert "arena" not in "".join(re.findall(r"(?m)^(?:import|from) .*", source))
    arena.run(arena.write("bare.py", source), "random", players=2, deals=20)
    row = arena.standings()["bare"]
    assert (row["games"], row["faults"]) == (40, 0)


def test_every_key_that_the_referee_sends_or_reads_is_specified():
    for message in (bot_protocol.Hello, bot_protocol.Ready, bot_protocol.Start, bot_protocol.Turn, bot_protocol.End):
        section = SPECIFICATION.split(f"### `{message.__name__.lower()}`")[1].split("\n##")[0]
        assert set(re.findall(r"(?m)^\| `(\w+)`", section)) == set(message.__struct_fields__)


def test_the_limits_are_the_referee_s():
    games_at_once = Heat(None, None, [], []).games_at_once
    for row in (
        f"| One message | {formats.MESSAGE_BYTES // 1024} KiB |",
        f"| Items of one array or map | {formats.CONTAINER_ITEMS:,} |",
        f"| `log`, for one seat in one game | {running_game.GAME_LOG_CHARACTERS:,} characters |",
        f"| `message` of an `error` | {running_game.FAULT_CHARACTERS:,} characters |",
        f"| Stderr of one process, in one heat | {bot_process.LOG_BYTES // 1024} KiB |",
        f"| A free-form action, as JSON | {free_form.MAX_ACTION_BYTES // 1024} KiB,"
        f" nested {free_form.MAX_NESTING_DEPTH} deep |",
        f"| All free-form actions of one seat in one game | {free_form.MAX_SEAT_ACTION_BYTES // 2**20} MiB |",
        f"| Games at once | {games_at_once} |",
    ):
        assert row in SPECIFICATION
