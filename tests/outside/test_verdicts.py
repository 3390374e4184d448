"""Tests of who is blamed for a failure, with referee commands that treat their bots in unusual ways."""

import shutil
from textwrap import dedent

import pytest

from arena.errors import HarnessError
from tests.support.browser import required
from tests.support.faults import kinds_by_bot

pytestmark = pytest.mark.slow

HEAD = """\
import json, os, subprocess, sys, time
def start(bot, **streams):
    return subprocess.Popen(bot, **{"stdin": -1, "stdout": -1, **streams}, text=True, bufsize=1)
def ask(bot):
    bot.stdin.write("1\\n")
    return bot.stdout.readline()
scores, errors = [0, 0], [0, 0]
"""
TAIL = 'print(json.dumps({"scores": scores, "errors": errors}))'
KEYS = "has-clock = false\nmove-time = 0.2\nbank = 0\n"
ECHO = "while True: print(input(), flush=True)"


@pytest.fixture
def play(arena):
    """Return a function that plays the bot `it` against `echo` under a given referee, and returns the games."""

    def games(body, it, echo=ECHO, keys=""):
        arena.write("referee.py", HEAD + dedent(body) + "\n" + TAIL)
        game = arena.write("game.toml", f'command = "python referee.py {{bots}}"\n{KEYS}{keys}')
        arena.run(arena.write("it.py", it), arena.write("echo.py", echo), game=game, deals=1)
        return arena.games()

    return games


ANEW = """
    for turn in range(3):
        for seat, bot in enumerate(sys.argv[1:]):
            answer = subprocess.run(bot, input=str(turn), stdout=-1, text=True).stdout
            scores[seat] += int(answer {otherwise})
"""


@pytest.mark.parametrize("otherwise", ["or 0", ""])
@pytest.mark.parametrize("turn", [0, 2])
def test_a_bot_that_is_started_anew_for_each_move_has_a_fault_for_any_crash(play, otherwise, turn):
    games = play(ANEW.format(otherwise=otherwise), f"assert input() != '{turn}'; print(9)", "print(input())")
    assert kinds_by_bot(games) == {("it", "crash")}
    assert [(game["ranks"][game["bots"].index("it")], game["faults"][0]["turn"]) for game in games] == [
        (2, turn + 1)
    ] * 2


@pytest.mark.parametrize("greeting", ["", "hello\\n"])
def test_a_bot_that_never_had_a_turn_may_crash_at_the_end_of_its_input(play, greeting):
    body = f"""
        bots = [start(bot) for bot in sys.argv[1:]]
        bots[1].stdin.write("{greeting}")
        time.sleep(0.3)
        scores[0] = int(ask(bots[0]))
        for bot in bots:
            bot.stdin.close()
            bot.wait()
    """
    bot = "while True: input() == '1' and print(1, flush=True)"
    assert kinds_by_bot(games := play(body, bot, bot + " # Another.")) == set() and len(games) == 2


ROUNDS = """
    bots = [start(bot) for bot in sys.argv[1:]]
    for turn in range(3):
        for seat, bot in enumerate(bots):
            time.sleep(0.05)
            {move}
"""
REPORTING = "errors[seat] = errors[seat] or not ask(bot)"
TRUSTING = "scores[seat] += int(ask(bot))"


@pytest.mark.parametrize("move", [REPORTING, TRUSTING])
def test_an_early_exit_with_status_0_is_a_crash(play, move):
    games = play(ROUNDS.format(move=move), "for _ in range(2): print(input(), flush=True)")
    assert kinds_by_bot(games) == {("it", "crash")} and [game["faults"][0]["turn"] for game in games] == [3, 3]


@pytest.mark.parametrize(
    "body",
    [
        ROUNDS.format(move=TRUSTING) + "    time.sleep(0.1); 1 / 0",
        ROUNDS.format(move=TRUSTING) + "    [bot.stdin.write('1\\n') for bot in bots]; 1 / 0",
        """
        bots = [start(bot) for bot in sys.argv[1:]]
        [bot.stdin.write("hello\\n") for bot in bots]
        time.sleep(0.3)
        [bot.stdin.close() for bot in bots]
        [bot.wait() for bot in bots]
        1 / 0
        """,
    ],
    ids=["after the last move", "after a last message", "before the first move"],
)
def test_a_referees_crash_is_not_blamed_on_a_bot_that_ended_first(arena, play, body):
    answer = "input() == '1' and print(1, flush=True)"
    silent_at_the_end = f"for _ in range(3): {answer}\nwhile True: input()"
    with pytest.raises(HarnessError, match="no bot is charged"):
        play(body, f"for _ in range(3): {answer}", silent_at_the_end)
    assert arena.games(tournament=1) == []


def test_a_referee_that_never_sees_the_end_of_a_bots_output_is_told_of_its_crash(play):
    """Halite keeps both ends of each pipe open."""
    body = """
        for seat, path in enumerate(sys.argv[1:]):
            reading, writing = os.pipe()
            bot = start(path, stdout=writing)
            bot.stdout = open(reading)
            scores[seat] = 5 * ask(bot).strip().isdecimal()
    """
    games = play(body, "input(); 1 / 0")
    assert kinds_by_bot(games) == {("it", "crash")} and [sorted(game["scores"]) for game in games] == [[0, 5]] * 2


def test_a_referee_that_hangs_after_a_crash_does_not_stop_the_run(play):
    games = play(ROUNDS.format(move="ask(bot) or time.sleep(1000)"), "input(); 1 / 0", keys="timeout = 2")
    assert kinds_by_bot(games) == {("it", "crash")} and len(games) == 2


def test_two_bots_that_are_asked_at_once_and_never_flush_both_have_a_timeout(play):
    body = """
        bots = [start(bot) for bot in sys.argv[1:]]
        [bot.stdin.write("1\\n") for bot in bots]
        errors = [not bot.stdout.readline() for bot in bots]
    """
    bot = "import sys\nfor line in sys.stdin: print(line)"
    games = play(body, bot, bot + " # Another.")
    assert kinds_by_bot(games) == {("it", "timeout"), ("echo", "timeout")}
    assert all("flush" in fault["message"] for game in games for fault in game["faults"])


PAUSING = """
    const bots = process.argv.slice(2).map((path) => require("child_process").spawn(path));
    const ask = (bot) => new Promise((done) => { bot.stdout.once("data", done); bot.stdin.write("1\\n"); });
    const end = () => { console.log('{"scores": [1, 1]}'); process.exit(); };
    Promise.all(bots.map(ask)).then(() => setTimeout(end, 3000));
"""


def test_a_pause_of_a_referee_that_wakes_when_a_child_exits_costs_no_bot_anything(arena, field):
    required(shutil.which("node"), "node")
    arena.write("referee.js", PAUSING)
    arena.run(*field, game=arena.write("game.toml", f'command = "node referee.js {{bots}}"\n{KEYS}'), deals=1)
    assert kinds_by_bot(games := arena.games()) == set() and len(games) == 2


def test_in_a_pipeline_a_bot_must_also_end_well(arena):
    command = "(echo 1; sleep 0.3; echo 2) | {bot1} | wc -l"
    game = arena.write("game.toml", f'command = "{command}"\nplayers = 1\nresult = "scores"\n{KEYS}')
    endings = {"good": "", "crash": "1 / 0", "spin": "while True: pass"}
    start = "import sys\nfor line in sys.stdin: print(1, flush=True)\n"
    arena.run(*(arena.write(f"{name}.py", start + end) for name, end in endings.items()), game=game, deals=1)
    assert kinds_by_bot(arena.games()) == {("crash", "crash"), ("spin", "timeout")}
