"""Tables that repeat the same few games, and random openings."""

import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from arena.league.schema import STEPS, checksum
from arena.ratings import Results, rate_players
from arena.standings.repeats import Checksums, find_repeats
from tests.support.games import COIN, PICK

GAME = "openspiel:tic_tac_toe"


def repeat_notes(standings):
    return [note for note in standings.notes if "repeated move for move" in note]


@pytest.fixture(scope="module")
def contest(module_arena):
    bots = [
        module_arena.bot(f"{name}.py", f"return turn.legal[{place}]", play="games=32")
        for name, place in [("left", 0), ("mid", "len(turn.legal) // 2")]
    ]
    module_arena.tables = [module_arena.run(*bots, game=GAME, deals=60, openings=n, seed="s") for n in (0, 1, 4)]
    return module_arena


def test_two_games_played_over_and_over_count_once_and_are_stopped(contest):
    plain, few, many = contest.tables
    (note,) = repeat_notes(plain)
    assert "the 60 games of left against mid count as 2." in note and "openings=2" in note and plain.caveats == []
    assert [(row.best_rank, row.worst_rank, row.high - row.low > 400) for row in plain.rows] == [(1, 2, True)] * 2
    assert "count as 18." in repeat_notes(few)[0]
    assert (repeat_notes(many), many.games, many.title) == ([], 120, f"{GAME}, 2 players, openings of 4")
    assert "--openings 2" in contest("standings", "--tournament", 1).stdout
    assert [row.beats for row in contest.api.standings(tournament=1, beats="mid").rows if row.beats] == ["undecided"]


@pytest.mark.slow
@pytest.mark.parametrize("flags", [("--for", "1h"), ("--for", "1h", "--pairing", "ladder")])
def test_a_night_of_repeats_ends_long_before_its_deadline(arena, flags):
    bots = [
        arena.bot(f"b{place}.py", f"return turn.legal[{place} % len(turn.legal)]", play="games=32")
        for place in range(3)
    ]
    done = arena("run", *bots, "--game", GAME, "--jobs", 1, *flags)
    assert 180 <= arena.api.standings().games <= 500 and "Warning" not in done.stderr


@pytest.mark.slow
def test_luck_that_changes_nothing_is_no_evidence(arena):
    game = arena.write(
        "coin.py", COIN.replace('("heads", "tails")[self.luck.below(2)]', "self.luck.below(10**9) and 'tails'")
    )
    bots = [
        arena.bot(f"{name}.py", f"return '{name}' if len(turn.legal) > 1 else 'walk'") for name in ("heads", "tails")
    ]
    standings = arena.run(*bots, game=game, options={"walk": 4}, deals=100)
    assert standings.games == 60 and standings.rows[0].level_with_next


@pytest.mark.slow
def test_bots_that_play_at_random_in_a_game_without_luck_are_told_apart(arena):
    game = arena.write("coin.py", COIN.replace("self.luck.below(2)", "0"))
    bots = [
        arena.bot(f"{name}.py", f"return 'heads' if turn.rng.random() < {odds} else 'tails'", play="games=32")
        for name, odds in [("sharp", 0.9), ("dull", 0.7)]
    ]
    standings = arena.run(*bots, game=game, deals=100, seed="s")
    assert (standings.games, standings.rows[0].bot, standings.rows[0].worst_rank) == (200, "sharp", 1)
    result = arena.compare(*bots, game=game, seed="s")
    assert (result.verdict, result.repeats, repeat_notes(standings)) == ("stronger", False, [])


def repeats_of(starts, moves, scores, cautiously=False):
    return find_repeats(
        Checksums(np.zeros(len(starts), int), *map(np.array, (starts, moves, scores))), True, cautiously
    )


def test_a_toss_for_who_starts_makes_two_deals_however_it_is_drawn():
    tosses = [start % 2 for start in range(200)]
    assert repeats_of(range(200), tosses, tosses).evidence.sum() == pytest.approx(2)
    assert repeats_of(range(200), [0] * 200, tosses).evidence.sum() == 200  # Here randomness decides the game.


def test_one_early_exception_does_not_make_the_other_deals_evidence():
    moves = [0] * 14 + [1]
    assert [repeats_of([5] * 15, moves, moves, cautiously).is_new.sum() for cautiously in (False, True)] == [1, 1]


@pytest.mark.slow
def test_bots_that_play_alone_are_ranked_on_a_single_deal_that_never_changes(arena):
    game = arena.write("pick.py", PICK.replace("self.luck.below(1000)", "0"))
    bots = [arena.bot(f"b{prize}.py", f"return '{prize}'", play="games=32") for prize in (2, 0)]
    assert [(row.bot, row.best_rank) for row in arena.run(*bots, game=game, deals=40).rows] == [("b2", 1), ("b0", 2)]
    assert arena.compare(*bots, game=game).verdict == "stronger"


def test_repeated_tables_keep_their_part_in_the_order():
    """One bot is much the best against a random bot, but loses its one repeated game against each of the others."""
    sweeps = [(better, worse) for better in range(1, 5) for worse in (0, *range(better + 1, 5))]
    against_random = [
        (0, 5, 999),
        (5, 0, 1),
        *((one, 5, 800) for one in range(1, 5)),
        *((5, one, 200) for one in range(1, 5)),
    ]
    games = np.array([*((*pair, 2) for pair in sweeps), *against_random])
    results = Results(6, games[:, :2], np.tile([1, 2], (len(games), 1)), np.arange(len(games)), games[:, 2] * 1.0)
    ratings = rate_players(replace(results, repeated=np.arange(len(games)) < len(sweeps)))
    assert ratings.value.argmax() == 1 and ratings.rank_ranges(range(6))[0][1] >= 5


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
    assert (plain["verdict"], plain["ended_by"], plain["games"], plain["low"]) == ("undecided", "repeats", 60, None)
    assert contest.compare("left.py", "mid.py", game=GAME, require="stronger").passed is False


def test_openings_that_end_the_game_are_refused(arena):
    assert "over before a bot had a turn" in arena.refuses("run", "random", "greedy", "--game", GAME, "--openings", 9)


def test_bots_that_play_at_random_repeat_games_too_and_that_is_fair(arena):
    game, bots = arena.write("coin.py", COIN), [arena.bot(f"{n}.py", f"return '{n}'") for n in ("heads", "tails")]
    standings = arena.run(*bots, "random", game=game, deals=200, seed="s")
    (note,) = repeat_notes(standings)
    assert "games of heads against tails count as 4." in note and "random" not in note
    assert [row.games for row in standings.rows if row.bot == "random"] == [800] and standings.games < 950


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
