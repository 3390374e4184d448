"""A game with teams that it does not declare is refused, and no other game is."""

from random import Random

import pytest

from arena.errors import BadInputError
from arena.games import Game, Ruleset
from arena.games.game import ranks_of
from arena.games.partners import PartnerSearch, check_for_partners
from tests.support.games import PAIRS

UNDECLARED = PAIRS.replace(", teams=((0, 2), (1, 3))", "")
KEYWORD = "\n    teams=((0, 2), (1, 3))\n"
# Only a seat that names the password scores, and random play never does.
SECRET = UNDECLARED + (
    "    def legal(self, seat): return None\n"
    "    def fallback(self, seat, rng): return 'pass'\n"
    "    def apply(self, seat, action): self.shown.append(self.hands[seat][0] * (action == 'sesame'))\n"
)


def game_of(players, scores, members=None, **keywords):
    """Return the ruleset of a game in which each seat moves once, and `scores(rng)` gives the result."""
    members = {
        "name": "trial",
        "min_players": players,
        "max_players": players,
        "setup": lambda self: vars(self).update(moves=0, result=scores(Random(self.luck.below(2**32)))),
        "acting": lambda self: [self.moves] * (self.moves < players),
        "legal": lambda self, seat: ["go"],
        "apply": lambda self, seat, action: vars(self).update(moves=self.moves + 1),
        "scores": lambda self: self.result,
    } | (members or {})
    return Ruleset(type("Trial", (Game,), members, **keywords))


def teams_found(ruleset):
    search = PartnerSearch(ruleset)
    search.play_random_games(60)
    return search.teams


def test_undeclared_teams_fail_the_check_and_start_nothing(arena):
    game = arena.write("pairs.py", UNDECLARED)
    assert KEYWORD in arena("check-game", game, "--games", 1, code=1).stdout
    for command in ("run random greedy", "compare random greedy", "contest"):
        said = arena.refuses(*command.split(), "--game", game)
        assert KEYWORD in said and "seats 0 and 2, and seats 1 and 3" in said and "teams=False" in said
        assert not arena.league.exists() or command == "contest"


def test_a_game_that_says_that_it_has_no_teams_is_played(arena):
    game = arena.write("pairs.py", PAIRS.replace("((0, 2), (1, 3))", "False"))
    arena("check-game", game, "--games", 1)
    assert arena.run("random", "greedy", game=game, deals=1).sides == [[0], [1], [2], [3]]


@pytest.mark.slow
def test_teams_that_only_real_games_show_stop_a_run_a_comparison_and_a_search(arena):
    game = arena.write("pairs.py", SECRET)
    bots = [arena.bot(f"{name}.py", "return 'sesame'", play="games=16") for name in "ab"]
    assert teams_found(Ruleset(str(arena.folder / game))) is None
    for play in (arena.run, arena.compare):
        with pytest.raises(BadInputError) as refusal:
            play(*bots, game=game, deals=200, seed="s")
        assert KEYWORD in str(refusal.value)
    with pytest.raises(BadInputError, match="has teams that it does not declare"):
        arena._call(arena.api.tune, bots[0], {"idle": (0, 9)}, against=bots[1], game=game, deals=200, seed="s")


@pytest.mark.parametrize(
    ("players", "scores", "teams"),
    [
        (3, lambda rng: [-2 * (won := rng.choice([-1, 1])), won, won], ((0,), (1, 2))),
        (6, lambda rng: [rng.randrange(9) for _ in range(3)] * 2, ((0, 3), (1, 4), (2, 5))),
        (4, lambda rng: [rng.random() < 0.2, rng.random() < 0.2] * 2, ((0, 2), (1, 3))),
        (4, lambda rng: [rng.randrange(9), rng.randrange(10, 20)] * 2, ((0, 2), (1, 3))),
        (4, lambda rng: [rng.randrange(1, 9)] * 3 + [-rng.randrange(9)], ((0, 1, 2), (3,))),
    ],
    ids=["one against two", "three pairs", "mostly draws", "one pair always wins", "three always beat one"],
)
@pytest.mark.parametrize("rank_by", ["place", "score"])
def test_teams_of_any_shape_are_found(players, scores, teams, rank_by):
    assert teams_found(game_of(players, lambda rng: [*map(int, scores(rng))], rank_by=rank_by)) == teams


def test_partners_with_their_own_scores_are_found_by_their_shared_places():
    places = {"ranks": lambda self: ranks_of([sum(self.result[seat % 2 :: 2]) for seat in range(4)])}
    assert teams_found(game_of(4, lambda rng: [rng.random() for _ in range(4)], places)) == ((0, 2), (1, 3))


def one_differs(rng, players, by):
    scores = [rng.randrange(5)] * players
    scores[rng.randrange(players)] += by
    return scores


HONEST = {
    "cooperative": (4, lambda rng: [rng.randrange(50)] * 4),
    "always drawn": (4, lambda rng: [0] * 4),
    "seldom decided": (3, lambda rng: one_differs(rng, 3, int(rng.random() < 0.02))),
    "one winner or one loser of many": (60, lambda rng: one_differs(rng, 60, rng.choice([-1, 1]))),
    "the first seat always loses": (3, lambda rng: [0, *[rng.randrange(1, 9)] * 2]),
    "two seats never score": (4, lambda rng: [won := rng.choice([-1, 1]), -won, 0, 0]),
}


@pytest.mark.parametrize("name", HONEST)
@pytest.mark.parametrize("rank_by", ["place", "score"])
def test_ties_alone_do_not_make_partners(name, rank_by):
    assert teams_found(game_of(*HONEST[name], rank_by=rank_by)) is None


@pytest.mark.parametrize(("decisions", "bots"), [([1, 1, 1, 1], "abab"), ([1, 1, 0, 0], "abcd")])
def test_seats_that_one_bot_fills_or_that_have_no_turn_are_not_partners(decisions, bots):
    search = PartnerSearch(game_of(4, list))
    for number in range(100):
        search.add(scores := [number % 2, 1 - number % 2] * 2, ranks_of(scores), decisions, bots)
    assert search.teams is None


@pytest.mark.parametrize(("seatings", "teams"), [(["abc"], None), (["abc", "cab", "bca"], ((0, 1), (2,)))])
def test_seats_that_always_win_together_are_partners_only_if_they_do_so_with_every_bot(seatings, teams):
    """In one seating, they may only be two bots that play perfectly."""
    search = PartnerSearch(game_of(3, list))
    for bots in seatings:
        for number in range(100):
            search.add(scores := [number + 1, number + 1, number // 2], ranks_of(scores), [1, 1, 1], bots)
    assert search.teams == teams


@pytest.mark.parametrize(
    ("players", "keywords", "games"),
    [(1, {}, 0), (2, {}, 0), (4, {"teams": ((0, 1), (2, 3))}, 0), (4, {"teams": False}, 0), (4, {}, 1)],
)
def test_no_more_games_are_played_than_are_needed(players, keywords, games):
    played = []
    check_for_partners(game_of(players, lambda rng: played.append(1) or [*range(players)], **keywords))
    assert len(played) == games


def test_a_game_that_never_ends_or_fails_does_not_hold_up_the_start(capsys):
    for apply in (lambda *_: print("noise"), lambda *_: 1 / 0):
        assert check_for_partners(game_of(3, lambda rng: [0] * 3, {"apply": apply})).teams is None
    assert capsys.readouterr().out == ""
