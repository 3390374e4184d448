"""Tests of `arena replay`, on one league with two rulesets."""

import os
import pty
import shutil
import sqlite3
import subprocess

import pytest

from arena.league.database import LeagueDatabase
from arena.league.games import find_stored_game
from arena.league.tournaments import find_tournament
from arena.workbench.story import Story, seat_names
from arena.workbench.verify import verify_games

CRASHER = """
    turn.memory["turns"] = turns = turn.memory.get("turns", 0) + 1
    print(f"thought {turns} \\x1b[2J")
    if turns == 4:
        raise RuntimeError("the fourth turn")
    return turn.rng.choice(turn.legal)
"""
MENDED = """
    turn.memory["turns"] = turns = turn.memory.get("turns", 0) + 1
    usual = turn.rng.choice(turn.legal)
    return next(action for action in turn.legal if (action != usual) == (turns == 2))
"""
# A bot with no kit. It writes a hash of its messages to stderr, which the league stores and `replay --bot` shows.
RECORDER = """
    import hashlib, os, sys, msgpack
    messages, seen = msgpack.Unpacker(), hashlib.sha256()
    while data := os.read(0, 65536):
        messages.feed(data)
        for message in messages:
            seen.update(repr(message).encode())
            if message["type"] == "hello":
                os.write(1, msgpack.packb({"type": "ready", "packed": True}))
            elif message["type"] == "turn":
                os.write(1, msgpack.packb({"type": "act", "n": message["n"], "action": message["legal"][-1]}))
            elif message["type"] == "end":
                print("seen", message["scores"], seen.hexdigest(), file=sys.stderr)
"""


@pytest.fixture(scope="module")
def played(module_arena):
    """Return a league in which games 1 and 2 are of Cover Your Assets, and games 3 and 4 are of Cover-cover."""
    arena = module_arena
    bots = arena.bot("crasher.py", CRASHER), arena.write("recorder.py", RECORDER)
    arena.run(*bots, players=2, deals=1, seed="replay")
    arena.run("random", "greedy", game="cover-cover", deals=1, seed="replay")
    with LeagueDatabase(arena.league) as league:
        arena.record = find_stored_game(league, "1")
        arena.ruleset = find_tournament(league, 1).rules.load()
    (arena.fault,) = arena.record.faults
    arena.seat = arena.fault.seat
    return arena


def tampered(played, tmp_path, statement):
    folder = shutil.copytree(played.league, tmp_path / "league", ignore=shutil.ignore_patterns("cache"))
    database = sqlite3.connect(folder / "league.sqlite")
    database.executescript(statement)
    database.close()
    return folder


def test_a_game_is_told_with_prints_faults_and_the_stand_in(played):
    text = played("replay", 1).stdout
    name = f"crasher (seat {played.seat})"
    before, after = text.split(f"Fault of {name} in turn {played.fault.turn}: crash")
    assert 'File "crasher.py"' in after
    assert "RuntimeError: the fourth turn" in after
    assert "[stand-in]" not in before
    assert f"{name} [stand-in]" in after
    assert len(played.record.logs) == 4
    for number, (turn, _, _) in enumerate(played.record.logs, 1):
        assert f"| thought {number} \\x1b[2J" in text.split(f"\nTurn {turn} ")[1].split("\nTurn ")[0]
    assert "\x1b" not in text
    assert text.count("\nTurn ") == sum(played.record.decisions)
    assert text.endswith(f"2. {name}: score {played.record.scores[played.seat]:,}; last for its fault (crash)\n")


def test_a_seat_sees_neither_the_cards_nor_the_prints_of_another(played):
    own, other = (
        "\n".join(Story(played.record, played.ruleset, seat).lines(True)) for seat in (played.seat, 1 - played.seat)
    )
    hidden = f"crasher (seat {played.seat}) is dealt 6 cards"
    assert "thought" in own
    assert hidden not in own
    assert "thought" not in other
    assert hidden in other
    assert f"seat {played.seat}: $0; hand: 6 cards" in other


def test_the_turns_are_what_the_bot_saw_did_and_printed(played):
    turns = list(played.api.turns(1))
    assert [turn.turn for turn in turns] == list(range(1, sum(played.record.decisions) + 1))
    assert all(turn.action in turn.legal and turn.game == 1 and "hand" in turn.view for turn in turns)
    assert all(turn.action == turn.legal[-1] for turn in turns if turn.bot == "recorder")
    own = [(turn.bot, turn.log[:9]) for turn in turns if turn.seat == played.seat]
    assert own[:5] == [*(("crasher", f"thought {number}") for number in (1, 2, 3)), (None, "thought 4"), (None, "")]


