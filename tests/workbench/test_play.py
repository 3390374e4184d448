"""Tests of `arena play`."""

import signal
import subprocess
import time

import pytest

from arena.practice import play_games

PONDERER = """
import threading
def ponder():
    while True:
        pass
threading.Thread(target=ponder, daemon=True).start()
"""


@pytest.mark.slow
def test_nonsense_costs_nothing_and_the_game_is_that_of_the_seed(arena):
    typed = "nine\n0\n99\n²\n\x1b[2J\n?\n" + "1\r\n" * 200
    text = arena.process("play", "greedy", "--seat", 1, "--seed", "evening", input=typed).stdout
    assert text.count("is not a choice") == 5
    assert "\x1b" not in text
    assert "greedy (seat 0) is dealt 5 cards." in text
    bots = ["greedy", lambda turn: turn.legal[0], "greedy", "greedy"]
    (result,) = play_games(bots, seed="evening", rotate=False)
    assert f"{result.ranks[1]}. human (seat 1): score {result.scores[1]:,}\n" in text


@pytest.mark.slow
def test_cover_cover_can_be_handed_over(arena):
    text = arena.process("play", "--game", "cover-cover", "--seed", "1", input="\n\na\n").stdout
    assert text.count("Your move") == 3
    assert "earlier events left out" in text
    assert "score 52" in text
    assert len(text.splitlines()) < 120


@pytest.mark.slow
def test_faults_are_announced_at_once_and_explained_at_the_end(arena):
    bots = arena.bot("dies.py", "exit(7)"), arena.write("unborn.py", "import nowhere")
    playing, _, end = arena.process("play", *bots, "--players", 3, input="1\n" * 200).stdout.rpartition("Your move")
    assert "dies (seat 1) had a fault" in playing
    assert "unborn (seat 2) had a fault" in playing
    assert "status 7" in end
    assert "No module named 'nowhere'" in end
    assert "1. human (seat 0)" in end


@pytest.mark.slow
def test_the_end_of_input_leaves_the_game(arena):
    assert arena.process("play", "--players", 2, input="1\n").stdout.endswith("You left the game.\n")
    assert not arena.league.exists()


@pytest.mark.slow
def test_thinking_costs_a_bot_nothing_and_ctrl_c_leaves(arena):
    bot = arena.bot("ponderer.py", top=PONDERER)
    command = [*arena.command, "play", bot, "--players", "2", "--move-time", "0.3", "--bank", "0"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    process = subprocess.Popen(command, cwd=arena.folder, env=arena.environment, bufsize=0, **pipes)
    arena.started.append(process)
    seen = b""

    def wait_for_prompt(number):
        nonlocal seen
        while seen.count(b"Your move") < number:
            more = process.stdout.read(4096)
            assert more, seen
            seen += more

    wait_for_prompt(1)
    time.sleep(1)
    process.stdin.write(b"1\n")
    wait_for_prompt(2)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert process.stderr.read().endswith(b"arena: interrupted.\n")
    assert b"ponderer (seat 1) discards" in seen
    assert b"fault" not in seen


def test_bad_input(arena):
    assert "from 0 to 3" in arena.refuses("play", "--seat", 4)
    assert "room for you and 1 bot" in arena.refuses("play", "greedy", "random", "--players", 2)
