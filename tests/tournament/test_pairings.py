"""Tests of each pairing, with real bots whose order of strength is known."""

import json
import random
import signal
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from arena.league.tournaments import StoredTournament
from tests.support.games import THROW, enter_unchecked, throwers
from tests.support.marks import KILLS

PAIRINGS = {
    "gauntlet": {"pairing": "gauntlet"},
    "ladder": {"pairing": "ladder", "podium": 3},
    "knockout": {"pairing": "knockout"},
    "swiss": {"pairing": "swiss", "rounds": 3},
}
TABLES = {"three": {"players": 3}, "teams": {"players": 4, "options": {"teams": True}}}


def essence(games):
    return sorted((game["deal"], game["bots"], game["scores"]) for game in games)


@pytest.mark.slow
@pytest.mark.parametrize("table", ["three", "teams", "alone"])
@pytest.mark.parametrize("pairing", PAIRINGS)
def test_each_finds_the_known_order(arena, pairing, table):
    bots = throwers(arena, 3, 1, 4, 2)
    settings = {"game": "throw.py", "seed": "s", **TABLES.get(table, {"players": 1})}
    if pairing == "knockout":  # Only a seeded knockout can get the lower places right.
        arena.run(*bots, deals=6, **settings)
    standings = arena.run(*bots, deals=40, final=pairing == "knockout", **PAIRINGS[pairing], **settings)
    order = [row.bot for row in standings.rows]
    assert order[:2] == ["e4", "e3"] and (order[2:] == ["e2", "e1"] or standings.rows[2].rank == standings.rows[3].rank)
    games = arena.games()
    if pairing == "gauntlet" and table != "alone":
        assert all("e3" in game["bots"] for game in games)
    if pairing == "ladder":
        assert "The first 3 places are settled." in arena.notes
    if table == "teams":
        assert all(game["bots"][:2] == game["bots"][2:] for game in games)


def test_by_score_a_ladder_gives_all_the_same_opponents(arena):
    bots = throwers(arena, 1, 2, 3)
    arena.write("throw.py", THROW.replace("teams=teams", "rank_by='score'"))
    standings = arena.run(*bots, game="throw.py", pairing="ladder", podium=1, deals=1000)
    assert [row.bot for row in standings.rows] == ["e3", "e2", "e1"] and standings.games < 1000
    assert max(row.games for row in standings.rows) <= 2 + min(row.games for row in standings.rows)
    assert not standings.caveats


