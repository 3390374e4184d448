"""Tests that bad input gives one clear message and exit code 2, and writes nothing."""

import sqlite3
from contextlib import closing

import pytest

FILES = {
    "typo.toml": "deal = 3",
    "broken.toml": "deals = = 3",
    "other/me.py": "",
    "me.py": "",
    "greedy.py": "",
    "notes.txt": "",
    "photos/cat.jpg": "",
}
CASES = {
    "run nowhere.py random": "nowhere.py: cannot be read (no such file or directory)",
    "run gredy random": 'unknown bot "gredy". Did you mean "greedy"?',
    "run me random": 'Did you mean the path "me.py"?',
    "run me.py other/me.py": "NAME=PATH",
    "run greedy.py random": "reserved",
    "run notes.txt random": "cannot tell how to run",
    "run random": "two bots or more",
    "run": "two bots or more",
    "run random greedy --game cover-covr": 'Did you mean "cover-cover"?',
    "run random greedy --set rule=advanced": 'Did you mean "rules"?',
    "run random greedy --set rules": "OPTION=VALUE",
    "run random greedy --set improve=top": "advanced",
    "run random greedy --players 7": "2 to 6 players",
    "run random greedy --deal 3": "--deals",
    "run random greedy --cluster nowhere": "an address such as HOST:8786",
    "contest --game nowhere.py": "nowhere.py",
    "contest --players 9": "not 9",
    "run typo.toml": 'typo.toml: unknown key "deal". Did you mean "deals"?',
    "run broken.toml": "line 1",
    "run absent.toml": "absent.toml: cannot be read",
    "run random greedy --league photos": "photos is not a league",
    "run random greedy --league notes.txt": "notes.txt is not a league",
    "submit nowhere.py": "cannot be read",
    "submit me.py --name Random": "reserved",
    "check nowhere.py": "cannot be read",
    "standings": "there is no league",
    "games --format xml": "xml",
    "games --bot me --bot greedy": "--bot takes one value, and was given 2. Run the command once for each",
    "replay 1 --seat 0 --bot me.py --bot=greedy": "--bot takes one value",
    "standings --tournament 1 --tournament 2 --tournament 3": "--tournament takes one value, and was given 3",
    "standings --beats me --beats greedy": "--beats takes one value",
    "new me.py": "already exists",
    "stadnings": 'Did you mean "standings"?',
}


@pytest.mark.parametrize("command", CASES)
def test_bad_input_is_refused(arena, command):
    for name, text in FILES.items():
        arena.write(name, text)
    before = sorted(arena.folder.rglob("*"))
    said = arena.refuses(*command.split())
    assert CASES[command] in said and said.count("\n") == 1
    assert sorted(arena.folder.rglob("*")) == before


def test_a_later_setting_overrides_an_earlier_one(arena):
    flags = "--players 5 --players 3 --set rules=classic --set values.gold=7 --set rules=advanced"
    assert "3 players, rules=advanced, values.gold=7" in arena("rules", *flags.split()).stdout


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("CREATE TABLE cats (name)", "another program's"),
        ("PRAGMA application_id = 0x4152454E; PRAGMA user_version = 999", "newer Arena"),
        (None, "not an SQLite file"),
    ],
)
def test_a_database_that_is_not_ours_is_refused_untouched(arena, sql, words):
    file = arena.folder / arena.write("league/league.sqlite", "" if sql else "a shopping list" * 20)
    if sql:
        with closing(sqlite3.connect(file)) as db:
            db.executescript(sql)
    before = file.read_bytes()
    assert words in arena.refuses("run", "random", "greedy")
    assert file.read_bytes() == before and list(arena.league.iterdir()) == [file]
