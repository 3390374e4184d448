"""Tests of the downloadable file that holds one seat of a recorded game."""

import json

import pytest

from arena.league.database import LeagueDatabase
from arena.league.games import find_stored_game
from arena.league.tournaments import find_tournament
from arena.workbench.seat_record import seat_file, seat_record
from tests.support.games import AUCTION


@pytest.fixture(scope="module")
def saved(module_arena):
    """Return the file of a seat in a game with free-form moves, whose view has a number as a key."""
    module_arena.write("auction.py", AUCTION.replace('{"value": self.values[seat]}', "{7: self.values[seat]}"))
    module_arena.bot("me.py", "return turn.view[7] * turn.params.get('share', 0)")
    module_arena.run("me.py", "random", game="auction.py", deals=1, seed="bids", param={"me": {"share": 0.5}})
    with LeagueDatabase(module_arena.league) as league:
        game, tournament = find_stored_game(league, 1), find_tournament(league, 1)
        seat = [bot.name for bot in game.bots].index("me")
        return seat_file(seat_record(game, tournament.rules.load(), tournament.limits, seat)).decode()


def test_a_bot_gets_the_same_data_and_the_seats_params_without_the_game(saved, module_arena, arena):
    arena.write("seat.json", saved)
    me = module_arena.folder / "me.py"
    assert "none of its choices differs" in arena("replay", "seat.json", "--bot", me).stdout
    assert 'it now chooses "0.0"' in arena("replay", "seat.json", "--bot", me, "--param", "share=0").stdout


def test_a_param_also_reaches_a_bot_that_replays_a_leagues_game(saved, module_arena):
    command = "replay", 1, "--seat", json.loads(saved)["seat"], "--bot", "me.py"
    assert "none of its choices differs" in module_arena(*command, "--param", "other=1").stdout
    assert "chose differently in 1 of 1 turn" in module_arena(*command, "--param", "me.share=0.1").stdout


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text[:-9], "is not a seat's file"),
        (lambda text: '{"error": "That is not one of your seats."}', "Download your seat again"),
        (lambda text: json.dumps(json.loads(text) | {"exact": None, "seat": 5}), "is damaged"),
    ],
)
def test_a_bad_file_is_refused(saved, arena, change, words):
    assert words in arena.refuses("replay", arena.write("seat.json", change(saved)))
