"""The main job, end to end."""

import json
import os
import pty
import subprocess

import pytest

RANDOM = "return turn.rng.choice(turn.legal)"


def essence(games):
    return sorted((game["deal"], game["bots"], game["scores"], game["ranks"], game["decisions"]) for game in games)


def test_from_a_new_bot_to_the_standings(arena):
    arena("new", "me.py")
    assert "me is entered" in arena("submit", "me.py").stdout
    table = arena("run", "me", "random", "greedy", "tactician", "--deals", "36").stdout
    assert "144 rated games" in table

    rows = arena.standings()
    assert rows["greedy"]["low"] > rows["random"]["high"]
    assert sum(row["elo"] for row in rows.values()) == pytest.approx(6000, abs=0.01)
    assert sum(row["wins"] for row in rows.values()) == pytest.approx(144)
    assert {(row["games"], row["faults"]) for row in rows.values()} == {(144, 0)}
    games = arena.games()
    assert [game["id"] for game in games] == list(range(1, 145))
    assert len({game["deal"] for game in games}) == 36
    arena("replay", "--verify")


def test_the_same_seed_gives_the_same_games_on_any_number_of_workers_and_games_at_once(arena):
    played = []
    for jobs, at_once in ((1, 1), (4, 1), (4, 64)):
        arena.bot("me.py", RANDOM, play=f"games={at_once}")
        league = "--league", f"league {jobs} {at_once}"
        arena("run", "me.py", "random", "greedy", "--players", 3, "--seed", "s", "--deals", 80, "--jobs", jobs, *league)
        played.append(essence(arena.games(*league)))
    assert len(played[0]) == 240 and played[0] == played[1] == played[2]


def test_no_game_is_recorded_twice_and_a_fresh_seed_gives_new_ones(arena):
    two = "--players", "2", "--deals", "3"
    assert "for testing only" in arena("run", "random", "greedy", *two, "--seed", "s").stderr
    assert "already had 6 games" in arena("run", "greedy", "random", *two, "--seed", "s").stderr
    assert len(arena.games()) == 6
    arena("run", "random", "greedy", *two)
    assert len(arena.games()) == arena.standings()["random"]["games"] == 12


@pytest.mark.parametrize("players", [2, 3])
def test_all_bots_are_exactly_level_in_cover_cover(arena, players):
    done = arena("run", "random", "greedy", "tactician", "--game", "cover-cover", "--players", players, "--deals", "4")
    assert done.stdout.index("pure luck") < done.stdout.index("Rank")
    assert {(row["rank"], row["elo"]) for row in arena.standings().values()} == {(1, 1500)}


def test_a_run_with_no_field_plays_the_submitted_bots_and_a_path_replaces_none(arena):
    arena.bot("class/ann.py")
    arena.bot("class/bob.py", RANDOM)
    arena.bot("class/cy.py", RANDOM)
    arena("submit", "class", "--players", "2")
    arena("retire", "CY")
    entered = {bot["bot"]: bot["version"] for bot in json.loads(arena("bots", "--format", "json").stdout)}
    assert entered["bob"] == entered["cy"]

    arena("run", arena.bot("ann.py", "return turn.legal[-1]"), "bob", "--players", "2", "--deals", "2")
    assert arena.standings()["ann"]["version"] != entered["ann"]
    arena("new", "night.toml")
    arena("run", "night.toml", "--players", 2, "--deals", 2)
    assert {name: row["version"] for name, row in arena.standings().items()} == {
        name: entered[name] for name in ("ann", "bob")
    }


def test_progress_is_a_bar_on_a_terminal(arena):
    ours, theirs = pty.openpty()
    command = [*arena.command, "run", "random", "greedy", "--deals", "5"]
    subprocess.run(
        command,
        cwd=arena.folder,
        env=arena.environment | {"TERM": "xterm"},
        stderr=theirs,
        stdout=subprocess.DEVNULL,
        check=True,
    )
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert "━" in shown and "20 of 20 games" in shown
