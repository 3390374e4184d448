"""The league stores its contest, and the commands read it from there."""

import json
import time
from datetime import UTC, datetime

import pytest

from tests.support.games import enter_unchecked, throwers


def shown(arena):
    settings = json.loads(arena("contest", "--format", "json").stdout)["settings"]
    return {key: one["value"] for key, one in settings.items() if one["source"] == "set"}


def front_page(arena, *flags):
    arena("publish", "site", *flags)
    return (arena.folder / "site/index.html").read_text(), json.loads(
        (arena.folder / "site/standings.json").read_text()
    )


@pytest.fixture
def course(arena):
    """Create a league with three competitors, and play a first tournament that sets the contest."""
    for number, bot in enumerate(throwers(arena, 1, 4, 8)):
        enter_unchecked(arena, bot, f"Student {number}")
    arena.run(game="throw.py", move_time=0.5, deals=10)
    return arena


def test_an_empty_directory_shows_the_defaults_and_stays_empty(arena):
    lines = [line.split() for line in arena("contest").stdout.splitlines()]
    assert ["move-time", "default", "1"] in lines and ["memory", "default", "512MB"] in lines
    assert not arena.league.exists()


def test_a_file_and_flags_set_it_and_the_command_says_what_changed(arena):
    arena.write(
        "cup.toml", 'title = "Cup"\nplayers = 2\nanchor = "random=1000"\nseed = "x"\n[set]\nrules = "advanced"\n'
    )
    done = arena("contest", "cup.toml", "--move-time", "500ms", "--freeze", "2027-03-26 17:00 Europe/London")
    assert "move-time = 0.5 (was 1)." in done.stdout and "does not store seed" in done.stderr
    assert shown(arena) == {
        "title": "Cup",
        "players": 2,
        "anchor": ["random=1000"],
        "set": {"rules": "advanced"},
        "move-time": 0.5,
        "freeze": "2027-03-26 17:00 Europe/London",
    }
    assert arena("contest", "cup.toml").stdout == "Nothing has changed.\n"
    assert "freeze = unset" in arena("contest", "--unset", "freeze").stdout
    assert arena.contest().ruleset == "cover-your-assets, 2 players, rules=advanced, move time 0.5 s"
    assert "2 players, rules=advanced" in arena("rules").stdout
    assert "2 players, rules=advanced" in (report := arena("check", "greedy").stdout) and "is 0.5 s" in report


@pytest.mark.parametrize("flags", ["--players 9", "--game broken.py", "--podium 2", "--unset game --set die=3"])
def test_a_bad_change_changes_nothing(course, flags):
    course.write("broken.py", "def (")
    before = shown(course)
    course.refuses("contest", "--title", "New", *flags.split())
    assert shown(course) == before


def test_a_run_of_the_contests_file_applies_it_again_and_its_flags_hold_once(arena):
    bots = throwers(arena, 1, 2)
    arena.write("cup.toml", 'game = "throw.py"\ndeals = 2\npackages = ["numpy"]\nnotice = "Hello"\n')
    arena("contest", "cup.toml", "--freeze", "2999-01-01 00:00 UTC")
    arena.write("cup.toml", 'game = "throw.py"\ndeals = 2\nmove-time = 0.25\n')
    said = arena("run", "cup.toml", *bots, "--jobs", 1, "--deals", 3).stderr
    assert "move-time = 0.25" in said and "packages = unset" in said
    assert shown(arena).keys() == {"game", "deals", "move-time", "freeze"} and shown(arena)["deals"] == 2
    assert arena.api.standings().games == 6
    assert "also sets move-time, and its next run will undo this" in arena("contest", "--move-time", 2).stderr

    arena.write("other.toml", 'deals = 1\ntitle = "Other"\nmove-time = 0.1\n')
    before = shown(arena)
    said = arena("run", "other.toml", *bots, "--jobs", 1).stderr
    assert (
        "has its own standings table" in said
        and "does not change the contest's title. To change the contest: arena contest other.toml\n" in said
        and shown(arena) == before
    )


def test_the_contest_knows_its_file_after_both_have_moved(arena):
    arena("contest", arena.write("old/cup.toml", "players = 2\ndeals = 1\n"), "--league", "old/league")
    (arena.folder / "old").rename(arena.folder / "new")
    arena.write("new/cup.toml", "players = 3\ndeals = 1\n")
    assert "players = 3" in arena("run", "new/cup.toml", "greedy", "random", "--league", "new/league").stderr


