"""Tests of listing the decisions in recorded games."""

import csv
import io
import json
from dataclasses import asdict

import pytest

from arena.practice import make_turn
from arena.reports.games import format_turns

MORE = "events", "words", "fields", "rank", "score"


@pytest.fixture(scope="module")
def league(module_arena):
    module_arena.bot("me.py", "print('=' + json.dumps(turn.view))\nreturn turn.legal[-1]", "import json")
    module_arena.run("me.py", "random", "greedy", players=2, deals=1, seed="turns")
    return module_arena


def test_a_turn_has_the_view_that_its_bot_was_sent_and_what_it_chose(league):
    turns = [json.loads(line) for line in league("games", "--turns").stdout.splitlines()]
    assert list(turns[0]) == ["game", "turn", "seat", "bot", "view", "legal", "action", "log", *MORE]
    assert len(turns) == sum(game["decisions"] for game in league.games())
    mine = [turn for turn in turns if turn["bot"] == "me" and turn["log"].endswith("\n")]
    assert len(mine) > 20
    assert all(json.loads(turn["log"][1:]) == turn["view"] and turn["action"] == turn["legal"][-1] for turn in mine)
    assert turns == [asdict(turn) for turn in league.api.turns()]


@pytest.mark.parametrize("text", ["\x7f", "\x1b[2J", "\x9b\u202e\xe9"])
def test_json_spells_out_whatever_a_terminal_might_obey(text):
    (line,) = format_turns([{"log": text}], "json")
    assert line[:-1].isascii() and line[:-1].isprintable() and json.loads(line) == {"log": text}


def test_the_filters_choose_games_and_are_checked_before_the_first_turn(league):
    assert {turn.game for turn in league.api.turns(bot="me")} == {game["id"] for game in league.games(bot="me")}
    assert {turn.game for turn in league.api.turns(2)} == {2}
    with pytest.raises(ValueError, match="unknown bot"):
        league.api.turns(bot="nobody")


def test_csv_keeps_a_print_as_text(league):
    rows = list(csv.DictReader(io.StringIO(league("games", "--turns", "--format", "csv").stdout)))
    first = next(row for row in rows if row["bot"] == "me")
    assert first["log"].startswith("'={") and json.loads(first["view"])["hand"]


def test_the_csv_of_games_has_the_version_and_the_tournament(league):
    rows = csv.DictReader(io.StringIO(league("games", "--format", "csv").stdout))
    versions = {
        (bot, version, "1")
        for game in league.games()
        for bot, version in zip(game["bots"], game["versions"], strict=True)
    }
    assert {(row["player"], row["version"], row["tournament"]) for row in rows} == versions


def test_a_turn_has_its_events_its_action_in_words_and_fields_and_the_seats_result(arena):
    body = "print(json.dumps([turn.events, vars(turn.legal[-1])]))\nreturn turn.legal[-1]"
    arena.run(arena.bot("me.py", body, "import json"), "greedy", players=2, deals=1, openings=2)
    game, turns = arena.games()[0], [turn for turn in arena.api.turns(1) if turn.log.endswith("]\n")]
    assert len(turns) > 10 and all(json.loads(turn.log) == [turn.events, turn.fields] for turn in turns)
    assert all((turn.rank, turn.score) == (game["ranks"][turn.seat], game["scores"][turn.seat]) for turn in turns)
    assert all(turn.words.startswith("challenge seat") == (turn.fields["kind"] == "challenge") for turn in turns)


def test_the_position_before_any_turn_is_a_whole_game(league):
    turn = list(league.api.turns(1))[20]
    position = league.api.position(1, turn.turn)
    again = make_turn(position)
    assert (again.seat, again.view, again.legal) == (turn.seat, turn.view, turn.legal)
    assert position.view(1 - turn.seat)["hand"] and again.events[0]["kind"] == "round"
    assert list(league.api.position(1).scores()) == league.games()[0]["scores"]
    with pytest.raises(ValueError, match=r"has no turn 0\. Give one from 1 to"):
        league.api.position(1, 0)


def test_games_can_be_narrowed_to_losses_and_to_an_opponent(league):
    mine = league.games(bot="me")
    lost = [game for game in mine if game["ranks"][game["bots"].index("me")] > 1]
    assert league.games(bot="me", losses=True) == lost != []
    assert league.games(bot="me", opponent="Greedy") == [game for game in mine if "greedy" in game["bots"]] != mine
    turns = league("games", "--turns", "--bot", "me", "--losses", "--opponent", "greedy").stdout.splitlines()
    assert {json.loads(line)["game"] for line in turns} == {game["id"] for game in lost if "greedy" in game["bots"]}
    assert "Add --bot NAME" in league.refuses("games", "--losses")


def test_replay_can_begin_at_a_turn(league):
    whole, part = (league("replay", 1, *flags).stdout.splitlines() for flags in ((), ("--turn", 21)))
    told = [line for line in part if line.startswith("Turn")]
    assert told == [line for line in whole if line.startswith("Turn")][20:28] and "Result" in part
    assert "has no turn 9999" in league.refuses("replay", 1, "--turn", 9999)
