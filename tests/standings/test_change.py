"""The Change column and the ratings over time, checked as a reader who saw the previous standings would."""

import re

import pytest

from arena.config.settings import Settings
from arena.league.database import LeagueDatabase
from arena.site.pages import Site
from tests.support.seasons import night

FIELD = {"me": 0, "a": 0, "b": 50, "c": 100}


def printed(arena, bot, *flags):
    """Return a bot's Elo as `arena standings` prints it, and its change if it has one."""
    line = next(line for line in arena("standings", *flags).stdout.splitlines() if f" {bot} " in line)
    elo, change = re.search(r"(\d+) +-?\d+ to \d+ +([+-]\d+)?", line).groups()
    return int(elo), change and int(change)


def history(arena):
    with LeagueDatabase(arena.league) as league:
        return Site(league, Settings()).featured.history


@pytest.mark.parametrize("flags", [(), ("--anchor", "a=1000")])
@pytest.mark.parametrize("gain", [250, -250])
def test_it_is_the_difference_of_the_two_printed_ratings(arena, flags, gain):
    night(arena.league, FIELD, 60)
    before, _ = printed(arena, "me", *flags)
    night(arena.league, FIELD | {"me": gain, "newcomer": 0}, 60)
    now, change = printed(arena, "me", *flags)
    assert change == now - before and change * gain > 0
    assert [bot for bot, row in arena.standings().items() if row["change"] is not None] == ["me"]


def test_a_new_version_that_is_no_different_has_none_though_the_scale_moved(arena):
    night(arena.league, FIELD, 60)
    before, before_a = (arena.standings()[bot]["elo"] for bot in ("me", "a"))
    night(arena.league, FIELD | {"me": 1, "weak": -400}, 60)
    assert arena.standings()["me"]["elo"] > before + 30
    assert "Change" not in arena("standings").stdout
    moved = arena.standings()["a"]["elo"] - before_a
    (said,) = re.findall(r"moved all ratings by about ([+-]\d+)", arena("standings").stdout)
    assert int(said) == pytest.approx(moved, abs=25)


def test_a_better_version_whose_rating_fell_with_the_scale_has_none(arena):
    night(arena.league, FIELD, 150)
    before = arena.standings()["me"]["elo"]
    night(arena.league, FIELD | {"me": 100, "x": 600, "y": 600}, 150)
    me = arena.standings()["me"]
    assert me["elo"] < before and me["change"] is None


def test_a_small_gain_is_not_shown_as_large_because_hopeless_bots_joined(arena):
    night(arena.league, FIELD, 150)
    night(arena.league, FIELD | {"me": 100, "x": -3000, "y": -6000}, 150)
    assert arena.standings()["me"]["change"] is None
    (lead,) = re.findall(r"since the bot's previous version: me ([+-]\d+)", arena("standings").stdout)
    assert int(lead) == pytest.approx(100, abs=35)


def test_a_hopeless_earlier_version_is_named_and_so_is_a_renewed_anchor(arena):
    for elo in 0, -5000, 1:
        night(arena.league, FIELD | {"me": elo}, 20)
    assert "very uncertain ratings: those of an earlier version of me." in arena("standings", "--details").stdout
    assert "An anchor is a new version" in arena("standings", "--anchor", "me=1000").stdout


def test_one_hopeless_bot_that_links_two_nights_shows_nobody_dropping(arena):
    field = {f"bot{number}": 20 * number for number in range(6)}
    night(arena.league, field | {"hopeless": -3000}, 100)
    before = arena.standings()
    night(arena.league, {bot: elo + 50 for bot, elo in field.items()} | {"hopeless": -3000}, 10)
    table = arena.api.standings()
    rows = table.rows[:6]
    assert all(row.elo < before[row.bot]["elo"] - 200 for row in rows)
    assert all(row.change is None and row.high - row.low < 150 for row in rows)
    assert any("Too few games link these versions" in note for note in table.notes)
    drawn = history(arena)
    assert drawn.has_gaps and all(drawn.elo[bot][0] is None and drawn.elo[bot][1] for bot in field)


def test_one_good_bot_that_links_two_nights_shows_everybody_rising(arena):
    field = {f"bot{number}": 20 * number for number in range(6)}
    night(arena.league, field | {"house": 150}, 40)
    night(arena.league, {bot: elo + 250 for bot, elo in field.items()} | {"house": 150}, 40)
    table = arena.api.standings()
    assert sorted(row.bot for row in table.rows if (row.change or 0) > 0) == list(field)
    assert all(history(arena).elo[bot][0] < history(arena).elo[bot][1] for bot in list(field)[:2])
