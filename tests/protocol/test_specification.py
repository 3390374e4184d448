"""protocol/README.md: its bot plays, and its limits are the referee's."""

import re
from pathlib import Path

from arena.games import free_form
from arena.referee import msgpack_format, running_game, wire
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
    for message in (wire.Hello, wire.Ready, wire.Start, wire.Turn, wire.End):
        section = SPECIFICATION.split(f"### `{message.__name__.lower()}`")[1].split("\n##")[0]
        assert set(re.findall(r"(?m)^\| `(\w+)`", section)) == set(message.__struct_fields__)


def test_the_limits_are_the_referee_s():
    games_at_once = Heat(None, None, [], []).games_at_once
    for row in (
        f"| One message | {msgpack_format.MESSAGE_BYTES // 1024} KiB |",
        f"| Items of one array or map | {msgpack_format.CONTAINER_ITEMS:,} |",
        f"| `log`, for one seat in one game | {running_game.GAME_LOG_CHARACTERS:,} characters |",
        f"| `message` of an `error` | {running_game.FAULT_CHARACTERS:,} characters |",
        f"| Stderr of one process, in one heat | {bot_process.LOG_BYTES // 1024} KiB |",
        f"| A free-form action, as JSON | {free_form.ACTION_BYTES // 1024} KiB, nested {free_form.NESTING} deep |",
        f"| Those of one seat in one game | {free_form.SEAT_BYTES // 2**20} MiB |",
        f"| Games at once | {games_at_once} |",
    ):
        assert row in SPECIFICATION
