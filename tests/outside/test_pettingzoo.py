"""PettingZoo's environments, with bots on the kit."""

import pytest

from arena.games import Ruleset
from tests.support.faults import kinds_by_bot

# Each of four agents names a point. Partners share a reward, and the first pair has one move less.
POINTS = """
    import numpy as np
    from gymnasium import spaces
    from pettingzoo import ParallelEnv

    class parallel_env(ParallelEnv):
        possible_agents = ["a", "b", "c", "d"]

        def __init__(self, rounds=2, is_seeded=True, offset=None):
            self.rounds, self.is_seeded, self.offset = rounds, is_seeded, sum(offset or [])

        def action_space(self, agent):
            return spaces.Dict({"point": spaces.Box(0, 1, (2,)), "sign": spaces.Discrete(2, start=-1)})

        def reset(self, seed=None, options=None):
            self.agents, self.left = self.possible_agents[:], self.rounds
            self.luck = np.random.default_rng(seed if self.is_seeded else None)
            return self.observations(), {}

        def observations(self):
            return {agent: self.luck.random(2) + np.random.random() for agent in self.agents}

        def step(self, actions):
            assert list(actions) == self.agents and all(self.action_space(0).contains(one) for one in actions.values())
            totals = [sum(actions[one]["point"].sum() for one in pair if one in actions) for pair in ("ac", "bd")]
            rewards = {agent: totals[agent in "bd"] + self.offset for agent in self.agents}
            observations, self.left = self.observations(), self.left - 1
            self.agents = [agent for agent in self.agents if self.left > (agent in "ac")]
            return observations, rewards, {}, {}, {}
"""


@pytest.fixture
def points(arena, monkeypatch):
    arena.write("modules/points_v0.py", POINTS)
    monkeypatch.syspath_prepend(arena.folder / "modules")
    monkeypatch.setenv("PYTHONPATH", str(arena.folder / "modules"))
    return "pettingzoo:points_v0"


@pytest.mark.slow
@pytest.mark.parametrize("module", ["connect_four_v3", "classic/tictactoe_v3", "pettingzoo.classic.rps_v2"])
def test_its_games_pass_the_check_and_their_records_verify(arena, module):
    assert "passed" in arena("check-game", f"pettingzoo:{module}", "--games", 3).stdout
    bad = arena.bot("bad.py", "return 99")
    arena.run("random", "search", bad, game=f"pettingzoo:{module}", deals=2)
    assert kinds_by_bot(arena.games()) == {("bad", "illegal")}
    assert "12 games: every record matches" in arena("replay", "--verify").stdout


def test_the_view_is_the_observation_and_legal_is_the_mask():
    game = Ruleset("pettingzoo:tictactoe_v3").start(b"deal")
    for seat, square in enumerate([0, 3, 1, 4]):
        game.play(seat % 2, square)
    assert game.legal(0) == [2, 5, 6, 7, 8] and game.view(0)["observation"][0] == [[1, 0], [1, 0], [0, 0]]
    (twin := game.copy()).play(0, 2)
    assert (twin.acting(), twin.scores(), game.acting()) == ([], [1, -1], [0])


def test_a_parallel_game_has_all_seats_act_at_once():
    game = Ruleset("pettingzoo:rps_v2", options={"max_cycles": 2}).start(b"deal")
    for _ in range(2):
        before = game.view(1)
        assert game.acting() == [0, 1]
        game.play(0, 1)
        assert game.view(1) == before
        game.play(1, 0)
    assert (game.acting(), game.scores()) == ([], [2, -2])


@pytest.mark.slow
def test_a_module_of_ones_own_with_free_form_actions_and_teams(arena, points):
    best = arena.bot("best.py", "return {'point': [1, 1], 'sign': -1}")
    wild = arena.bot("wild.py", "return {'point': [1, 2], 'sign': 0}")
    table = arena.run(best, wild, "random", game=points, deals=3, options=["teams=0+2, 1+3", "offset=[10, 90]"])
    games = arena.games()
    assert table.rows[0].bot == "best" and kinds_by_bot(games) == {("wild", "illegal")}
    assert {
        score for game in games for bot, score in zip(game["bots"], game["scores"], strict=True) if bot == "best"
    } == {104, 208}
    assert "every record matches" in arena("replay", "--verify").stdout


@pytest.mark.slow
@pytest.mark.parametrize("rounds", [2, 40], ids=["in random games", "in real games"])
def test_undeclared_teams_are_found_though_one_team_always_wins(arena, points, rounds):
    best = arena.bot("best.py", "return {'point': [1, 1], 'sign': -1}")
    assert "--set teams=0+2,1+3" in arena.refuses("run", best, "random", "--game", points, "--set", f"rounds={rounds}")


def test_an_environment_that_ignores_its_seed_is_found(arena, points):
    flags = "--set", "is_seeded=false", "--set", "teams=none"
    assert "ignores its seed" in arena("check-game", points, *flags, code=1).stdout
    assert "ignores its seed" in arena.refuses("run", "random", "greedy", "--game", points, *flags)


def test_what_is_missing_gets_one_message(arena):
    assert 'Did you mean "connect_four_v3"' in arena.refuses("check-game", "pettingzoo:connect_four_v2")
    assert "function `env`" in arena.refuses("check-game", "pettingzoo:json")
    assert 'pip install "pettingzoo[sisl]"' in arena.refuses("check-game", "pettingzoo:multiwalker_v10")
