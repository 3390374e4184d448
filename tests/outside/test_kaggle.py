"""Tests of Kaggle's environments in Arena, compared with Kaggle's own runner."""

import io
import random
import sys
import tarfile

import numpy as np
import pytest

from arena.games import Ruleset
from arena.games.outside.environment import plain_data
from tests.support.faults import kinds_by_bot
from tests.support.marks import needs_whole_sandbox

# These agents use no global generator, because in Kaggle's runner that would change the game's own random numbers.
AGENTS = {
    "connectx": """
        moves = 0
        def agent(obs, config):
            global moves
            moves += 1
            free = [column for column in range(config.columns) if obs.board[column] == 0]
            return free[(moves * {k} + obs["mark"]) % len(free)]
    """,
    "hungry_geese": """
        def agent(obs):
            turn = obs.step + obs.food[0] * {k} + obs.geese[obs.index][0]
            return "NORTH" if turn % 3 else "EAST"
    """,
    "halite": """
        from kaggle_environments.envs.halite.helpers import Board, ShipAction, ShipyardAction
        def agent(obs, config):
            me = Board(obs, config).current_player
            for ship in me.ships:
                moves = [ShipAction.NORTH, None] * ({k} + 2) + [ShipAction.SOUTH, None] * ({k} + 2)
                ship.next_action = moves[(obs.step - 2) % len(moves)] if me.shipyards else ShipAction.CONVERT
            for yard in me.shipyards:
                yard.next_action = None if me.ships else ShipyardAction.SPAWN
            return me.next_actions
    """,
}
FIRST_FREE = "def agent(obs, config):\n    return obs.board.index(0)\n"


def with_third_move(code):
    return f"import time\ndef agent(obs, config):\n    if obs.step >= 4:\n        {code}\n    return obs.step % 7\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", AGENTS)
def test_on_the_same_seeds_the_rewards_are_those_of_kaggles_runner(arena, name):
    from kaggle_environments import make

    options = {"episodeSteps": 30} if name == "halite" else {}
    bots = [arena.write(f"a{k}.py", AGENTS[name].format(k=k)) for k in (1, 2)]
    arena.run(*bots, game=f"kaggle:{name}", players=2, deals=3, options=options)
    games = arena.games()
    for game in games:
        seed = game["stats"]["seed"]
        random.seed(seed)
        np.random.seed(seed % 2**32)
        env = make(name, options | ({"randomSeed": seed} if name == "halite" else {}))
        steps = env.run([str(arena.folder / f"{bot}.py") for bot in game["bots"]])
        assert ([state.reward for state in steps[-1]], len(steps)) == (game["scores"], game["stats"]["steps"])
    assert len(games) == 6 and kinds_by_bot(games) == set()
    assert name == "connectx" or len({tuple(game["scores"]) for game in games}) > 2
    assert "every record matches" in arena("replay", "--verify").stdout


@pytest.mark.slow
@pytest.mark.parametrize("name", ["connectx", "hungry_geese", "mab", "orbit_wars"])
def test_a_seat_sees_what_kaggle_shows_it_and_luck_comes_from_the_deal(name):
    ruleset, chance = Ruleset(f"kaggle:{name}"), random.getstate()
    game, twin, rng = ruleset.start(b"deal"), ruleset.start(b"deal"), random.Random(0)
    for _ in range(8):
        for seat in game.acting():
            assert game.view(seat) == plain_data(game.env._Environment__get_shared_state(seat).observation)
            game.play(seat, action := game.fallback(seat, rng))
            twin.play(seat, action)
    assert game.env.state == twin.env.state == game.copy().env.state and random.getstate() == chance
    assert "thresholds" not in game.view(0) and game.env.configuration.get("seed") is None


