"""Tests that Arena behaves well as a library. The work of each call is tested with the package that does it."""

import asyncio
import json
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from dataclasses import asdict
from pathlib import Path

import psutil
import pytest
import trio

from arena import League, compare, rate

PAIR = ["random", "greedy"]
ENDLESS = {"players": 2, "duration": "1h", "jobs": 1}
PLAIN_PROGRAM = """
import json, signal, threading
import psutil
from arena import League

def handlers():
    return [signal.getsignal(number) for number in signal.valid_signals()]

before, found = handlers(), []
thread = threading.Thread(target=lambda: found.append(League().run(["random", "greedy"], players=2, deals=3, seed=1)))
thread.start()
thread.join()
left = psutil.Process().children(recursive=True) + [one for one in threading.enumerate() if one.name == "arena"]
with open("found.json", "w") as file:
    json.dump([[row.bot for row in found[0].rows], found[0].games, [*map(str, left)], handlers() == before], file)
"""


def test_in_a_thread_of_a_plain_program_it_prints_nothing_and_leaves_nothing(arena):
    (temporary := arena.folder / "tmp").mkdir()
    done = subprocess.run(
        [sys.executable, "-W", "error", arena.write("plain.py", PLAIN_PROGRAM)],
        cwd=arena.folder,
        env=arena.environment | {"TMPDIR": str(temporary)},
        capture_output=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert json.loads((arena.folder / "found.json").read_text()) == [["greedy", "random"], 6, [], True]
    assert list(temporary.iterdir()) == []


def test_under_an_event_loop_progress_comes_in_the_callers_thread_and_no_handler_is_installed(arena):
    seen = []

    async def cell():  # As in Jupyter.
        def note(progress):
            seen.append((progress, threading.current_thread(), signal.getsignal(signal.SIGINT)))

        signal.signal(signal.SIGINT, signal.default_int_handler)  # Which is the one that Trio would replace.
        return arena.api.run(PAIR, players=2, deals=2, jobs=1, progress=note)

    assert asyncio.run(cell()) == arena.api.standings()
    assert {(thread, handler) for _, thread, handler in seen} == {
        (threading.current_thread(), signal.default_int_handler)
    }
    last = [progress for progress, _, _ in seen if progress.kind == "games"][-1]
    assert (last.games, last.share, last.tournament) == (4, 1, 1)
    assert str(seen[0][0]).startswith("Tournament 1:") and str(seen[-3][0]).startswith("Finished: 4 games")


@pytest.mark.slow
@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_error_in_the_caller_stops_the_run_and_the_same_call_resumes(arena, error):
    def stop_after(games):
        told = []

        def stop(progress):
            told.append(str(progress))
            if (progress.games or 0) > games and "stopped" not in told:
                told.append("stopped")
                raise error

        with pytest.raises(error):
            arena.api.run(PAIR, progress=stop, **ENDLESS)
        assert psutil.Process().children() == []
        return told

    stop_after(0)
    assert stop_after(games := len(arena.games()))[0].startswith(f"Resuming tournament 1 after {games:,} game")


async def test_trio_can_run_and_cancel_it_and_gets_plain_errors(arena):
    with trio.CancelScope() as scope:
        await arena.api.run_async(PAIR, progress=lambda progress: progress.games and scope.cancel(), **ENDLESS)
    assert scope.cancelled_caught and arena.games() and psutil.Process().children() == []
    assert (await arena.api.run_async(PAIR, players=2, deals=1, jobs=1)).tournaments == [1, 2]
    with pytest.raises(ZeroDivisionError):
        await arena.api.run_async(PAIR, progress=lambda progress: progress.games and 1 / 0, **ENDLESS)


def test_two_leagues_play_at_once_and_one_league_refuses_a_second_run(arena):
    def second_run(progress):
        if progress.text.startswith("Tournament"):
            with pytest.raises(ValueError, match="already running"):
                arena.api.run(PAIR)
            gate.unlink()

    gate, waiting = arena.gate()
    bot = arena.folder / arena.bot("me.py", f"{waiting}\nreturn turn.legal[0]")
    settings = {"players": 2, "deals": 2, "seed": 1, "move_time": "1h", "jobs": 1}
    with ThreadPoolExecutor() as threads:
        other = threads.submit(League(arena.folder / "other").run, [bot, "random"], **settings)
        standings = arena.api.run([bot, "random"], progress=second_run, **settings)
    assert [row.elo for row in other.result().rows] == [row.elo for row in standings.rows]


@pytest.fixture(scope="module")
def played(module_arena):
    module_arena.run(module_arena.bot("broken.py", "return None"), *PAIR, players=2, deals=2)
    module_arena.write("results.csv", "winner,loser\na,b\n")
    module_arena.write("notes/todo.txt", "")
    return module_arena


def test_the_results_have_the_fields_and_the_values_of_the_json(played):
    printed = json.loads(played("standings", "--format", "json").stdout)
    standings = asdict(played.api.standings())
    standings |= {"standings": standings["rows"], "head_to_head": standings["head_to_head"].tolist()}
    assert printed == {key: standings[key] for key in printed}
    games = [json.loads(line) for line in played("games", "--format", "json").stdout.splitlines()]
    assert games == played.games() and len(games) == 12
    assert played.games(faults=True) == played.games(bot="Broken") == [game for game in games if game["faults"]] != []


def test_another_thread_can_go_on_reading_the_games(played):
    games = played.api.games()
    next(games)
    with ThreadPoolExecutor() as threads:
        assert len(threads.submit(list, games).result()) == 11


def test_run_async_under_asyncio_says_what_to_use(played):
    with pytest.raises(RuntimeError, match=r"asyncio\.to_thread"):
        asyncio.run(played.api.run_async(PAIR))


BAD_CALLS = {
    "league.run(PAIR, deals=0)": "`deals` takes a whole number",
    "league.run(PAIR, duration='soon')": "`duration` takes a time",
    "league.run(PAIR, dealz=3)": 'Did you mean "deals"?',
    "league.run(PAIR, players=7)": "Change `players`",
    "league.run(PAIR, options='advanced')": "`options` takes a table",
    "league.run(PAIR, options={'draft': False})": "players=2",
    "league.run(PAIR, game=dict)": "path of its file",
    "league.same_rules(9)": "there is no tournament 9",
    "league.contest(unset='frieze')": 'Did you mean "freeze"',
    "league.contest(podium=3)": "`podium` is for a ladder",
    "league.run(PAIR, cluster='nowhere')": "`cluster` takes local",
    "league.run(PAIR, progress=True)": "takes a plain function",
    "league.run(PAIR, rules='advanced')": "options={'rules': 'advanced'}",
    "league.submit('broken.py', competitor=3)": "takes a name",
    "league.run('random')": 'run(["me.py"',
    "league.run([min, 'random'])": "a bot is a path",
    "league.run([Path('gone'), 'random'])": "gone: cannot be read",
    "league.submit('broken.py', name='random')": "Choose another with `name`",
    "league.submit('broken.py', deals=3)": 'unknown setting "deals"',
    "league.submit('broken.py', competitor=' ')": "cannot be a competitor's name",
    "league.submit(None)": "is a path",
    "league.standings(tournament=9)": "no tournament 9",
    "league.standings(tournament='one')": "no tournament 'one'",
    "league.standings(tournament=1, players=2)": "`tournament` already says",
    "league.standings(since='yesterday')": "`since` takes a date",
    "league.standings(anchor=1000)": '{"random": 1000}',
    "league.standings(anchor={'gredy': 1000})": 'Did you mean "greedy"?',
    "league.games(bot='nobody')": "unknown bot",
    "league.turns(99)": "games 1 to 12",
    "league.publish('.')": 'publish("site")',
    "League('absent').standings()": "there is no league",
    "League('notes').run(PAIR)": "Choose another directory",
    "compare('broken.py', './broken.py')": "compare('a=broken.py', 'b=broken.py')",
    "compare(*PAIR, alpha='small')": "`alpha` takes a number",
    "compare(*PAIR, until='7:00')": 'unknown setting "until"',
    "rate('results.csv', prior=0)": "Leave out `prior`",
    "rate('absent.csv')": "cannot be read",
}


@pytest.mark.parametrize("call", BAD_CALLS)
def test_bad_input_is_a_value_error_that_names_no_flag(played, call, capfd):
    names = {"league": played.api, "League": League, "compare": compare, "rate": rate, "PAIR": PAIR, "Path": Path}
    with chdir(played.folder), pytest.raises(ValueError, match=re.escape(BAD_CALLS[call])) as refusal:
        eval(call, names)
    assert "--" not in str(refusal.value) and capfd.readouterr() == ("", "")
