"""Past versions and params, wherever a BOT goes."""

import pytest

from tests.support.games import COIN

RULES = {"game": "coin.py", "players": 2}


@pytest.fixture(scope="module")
def league(module_arena):
    """`me` called heads, and now calls tails."""
    module_arena.write("coin.py", COIN)
    module_arena.versions = [
        module_arena.submit(module_arena.bot("me.py", f"return {side!r}", f"print({side!r})"), **RULES).version
        for side in ("heads", "tails")
    ]
    return module_arena


def calls(arena, **filters):
    return {(turn.bot, turn.action) for turn in arena.api.turns(**filters)}


def test_a_past_version_plays_beside_the_latest_and_does_not_replace_it(league):
    old, new = (version[:7] for version in league.versions)
    league.run("me", "me@-1", f"again=ME@{old.upper()}", deals=1, **RULES)
    assert calls(league) == {("me", "tails"), ("me", "heads"), ("again", "heads")}
    assert league.standings()["me"]["version"].startswith(new)
    assert league.submit("me.py", **RULES).status == "unchanged"
    assert league.games(bot="me@-1") == [
        game
        for game in league.games()
        if (("me", league.versions[0]) in zip(game["bots"], game["versions"], strict=True))
    ]
    assert "heads" in (logs := league("logs", "me@-1").stdout) and "tails" not in logs


def test_check_and_compare_take_a_version(league):
    old = league.versions[0][:7]
    assert f"me@{old} passed the check" in league("check", "me@-1", "--game", "coin.py").stdout
    assert league.compare("me", f"me@{old}", deals=2, **RULES).b == f"me@{old}"


@pytest.mark.parametrize(
    ("bot", "words"), [("me@-2", "version"), ("me@ffffffff", "version"), ("mee@-1", 'Did you mean "me"')]
)
def test_an_unknown_version_is_explained(league, bot, words):
    assert words in league.refuses("check", bot)


def test_one_file_plays_with_different_params_and_each_set_is_a_version(arena):
    arena.write("coin.py", COIN)
    arena.bot("me.py", "return turn.legal[turn.params.get('place', 0)]")
    arena.run("a=me.py", "b=me.py", param={"b.place": 1}, deals=1, **RULES)
    assert calls(arena) == {("a", "heads"), ("b", "tails")}
    arena.run("a=me.py", "b=me.py", param=["b.place=0"], deals=1, **RULES)
    assert calls(arena, tournament=2) == {("a", "heads"), ("b", "heads")}
    assert ") played with place=0." in arena("standings").stdout
    rows = arena.api.standings(all_versions=True).rows
    assert sorted(row.bot for row in rows) == ["a", "b", "b"] and len({row.version for row in rows}) == 3
