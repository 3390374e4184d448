"""Fixtures for games with an external referee: bots that read a number and answer with one, and their referees."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.browser import required

NUMBER_BOT = """
    import sys, time
    turn = 0
    while True:
        line = input()
        if not line.isdecimal():
            continue
        turn += 1
        if turn == 3:
            {third}
        print({answer}, flush=True)
"""
# The code in `{end}` can use `scores` and `errors`. If `patience` is set, the referee has its own clock.
REFEREE = """
    import json, random, select, subprocess, sys, time
    luck, patience = random.Random({seed}), {patience}
    bots = [subprocess.Popen(bot, stdin=-1, stdout=-1, text=True) for bot in sys.argv[2:]]
    scores, errors = [0] * len(bots), [0] * len(bots)
    def tell(bot, line):
        try:
            print(line, file=bot.stdin, flush=True)
        except OSError:
            pass
    for turn in range(4):
        number = luck.randint(1, 99)
        for seat, bot in enumerate(bots):
            if not errors[seat]:
                {before}
                tell(bot, number)
                is_ready = select.select([bot.stdout], [], [], patience if turn else None)[0]
                answer = bot.stdout.readline().strip() if is_ready else ""
                errors[seat] = int(not answer.isdecimal())
                scores[seat] += 0 if errors[seat] else min(int(answer), number)
                for other in bots:
                    tell(other, f"seat {{seat}} has moved")
    for seat, bot in enumerate(bots):
        if errors[seat]:
            bot.kill()
        try:
            bot.stdin.close()
        except OSError:
            pass
        bot.wait()
    {end}
"""


@pytest.fixture
def number_bot(arena):
    def write(name, third="pass", answer="line"):
        return arena.write(f"{name}.py", NUMBER_BOT.format(third=third, answer=answer))

    return write


@pytest.fixture
def field(number_bot):
    """Write two bots, and return the better one first."""
    return number_bot("good"), number_bot("poor", answer="0")


@pytest.fixture
def referee(arena):
    """Write a referee command, and return its .toml file."""

    def write(keys="", end='print(json.dumps({"scores": scores, "errors": errors}))', **parts):
        parts = {"seed": "int(sys.argv[1])", "patience": None, "before": "pass", "end": end} | parts
        arena.write("game/referee.py", REFEREE.format(**parts))
        clock = "" if parts["patience"] else "has-clock = false"
        return arena.write("game/numbers.toml", f'command = "python referee.py {{seed}} {{bots}}"\n{clock}\n{keys}')

    return write


@pytest.fixture(scope="session")
def jar(tmp_path_factory):
    required(shutil.which("javac"), "javac on PATH")
    folder = tmp_path_factory.mktemp("a referee")
    subprocess.run(["javac", "-d", folder / "classes", Path(__file__).parent / "fixtures/RefereeMain.java"], check=True)
    return Path(shutil.make_archive(folder / "numbers", "zip", folder / "classes")).rename(folder / "numbers.jar")
