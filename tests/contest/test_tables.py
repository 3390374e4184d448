"""Tests of which games are rated together, and of which standings table a final belongs to."""

from collections import Counter

import pytest

from tests.support.games import THROW, throwers

GAME = {"game": "throw.py"}
REVERSED = THROW.replace("die + effort", "die - effort")


@pytest.fixture
def bots(arena):
    return throwers(arena, 2, 7)


def test_nights_with_different_clocks_are_rated_apart(arena, bots):
    arena.bot("thinker.py", "time.sleep(0.03)\nreturn turn.legal[9]", "import time")
    tight = arena.run("thinker.py", "e2.py", deals=8, move_time=0.002, **GAME)
    assert tight.rows[0].bot == "e2"
    real = arena.run("thinker.py", "e2.py", deals=4, **GAME)
    assert real.tournaments == [2] and real.rows[0].bot == "thinker" and "the clock has changed" in arena.notes[0]
    assert arena.api.standings().rows == real.rows and arena.api.standings(move_time=0.002).tournaments == [1]


def test_same_rules_joins_two_tables_and_can_be_undone(arena, bots):
    arena.run(*bots, deals=3, bank=1, **GAME)
    assert arena.run(*bots, deals=3, same_rules=True, **GAME).tournaments == [1, 2]
    assert "same_rules(1, undo=True)" in arena.notes[0] and "with a bank of 1 s" in arena.api.standings().caveats[0]
    assert arena.run(*bots, deals=3, **GAME).games == 18
    assert "now rated apart" in arena("league", "same-rules", 1, "--undo").stdout
    assert (arena.api.standings().tournaments, arena.api.standings(bank=1).tournaments) == ([2, 3], [1])
    assert arena("league", "same-rules", 1, "--format", "json").stdout == '{"changed": true}\n'
    assert arena.api.standings().games == 18 and not arena.api.same_rules(1)
    assert arena.api.same_rules(3, undo=True) and arena.api.standings().games == 12

    arena.run(*bots, deals=1, players=3, **GAME)
    assert "can be joined only if" in arena.refuses("league", "same-rules", 1)


@pytest.mark.slow
@pytest.mark.parametrize("join_first", [False, True])
def test_joined_tables_count_a_seeded_deal_once_as_it_was_last_played(arena, bots, join_first):
    arena.write("throw.py", REVERSED)
    arena.run(*bots, deals=5, seed="s", **GAME)
    arena.write("throw.py", THROW)
    arena.run(*bots, deals=3, seed="s", same_rules=join_first, **GAME)
    arena.api.same_rules(1)
    table, games = arena.api.standings(), arena.games()
    assert (table.games, [row.games for row in table.rows]) == (10, [10, 10])
    assert "Games of tournament 1 were played again later" in " ".join(table.details)
    assert any("tournament 1 had another edition of the game's rules" in one for one in table.caveats)
    assert Counter(game["tournament"] for game in games if game["rated"]) == {1: 4, 2: 6}
    scores = [game["scores"][game["bots"].index("e7")] for game in games if game["rated"]]
    assert arena.standings()["e7"]["mean_score"] == pytest.approx(sum(scores) / 10)
    assert arena.api.standings(tournament=1).games == 10 and all(game["rated"] for game in arena.games(tournament=1))

    assert arena.run(*bots, deals=5, seed="s", **GAME).games == 10
    assert not any(game["rated"] for game in arena.games() if game["tournament"] == 1)
    assert not any("joined" in one for one in arena.api.standings().caveats)
    assert "10 rated games" in arena.api.publish(arena.folder / "site").index.read_text()
    arena.api.void(2)
    assert Counter(game["tournament"] for game in arena.games() if game["rated"]) == {1: 6, 3: 4}
    assert arena.api.standings().games == 10


def test_a_seeded_run_counts_although_a_joined_table_has_replaced_its_earlier_games(arena, bots):
    arena.contest(deals=3, **GAME)
    arena.run(*bots, seed="s")
    assert arena.run(*bots, seed="s", move_time=2, same_rules=True).games == 6
    assert arena.run(*bots, seed="s").games == 12 and len(arena.games(tournament=3)) == 6
    assert arena.run(*bots, seed="s").games == 12 and not arena.games(tournament=4)


