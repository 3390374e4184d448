"""What release 1.0 left behind goes on working. That release wrote all of fixtures/release-1.0."""

import json
import shutil
from pathlib import Path

import pytest

from arena.league.competitors import holder_of
from arena.league.database import LeagueDatabase
from tests.support.releases import printed, within

RELEASE = Path(__file__).parent / "fixtures/release-1.0"
INTERRUPTED = json.loads((RELEASE / "interrupted.json").read_text())


@pytest.fixture
def old(arena):
    shutil.copytree(RELEASE / "interrupted", arena.league)
    return arena


def essence(games):
    kept = ("deal", "bots", "scores", "ranks", "decisions", "faults", "stats")
    return sorted(({key: game[key] for key in kept} for game in games), key=lambda game: (game["deal"], game["bots"]))


def test_it_opens_whole_and_its_bots_still_play(arena):
    shutil.copytree(RELEASE / "league", arena.league)
    expected = json.loads((RELEASE / "expected.json").read_text())
    assert within(expected["games"], printed(arena, "games"))
    assert within(expected["standings"], arena.standings())
    assert f"Replayed {expected['recorded']} games: every record matches" in arena("replay", "--verify").stdout

    # Its submitted bots: one that uses all of the kit, and one that speaks the bare protocol.
    arena.run(players=2, deals=2)
    games = arena.games()
    assert {bot for game in games for bot in game["bots"]} == {"on-the-kit", "bare"}
    assert [game["faults"] for game in games] == [[]] * 4


def test_its_interrupted_tournament_keeps_its_games_and_counts_as_ended(old):
    games = essence(old.games())
    assert len(games) == INTERRUPTED["recorded"] and all(game in INTERRUPTED["games"] for game in games)
    assert "finished" in old("status").stdout and "interrupted" not in old("status").stdout
    assert "Tournament 2: " in old(*INTERRUPTED["command"]).stderr
    assert essence(old.games(tournament=1)) == games


def test_its_token_still_works(old):
    with LeagueDatabase(old.league) as league:
        assert holder_of(league, INTERRUPTED["token"]).name == "Competitor 1"
