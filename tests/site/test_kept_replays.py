"""A link to a published replay goes on working."""

import time
from datetime import datetime

import pytest
from playwright.sync_api import expect

from arena.site import kept_replays
from tests.support.games import throwers


@pytest.fixture
def nights(arena):
    """Return a function that plays and publishes a tournament, and returns the replays and the dropped replays."""
    bots = throwers(arena, 1, 2)

    def night(play=True, **options):
        if play:
            arena.run(*bots, game="throw.py", deals=10)
        pages = sorted(arena.api.publish(arena.folder / "site", **options).index.parent.glob("games/*"))
        replays = {path for path in pages if 'id="replay"' in path.read_text()}
        return replays, set(pages) - replays

    return night


def number(path):
    return int(path.stem)


@pytest.mark.slow
def test_replays_stay_within_their_budget_and_a_missing_one_is_explained(arena, nights, page, monkeypatch):
    first, _ = nights()
    second, dropped = nights()
    listed = (arena.folder / "site/rulesets/1/games.html").read_text()
    unlisted = sorted((path for path in first if f"/{path.name}" not in listed), key=number)
    assert first < second and not dropped and len(unlisted) > 3

    arena.api.rename("e1", "renamed")
    monkeypatch.setattr(kept_replays, "MAX_KEPT_REPLAYS", 2)
    assert nights(play=False)[1] == set(unlisted[:-2])
    page.goto(f"{unlisted[-1].as_uri()}#1")
    expect(page.locator("#counter")).to_have_text("Step 1 of 2")
    expect(page.locator("#result")).to_contain_text("renamed")
    page.goto(unlisted[0].as_uri())
    expect(page.locator("main")).to_contain_text("keeps the latest 2 replays, within 100 MB")

    monkeypatch.setattr(kept_replays, "MAX_KEPT_REPLAY_BYTES", unlisted[-1].stat().st_size)
    assert nights(play=False)[1] == set(unlisted[:-1])


@pytest.mark.slow
def test_a_freeze_hides_replays_that_were_published_and_lifting_it_brings_them_back(nights, arena):
    nights()
    freeze = datetime.fromtimestamp(time.time())
    published, _ = nights()
    replays, hidden = nights(play=False, freeze=freeze)
    assert max(map(number, replays)) <= 20 < min(map(number, hidden)) and replays | hidden == published
    assert all(
        "lifts the freeze" in path.read_text() and "e1" not in path.read_text().split("<main")[1] for path in hidden
    )
    assert nights(play=False) == (replays, hidden)
    arena.api.contest(unset="freeze")
    assert nights(play=False) == (published, set())