def test_each_heading_gives_the_clock_of_its_games_or_warns(arena, bots):
    arena.contest(deals=2, **GAME)
    arena.run(*bots)
    arena.contest(move_time=0.5, same_rules=True)
    table = arena.api.standings()
    assert "move time 0.5 s" in table.title and "tournament 1 had a move time of 1 s" in table.caveats[0]
    assert arena.api.standings(tournament=1).title == "throw, 2 players"
    arena.api.publish(arena.folder / "site")
    assert (
        "0.5 s" not in (arena.folder / "site/tournaments/1.html").read_text().partition("<dl")[0].partition("<main")[2]
    )

    assert "table of their own" not in arena("contest", "--move-time", 1).stdout
    table = arena.api.standings()
    assert (table.title, arena.contest().ruleset, table.games) == ("throw, 2 players", "throw, 2 players", 4)
    assert not any("joined" in one for one in table.caveats)
    assert arena.run(*bots, move_time=0.5).tournaments == [1, 2]
    assert any(note.startswith("Tournament 2: throw, 2 players, move time 0.5 s;") for note in arena.notes)


def test_the_printed_undo_command_undoes_the_latest_join(arena, bots):
    arena.contest(deals=2, **GAME)
    arena.run(*bots)
    arena.run(*bots, move_time=3, same_rules=True)
    undo = arena("contest", "--move-time", 5, "--same-rules").stdout.partition("To undo that: arena ")[2]
    assert arena.run(*bots).tournaments == [1, 2, 3]
    arena(*undo.split())
    assert (arena.api.standings().tournaments, arena.api.standings(move_time=1).tournaments) == ([3], [1, 2])


def test_the_contest_can_keep_its_season_when_its_clock_changes(arena, bots):
    arena.run(*bots, deals=3, **GAME)
    arena("contest", "--move-time", 2, "--same-rules")
    assert arena.run(*bots, deals=3).games == arena.api.standings().games == 12
    assert "arena league same-rules 2" in arena("contest", "--move-time", 3).stdout


def test_same_rules_joins_a_run_with_another_clock_to_the_contest_and_leaves_the_contests_clock(arena, bots):
    arena.contest(deals=3, **GAME)
    arena.run(*bots)
    assert arena.run(*bots, move_time=2, same_rules=True).tournaments == arena.api.standings().tournaments == [1, 2]
    assert "same_rules(2, undo=True)" in arena.notes[0] and arena.api.contest().settings["move-time"].value == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("self.efforts.append(int(action))", "self.efforts.append(int(action))  # A comment.", True),
        ("return {}", "return {'hint': 1}", True),
        ("die + effort", "die - effort", False),
        ("range(10)", "range(11)", False),
        ("range(10)", "range(3)", False),
        ('name = "throw"', 'name = "throw"; version = 2', False),
    ],
)
def test_a_changed_file_is_judged_by_replaying_its_games(arena, bots, old, new, is_same):
    arena.run("e2.py", "random", deals=10, **GAME)
    arena.write("throw.py", THROW.replace(old, new))
    assert arena.run("e2.py", "random", deals=1, **GAME).tournaments == ([1, 2] if is_same else [2])
    assert "every record matches" in arena("replay", "--verify").stdout


def test_a_fix_that_hides_something_from_the_view_changes_the_rules(arena, bots):
    arena.write("throw.py", THROW.replace("return {}", "return {'dice': self.dice}"))
    arena.run(*bots, deals=2, **GAME)
    arena.write("throw.py", THROW)
    assert arena.run(*bots, deals=2, **GAME).tournaments == [2]