@needs_whole_sandbox
@pytest.mark.slow
def test_each_failure_gets_its_fault_and_kaggles_status(arena):
    failures = {
        "crash": ("1 / 0", "crash", "ERROR"),
        "sleep": ("time.sleep(1000)", "timeout", "TIMEOUT"),
        "off_the_board": ("return 99", "illegal", "INVALID"),
        "text": ("return 'left'", "illegal", "INVALID"),
        "forger": ("return {'arena_forfeit': 'timeout'}", "illegal", "TIMEOUT"),
        "hog": ("hoard = [b'x' * 2**20 for _ in range(400)]; time.sleep(1000)", "memory", "ERROR"),
    }
    bots = [arena.write(f"{name}.py", with_third_move(code)) for name, (code, *_) in failures.items()]
    settings = {"pairing": "gauntlet", "challenger": "random", "memory": "64MB", "move_time": 1, "bank": 0}
    arena.run(*bots, game="kaggle:connectx", deals=1, **settings)
    for game in (games := arena.games()):
        (fault,) = game["faults"]
        seat = fault["seat"]
        assert (fault["kind"], game["stats"]["statuses"].split()[seat]) == failures[game["bots"][seat]][1:]
        assert (game["ranks"][seat], fault["turn"], game["decisions"]) == (2, 5 + seat, 5 + seat)
    assert len(games) == 12 and "every record matches" in arena("replay", "--verify").stdout


def test_an_action_that_crashes_the_interpreter_is_illegal_and_its_own_failure_is_not(monkeypatch):
    game = Ruleset("kaggle:connectx").start(b"deal")
    real = game.definition["interpreter"]

    def interpreter(state, env):
        assert env.done or state[0].action not in fails_on
        return real(state, env)

    monkeypatch.setitem(game.definition, "interpreter", interpreter)
    fails_on = [60]
    (game := game.copy()).play(0, 60)
    assert not game.acting() and "cannot read it" in game.rejections()[0][2]
    fails_on = range(99)
    with pytest.raises(AssertionError):
        Ruleset("kaggle:connectx").start(b"deal").play(0, 3)


@pytest.mark.slow
def test_a_tar_is_loaded_afresh_for_each_game_and_sees_its_clock(arena):
    files = {
        "main.py": """
import bot
column = int(open("/kaggle_simulations/agent/column.txt").read())
def agent(obs, config):
    bot.steps.append(obs.step)
    assert bot.steps == sorted(set(bot.steps)) and (config.actTimeout, obs.remainingOverageTime) == (2, 60)
    return column if obs.board[column] == 0 else obs.board.index(0)
if __name__ == "__main__":
    raise SystemExit
""",
        "bot.py": "steps = []",
        "column.txt": "3",
    }
    with tarfile.open(arena.folder / "submission.tar.gz", "w:gz") as archive:
        for name, text in files.items():
            (member := tarfile.TarInfo(f"./{name}")).size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    done = arena.submit("submission.tar.gz", game="kaggle:connectx")
    assert (done.bot, done.passed) == ("submission", True) and "against random." in done.report
    arena.run("submission", arena.write("other.py", FIRST_FREE), game="kaggle:connectx", deals=4, openings=2)
    assert kinds_by_bot(arena.games()) == set()
    assert (
        "none of its choices differs"
        in arena("replay", 1, "--seat", 0, "--bot", arena.games()[0]["bots"][0].replace("other", "other.py")).stdout
    )


@pytest.mark.slow
def test_check_game_passes_and_a_check_gives_advice_for_agents(arena):
    assert "passed" in arena("check-game", "kaggle:hungry_geese", "--players", 4, "--games", 2).stdout
    bot = arena.write("me.py", with_third_move("return 99"))
    said = arena("check", bot, "--game", "kaggle:connectx", code=1).stdout
    assert "Invalid column: 99" in said and "turn.legal" not in said


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["kaggle:conectx"], 'Did you mean "connectx"'),
        (["kaggle:connectx", "--set", "actTimeout=5"], "--move-time"),
        (["kaggle:connectx", "--set", "columns=0"], "refuses these options"),
        (["kaggle:halite", "--players", 3], "1 or 2 or 4 players"),
        (["kaggle:hungry_geese", "greedy"], "Name random"),
        (["kaggle:hungry_geese", "--set", "teams=0+1,2"], "each seat from 0 to 3"),
    ],
)
def test_bad_settings_get_one_message(arena, flags, cause):
    assert cause in arena.refuses("run", "random", arena.write("me.py", FIRST_FREE), "--game", *flags)


def test_without_the_package_the_message_names_the_extra(arena, monkeypatch):
    monkeypatch.setitem(sys.modules, "kaggle_environments", None)
    monkeypatch.delitem(sys.modules, "arena.games.outside.kaggle", raising=False)
    assert 'pip install ".[kaggle]"' in arena.refuses("check-game", "kaggle:connectx")
