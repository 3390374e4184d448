"""docs/guides/add-a-game.md, followed step by step."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest

from arena.errors import HarnessError
from tests.support.manual import code_blocks, section

GUIDE = (Path(__file__).parents[2] / "docs/guides/add-a-game.md").read_text()
(GAME,) = re.findall(r"```python\n(.*?)```", GUIDE, re.S)
SCORES = "return [int(seat == self.winner) for seat in range(self.players)]"


def changed(old, new):
    assert old in GAME
    return GAME.replace(old, new)


def test_the_game_takes_under_60_lines():
    assert len(GAME.splitlines()) < 60


@pytest.mark.slow
def test_the_guide_s_commands_work_and_the_games_outlive_the_file(arena):
    arena.write("stones.py", GAME)
    check, run = (shlex.split(line)[1:] for line in re.findall(r"(?m)^arena (?:check-game|run) .*", GUIDE))
    assert arena(*check).stdout.splitlines() == [
        "stones, 2 players: no problem in 20 random games.",
        "stones, 4 players: no problem in 20 random games.",
        "stones passed the check.",
    ]
    arena(*run, "--seed", "guide", "--jobs", 1)
    (arena.folder / "stones.py").unlink()
    rows = arena.standings()
    assert [row["faults"] for row in rows.values()] == [0, 0]
    assert rows["search"]["wins"] >= 16  # Of 20. A sampler that had failed in the sandbox would leave it near 10.
    assert "20" in arena("replay", "--verify").stdout
    assert "take" in arena("replay", arena.games()[0]["id"]).stdout


@pytest.fixture
def games_rated(arena):
    def games_rated(source, **settings):
        return arena.run("random", "greedy", game=arena.write("my game.py", source), deals=3, **settings).games

    return games_rated


@pytest.mark.slow
def test_a_changed_file_is_rated_apart_only_if_it_plays_differently(arena, games_rated):
    assert [games_rated(GAME), games_rated(GAME + "# A comment.\n")] == [6, 12]
    assert games_rated(changed('"most", 3', '"most", 4'), same_rules=True) == 6
    assert games_rated(changed("10 +", "20 +")) == 6 and "To rate them together: same_rules(2)" in arena.notes[0]
    assert games_rated(GAME) == 18
    assert "Replayed 30 games: every record matches" in arena("replay", "--verify").stdout


@pytest.mark.slow
def test_a_command_that_forgets_the_game_is_warned(arena, games_rated):
    games_rated(GAME)
    warning = "the default ruleset (cover-your-assets, 4 players), but the league last played stones"
    arena.bot("bad.py", "pass")
    for command in ("check bad.py", "compare random greedy --deals 1", "run random greedy --deals 1"):
        assert warning in arena(*command.split(), code=None).stderr


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("catalogue = [{'kind': 'take'}]", "write @classmethod, and def catalogue(cls, players, options)."),
        ("pure_luck = False", "def pure_luck(cls, players, options)"),
        ("def check_options(self, options): pass", "def check_options(cls, players, options, given)"),
        ("def describe(self, action): pass", "write def describe(self, seat, action)."),
    ],
)
def test_check_game_says_how_a_method_is_declared(arena, line, told):
    assert told in arena("check-game", arena.write("stones.py", f"{GAME}\n    {line}\n"), code=1).stdout


@pytest.mark.slow
def test_an_installed_package_adds_a_game(arena):
    project = tomllib.loads(dict(code_blocks(section("reference/games.md", "Installing a game as a package")))["toml"])[
        "project"
    ]
    ((group, points),) = project["entry-points"].items()
    arena.write("packages/stones.py", GAME)
    arena.write("packages/stones-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: stones\nVersion: 1\n")
    arena.write("packages/stones-1.dist-info/entry_points.txt", f"[{group}]\nstones = {points['stones']}\n")
    arena.environment["PYTHONPATH"] = str(arena.folder / "packages")
    arena.process("run", "--game", "stones", "random", "greedy", "--deals", 3, "--jobs", 1)
    assert [(row["games"], row["faults"]) for row in arena.standings().values()] == [(6, 0)] * 2

    # An upgrade changes a default. The new games are rated apart, and the old ones replay as they were played.
    arena.write("packages/stones.py", changed('"most", 3', '"most", 9') + "# Upgraded.\n")
    heading = arena.process("run", "--game", "stones", "random", "greedy", "--deals", 2, "--jobs", 1).stdout
    assert re.match(r"stones, 2 players, edition 2: 4 rated games in 1 tournament", heading)
    assert arena.process("replay", "--verify").stdout == "Replayed 10 games: every record matches the rules.\n"
    assert "take 4" not in arena.process("games", "--turns", "--tournament", 1).stdout


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("self.winner = seat", "self.winner = 1 // 0", "ZeroDivisionError"),
        (SCORES, "return [float('nan'), 0]", "scores"),
        (SCORES, "return [1]", "scores"),
        (SCORES, SCORES + "\n\n    def ranks(self):\n        return [0, 1]", "ranks"),
        ('f"take {count}" for', "count for", "`legal` must give strings"),
        ("self.winner = seat", "raise SystemExit", "SystemExit"),
        ("self.winner = seat", "open('/nowhere/at all')", "FileNotFoundError"),
        ("self.winner = None", "self.winner = self.scores = None", "not callable"),
        ("def view(self, seat)", "def view(self)", "takes 1 positional argument"),
        ('{"heap": self.heap}', '{"heap": object()}', "cannot be sent"),
        (SCORES, SCORES + "\n\n    def stats(self):\n        return {1: 2}", "`stats` cannot be sent"),
        ("[self.mover] if", "[0, 0] if", "each seat once"),
        ("[self.mover] if", "[7] if", "`acting` must return seats"),
        ('[f"take {count}" for count in range(1, most + 1)]', '{"take 1"}', "`legal` must return a list"),
    ],
    ids=lambda text: text[-20:],
)
@pytest.mark.slow
def test_a_broken_game_is_a_failure_of_the_harness_and_nobody_s_fault(arena, old, new, told):
    with pytest.raises(HarnessError, match=r"^the game.*no bot is charged") as failure:
        arena.run("random", "greedy", game=arena.write("stones.py", changed(old, new)), deals=3)
    assert told in str(failure.value)
    assert arena.games() == []


def test_check_game_names_the_line_and_keeps_prints_out_of_its_result(arena):
    arena.write("stones.py", changed("self.winner = seat", "print('noise'); self.winner = [0, 1][seat]"))
    said = arena("check-game", "stones.py", code=1).stdout
    assert "stones, 4 players: 1 problem." in said
    assert re.search(r"stones.py, line \d+, in apply: IndexError", said)
    assert "noise" not in said.splitlines()
    assert said.endswith("stones failed the check.\n")


def test_check_game_takes_a_ruleset_and_refuses_a_wrong_one(arena):
    arena.write("stones.py", GAME)
    said = arena("check-game", "stones.py", "--players", 3, "--set", "most=5", "--games", 1).stdout
    assert said == "stones, 3 players, most=5: no problem in 1 random game.\nstones passed the check.\n"
    assert 'Did you mean "most"?' in arena.refuses("check-game", "stones.py", "--set", "mots=5")