@pytest.mark.slow
@pytest.mark.parametrize("pairing", PAIRINGS)
def test_kills_leave_exactly_the_games_of_an_unbroken_run(arena, pairing):
    """Make one bot hang after a few games until the kills are done, so that the tournament outlasts them all."""
    gate, waiting = arena.gate()
    bots = throwers(arena, 1, 2, 3, 4)
    body = f"turns.append(1)\nif len(turns) > 4:\n    {waiting}\nreturn turn.legal[5]"
    command = "run", arena.bot("best.py", body, "turns = []"), *bots, "--game", "throw.py", "--set", "die=50"
    command += "--pairing", pairing, "--deals", str(8 * KILLS), "--seed", "s", "--move-time", "1h", "--jobs", "1"
    gate.unlink()
    arena(*command, "--league", "unbroken")
    gate.touch()
    rng, counts = random.Random(pairing), [0]
    for _ in range(KILLS):
        run = arena.start(*command)
        arena.wait_until(lambda: (arena.league / "run.lock").exists() and len(recorded(arena)) > counts[-1])
        arena.wait_until(lambda: rng.random() < 0.3)
        run.kill()
        assert run.wait() == -signal.SIGKILL
        counts.append(len(recorded(arena)))
    gate.unlink()
    assert "Resuming" in arena(*command).stderr
    games = essence(arena.games())
    assert games == essence(arena.games("unbroken")) and len(games) > counts[-1]
    assert len({repr(game[:2]) for game in games}) == len(games) == arena.api.standings().games
    with closing(sqlite3.connect(arena.league / "league.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert "every record matches" in arena("replay", "--verify").stdout


def recorded(arena):
    with closing(sqlite3.connect(arena.league / "league.sqlite")) as db:
        return db.execute("SELECT id FROM games").fetchall()


@pytest.fixture(scope="module")
def played_league(module_arena):
    """Return a league with six submitted bots, and one tournament in which a guest bot beat them all.

    One competitor owns the best two submitted bots.
    """
    for script, competitor in zip(throwers(module_arena, *range(6)), ["a", "b", "c", "d", "e", "e"], strict=True):
        enter_unchecked(module_arena, script, competitor)
    module_arena.run(also=throwers(module_arena, 9), game="throw.py", deals=30, seed="s")
    return module_arena


@pytest.fixture
def copy(played_league, arena):
    played_league.api.backup(arena.league)
    throwers(arena, 0, 7)
    return arena


def test_a_final_stands_apart_and_is_shown_first(copy):
    before = copy.api.standings()
    final = copy.run(game="throw.py", top=3, also="e7.py", final=True, deals=10, seed="s")
    assert [row.bot for row in final.rows] == ["e7", "e5", "e4", "e3"] and final.tournaments == [2]
    # e5 does not meet e4. No game is dropped for having the same seed as the earlier tournament.
    assert final.games == 5 * 2 * 10
    after = copy.api.standings()
    assert (after.rows, after.tournaments, after.final.rows) == (before.rows, [1], final.rows)
    assert copy("standings").stdout.startswith("The final (tournament 2)")
    assert json.loads(copy("standings", "--format", "json").stdout)["final"]["games"] == 100

    copy.run(game="throw.py", players=3, top=4, final=True, deals=1)
    assert "comes from the standings of" in copy.notes[0]
    latest = copy.api.standings()
    assert (latest.rows, latest.final.tournaments) == (before.rows, [3])
    assert "It replaces that of tournament 2." in latest.details[-1]


def test_a_knockout_is_seeded_and_prints_its_bracket(copy):
    printed = copy(
        "run", "--game", "throw.py", "--pairing", "Knock-out", "--deals", 20, "--jobs", 1, "--seed", "s"
    ).stdout
    assert all(words in printed for words in ("bye", "goes on", "gives way", "A tie goes to"))
    assert copy.api.standings().tournaments == [1, 2]
    own = copy.api.standings(tournament=2)
    assert [table.bots for table in own.bracket if table.round == 1] == [["e5"], ["e4"], ["e3", "e0"], ["e2", "e1"]]
    assert [(row.rank, row.bot) for row in own.rows[:2]] == [(1, "e5"), (2, "e4")]
    assert [row.rank for row in own.rows] == [1, 2, 3, 3, 5, 5]
    copy.api.disqualify("e5")
    assert "e5 (disqualified)" in copy("standings", "--tournament", 2).stdout
    assert [(row.rank, row.bot) for row in copy.api.standings(tournament=2).rows[::5]] == [(1, "e4"), (None, "e5")]


def test_a_knockout_that_is_cut_short_has_no_winner_and_goes_on_without_a_disqualified_bot(copy):
    gate, waiting = copy.gate()
    copy.bot("held.py", f"if next(turns) > 2:\n    {waiting}\nreturn turn.legal[3]", "turns = iter(range(9999))")
    enter_unchecked(copy, "held.py", "d", name="e3")
    settings = {"game": "throw.py", "pairing": "knockout", "top": 3, "final": True, "deals": 30, "move_time": "1h"}
    copy.run_until(lambda games: games > 0, **settings)
    gate.unlink()
    unfinished = copy.api.standings().final
    assert {row.rank for row in unfinished.rows} == {None} and "has no winner" in unfinished.caveats[0]
    copy.api.disqualify("e3")
    ranks = {row.bot: row.rank for row in copy.run(**settings).rows}
    assert ranks == {"e5": 1, "e4": 2, "e3": None}


def test_a_lone_challenger_meets_the_submitted_bots(copy):
    copy.run("e7.py", game="throw.py", pairing="gauntlet", top=2, deals=3)
    assert Counter(bot for game in copy.games(tournament=2) for bot in game["bots"]) == {"e7": 12, "e5": 6, "e4": 6}
    assert not any("uneven" in note for note in copy.notes)
    rows = copy.run("e0=e7.py", game="throw.py", pairing="gauntlet", deals=1).rows
    assert [(row.bot, row.games) for row in rows if row.status == "trial"] == [("e0", 10)]


def test_a_files_paths_start_from_its_folder_and_a_flag_adds_to_them(copy):
    copy.write("cup/night.toml", 'game = "../throw.py"\nalso = ["../e7.py"]\ntop = 1\ndeals = 1')
    copy.run("cup/night.toml", also=["zero=e0.py"])
    assert {bot for game in copy.games(tournament=2) for bot in game["bots"]} == {"e5", "e7", "zero"}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--top 7", "--top 7 is too many: the standings rank only 6 bots in this field. Give --top 6 or fewer"),
        ("--top 1", "Raise --top."),
        ("--top 2", "would seat two bots of one competitor"),
        ("--top 2 --pairing ladder", "would seat two bots of one competitor"),
        ("--top 2 --game cover-cover", "cover-cover has no games. Give the game or the tournament file of throw"),
        ("--pairing dutch", "takes one of round-robin, gauntlet, ladder, knockout, swiss"),
        ("--rounds 3", "Add --pairing swiss"),
        ("--podium 3", "Add --pairing ladder"),
        ("--pairing ladder --podium 7", "more than the field's 6 bots"),
        ("--challenger e1", "Add --pairing gauntlet"),
        ("--pairing gauntlet", "needs a challenger"),
        ("e1 e2 --pairing gauntlet --challenger e1 --challenger e2", "every bot is a challenger"),
        ("--also e0.py", 'two bots are called "e0"'),
        ("--also nobody", "unknown bot"),
    ],
)
def test_bad_input(copy, flags, words):
    assert words in copy.refuses("run", "--game", "throw.py", *flags.split())
    assert copy.api.standings().tournaments == [1]