def test_another_file_replaces_the_first_but_lifts_no_freeze(arena):
    arena("contest", arena.write("a.toml", 'players = 2\nfreeze = "2027-01-01 00:00 UTC"\n'))
    arena("contest", arena.write("b.toml", "move-time = 2\n"))
    assert shown(arena).keys() == {"move-time", "freeze"}


def test_the_sandbox_is_never_switched_off_by_the_contest(arena):
    arena("contest", arena.write("cup.toml", "sandbox = false\nplayers = 2\n"))
    assert "sandbox is off" not in arena("run", "greedy", "random", "--deals", 1, "--jobs", 1).stderr
    assert "sandbox is off" in arena("run", "cup.toml", "greedy", "random", "--deals", 1, "--jobs", 1).stderr


@pytest.mark.slow
def test_a_publish_without_flags_keeps_the_freeze_the_title_and_the_anchor(course):
    freeze = datetime.fromtimestamp(time.time(), UTC).isoformat()
    course.run(final=True, pairing="knockout", deals=3)
    front_page(course, "--freeze", freeze, "--title", "Cup", "--anchor", "e1=1000", "--notice", "<b>Soon</b>")
    page, table = front_page(course)
    assert table["final"] is None and table["standings"][-1]["elo"] == 1000
    assert "· Cup</title>" in page and "&lt;b&gt;Soon" in page and "The final" not in page
    assert course.api.standings().final and course.standings()["e1"]["elo"] == 1000

    page, table = front_page(course, "--no-freeze")
    assert table["final"] and "This is a preview" in page
    assert front_page(course)[1]["final"] is None and not (course.folder / "site/tournaments/2.html").exists()
    course("contest", "--unset", "freeze")
    assert front_page(course)[1]["final"]["standings"][0]["bot"] == "e8"


def test_an_anchor_that_has_not_played_is_refused_when_given_and_named_when_stored(course):
    assert "unknown bot" in course.refuses("publish", "site", "--anchor", "nobody=1000")
    course("contest", "--anchor", "random=1000")
    assert any("anchor random has no rated game" in note for note in front_page(course)[1]["notes"])


@pytest.mark.slow
@pytest.mark.parametrize("stray", [{"players": 3}, {"move_time": 0.2}, {"bank": 0}, {"game": "cover-cover"}])
def test_a_stray_run_changes_no_front_page_grade_or_check(course, stray):
    def everything():
        grades = course("standings", "--by", "competitor", "--format", "csv").stdout
        return front_page(course)[1], grades, course.submit("e1.py").report.splitlines()[0], shown(course)

    before = everything()
    assert course.run("e1", "e8", deals=1, **stray).tournaments == [2]
    assert any("has its own standings table" in note for note in course.notes)
    assert everything() == before and "throw, 2 players" in before[2]
    assert course.api.standings(**stray).tournaments == [2]


def test_a_run_without_flags_plays_the_contest(course):
    assert course.run("e1", "e8", deals=1).tournaments == [1, 2]
    assert course.compare("e1", "e8", deals=40).verdict == "weaker"


@pytest.mark.slow
def test_until_they_are_set_the_rules_and_limits_follow_the_latest_tournament(arena):
    bots = throwers(arena, 1, 2)
    arena.run(*bots, game="throw.py", players=3, move_time=0.25, deals=1)
    arena("publish", "site", "--title", "Mine")
    assert arena.contest().settings["players"].source == "latest tournament"
    assert "throw, 3 players" in (report := arena.submit("e1.py").report) and "is 0.25 s" in report
    assert "follows tournament 1" in arena.notes[0]
    assert "is 3 s, plus a bank of 15 s" in arena.submit("e1.py", move_time=3).report

    arena.run(*bots, game="throw.py", deals=1)
    assert arena.api.standings().ruleset == "throw, 2 players"
    arena("contest", "--memory", "1GB")
    arena.run(*bots, players=4, deals=1)
    assert arena.api.standings().ruleset == "throw, 2 players"


def test_the_first_tournament_with_competitors_takes_its_file_as_the_contests(arena):
    for bot in throwers(arena, 1, 2):
        enter_unchecked(arena, bot, bot)
    arena.run(arena.write("night.toml", 'game = "throw.py"\ndeals = 1\ntitle = "Cup"\n'), memory="1GB", also="random")
    assert shown(arena).keys() == {"game", "deals", "title", "memory"}
    arena.run(arena.write("night.toml", 'game = "throw.py"\ndeals = 1\npackages = []\n'))
    assert shown(arena)["packages"] == []


