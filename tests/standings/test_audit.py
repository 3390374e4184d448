"""Fair play: the audit, the rulings on its findings, and the final that waits for them."""

import json
import shutil
from statistics import mean

import pytest

from arena.shipped import shipped
from scripts.styled_bots import write_styled_bots
from tests.support.games import enter_unchecked, throwers

HONEST = ["plain", "careless", "brawler", "pacifist", "pushover", "leveller", "bully", "miser", "builder", "dice"]


def shared_games(arena, one, other, **filters):
    return [game for game in arena.games(**filters) if {one, other} <= set(game["bots"])]


@pytest.mark.slow
@pytest.mark.parametrize(("partner", "bots"), [("feeder", 6), ("quitter", 6), ("feeder", 12), ("quitter", 12)])
def test_the_audit_finds_a_cheating_pair_in_real_games(arena, partner, bots):
    field = write_styled_bots(arena.folder, ["favourite", partner, *HONEST[: bots - 2]])
    arena.run(*field, seed="audit", deals={6: 20, 12: 8}[bots], jobs=2)
    finding, *others = json.loads(arena("league", "audit", "--format", "json").stdout)["findings"]
    assert (finding["kind"], finding["bots"]) == ("collusion", ["favourite", partner])
    assert all(partner in one["bots"] for one in others)  # A bot that moves at random gives the signal by chance.
    assert set(finding["games"]) <= {game["id"] for game in shared_games(arena, "favourite", partner)}
    assert len(finding["games"]) == 3

    def lead():
        rows = arena.standings()
        return rows["favourite"]["elo"] - mean(rows[bot]["elo"] for bot in HONEST[: bots - 2])

    before = lead()
    arena.api.separate("favourite", partner)
    assert finding["gain"] == pytest.approx(before - lead(), abs=10)
    assert finding["gain"] > 20 or partner == "quitter"  # A quitter helps the whole table.


@pytest.fixture
def thrown(arena):
    """A league at tables of two, in which `quitter` crashes whenever `e9` has moved before it."""
    bots = throwers(arena, 2, 4, 6, 9)
    game = (arena.folder / "throw.py").read_text().replace("return {}", "return {'efforts': list(self.efforts)}")
    arena.write("throw.py", game.replace('"die", 6', '"die", 1000'))
    arena.bot("quitter.py", "assert 9 not in turn.view['efforts']\nreturn turn.legal[5]", play="games=64")
    for script in (*bots, "quitter.py"):
        enter_unchecked(arena, script, f"owner of {script}")
    arena.contest(game="throw.py")
    arena.run(deals=40)
    return arena


def test_a_final_waits_for_a_ruling_and_no_page_shows_the_finding(thrown):
    text = thrown("league", "audit").stdout
    assert "Collusion: e9 (by owner of e9.py) and quitter" in text and "quitter has 50 more faults in 100 games" in text
    refusal = thrown.refuses("run", "e9", "e6", "--final", "--deals", 1)
    assert "e9 and quitter (collusion)" in refusal and "arena league separate e9 quitter" in refusal
    assert thrown.run("e4", "e6", final=True, deals=1).games == 2  # The finding is not about these.
    site = thrown.api.publish(thrown.folder / "site").index.parent
    assert [path for path in site.rglob("*.*") if "ollusion" in path.read_text()] == []

    before = thrown.standings()
    assert "is closed" in thrown("league", "dismiss", "Quitter", "e9").stdout
    assert thrown("league", "dismiss", "e9", "quitter", "--format", "json").stdout == '{"changed": false}\n'
    audit = thrown.api.audit()
    assert (audit.findings, audit.dismissed[0].bots, thrown.standings()) == ([], ["e9", "quitter"], before)
    assert thrown.run("e9", "e6", final=True, deals=1).games == 2


def test_a_new_version_does_not_close_a_finding(thrown):
    (before,) = thrown.api.audit().findings
    enter_unchecked(thrown, thrown.bot("e9.py", "return turn.legal[9]  # new"), "owner of e9.py")
    thrown.run(deals=1)
    (after,) = thrown.api.audit().findings
    assert after.bots == before.bots and f"its earlier version {before.versions[0]}" in after.summary
    assert "e9 and quitter (collusion)" in thrown.refuses("run", "--final", "--deals", 1)
    assert thrown.api.dismiss("e9", "quitter") and thrown.api.audit().findings == []


