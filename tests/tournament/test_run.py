"""Tournaments, through the API."""

import json

import pytest

from arena.reports.standings import format_standings

RANDOM = "return turn.rng.choice(turn.legal)"


def essence(games):
    return sorted((game["deal"], game["bots"], game["scores"], game["ranks"], game["decisions"]) for game in games)


@pytest.mark.slow
def test_the_same_seed_gives_the_same_games_on_any_number_of_workers_and_games_at_once(arena):
    played = []
    for jobs, at_once in ((1, 1), (4, 1), (4, 64)):
        arena.bot("me.py", RANDOM, play=f"games={at_once}")
        league = f"league {jobs} {at_once}"
        arena.run("me.py", "random", "greedy", players=3, seed="s", deals=80, jobs=jobs, league=league)
        played.append(essence(arena.games(league)))
    assert len(played[0]) == 240 and played[0] == played[1] == played[2]


def test_no_game_is_recorded_twice_and_a_fresh_seed_gives_new_ones(arena):
    arena.run("random", "greedy", players=2, deals=3, seed="s")
    assert any("for testing only" in note for note in arena.notes)
    arena.run("greedy", "random", players=2, deals=3, seed="s")
    assert "already had 6 games" in arena.notes[-1]
    assert len(arena.games()) == 6
    arena.run("random", "greedy", players=2, deals=3)
    assert len(arena.games()) == arena.standings()["random"]["games"] == 12


@pytest.mark.parametrize("players", [2, 3])
def test_all_bots_are_exactly_level_in_cover_cover(arena, players):
    standings = arena.run("random", "greedy", "tactician", game="cover-cover", players=players, deals=4)
    table = format_standings(standings, "table")
    assert table.index("pure luck") < table.index("Rank")
    assert {(row["rank"], row["elo"]) for row in arena.standings().values()} == {(1, 1500)}


@pytest.mark.slow
def test_a_run_with_no_field_plays_the_submitted_bots_and_a_path_replaces_none(arena):
    arena.bot("class/ann.py")
    arena.bot("class/bob.py", RANDOM)
    arena.bot("class/cy.py", RANDOM)
    arena.api.submit_all(arena.folder / "class", players=2)
    arena("retire", "CY")
    entered = {bot["bot"]: bot["version"] for bot in json.loads(arena("bots", "--format", "json").stdout)}
    assert entered["bob"] == entered["cy"]

    arena.run(arena.bot("ann.py", "return turn.legal[-1]"), "bob", players=2, deals=2)
    assert arena.standings()["ann"]["version"] != entered["ann"]
    arena("new", "night.toml")
    arena.run("night.toml", players=2, deals=2)
    assert {name: row["version"] for name, row in arena.standings().items()} == {
        name: entered[name] for name in ("ann", "bob")
    }
