import inspect
import re
import subprocess
import sys
import warnings
from hashlib import sha256
from types import SimpleNamespace

import numpy as np
import pytest

from arena.errors import BadInputError
from arena.pettingzoo import action_at, env, observe
from arena.practice import play_games
from tests.support.manual import section

# PettingZoo's test module imports its own games by a method that PettingZoo has deprecated.
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "The old environment creation API", DeprecationWarning)
    from pettingzoo.test import api_test, seed_test

RULESETS = {
    "classic": ("cover-your-assets", 4, {}),
    "drafting": ("cover-your-assets", 2, {}),
    "advanced": ("cover-your-assets", 6, {"rules": "advanced", "rounds": 2}),
    "advanced drafting": ("cover-your-assets", 2, {"rules": "advanced", "values": {"gold": 0}}),
    "cover-cover": ("cover-cover", 2, {}),
    "choosing": ("cover-cover", 3, {"pickup": "choose"}),
}
every_ruleset = pytest.mark.parametrize("ruleset", RULESETS.values(), ids=RULESETS)


def fingerprint(seen):
    return sha256(seen["observation"].astype("<f4").tobytes() + seen["action_mask"].tobytes()).hexdigest()


def policy(seen):
    """Choose a legal action that depends on every bit of the observation."""
    allowed = np.flatnonzero(seen["action_mask"])
    return allowed[int(fingerprint(seen), 16) % len(allowed)]


def episode(game, seed):
    """Play an episode. Return what each agent saw in its turns, and each agent's final reward and info."""
    game.reset(seed=seed)
    seen_by, ends = {agent: [] for agent in game.agents}, {}
    for agent in game.agent_iter():
        seen, reward, over, _, info = game.last()
        if over:
            ends[agent] = info | {"reward": reward}
        else:
            seen_by[agent].append(fingerprint(seen))
        game.step(None if over else policy(seen))
    return list(seen_by.values()), [ends[agent] for agent in seen_by]


# PettingZoo warns about dict observations and empty masks in every game with masks, except its own games.
@pytest.mark.filterwarnings("ignore::UserWarning")
@every_ruleset
def test_pettingzoo_s_own_tests_pass(ruleset):
    api_test(env(*ruleset), num_cycles=200)
    seed_test(lambda: env(*ruleset), num_cycles=100)


@every_ruleset
def test_a_bot_observes_exactly_what_the_agent_did(ruleset):
    def choose(turn):
        turn.memory.setdefault("seen", []).append(fingerprint(observe(turn)))
        return action_at(turn, policy(observe(turn)))

    name, players, options = ruleset
    (result,) = play_games([choose] * players, game=name, options=options, seed="7", rotate=False)
    seen, ends = episode(env(*ruleset), 7)
    assert seen == [memory["seen"] for memory in result.memories]
    assert [(end["score"], end["rank"]) for end in ends] == list(zip(result.scores, result.ranks, strict=True))


def test_a_sandboxed_bot_without_pettingzoo_plays_the_environment_s_game(arena):
    top = f"""
import sys
sys.modules["pettingzoo"] = sys.modules["gymnasium"] = None
from hashlib import sha256
import numpy as np
from arena.pettingzoo import action_at, observe
{inspect.getsource(fingerprint)}
{inspect.getsource(policy)}"""
    bot = arena.bot("policy.py", "return action_at(turn, policy(observe(turn)))", top)
    arena.run(f"a={bot}", f"b={bot}", players=2, deals=1, seed=7)
    _, ends = episode(env(players=2), 7)
    assert [(game["scores"], game["faults"]) for game in arena.games()] == [([end["score"] for end in ends], [])] * 2


@pytest.mark.parametrize(
    ("name", "size", "actions", "story"),
    [
        ("classic", 305, 115, "963ad3272578"),
        ("advanced drafting", 227, 720, "e55bb38c96c1"),
        ("choosing", 46, 15, "92a45c9a7b02"),
    ],
)
def test_the_layout_that_trained_policies_rely_on_stays(name, size, actions, story):
    game = env(*RULESETS[name])
    assert (game.observation_space("player_0")["observation"].shape, game.action_space("player_0").n) == (
        (size,),
        actions,
    )
    assert sha256(repr(episode(game, 1)[0]).encode()).hexdigest()[:12] == story


def test_the_reward_is_the_share_of_opponents_beaten_less_those_lost_to():
    _, ends = episode(env(), 1)
    assert {end["rank"]: end["reward"] for end in ends} == {1: 1, 2: 1 / 3, 3: -1 / 3, 4: -1}


def test_a_seed_fixes_the_later_episodes_too_and_they_differ():
    first, second = ([episode(game, 3)[0], episode(game, None)[0]] for game in (env(), env()))
    assert first == second
    assert first[0] != first[1]
    assert episode(env(), None)[0] != episode(env(), None)[0]


def test_an_observation_may_be_changed_without_spoiling_the_next():
    game = env()
    game.reset(seed=0)
    before = fingerprint(seen := game.last()[0])
    seen["observation"][:] = seen["action_mask"][:] = 7
    assert fingerprint(game.last()[0]) == before


def test_wrong_use_is_explained():
    game = env(render_mode="ansi")
    with pytest.raises(AttributeError, match="before reset"):
        game.last()
    game.reset(seed=0)
    assert "Draw pile" in game.render()
    forbidden = game.last()[0]["action_mask"].argmin()
    for action in (forbidden, -1, 10**6, 1.0, None):
        with pytest.raises(BadInputError, match="action_mask"):
            game.step(action)
    with pytest.raises(BadInputError, match="no PettingZoo environment"):
        env("openspiel:nim")
    with pytest.raises(BadInputError, match="view=False"):
        observe(SimpleNamespace(view={}))


def test_without_the_extra_the_message_has_the_pip_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    with pytest.raises(BadInputError, match=r'pip install "\.\[pettingzoo\]"'):
        env()


@pytest.mark.slow
def test_the_manual_s_policy_is_trained_and_enters_a_tournament(arena):
    manual = section("reference/training.md", "PettingZoo")
    training, bot = re.findall(r"```python\n(.*?)```", manual, re.S)
    subprocess.run([sys.executable, arena.write("train.py", training)], cwd=arena.folder, check=True)
    assert np.load(arena.folder / "policy/weights.npy").any()
    arena.write("policy/bot.py", bot)
    arena.run("./policy", "random", "greedy", "tactician", deals=2)
    row = arena.standings()["policy"]
    assert (row["games"], row["faults"]) == (8, 0)