def test_there_is_a_file_for_each_pairing():
    texts = [path.read_text() for path in (Path(__file__).parents[2] / "tournaments").glob("*.toml")]
    assert all(any(f'pairing = "{name}"' in text for text in texts) for name in PAIRINGS)


def test_a_knockout_shares_its_time_among_its_rounds(copy, monkeypatch):
    """Fake the share of the time that has passed, because a real deadline would race the test."""
    monkeypatch.setattr(StoredTournament, "time_gone", lambda _: 0.99)
    final = copy.run(game="throw.py", pairing="knockout", final=True, deals=10**6, duration="1h", also="e7.py")
    assert [row.rank for row in final.rows[:2]] == [1, 2] and final.games < 10**4
    assert sum("fewer deals than were asked for" in note for note in copy.notes) == 1


@pytest.mark.slow
def test_only_a_final_with_a_result_gives_ranks_and_they_are_among_competitors(copy):
    def final_ranks():
        sheet = copy.api.standings(by="competitor")
        return {row.competitor: row.final_rank for row in sheet.rows if row.final_rank}, sheet

    copy.run_until(lambda games: games > 20, game="throw.py", top=4, final=True, deals=10**6)
    ranks, sheet = final_ranks()
    assert not ranks and "has not been played to its end" in sheet.caveats[0]
    copy.run("e1", "e3", "e5=e7.py", game="throw.py", final=True, deals=20, seed="s")
    copy.run_until(lambda games: games > 20, game="throw.py", top=3, final=True, deals=10**6)
    ranks, sheet = final_ranks()
    assert ranks == {"d": 1, "b": 2} and "tournament 4 has no result" in sheet.notes[-1]
