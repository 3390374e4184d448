"""The adapters for chess and Go engines, with small engines that the tests write."""

import runpy
import shlex
import sys

import pytest

from arena.games import Ruleset
from arena.practice import make_turn
from arena.shipped import shipped

# An engine that logs its input. It separates words by tabs, has a Latin-1 name, and with `nodes` searches until `stop`.
UCI_ENGINE = r"""
import sys
ANNOUNCED = b'''id author Andr\xe9
option\tname Skill  Level\ttype spin default 20 min 0 max 20
option name UCI_LimitStrength type check default false
option name UCI_Elo type spin default 1350 min 1350 max 2850
option name Style type combo default Solid var Solid var Very Risky
option name Clear Hash type button
option name Book File type string default <empty>
 uciok'''
for line in sys.stdin:
    with open(sys.argv[1], "a") as log:
        log.write(line)
    move = b"\tbestmove\te2e4\tponder e7e5"
    answers = {"uci": ANNOUNCED, "isready": b"readyok", "go movetime 20": move, "stop": move}
    sys.stdout.buffer.write(answers.get(line.strip(), b"") + b"\r\n")
    sys.stdout.flush()
"""
# An engine that plays the moves in its arguments, and then resigns.
GTP_ENGINE = r"""
import sys
moves = sys.argv[1:]
for line in sys.stdin:
    answer = (moves.pop(0) if moves else "resign").encode() if line.startswith("genmove") else b"Andr\xe9"
    sys.stdout.buffer.write(b"=\t" + answer + b"\n\n")
    sys.stdout.flush()
"""


@pytest.fixture
def adapter(arena):
    """Yield a function that loads an example adapter, and returns its `choose` and the command of a test engine."""
    loaded = []

    def load(name, source, *arguments):
        loaded.append(runpy.run_path(str(shipped(f"examples/{name}/{name}.py"))))
        script = arena.folder / arena.write("engine.py", source)
        return loaded[-1]["choose"], shlex.join([sys.executable, str(script), *map(str, arguments)])

    yield load
    for engine in (engine for module in loaded for engine in module["engines"]):
        with engine.process:
            engine.process.kill()


@pytest.fixture
def first_move(adapter, tmp_path):
    """Return a function that asks the UCI example for White's first move.

    That function returns the move and the lines that the engine was sent.
    """

    def ask(seconds=600, **params):
        choose, command = adapter("uci", UCI_ENGINE, tmp_path / "log")
        game = Ruleset("openspiel:chess").start(b"", [0])
        turn = make_turn(game, params={"engine": command, **params})
        turn.time = seconds
        return game.describe(0, int(choose(turn))), (tmp_path / "log").read_text().splitlines()

    return ask


@pytest.mark.parametrize(
    ("params", "settings"),
    [
        ({}, []),
        ({"skill_level": 0}, ["Skill Level value 0"]),
        ({"Skill_Level": 20.0}, ["Skill Level value 20"]),
        ({"uci_elo": 1400}, ["UCI_LimitStrength value true", "UCI_Elo value 1400"]),
        ({"uci_elo": 1400, "uci_limitstrength": "True"}, ["UCI_LimitStrength value true", "UCI_Elo value 1400"]),
        ({"uci_limitstrength": 1}, ["UCI_LimitStrength value true"]),
        ({"style": "very risky", "clear_hash": True}, ["Style value Very Risky", "Clear Hash"]),
        ({"book_file": "My Book.bin"}, ["Book File value My Book.bin"]),
    ],
)
def test_options_reach_the_engine_in_its_own_spelling(first_move, params, settings):
    move, lines = first_move(**params)
    assert move == "e4" and "stop" not in lines
    assert [line.removeprefix("setoption name ") for line in lines if line.startswith("setoption")] == settings


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"skill_level": -1}, '"Skill Level" takes a whole number from 0 to 20, not -1'),
        ({"skill_level": 2.5}, "a whole number"),
        ({"skill_level": True}, "a whole number"),
        ({"uci_elo": 800}, "from 1350 to 2850"),
        ({"uci_elo": 1400, "uci_limitstrength": False}, "uci_elo has no effect"),
        ({"uci_elo": 1400, "skill_level": 3}, "skill_level has no effect"),
        ({"uci_limitstrength": "maybe"}, "takes true or false"),
        ({"style": "wild"}, "takes Solid or Very Risky"),
        ({"skill": 3}, 'no option "skill". It has: skill_level, '),
        ({"go": "node 5000"}, "go takes limits"),
        ({"go": "depth 0"}, "go takes limits"),
    ],
)
def test_a_setting_that_the_engine_would_ignore_is_refused(first_move, params, message):
    with pytest.raises(ValueError, match=message):
        first_move(**params)


def test_a_search_that_does_not_end_is_stopped(first_move, capsys):
    move, lines = first_move(seconds=0.01, go="nodes 5000")
    assert (move, lines[-2:]) == ("e4", ["go nodes 5000", "stop"])
    assert "the search was stopped" in capsys.readouterr().err


def test_a_go_engine_that_resigns_from_behind_loses_and_is_asked_no_more(adapter):
    choose, command = adapter("gtp", GTP_ENGINE, "resign", "C3")
    points = iter([0, 1])
    game = Ruleset("openspiel:go", 2, {"board_size": 5}).start(b"", [0])
    memory, moves = {}, []
    while game.acting():
        if game.acting()[0] == 1:
            game.play(1, game.legal(1)[next(points, -1)])
            continue
        turn = make_turn(game, params={"engine": command})
        turn.memory.update(memory)
        game.events(0)
        moves.append(game.describe(0, action := int(choose(turn))))
        memory = turn.memory
        game.play(0, action)
    assert (moves, game.scores()) == (["B PASS"] * 3, [-1, 1])


@pytest.mark.slow
def test_a_go_engine_that_resigns_loses_also_where_passing_would_win(arena):
    arena("new", "--example", "gtp")
    arena.write("gtp/engine.py", GTP_ENGINE)
    arena.write("gtp/bot.toml", 'command = "python gtp.py"')
    bots = "quitter=./gtp", arena.bot("passer.py", "return turn.legal[-1]")
    settings = {"param": {"quitter": {"engine": f"{sys._base_executable} engine.py"}}, "allow": ["quitter=processes"]}
    arena.run(*bots, game="openspiel:go", options={"board_size": 5}, deals=1, move_time=60, **settings)
    results = {game["bots"][0]: (game["ranks"], [fault["kind"] for fault in game["faults"]]) for game in arena.games()}
    assert results == {"quitter": ([2, 1], []), "passer": ([1, 2], ["illegal"])}  # White has the komi.
