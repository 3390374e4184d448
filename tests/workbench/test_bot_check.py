"""Tests of the advice that a bot's check gives for each common mistake."""

import shutil

import pytest
import trio

from arena.contest.contest import Conditions
from arena.programs.prepare import Preparer
from arena.programs.source import house_source, read_source
from arena.workbench.bot_check.report import check_source
from tests.support.settings import configure


@pytest.fixture(scope="module")
def check(tmp_path_factory, worker):
    config = configure({"move_time": 0.2, "bank": 0})
    preparer = Preparer(tmp_path_factory.mktemp("cache"), [], print)
    return lambda source: trio.run(check_source, source, Conditions(config.rules, config.limits, []), preparer, worker)


MISTAKES = {
    "syntax": ({"body": "return turn.legal[0"}, ['File "me.py", line', "SyntaxError", "it has a syntax error"]),
    "package": ({"top": "import no_such_package"}, ["ModuleNotFoundError", 'dependencies = ["no_such_package"]']),
    "import": ({"body": "return random.choice(turn.legal)"}, ["import or define random"]),
    "none": ({"body": "pass"}, ["choose returned None", "The position:", "Legal actions: "]),
    "kind": ({"body": "return 'pair'"}, ["played 'pair'", "one element of turn.legal"]),
    "list": ({"body": "return turn.legal"}, ["[Action(kind=", "one element of turn.legal"]),
    "raises": ({"body": "print('so far')\nreturn 1 / 0"}, ["return 1 / 0", "ZeroDivisionError", "so far"]),
    "action as dict": ({"body": "turn.legal[0]['cards']"}, ['write action.kind, and not action["kind"]']),
    "event as object": ({"body": "turn.events[0].kind"}, ['write event["kind"]']),
    "slow": ({"body": "while True: pass"}, ["Fault: timeout", "turn.time"]),
    "shared": (
        {
            "top": "seen = []",
            "body": "seen.append(0)\nreturn turn.legal[len(seen) % len(turn.legal)]",
            "play": "games=64",
        },
        ["shares state between games", "turn.memory"],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("mistake", MISTAKES)
def test_it_says_how_to_fix_each_mistake(arena, check, mistake):
    script, expected = MISTAKES[mistake]
    report = check(read_source("me", arena.folder / arena.bot("me.py", **script)))
    assert not report.passed
    assert [words for words in expected if words not in str(report)] == [], report
    assert "python_start" not in str(report)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
@pytest.mark.parametrize(
    ("ending", "alone", "told"),
    [
        ("return NULL;", False, "not a copy, its kind or nothing"),
        ("return *(const ArenaAction *volatile *)8;", False, "null pointer"),
        ("return turn->legal;", True, "give the directory as the bot"),
    ],
)
def test_a_bot_in_c_gets_advice_for_c(arena, check, ending, alone, told):
    arena("new", "me.c")
    choose = f"static const ArenaAction *choose(ArenaTurn *turn) {{ {ending} }}"
    main = "int main(void) { return arena_play(choose, (ArenaSettings){.games = 1}); }"
    arena.write("me/bot.c", f'#include "arena.h"\n{choose}\n{main}\n')
    assert told in str(check(read_source("me", arena.folder / ("me/bot.c" if alone else "me"))))


def test_it_knows_a_missing_call_of_play(arena, check):
    report = check(read_source("me", arena.folder / arena.write("me.py", "from arena_protocol import play")))
    assert "without calling play" in str(report)


@pytest.mark.slow
def test_randomness_from_elsewhere_is_only_a_note(arena, check):
    arena.bot("me.py", "return random.choice(turn.legal)", "import random", "games=64")
    report = check(read_source("me", arena.folder / "me.py"))
    assert report.passed and "turn.rng" in report.notes[0]


def test_a_sound_bot_gets_its_times_against_the_limits(check):
    report = check(house_source("random"))
    assert report.passed and not report.notes and "played 24 games" in report.facts[0]
    assert "(the limit is 10 s)" in report.facts[1] and "median" in report.facts[2] and "0.2 s" in report.facts[2]


def test_it_plays_the_same_games_in_every_seat_however_slow_the_bot_is(arena, check):
    body = "time.sleep({})\nassert turn.seat != 1 or len(draws := turn.view['hand']) < 0, draws\nreturn turn.legal[0]"
    quick, slow = (
        check(read_source("me", arena.folder / arena.bot("me.py", body.format(seconds), "import time")))
        for seconds in (0, 0.012)
    )
    assert "in seat 1" in quick.problems[0] and quick.problems == slow.problems


def test_beyond_its_cap_on_the_bots_time_it_still_tries_every_seat(check, monkeypatch):
    monkeypatch.setattr("arena.workbench.bot_check.games.BOT_SECONDS", 0)
    report = check(house_source("random"))
    assert report.passed and "played 4 games" in report.facts[0] and "4 of the check's 24 games" in report.notes[-1]


def test_a_check_ends_at_its_cap_on_wall_time(arena, check, monkeypatch):
    monkeypatch.setattr("arena.workbench.bot_check.games.WALL_SECONDS", 1)
    script = arena.bot("me.py", "time.sleep(0.1)\nreturn turn.legal[0]", "import time")
    report = check(read_source("me", arena.folder / script))
    assert "some of its games did not finish" in report.notes[-1]


def test_the_command_knows_a_script_named_like_a_standard_module_and_writes_nothing(arena):
    said = arena("check", arena.bot("random.py", "return random.choice(turn.legal)", "import random"), code=1).stdout
    assert "name of a standard module" in said and "my_random.py" in said
    assert not arena.league.exists()


def test_an_import_that_only_this_environment_has_is_noted(arena):
    report = arena("check", arena.bot("me.py", top="import json, psutil"), "--players", 2).stdout
    assert 'dependencies = ["psutil"]' in report and "passed the check" in report


def test_a_hint_quotes_a_path_with_a_space(arena):
    assert "arena check 'my bots/me.py'" in arena("new", "my bots/me.py").stdout


def test_a_missing_file_is_not_blamed_on_the_network(arena):
    assert "network" not in arena("check", arena.write("me.py", "open('weights.txt')"), code=1).stdout