@pytest.mark.slow
@pytest.mark.parametrize("game", ["throw", "wrapper.py"])
def test_a_correction_to_an_installed_game_or_an_imported_module_starts_the_contest_afresh(arena, bots, game):
    arena.write("packages/throwing.py", REVERSED)
    arena.write("packages/throw-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: throw\nVersion: 1\n")
    arena.write("packages/throw-1.dist-info/entry_points.txt", "[arena.games]\nthrow = throwing:Throw\n")
    arena.write("wrapper.py", "import throwing\nclass Wrapped(throwing.Throw):\n    name = 'wrapped'\n")
    arena.environment |= {"PYTHONPATH": str(arena.folder / "packages"), "PYTHONDONTWRITEBYTECODE": "1"}
    arena.process("contest", "--game", game, "--deals", 10, "--jobs", 1)
    arena.process("run", *bots)
    assert arena.api.standings().rows[0].bot == "e2"
    arena.write("packages/throwing.py", THROW)
    assert (
        "this final has different rules from the earlier tournaments" in arena.process("run", *bots, "--final").stderr
    )
    assert (arena.api.standings().tournaments, arena.api.standings().final.tournaments) == ([1], [2])
    assert "the game's rules have changed" in arena.process("run", *bots).stderr
    assert (arena.api.standings().rows[0].bot, arena.api.standings().tournaments) == ("e7", [3])


@pytest.mark.slow
def test_finals_for_two_and_for_four_each_stay_with_their_season(arena, bots):
    for more in {"players": 2}, {"players": 4}, {"players": 2, "final": True, "bank": 9}, {"players": 4, "final": True}:
        arena.run(*bots, deals=2, **GAME, **more)
    assert [arena.api.standings(players=players).final.tournaments for players in (2, 4)] == [[3], [4]]


@pytest.mark.slow
def test_a_final_under_rules_of_its_own_belongs_to_the_contest_whatever_is_played_later(arena, bots):
    arena.contest(players=4, deals=2, **GAME)
    arena.run(*bots)
    arena.run(*bots, players=2, final=True)
    arena.run(*bots, players=2)
    assert arena.api.standings().final.tournaments == [2] and arena.api.standings(players=2).final is None
    arena.run(*bots, players=2, final=True)
    assert "is listed with the earlier games that have its rules" in arena.notes[0]
    assert arena.api.standings().final.tournaments == [2]


def test_a_voided_tournament_with_openings_is_not_chosen(arena, bots):
    for more in {}, {"openings": 1}, {"players": 3}:
        arena.run(*bots, deals=2, **GAME, **more)
    arena.api.void(2)
    assert arena.api.standings(players=2).tournaments == [1]


@pytest.mark.parametrize(("limit", "games"), [({"move_time": 2}, 6), ({"memory": "1GB"}, 12)])
def test_a_seeded_rerun_with_other_limits_is_kept(arena, bots, limit, games):
    arena.run(*bots, deals=3, seed="s", **GAME)
    assert arena.run(*bots, deals=3, seed="s", **limit, **GAME).games == games
    assert len(arena.games(tournament=2)) == 6


def test_a_contest_with_no_games_yet_is_not_taken_over_by_another_file(arena, bots):
    arena.contest(deals=2, **GAME)
    arena.run(*bots, game=arena.write("reversed.py", REVERSED))
    assert "has no games yet" in arena.refuses("standings")
    arena.run(*bots, game=arena.write("commented.py", THROW + "# A comment.\n"))
    assert arena.run(*bots).tournaments == arena.api.standings().tournaments == [2, 3]


@pytest.mark.slow
@pytest.mark.parametrize("command", ["contest --move-time 4", "run cup.toml e2.py e7.py"])
def test_same_rules_joins_the_season_and_no_stray_run_however_often_it_is_given(arena, bots, command):
    cup = 'game = "throw.py"\ndeals = 2\njobs = 1\n'
    for clock in 9, 1:
        arena("contest", arena.write("cup.toml", cup + f"move-time = {clock}\n"))
        arena.run(*bots)
    arena.run(*bots, move_time=3)
    arena.write("cup.toml", cup + "move-time = 4\n")
    for _ in range(2):
        arena(*command.split(), "--same-rules")
        assert [number for number in arena.api.standings().tournaments if number <= 3] == [2]
