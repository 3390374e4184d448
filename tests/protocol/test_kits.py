"""The JavaScript and C kits, as a competitor meets them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import msgpack
import pytest

from arena.sandbox.confinement import gaps
from tests.support.games import AUCTION, COIN

ROOT = Path(__file__).parents[2]
HELLO = {"type": "hello", "protocol": 1, "game": "g", "options": {}, "players": 2, "actions": [], "limits": {}}
WORDS = [f"say {number} é" for number in range(10)]


def converse(command, *messages):
    """Send messages to a bot. Return its answers after `ready`, and its log."""
    data = b"".join(map(msgpack.packb, [HELLO, *messages]))
    done = subprocess.run(command, input=data, capture_output=True, env=os.environ | {"ARENA_BOT": "1"}, check=True)
    unpacker = msgpack.Unpacker()
    unpacker.feed(done.stdout)
    ready, *answers = unpacker
    assert ready["type"] == "ready"
    return answers, done.stderr.decode()


def start(game=1, seed=1):
    return {"type": "start", "id": game, "seat": 0, "seed": seed}


def turn(n, game=1, view=None):
    return {"type": "turn", "id": game, "n": n, "legal": WORDS, "time": 1.0, "view": view or {}, "events": []}


@pytest.mark.slow
def test_the_starters_play_at_one_table_in_the_sandbox(arena, needs):
    """Leave the starters that need large toolchains to scripts/try_runtimes.py."""
    needs(*(languages := ["python", "javascript", "c", "cpp"]))
    for language in languages:
        arena("new", "--language", language, language)
    arena.run("python.py", "./javascript", "./c", "./cpp", players=4, deals=4)
    games = arena.games()
    assert len(games) == 16
    assert all(sorted(game["bots"]) == sorted(languages) and not game["faults"] for game in games)
    arena.run("python.py", "./javascript", "./c", "./cpp", game=arena.write("auction.py", AUCTION), players=4, deals=1)
    assert [game["faults"] for game in arena.games()] == [[]] * 4
    if missing := gaps(True):
        pytest.skip(f"they played, but this machine's sandbox is not whole: {missing[0]}")


FUTURES = """
#include <future>
#include <thread>
#include "arena.h"
static const ArenaAction *choose(ArenaTurn *turn) {
    std::promise<size_t> place;
    std::thread worker([&] {
        std::this_thread::sleep_for(std::chrono::microseconds(200));  // So that the other thread waits.
        place.set_value(arena_get(turn->params, "place")->number);
    });
    const ArenaAction *action = &turn->legal[place.get_future().get()];
    worker.join();
    return action;
}
int main() { return arena_play(choose, ArenaSettings{}); }
"""


@pytest.mark.slow
def test_cpp_with_threads_and_futures_plays_by_its_params(arena, needs):
    needs("cpp")
    arena("new", "--language", "cpp", "me")
    arena.write("me/bot.cpp", FUTURES)
    arena.run("./me", "random", game=arena.write("coin.py", COIN), players=2, deals=5, param="me.place=1")
    assert [turn.action for turn in arena.api.turns() if turn.bot == "me"] == ["tails"] * 10


NOISY = {
    "javascript": """
        console.log("before the kit");
        const { play } = require("./arena.js");
        play(async (turn) => {
            console.log("thinking");
            process.stdout.write("more\\n");
            return turn.rng.choice(turn.legal);
        });
    """,
    "c": """
        #include <stdio.h>
        #include "arena.h"
        static const ArenaAction *choose(ArenaTurn *turn) {
            printf("thinking\\nmore\\n");
            return &turn->legal[arena_below(turn, turn->legal_count)];
        }
        int main(void) { puts("before the kit"); fflush(stdout); return arena_play(choose, (ArenaSettings){0}); }
    """,
}


@pytest.fixture(scope="module", params=NOISY)
def noisy(request, on_kit):
    return on_kit(request.param, NOISY[request.param])


def test_prints_go_to_the_log(noisy):
    (answer,), log = converse(noisy, start(), turn(1))
    assert answer["action"] in WORDS
    assert log == "before the kit\nthinking\nmore\n"


def test_each_game_has_its_own_even_stream_of_chance(noisy):
    seeds = [7, 7, 8, 7 + 2**52]
    starts = [start(game, seed) for game, seed in enumerate(seeds)]
    answers, _ = converse(noisy, *starts, *(turn(n, n % 4) for n in range(2000)))
    first, same, *others = ([answer["action"] for answer in answers[game::4]] for game in range(4))
    assert first == same
    assert first not in others
    assert all(25 <= first.count(word) <= 75 for word in WORDS)


def test_a_message_larger_than_any_buffer_is_read(noisy):
    many = range(70_000)
    view = {"text": "x" * len(many), "list": list(many), "map": dict.fromkeys(map(str, many)), "bytes": b"\0" * 300}
    view["extensions"] = [msgpack.ExtType(1, b"x" * size) for size in (1, 3, 16, 300)]
    answers, _ = converse(noisy, start(), turn(1, view=view), turn(2))
    assert [answer["n"] for answer in answers] == [1, 2]


def test_run_by_hand_a_bot_says_how_to_try_it(noisy):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("ARENA_")}
    done = subprocess.run(noisy, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=environment, check=True)
    assert "arena check" in done.stderr


def test_javascript_reports_an_exception_with_its_prints_and_plays_on(on_kit):
    source = """
        const returns = [() => { console.log("about to"); null.hand; }, () => undefined, () => [1], () => 0.5];
        require("./arena.js").play(() => returns.shift()());
    """
    (error, *rest), _ = converse(on_kit("javascript", source), start(), *map(turn, range(1, 5)))
    assert (error["type"], error["log"]) == ("error", "about to\n")
    assert "TypeError" in error["message"]
    assert "bot.js:2" in error["message"]
    assert [answer["action"] for answer in rest] == [None, "[ 1 ]", 0.5]


def test_c_sends_nil_for_a_pointer_that_is_not_a_legal_action(on_kit):
    source = """
        #include "arena.h"
        static const ArenaAction *choose(ArenaTurn *turn) {
            return arena_at(arena_get(turn->view, "absent"), 3)->type == ARENA_NIL ? NULL : turn->legal;
        }
        int main(void) { return arena_play(choose, (ArenaSettings){0}); }
    """
    assert converse(on_kit("c", source), start(), turn(1))[0] == [{"type": "act", "n": 1, "action": None}]


@pytest.mark.parametrize("language", ["javascript", "c"])
@pytest.mark.slow
def test_the_manual_s_example_passes_the_transcripts(language, on_kit):
    (source,) = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/reference/languages.md").read_text(), re.S)
    checker = [sys.executable, ROOT / "protocol/transcripts/check.py"]
    done = subprocess.run([*checker, *on_kit(language, source)], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count(": ok")) == (0, 5), done.stdout


OWN_ORDERS = {
    "javascript": """
        const { play } = require("./arena.js");
        play((turn) => turn.legal ?? [turn.fallback, new Map([["to", [[-3, 0.5], "N"]]])]);
    """,
    "c": """
        #include "arena.h"
        static const ArenaAction *choose(ArenaTurn *turn) {
            ArenaValue cell[] = {arena_number(-3), arena_number(0.5)}, order[] = {arena_list(cell, 2), arena_text("N")};
            ArenaValue key = arena_text("to"), value = arena_list(order, 2);
            ArenaValue both[] = {*turn->fallback, arena_map(&key, &value, 1)}, action = arena_list(both, 2);
            return arena_free_form(&action);
        }
        int main(void) { return arena_play(choose, (ArenaSettings){0}); }
    """,
}


@pytest.mark.parametrize("language", OWN_ORDERS)
def test_a_free_form_action_is_any_plain_data(on_kit, language):
    fallback = {"units": [[1, None], [2**40, True]], "say": "é", "": {}}
    turns = [turn(n) | {"legal": None, "fallback": fallback} for n in (1, 2)]
    answers, _ = converse(on_kit(language, OWN_ORDERS[language]), start(), *turns)
    assert [repr(answer["action"]) for answer in answers] == [repr([fallback, {"to": [[-3, 0.5], "N"]}])] * 2
