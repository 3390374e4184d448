"""Tests of bots that use the JSON Lines format."""

import json
from pathlib import Path

import pytest
import trio

from arena.games.luck import deal_from
from arena.games.ruleset import RulesetSpec
from arena.records import Limits, Program
from arena.referee.heat import Heat
from tests.support.heats import RANDOM

BOT = """
import json, sys, time
print('{{"type": "ready", "games": 4}}', flush=True)
for message in map(json.loads, sys.stdin):
    if message["type"] == "turn":
        act = {{"type": "act", "n": message["n"], "action": message["legal"][0]}}
        {answer}
        sys.stdout.flush()
"""


@pytest.fixture
def answering(arena, worker):
    def play(answer, move_time=20, program=None):
        arena.write("bot.py", BOT.format(answer=answer))
        bot = program or Program(str(arena.folder), ["python", "bot.py"], protocol="jsonl")
        limits, luck = Limits(move_time, 0, 20, 2**27), [deal_from("jsonl")]
        return trio.run(worker.collect, Heat(RulesetSpec("cover-your-assets", 2), limits, [bot, RANDOM], luck)).records[
            0
        ]

    return play


@pytest.mark.parametrize(
    "answer",
    [
        "print(json.dumps(act))",
        r"print('\r\n' + json.dumps(act), end='\r\n')",
        "[print(letter, end='', flush=True) for letter in json.dumps(act) + chr(10)]",
        r"print(json.dumps(act | {'log': 'half a character: \ud800', 'more': [{}]}))",
    ],
    ids=["plain", "from Windows", "in pieces", "with odd text"],
)
def test_it_plays_the_same_game_as_a_bot_on_the_kit(answer, answering, script):
    on_the_kit = answering("", program=Program(str(Path(script()).parent), ["python", "bot.py"]))
    record = answering(answer)
    assert (record.moves, list(record.faults)) == (on_the_kit.moves, [])


def test_it_gets_the_messages_that_the_kit_gets(answering, script):
    bot = script("print(json.dumps([turn.view, turn.events]), end='')\nreturn turn.legal[0]", "import json")
    on_the_kit = answering("", program=Program(str(Path(bot).parent), ["python", "bot.py"]))
    record = answering("print(json.dumps(act | {'log': json.dumps([message['view'], message['events']])}))")
    assert [json.loads(text) for *_, text in record.logs[:5]] == [json.loads(text) for *_, text in on_the_kit.logs[:5]]


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        ("print(act)", "protocol", "not JSON"),
        ("print('out of memory?')", "protocol", "out of memory?"),
        ("print(json.dumps(act, indent=1))", "protocol", "not JSON"),
        ("print(act['action'])", "protocol", "not a JSON object"),
        ("print(json.dumps(act | {'log': 'x' * 300_000}))", "protocol", "256"),
        ("print('x' * 300_000, end='')", "protocol", "256"),
        ("print(json.dumps(act | {'more': [0] * 2000}))", "protocol", "1,024 items"),
        ("print('[' * 100_000)", "protocol", "nest"),
        ("print('{\"n\": ' + '1' * 5000 + '}')", "protocol", "not JSON"),
        ("print(json.dumps(act | {'action': float(act['action'])}))", "illegal", ".0"),
        ("print(json.dumps(act | {'action': 2**70}))", "illegal", ""),
        ("print(json.dumps(act | {'type': 'error', 'message': 'oh no'}))", "crash", "oh no"),
    ],
)
def test_a_broken_line_is_the_right_fault(answer, kind, words, answering):
    (fault,) = answering(answer).faults
    assert (fault.seat, fault.kind) == (0, kind) and words in fault.message


@pytest.mark.parametrize(
    ("answer", "kind"), [("time.sleep(9)", "timeout"), ("print(json.dumps(act), end='')", "protocol")]
)
def test_the_clock_runs_until_the_end_of_a_line(answer, kind, answering):
    assert [fault.kind for fault in answering(answer, move_time=0.5).faults] == [kind]
