"""What release 1.0 left behind goes on working. That release wrote all of fixtures/release-1.0."""

import json
import shutil
from pathlib import Path

import pytest

from arena.config.reading import configure
from arena.config.settings import SETTINGS
from arena.league.competitors import holder_of
from arena.league.database import LeagueDatabase
from arena.tournament.field import named_bots
from arena.tournament.request import request_digest
from tests.support.releases import printed, within

RELEASE = Path(__file__).parent / "fixtures/release-1.0"
INTERRUPTED = json.loads((RELEASE / "interrupted.json").read_text())
SEEDS = json.loads((RELEASE / "seeds.json").read_text())


@pytest.fixture
def old(arena):
    shutil.copytree(RELEASE / "interrupted", arena.league)
    shutil.copy(next((RELEASE / "league/games").glob("*.py")), arena.folder / "stones.py")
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


@pytest.mark.parametrize("case", SEEDS, ids=lambda case: case["settings"]["seed"])
@pytest.mark.slow
def test_a_seed_gives_the_same_games(old, case):
    """Two of these are played by the league's copy of `search`, which imports parts of Arena that are private."""
    old.run(*case["bots"], **case["settings"])
    assert essence(old.games()) == case["games"]


def test_its_interrupted_tournament_resumes(old):
    assert f"Resuming, after {INTERRUPTED['recorded']} games" in old(*INTERRUPTED["command"]).stderr
    assert essence(old.games()) == INTERRUPTED["games"]


def test_it_also_resumes_from_python(old):
    options = ["rules=advanced", "values.gold=40000"]
    limits = {"move_time": 2, "memory": 2**28, "packages": ["numpy", "scipy"]}
    assert old.run(
        "chance", "last", "first", players=3, deals=8, seed="night", options=options, **limits
    ).tournaments == [1]
    assert essence(old.games()) == INTERRUPTED["games"]


@pytest.mark.parametrize("case", INTERRUPTED["digests"])
def test_a_command_has_the_digest_by_which_it_resumes(case):
    keywords = {one.keyword: case["flags"].get(one.key) for one in SETTINGS.values()}
    config = configure(keywords | {"options": case["set"]}, bots=case["bots"])
    assert request_digest(config, named_bots(config, None)) == case["digest"]


def test_a_seed_gives_the_same_comparison(old):
    found = old.compare("chance", "last", game="stones.py", seed="seven", deals=60, players=3, against="first")
    assert (round(found.elo, 1), round(found.low), round(found.high)) == (-47.3, -222, 123)


def test_its_token_still_works(old):
    with LeagueDatabase(old.league) as league:
        assert holder_of(league, INTERRUPTED["token"]).name == "Competitor 1"
