"""The organiser's settings and rulings, as the front page shows them."""

import pytest

from tests.support.games import throwers


@pytest.mark.slow
def test_it_has_the_final_the_scores_the_teams_the_rulings_and_the_times(arena, page):
    bots = throwers(arena, 0, 3, 6, 9)
    contest = {"game": "throw.py", "players": 4, "options": {"teams": True}, "deals": 4}
    arena.run(*bots[:2], **contest)
    arena.run(*bots, **contest, allow={"e3": "network"})
    arena.run(*bots, **contest, allow={"e3": "none"}, final=True, pairing="knockout")
    arena.api.void(1)
    times = {"closes": "2999-03-26 17:00 UTC", "freeze": "2999-03-27 09:00 UTC"}
    page.goto(arena.api.publish(arena.folder / "site", rank_by="score", **times).index.as_uri())

    assert page.locator("#final .standings tbody th").all_inner_texts()[0] == "e9"
    assert page.locator("#final .bracket .panel").count() == 3
    assert page.locator("#final .bracket .panel").last.locator(".won a").all_inner_texts() == ["e9"]
    overall = page.locator("main > .panel > .standings")
    assert overall.locator("tbody th").all_inner_texts() == ["e9", "e6", "e3", "e0"]
    assert "Score" in overall.inner_text() and "Elo" not in overall.inner_text()
    page.locator("main > .table-details summary").click()
    wanted = "2 teams", "Seats 0+2", "voided tournament 1", "e3 was trusted with: network", "26 Mar 2999", "27 Mar 2999"
    assert [words for words in wanted if words not in page.inner_text("main")] == []
    ranks = {"".join(game.locator("i").all_inner_texts()) for game in page.locator(".featured-games ol").all()}
    assert ranks - {"11"} == {"12"}  # The second team is not third.