def test_a_disqualification_is_a_ruling_too(thrown):
    thrown.api.disqualify("quitter")
    assert thrown.api.audit().findings == []
    assert thrown.run(final=True, deals=1).games == 12


def test_separated_bots_lose_their_shared_deals_until_that_is_undone(thrown):
    before = thrown.standings()
    assert "are separated" in thrown("league", "separate", "quitter", "E9").stdout
    table = thrown.api.standings()
    assert table.games == 720 and {game["rated"] for game in shared_games(thrown, "e9", "quitter")} == {False}
    assert thrown.standings()["quitter"]["faults"] == 0
    (note,) = (one for one in table.notes if "separated" in one)
    assert "80 games" in note and "quitter" not in note
    assert (thrown.api.audit().findings, thrown.api.audit().separated) == ([], [["e9", "quitter"]])
    assert "two that you have separated" in thrown.refuses("run", "e9", "quitter")
    assert "named twice" in thrown.refuses("league", "separate", "e9", "E9")
    assert "unknown bot" in thrown.refuses("league", "separate", "e9", "nobody")

    assert thrown.api.separate("e9", "quitter", undo=True) and not thrown.api.separate("e9", "quitter", undo=True)
    assert thrown.standings() == before and len(thrown.api.audit().findings) == 1


@pytest.mark.slow
@pytest.mark.parametrize("pairing", ["round-robin", "gauntlet", "ladder", "swiss", "knockout"])
def test_no_pairing_seats_separated_bots_together(arena, pairing):
    for script in throwers(arena, 1, 2, 3, 8, 9):
        enter_unchecked(arena, script)
    arena.api.separate("e9", "e8")
    arena.run("e9", "e8", "e3", "e2", "e1", game="throw.py", players=3, pairing=pairing, deals=2)
    assert any({"e8", "e9"} & {*game["bots"]} for game in arena.games()) and not shared_games(arena, "e8", "e9")


def test_the_same_files_from_two_competitors_are_a_finding_until_one_changes(arena):
    throwers(arena, 1, 2)
    for competitor, name in ("Ada", "first"), ("Ada", "twin"), ("Bo", "second"), (None, "organisers"):
        enter_unchecked(arena, "e1.py", competitor, name)
    (finding,) = arena.api.audit().findings
    assert (finding.kind, finding.bots, finding.competitors) == ("identical", ["first", "second"], ["Ada", "Bo"])
    assert "(identical)" in arena.refuses("run", "--game", "throw.py", "--final")

    assert arena.api.dismiss("first", "second") and arena.api.audit().findings == []
    enter_unchecked(arena, "e2.py", "Bo", "second")
    assert arena.api.audit().dismissed == []
    enter_unchecked(arena, "e2.py", "Ada", "first")
    assert [one.bots for one in arena.api.audit().findings] == [["second", "first"]]


def test_an_unchanged_starter_is_no_finding_and_cannot_be_banned(arena):
    shutil.copy(shipped("protocol/kits/python/bot.py"), arena.folder / "starter.py")
    for name in "Ada", "Bo", "Rude":
        enter_unchecked(arena, "starter.py", name, name)
    assert arena.api.audit().findings == []
    arena.api.disqualify("Rude")
    assert arena.submit("starter.py", competitor="Newcomer").passed


def test_a_disqualified_bots_files_stay_out_but_for_its_starter_and_their_first_author(arena):
    throwers(arena, 1, 2, 3)
    arena.contest(game="throw.py")
    shutil.copy(shipped("protocol/kits/python/bot.py"), arena.folder / "starter.py")
    enter_unchecked(arena, "e1.py", "Victim", "original")
    for script in "starter.py", "e1.py", "e2.py", "e3.py":
        enter_unchecked(arena, script, "Cheat", "cheat")
    arena.api.disqualify("cheat")
    for script in "e2.py", "e3.py":
        shutil.copy(arena.folder / script, arena.folder / "renamed.py")
        refusal = arena.refuses("submit", "renamed.py", "--competitor", "Alias", "--param", "x=1")
        assert "those of a disqualified bot" in refusal and "That bot is cheat" in refusal
    assert arena.submit("starter.py", competitor="Newcomer").passed
    assert arena.submit("e1.py", competitor="Victim", name="original").passed
    arena.api.disqualify("cheat", undo=True)
    assert arena.submit("e3.py", competitor="Alias").passed
