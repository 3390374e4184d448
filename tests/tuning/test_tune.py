"""`arena tune`, in a game whose best values are known."""

import json
import shlex
from contextlib import chdir

import pytest

from tests.support.games import throwers

pytestmark = pytest.mark.slow
PEAKED = """
off = abs(turn.params.get("depth", 0) - 7) + round(9 * abs(turn.params.get("greed", 1) - 0.25))
return turn.legal[max(9 - off, 0)]
"""
RANGES = {"depth": (0, 10), "greed": (0.0, 1.0)}


@pytest.fixture
def arena(arena):
    throwers(arena, 5)
    arena.bot("me.py", PEAKED, play="games=64")
    return arena


def tune(arena, ranges=RANGES, bot="me.py", **settings):
    settings = {"game": "throw.py", "deals": 48, "seed": "tune", "jobs": 1} | settings
    return arena._call(arena.api.tune, bot, ranges, **settings)


def test_it_finds_better_values_proves_them_and_prints_the_command_that_submits_them(arena):
    flags = "--range", "depth=0:10", "--range", "greed=0.0:1.0", "--param", "style=bold", "--game", "throw.py"
    printed = arena("tune", "me.py", *flags, "--deals", 240, "--seed", 1, "--jobs", 1).stdout
    assert "from a search of 480 games" in printed and "tuned me is stronger than me." in printed
    arena(*shlex.split(printed.splitlines()[-1])[1:], "--game", "throw.py")
    params = json.loads(arena("bots", "--format", "json").stdout)[0]["params"]
    assert params == {"depth": 7, "greed": pytest.approx(0.25, abs=0.1), "style": "bold"}


def test_a_param_that_does_nothing_shows_no_gain(arena):
    done = arena("tune", "me.py", "--range", "idle=0:9", "--game", "throw.py", "--deals", 16, "--format", "json")
    found = json.loads(done.stdout)
    assert (found["games"], found["comparison"]["elo"]) == (32, 0) and found["comparison"]["verdict"] != "stronger"
    assert "do not mention idle" in done.stderr and "no values changed the result" in done.stderr
    printed = arena("tune", "me.py", "--range", "idle=0:9", "--game", "throw.py", "--deals", 16).stdout
    assert "made no difference" in printed and "arena submit" not in printed


def test_an_interrupted_search_goes_on_to_the_same_result(arena):
    def interrupt(now):
        if now.kind == "games" and now.games:
            raise KeyboardInterrupt

    settings = {"players": 3, "against": "e5.py", "deals": 160}
    whole = tune(arena, **settings, jobs=2)
    arena.bot(
        "me.py", f"time.sleep(0.002)\n{PEAKED}", "import time", "games=64"
    )  # So that it lasts over half a second.
    with chdir(arena.folder), pytest.raises(KeyboardInterrupt):
        arena.api.tune("me.py", RANGES, game="throw.py", seed="tune", jobs=1, progress=interrupt, **settings)
    resumed = tune(arena, **settings)
    assert any(note.startswith("The search goes on after") for note in arena.notes)
    assert (resumed.params, resumed.games, resumed.comparison) == (whole.params, 320, whole.comparison)


def test_more_deals_extend_a_finished_search_and_only_new_discards_it(arena):
    tune(arena, deals=16, seed=None)
    longer = tune(arena, deals=24, seed=None)
    assert longer.games == 48 and "goes on after 32 games" in str(arena.notes)
    assert tune(arena, deals=16, seed=None) == longer and "already has 48 games" in str(arena.notes)
    assert tune(arena, deals=8, seed=None, new=True).games == 16


def test_a_cluster_gives_the_same_search_also_by_score(arena):
    assert tune(arena, players=1, deals=24, cluster="local") == tune(arena, players=1, deals=24)


def test_a_bot_that_always_fails_ends_the_search_with_its_error(arena):
    arena.bot("whole.py", "return turn.legal[turn.params['depth']]")
    with pytest.raises(ValueError, match=r"(?s)fault in every game.*with depth=\d\.\d+: crash.*TypeError"):
        tune(arena, {"depth": (0.0, 9.0)}, "whole.py", deals=1000)
