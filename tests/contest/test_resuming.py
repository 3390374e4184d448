"""A command resumes a tournament if it resolves to the same settings."""

import shutil

import pytest

from tests.support.games import THROW, throwers

FLAGS = {"game": "throw.py", "deals": 30, "move_time": "1h", "allow": ["e7=network", "e7=processes"]}


@pytest.fixture(scope="module")
def interrupted(module_arena):
    arena, (gate, wait) = module_arena, module_arena.gate()
    throwers(arena, 7)
    arena.bot("held.py", f"if next(turns) > 2:\n    {wait}\nreturn turn.legal[2]", "turns = iter(range(9999))")
    arena.run_until(lambda games: games, "held.py", "e7.py", **FLAGS)
    gate.unlink()
    shutil.move(arena.league, arena.folder / "interrupted")
    return arena


@pytest.fixture
def league(interrupted):
    shutil.rmtree(interrupted.league, ignore_errors=True)
    shutil.copytree(interrupted.folder / "interrupted", interrupted.league)
    throwers(interrupted)
    return interrupted


@pytest.mark.parametrize(
    "spelling",
    [
        {"pairing": "Round Robin", "players": 2, "openings": 0, "options": {"die": 6}, "final": False},
        {"move_time": 3600, "bank": "5h", "memory": "0.5GB", "start_time": "10s", "sandbox": True, "jobs": 2},
        {"allow": {"e7.py": ["processes", "network"]}, "game": "./throw.py", "also": "held.py"},
    ],
)
def test_another_spelling_resumes(league, spelling):
    assert league.run("./e7.py" if "bank" in spelling else "e7.py", "held.py", **FLAGS | spelling).games == 60
    assert league.api.standings().tournaments == [1] and "Resuming" in " ".join(league.notes)


def test_the_contest_resumes_what_flags_began(league):
    league.contest(**FLAGS)
    assert league.run("held.py", "e7.py").tournaments == [1]


def test_other_settings_start_a_new_tournament_and_say_why(league):
    assert league.run("held.py", "e7.py", **FLAGS | {"deals": 2}).tournaments == [1, 2]
    assert "does not resume it, because these differ: deals." in league.notes[0]


def test_after_a_fix_to_the_games_file_the_old_rules_are_not_resumed(league):
    league.write("throw.py", THROW.replace("die + effort", "die - effort"))
    table = league.run("held.py", "e7.py", **FLAGS)
    assert (table.tournaments, table.rows[0].bot) == ([2], "held") and "differ: game's rules" in league.notes[0]


def test_a_change_that_keeps_the_rules_is_resumed_with_the_new_file(league):
    league.write("throw.py", THROW + "    def stats(self): return {'mended': 1}\n")
    assert league.run("held.py", "e7.py", **FLAGS).tournaments == [1]
    assert "the new file is used" in league.notes[0] and league.games()[-1]["stats"] == {"mended": 1}


def test_a_final_that_is_abandoned_is_no_result(league):
    gate = league.folder / league.write("gate", "")
    league.run_until(lambda games: games, "held.py", "e7.py", final=True, **FLAGS)
    gate.unlink()
    league.run("held.py", "e7.py", final=True, new=True, **FLAGS)
    league.api.void(3)
    assert "no result" in league.api.standings().final.caveats[0]