def test_a_name_cannot_begin_a_line_of_its_own():
    assert seat_names(["me\nResult"]) == ["me\\nResult (seat 0)"]


def test_seats_that_act_at_once_share_a_line(played):
    with LeagueDatabase(played.league) as league:
        lines = Story(find_stored_game(league, "3"), find_tournament(league, 2).rules.load(), None).lines(False)
        assert next(line for line in lines if line.startswith("Turn")).startswith("Turns 1-2 ")


def test_verify_covers_every_ruleset(played):
    assert played("replay", "--verify").stdout == "Replayed 4 games: every record matches the rules.\n"


def test_verify_fails_on_a_mismatch(played, tmp_path):
    folder = tampered(played, tmp_path, "UPDATE games SET moves = substr(moves, 1, 9) WHERE id = 2")
    report = played("replay", "--verify", "--league", folder, code=1).stdout
    assert report.startswith("Game 2: the moves end before the game does.\nReplayed 4 games: 1 did not match")


@pytest.mark.parametrize(
    ("statement", "games", "how"),
    [
        ("UPDATE deals SET luck = x'00' WHERE tournament = 2", [3, 4], "recorded as"),
        ("UPDATE games SET logs = x'c1' WHERE id = 2", [2], "damaged"),
        ("DELETE FROM deals WHERE tournament = 1", [1, 2], "damaged"),
    ],
)
def test_verify_names_each_spoiled_record_and_goes_on(played, tmp_path, statement, games, how):
    with LeagueDatabase(tampered(played, tmp_path, statement)) as league:
        found = verify_games(league, [1, 2, 3, 4], lambda _: None)
    assert list(found.mismatches) == games
    assert all(how in reason for reason in found.mismatches.values())
    assert found.agreeing == 4 - len(games)


def test_games_of_other_rules_are_named_and_are_no_failure(played, tmp_path):
    folder = tampered(played, tmp_path, "UPDATE games SET rules_version = 0, moves = x'' WHERE id < 3")
    report = played("replay", "--verify", "--league", folder).stdout
    assert "Cannot check games 1 to 2: played under version 0" in report
    assert "Replayed 2 games: every record matches" in report
    assert "the fourth turn" in played("replay", 1, "--league", folder).stdout


def test_the_crash_happens_again(played):
    text = played("replay", 1, "--seat", played.seat, "--bot", "crasher.py", code=1).stdout
    assert f"Fault in turn {played.fault.turn}, as in the record: crash" in text
    assert 'File "crasher.py", line' in text
    assert "it now chooses" not in text


def test_a_changed_script_shows_where_it_differs(played):
    script = played.bot("mended.py", MENDED)
    text = played("replay", 1, "--seat", played.seat, "--bot", script).stdout
    assert f"It chose differently in 1 of 4 turns, first in turn {played.record.logs[1][0]}." in text
    assert "did not happen again" in text


def test_a_bot_without_the_kit_gets_the_very_messages_that_arena_sent(played):
    done = played.process("replay", 1, "--seat", 1 - played.seat, "--bot", "recorder.py")
    (digest,) = [line for line in done.stderr.splitlines() if line.startswith("seen")]
    assert digest in played("logs", "recorder").stdout
    assert "none of its choices differs" in done.stdout


def test_breakpoint_has_the_terminal(played):
    script = played.bot("stopping.py", "breakpoint()\nreturn turn.legal[0]")
    ours, theirs = pty.openpty()
    try:
        os.write(ours, b"p 'seat %d' % turn.seat\nq\ny\n")  # Since Python 3.14, q asks whether you mean it.
        command = [*played.command, "replay", "1", "--seat", str(played.seat), "--bot", script]
        done = subprocess.run(
            command, cwd=played.folder, env=played.environment, stdin=theirs, capture_output=True, text=True, timeout=99
        )
    finally:
        os.close(ours)
        os.close(theirs)
    assert "(Pdb)" in done.stdout and f"'seat {played.seat}'" in done.stdout
    assert "You left the debugger" in done.stdout
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["99"], "games 1 to 4"),
        (["1", "--seat", "2"], "has no seat 2"),
        (["1", "--bot", "crasher.py"], "needs --seat"),
    ],
)
def test_bad_input(played, arguments, message):
    assert message in played.refuses("replay", *arguments)