def test_an_edit_of_the_games_file_has_no_effect_until_it_is_set_again(course):
    source = (course.folder / "throw.py").read_text()
    course.write("throw.py", "def half_edited(")
    assert course.submit("e1.py").passed and course.run(deals=1).tournaments == [1, 2]
    assert "throw.py has changed, but this tournament uses the contest's earlier copy" in course.notes[0]
    course.write("throw.py", source.replace("die + effort", "die - effort"))
    assert "The standings now show throw, 2 players, edition 2" in course("contest", "--game", "throw.py").stdout
    assert "has no games yet" in course.refuses("standings")
    course("publish", "site")
    assert "rulesets/1/index.html" in (course.folder / "site/index.html").read_text()
    assert course.run(deals=10).rows[0].bot == "e1"
    assert course.api.standings(game=course.folder / course.write("first.py", source)).tournaments == [1, 2]


def test_the_contests_additions_to_the_field_stay_out_of_a_final_and_of_a_named_field(course):
    course.contest(also="greedy", pairing="ladder", podium=1, deals=1)
    for bots, more, size in ((), {}, 4), (("e1", "e4"), {}, 2), ((), {"final": True, "pairing": "knockout"}, 3):
        number = course.run(*bots, **more).tournaments[-1]
        assert len(course.api.standings(tournament=number).rows) == size


def test_a_rename_carries_the_contests_settings_along(course):
    course.contest(allow={"e4": "network"}, anchor={"e4": 1200}, param={"e4.depth": 2})
    course.api.rename("e4", "fox")
    assert [shown(course)[key] for key in ("allow", "anchor", "param")] == [
        ["fox=network"],
        ["fox=1200"],
        ["fox.depth=2"],
    ]


def test_a_game_that_loads_but_fails_in_play_does_not_become_the_contests(course):
    course("contest", course.write("cup.toml", 'game = "throw.py"\nmove-time = 0.5\n'))
    course.write("throw.py", (course.folder / "throw.py").read_text().replace("die + effort for", "die + efort for"))
    assert "NameError" in course.refuses("run", "cup.toml")
    assert course.submit("e1.py").passed and course.api.standings().tournaments == [1]


@pytest.mark.parametrize("competitor", [None, "Ann"], ids=["copied from the latest tournament", "set by the first"])
def test_a_tournament_file_replaces_the_rules_that_came_from_a_stray_run(arena, competitor):
    enter_unchecked(arena, (bots := throwers(arena, 1, 2))[0], competitor)
    arena.run(*bots, game="throw.py", players=3, options={"die": 2}, move_time=0.1, deals=1)
    arena("contest", "--memory", "1GB")
    arena("contest", arena.write("night.toml", 'game = "throw.py"\n'))
    assert (arena.api.contest().ruleset, shown(arena)["memory"]) == ("throw, 2 players", "1GB")


def test_a_nightly_flag_that_set_the_contest_survives_its_file(arena):
    for bot in throwers(arena, 1, 2):
        enter_unchecked(arena, bot, bot)
    for _ in range(2):
        arena.run(arena.write("night.toml", 'game = "throw.py"\ndeals = 1\n'), players=3)
    assert arena.api.standings().tournaments == [1, 2]


def test_a_file_that_is_only_about_the_site_leaves_the_rest(course):
    course("contest", course.write("cup.toml", 'game = "throw.py"\nmove-time = 0.5\n'))
    before = shown(course)
    course("publish", "site", "--file", course.write("site.toml", 'title = "Cup"\n'))
    assert shown(course) == before | {"title": "Cup"} and course.api.contest().file.endswith("cup.toml")
    course("contest", course.write("visitors.toml", 'human-play = "off"\n'))
    assert shown(course) == before | {"title": "Cup", "human-play": "off"}


def test_the_advice_after_a_stray_run_can_be_pasted(course):
    said = course("run", "--players", 3, "--set", "die=2", "--memory", "1GB", "--deals", 1).stderr
    course(*said.partition("To change the contest: arena ")[2].splitlines()[0].split())
    assert course.api.standings().tournaments == [2]
    assert "game = cover-your-assets" in course("contest", "--unset", "game").stdout


def test_a_site_file_stays_the_contests_when_the_first_tournament_sets_the_rules(arena):
    for bot in throwers(arena, 1, 2):
        enter_unchecked(arena, bot, bot)
    arena("contest", arena.write("site.toml", 'title = "Cup"\n'))
    arena.run(arena.write("night.toml", 'game = "throw.py"\ndeals = 1\nmove-time = 0.5\n'))
    assert shown(arena).keys() == {"title", "game", "move-time"} and arena.api.contest().file.endswith("site.toml")
