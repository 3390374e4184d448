"""Teams in the rules core, and the class keywords."""

import pytest

from arena.errors import BadInputError
from arena.games import Game, Ruleset
from arena.games.game import GameContractError
from arena.games.ruleset import RulesetSpec
from arena.games.sides import final_result
from arena.practice import play_games
from arena.records import sides_without_teams
from arena.workbench.game_check.check import check_game
from tests.support.games import COIN, PAIRS

TEAMS = ((0, 2), (1, 3))


def ended(scores, **members):
    members |= {"setup": lambda self: None, "scores": lambda self: scores}
    return type("Ended", (Game,), members)(len(scores), {}, None)


@pytest.mark.parametrize(
    ("scores", "sides", "faulted", "ranks"),
    [
        ([3, 2, 1], None, [], [1, 2, 3]),
        ([3, 2, 2], None, [0], [3, 1, 1]),
        ([4, 3, 2, 1], None, [0, 2], [3, 1, 3, 2]),
        ([7, 3, 0, 3], TEAMS, [], [1, 3, 1, 3]),  # By the teams' means, though seat 2 has the least.
        ([7, 3, 7, 3], TEAMS, [2], [3, 1, 3, 1]),
        ([7, 3, 7, 3], TEAMS, [1, 2], [1, 1, 1, 1]),
        ([5, 4, 4], ((0,), (1, 2)), [], [1, 2, 2]),
    ],
)
def test_partners_share_a_place_and_a_fault_ranks_their_side_last(scores, sides, faulted, ranks):
    assert final_result(ended(scores), sides or sides_without_teams(len(scores)), faulted) == (scores, ranks)


def test_a_game_s_own_ranks_hold_and_must_not_part_partners():
    assert final_result(ended([9, 1, 9, 1], ranks=lambda self: [3, 1, 3, 1]), TEAMS)[1] == [3, 1, 3, 1]
    with pytest.raises(GameContractError, match="partners one place"):
        final_result(ended([9, 1, 9, 1], ranks=lambda self: [1, 2, 3, 4]), TEAMS)


def test_teams_may_depend_on_the_table_and_are_inherited():
    class Base(Game, teams=lambda players, options: [range(1, players), [0]] if players > 2 else None, rank_by="score"):
        max_players = 4

    class Derived(Base, rank_by="place"):
        pass

    assert [Ruleset(Derived, players).sides for players in (2, 4)] == [((0,), (1,)), ((0,), (1, 2, 3))]
    assert (Ruleset(Base).rank_by, Ruleset(Derived).rank_by) == ("score", "place")


@pytest.mark.parametrize(
    ("teams", "message"),
    [
        ("((0, 2), (1,))", "each seat from 0 to 3 in exactly one"),
        ("((0, 2), (2, 1, 3))", "each seat from 0 to 3 in exactly one"),
        ("((1, 3), (2, 4))", "each seat from 0 to 3 in exactly one"),
        ("(0, 1, 0, 1)", "Give the seats of each"),
        ("lambda players: None", "It takes the number of players and the options"),
        ("2", "Give the seats of each"),
    ],
)
def test_bad_teams_fail_the_check_and_start_no_tournament(arena, teams, message):
    arena.write("pairs.py", PAIRS.replace("((0, 2), (1, 3))", teams))
    assert message in arena("check-game", "pairs.py", code=1).stdout
    assert message in arena.refuses("run", "--game", "pairs.py", "random", "greedy")
    assert not arena.league.exists()


def test_an_unknown_ranking_is_refused(arena):
    arena.write("coin.py", COIN.replace("(Game)", '(Game, rank_by="points")'))
    assert 'rank_by is "place" or "score"' in arena.refuses("check-game", "coin.py")


def test_a_misspelt_keyword_is_refused_with_the_right_ones(arena):
    arena.write("pairs.py", PAIRS.replace("teams=", "team="))
    assert "are teams, rank_by, scene, reshuffle, score_format and verbs" in arena.refuses("check-game", "pairs.py")


def test_a_game_may_reuse_the_attribute_of_its_luck(arena):
    source = COIN + "    deal = setup\n    def setup(self): self.deal(); self.luck = None\n"
    assert arena.run("random", "greedy", game=arena.write("coin.py", source), deals=1).games == 2


def test_practice_finds_the_table_for_so_many_teams(arena):
    source = PAIRS.replace("((0, 2), (1, 3))", "lambda n, _: [(seat, seat + n // 2) for seat in range(n // 2)]")
    source += "    max_players = 6\n    def scores(self): return [seat % 3 for seat in range(6)]\n"
    game = str(arena.folder / arena.write("pairs.py", source))
    assert play_games(["random"] * 3, game=game)[0].ranks == [5, 3, 1]
    with pytest.raises(BadInputError, match="Give one bot for each seat, or for each team"):
        play_games(["random"], game=game)


def test_attributes_that_are_called_as_the_keywords_mean_nothing(arena):
    source = COIN + "    teams, rank_by, sides = ((0, 1),), 'score', 3\n    def scene(self): 1 / 0\n    draw = scene\n"
    ruleset = Ruleset(str(arena.folder / arena.write("coin.py", source)))
    assert (ruleset.sides, ruleset.rank_by) == (((0,), (1,)), "place")
    assert check_game(ruleset, 2) == []


def test_practice_takes_a_bot_for_each_team_or_for_each_seat(arena):
    game = str(arena.folder / arena.write("pairs.py", PAIRS))
    high, low = (lambda turn: max(turn.legal)), (lambda turn: min(turn.legal))
    teams = play_games([high, low], 20, game=game)
    assert [one.seats for one in teams[:2]] == [[0, 1], [1, 0]]
    assert sum(one.ranks == [1, 3] for one in teams) > 30
    assert [one.scores[:2] for one in play_games([high, low] * 2, 20, game=game)[::4]] == [
        one.scores for one in teams[::2]
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "players", "options"),
    [("tiny_bridge_4p", 4, {}), ("cribbage", 4, {}), ("spades", 4, {}), ("misere", 4, {"game": "euchre"})],
)
def test_openspiel_s_partners_are_those_that_share_their_scores(name, players, options):
    assert Ruleset(f"openspiel:{name}", players, options).sides == TEAMS
    for result in play_games(["random"] * 4, 3, game=f"openspiel:{name}", options=options, rotate=False):
        assert result.scores[:2] == result.scores[2:]


@pytest.mark.parametrize("name", ["coin_game", "lewis_signaling", "trade_comm"])
def test_a_game_whose_seats_always_tie_is_refused_but_its_records_load(name):
    with pytest.raises(BadInputError, match=f"openspiel:{name} cannot be run fairly: .* always get the same score"):
        RulesetSpec(f"openspiel:{name}", 2).load()
    assert RulesetSpec(f"openspiel:{name}", 2, sides=sides_without_teams(2)).load().start(b"").acting()
