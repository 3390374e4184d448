"""Grants and params, as people type them."""

import numpy as np
import pytest

from arena.config.per_bot import params_for
from tests.support.settings import configure


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("3", 3),
        ("-0.5", -0.5),
        (".5", 0.5),
        ("1e-3", 0.001),
        ("2.0", 2.0),
        ("True", True),
        ("fast", "fast"),
        ('"3"', "3"),
        ("007", "007"),
        ("nan", "nan"),
        ("a=b", "a=b"),
        ("[1, 2]", [1, 2]),
    ],
)
def test_a_number_stays_a_number(typed, value):
    found = params_for(["me"], configure({"param": [f"me.key={typed}"]}).param)["key"]
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize("given", ["me.depth=3", {"me.depth": 3}, {"me": {"depth": np.int64(3)}}])
def test_every_form_of_a_param_means_the_same(given):
    assert params_for(["me"], configure({"param": given}).param) == {"depth": 3}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--param", "depth"], "BOT.KEY=VALUE"),
        (["--param", "mee.depth=3"], 'Did you mean "me"'),
        (["--param", f"me.depth={2**64}"], "64 bits"),
        (["--allow", "network"], "BOT=WHAT"),
        (["--allow", "me=internet"], "Choose from: processes, network, env:NAME or none"),
        (["--allow", "you=network"], "does not play here"),
        (["--allow", "me=env:NOT_SET_ANYWHERE"], "export NOT_SET_ANYWHERE="),
        (["--allow", "me=env:KEY=hunter2"], "name alone"),
        (["--allow", "me=hunter2"], "cannot grant that"),
        (["--allow", "me=env:hf_hunter2"], "with no $"),
        (["--allow", "me=env:sk-hunter2"], "with no $"),
    ],
)
@pytest.mark.parametrize("command", [["check"], ["compare", "random"], ["run", "random"]], ids=lambda words: words[0])
def test_a_bad_one_gets_a_message_that_shows_no_secret(command, flags, words, arena):
    message = arena.refuses(*command, arena.bot("me.py"), *flags)
    assert words in message and "hunter2" not in message


@pytest.mark.parametrize("command", ["compare me.py random", "run me.py random", "contest"])
def test_a_param_names_its_bot_unless_there_is_only_one(command, arena):
    arena.bot("me.py")
    assert "BOT.KEY=VALUE" in arena.refuses(*command.split(), "--param", "depth=3")


def test_a_grant_does_not_reach_a_bot_whose_file_has_that_name(arena):
    arena.bot("uploads/llm/bot.py")
    assert "does not play here" in arena.refuses("run", "stranger=uploads/llm", "random", "--allow", "llm=network")
