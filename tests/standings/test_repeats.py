"""Tables that repeat the same few games, and random openings."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from arena.league.schema import STEPS, checksum
from tests.support.games import COIN

GAME = "openspiel:tic_tac_toe"


def warnings(standings):
    return [caveat for caveat in standings.caveats if "repeated move for move" in caveat]


@pytest.fixture(scope="module")
def contest(module_arena):
    bots = [
        module_arena.bot(f"{name}.py", f"return turn.legal[{place}]", play="games=32")
        for name, place in [("left", 0), ("mid", "len(turn.legal) // 2")]
    ]
    module_arena.tables = [module_arena.run(*bots, game=GAME, deals=60, openings=n, seed="s") for n in (0, 1, 4)]
    return module_arena


def test_two_games_played_over_and_over_are_named_with_the_remedy(contest):
    plain, few, many = contest.tables
    (warning,) = warnings(plain)
    assert "the 120 games of left and mid are 2 different games" in warning and "openings=2" in warning
    assert "are 18 different games" in warnings(few)[0]
    assert (warnings(many), many.games, many.title) == ([], 120, f"{GAME}, 2 players, openings of 4")
    assert "--openings 2" in contest("standings", "--tournament", 1).stdout


def test_the_standings_choose_a_ruleset_by_its_openings(contest):
    assert [contest.api.standings(openings=n).tournaments for n in (0, 1, None)] == [[1], [2], [3]]
    assert re.search(r"The league has: .*openings of 1; .*openings of 4", contest.refuses("standings", "--openings", 2))
    assert "Leave out" in contest.refuses("games", "--openings", 0, "--tournament", 3)


def test_an_opening_is_no_bot_s_and_is_the_same_in_each_rotation(contest):
    openings = {}
    for game in contest.games():
        turns = list(contest.api.turns(game["id"]))
        assert [turn.bot is None for turn in turns] == [True] * 4 + [False] * (len(turns) - 4)
        openings.setdefault(game["deal"], set()).add(tuple(turn.action for turn in turns[:4]))
    assert {len(one) for one in openings.values()} == {1} and len(set.union(*openings.values())) > 50
    assert contest("replay", game["id"]).stdout.count("[random opening]") == 4
    assert "every record matches" in contest("replay", "--verify").stdout
    script = f"{game['bots'][0]}.py"
    assert "none of its choices differs" in contest("replay", game["id"], "--seat", 0, "--bot", script).stdout


def test_compare_has_openings_too(contest):
    plain, varied = (
        json.loads(contest("compare", "left.py", "mid.py", "--game", GAME, "--format", "json", *flags).stdout)
        for flags in (["--jobs", 1], ["--jobs", 1, "--openings", 4, "--deals", 20, "--seed", "s"])
    )
    assert abs(varied["elo"]) < 200 < plain["elo"]
    assert (plain["repeats"], varied["repeats"]) == (True, False)


def test_openings_that_end_the_game_are_refused(arena):
    assert "over before a bot had a turn" in arena.refuses("run", "random", "greedy", "--game", GAME, "--openings", 9)


def test_bots_that_play_at_random_repeat_games_too_and_that_is_fair(arena):
    game, bots = arena.write("coin.py", COIN), [arena.bot(f"{n}.py", f"return '{n}'") for n in ("heads", "tails")]
    (warning,) = warnings(arena.run(*bots, "random", game=game, deals=40, seed="s"))
    assert "the 80 games of heads and tails are 4 different games." in warning and "random" not in warning


def test_the_migration_notes_the_moves_of_earlier_games():
    with closing(sqlite3.connect(":memory:")) as db:
        db.create_function("checksum", 2, checksum)
        db.executescript(STEPS[0])
        for deal, moves in enumerate([(b"ab", b"cd"), (b"ab", b"cd"), (b"cd", b"ab")]):
            db.execute("INSERT INTO deals VALUES (?, 1, 1, 0, 0, 0, ?, '', '', 3, 1, '')", (deal, deal))
            db.executemany(f"INSERT INTO games VALUES (NULL, {deal}, ?, 1, 1, ?, NULL, NULL)", enumerate(moves))
        db.executescript(STEPS[1])
        first, same, other = (plays for (plays,) in db.execute("SELECT plays FROM deals"))
    assert first == same == checksum(0, b"ab") + checksum(1, b"cd") != other
