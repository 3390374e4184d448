"""Tests of naming past versions and giving params, in each command that takes a bot."""

import pytest

from tests.support.games import COIN, enter_unchecked, throwers

RULES = {"game": "coin.py", "players": 2}


@pytest.fixture(scope="module")
def league(module_arena):
    """Return a league in which the first version of `me` calls heads, and the second calls tails."""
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
    assert ") played with place=0." in arena("standings", "--details").stdout
    rows = arena.api.standings(all_versions=True).rows
    assert sorted(row.bot for row in rows) == ["a", "b", "b"] and len({row.version for row in rows}) == 3


@pytest.fixture
def resubmitted(arena):
    """Return a league in which Ann and Anna submitted the same starter bot, and then a second version each."""
    throwers(arena, 1, 8)
    for name in "ann", "anna":
        enter_unchecked(arena, "e1.py", name.title(), name)
        enter_unchecked(arena, "e8.py", name.title(), name)
    arena.contest(game="throw.py", deals=4)
    return arena


def test_a_version_has_one_rating_however_it_is_named(resubmitted):
    arena = resubmitted
    table = arena.run("ann", "ann@-1", "anna@-1")
    assert {(row.bot, row.status) for row in table.rows} == {("ann", None), ("ann", "replaced"), ("anna", None)}
    assert arena("submit", "ann@-1").stdout.endswith(
        f"ann is entered, as version {arena.games(bot='anna')[0]['versions'][0]}.\n"
    )
    arena.run("ann", "anna@-1")
    rows = arena.api.standings(all_versions=True).rows
    assert sorted((row.bot, row.games) for row in rows) == [("ann", 16), ("ann", 24), ("anna", 24)]
    assert {line.split()[0] for line in arena("bots").stdout.splitlines()[2:]} == {"ann", "anna"}
    assert "are the same version" in arena.refuses("run", "ann", f"ann@{arena.standings()['ann']['version']}")
    assert "would stand for a version" in arena.refuses("submit", "e1.py", "--name", "ann@-1")


def test_a_ruling_on_one_competitor_spares_another_with_the_same_starter(resubmitted):
    arena = resubmitted
    arena.run("ann@-1", "anna@-1", "greedy")
    arena.api.disqualify("anna")
    arena.api.rename("anna", "copycat")
    assert {name: row["status"] for name, row in arena.standings().items()} == {
        "ann": None,
        "greedy": None,
        "copycat": "disqualified",
    }


def test_two_versions_meet_in_a_knockout_and_on_the_site(resubmitted):
    assert resubmitted.api.dismiss("ann", "anna")  # They have the same files.
    table = resubmitted.run("ann@-1", "ann", pairing="knockout", final=True)
    assert [(row.rank, row.status) for row in table.rows] == [(1, None), (2, "replaced")]
    assert table.bracket[0].bots == [f"ann@{row.version[:7]}" for row in table.rows]
    resubmitted("publish", "site")
    assert "replaced" in (resubmitted.folder / "site/tournaments/1.html").read_text()


@pytest.mark.slow
def test_a_submission_carries_its_params(arena):
    arena.contest(game=arena.folder / arena.write("coin.py", COIN), deals=1)
    arena.bot("me.py", "return turn.legal[turn.params['place']]")
    assert arena.submit("me.py").status == "failed"
    first = arena.submit("me.py", param={"place": 0}, competitor="Ann").version
    arena("submit", "me", "--param", "me.place=1")
    arena.run("me", "random")
    assert {action for bot, action in calls(arena) if bot == "me"} == {"tails"}
    assert arena.standings(by="competitor")["me"]["status"] is None
    assert arena.submit("me@-1").version == first
    arena.run("me", "random")
    assert arena.standings()["me"]["version"] == first and ("me", "heads") in calls(arena, tournament=2)
