"""Tests of games and turns in this process, compared with real tournaments."""

import runpy
import subprocess
import sys
from random import Random

import numpy as np
import pytest

from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.luck import deal_from, seat_seed
from arena.practice import make_turn, play_games

# Each choice depends on everything that the bot was ever given, including the types. The bot then modifies its input.
WITNESS = """
seen = (turn.game, turn.players, turn.options, turn.seat, turn.legal, turn.view, turn.events, turn.rng.random())
story = turn.memory["story"] = zlib.crc32(repr(seen).encode(), turn.memory.get("story", {salt}))
action = turn.legal[story % len(turn.legal)]
for part in (*turn.view.values(), *turn.events, turn.legal):
    if isinstance(part, (list, dict)):
        part.clear()
return action
"""


def first(turn):
    return turn.legal[0]


@pytest.mark.parametrize(
    ("game", "players", "options", "deals"),
    [("cover-your-assets", 3, {"rules": "advanced"}, 2), ("cover-cover", 2, {"pickup": "choose"}, 1)],
)
@pytest.mark.slow
def test_the_same_seed_gives_the_same_games_as_the_arena(arena, game, players, options, deals):
    files = [
        arena.write(
            f"{name}.py",
            "import zlib\nfrom arena_protocol import play\ndef choose(turn):"
            + WITNESS.format(salt=salt).replace("\n", "\n    ")
            + "\nif __name__ == '__main__':\n    play(choose, games=64)\n",
        )
        for salt, name in enumerate("ab")
    ]
    arena.run(*files, game=game, players=players, options=options, deals=deals, seed="s")
    recorded = [(one["bots"], one["scores"], one["ranks"], one["stats"]) for one in arena.games()]

    functions = {file[0]: runpy.run_path(str(arena.folder / file))["choose"] for file in files}
    practised = []
    for table, names in enumerate(["aab", "abb"] if players == 3 else ["ab"]):
        for one in play_games(
            [functions[name] for name in names], deals, game=game, options=options, seed="s", table=table
        ):
            order = sorted(range(players), key=one.seats.__getitem__)
            practised.append(
                (*([by_bot[bot] for bot in order] for by_bot in (names, one.scores, one.ranks)), one.stats)
            )
    assert sorted(practised, key=repr) == sorted(recorded, key=repr)


def test_each_bot_has_each_seat_and_a_memory_for_each_game():
    def note(turn):
        turn.memory.setdefault("seats", set()).add(turn.seat)
        return np.int64(turn.legal[0])

    games = play_games([note, "random", first], [5, 2])
    assert [(one.deal, one.seats[0]) for one in games] == [(5, 0), (5, 2), (5, 1), (2, 0), (2, 2), (2, 1)]
    assert all(one.memories == [{"seats": {one.seats[0]}}, {}, {}] for one in games)
    assert play_games([note, "random", first], [2], rotate=False) == [games[3]]


@pytest.mark.parametrize("returned", [None, True, 1.0, -1, "pair", [0]])
def test_what_the_arena_calls_illegal_is_refused(returned):
    with pytest.raises(BadInputError, match=r"in seat 0 returned .* Return an element of turn\.legal"):
        play_games([lambda turn: returned, first])


def test_a_turn_is_the_bots_own_copy_whenever_it_is_read():
    def reads_and_spoils(turn):
        turn.memory.setdefault("seen", []).append(repr((turn.view, turn.events)))
        for part in (turn.view["challenge"] or {}, *turn.events):
            part.clear()
        return turn.rng.choice(turn.legal)

    def reads_later(turn):
        turn.memory.setdefault("turns", []).append(turn)
        return turn.rng.choice(turn.legal)

    at_once, later = (play_games([bot] * 4, rotate=False)[0].memories for bot in (reads_and_spoils, reads_later))
    assert [one["seen"] for one in at_once] == [[repr((t.view, t.events)) for t in one["turns"]] for one in later]


def test_a_bots_own_exception_reaches_the_caller():
    with pytest.raises(KeyError, match="hnad"):
        play_games([lambda turn: turn.view["hnad"], first])


@pytest.mark.parametrize(
    ("bots", "more", "message"),
    [
        ([first, "gredy"], {}, 'Did you mean "greedy"'),
        ([first, "me.py"], {}, "me.py: cannot be read"),
        ([first, 3], {}, "3 is not a bot"),
        (first, {}, "one bot for each seat"),
        ([first], {}, "is for 2 to 6 players, not 1"),
        ([first] * 2, {"deals": 1.5}, "a count"),
        ([first] * 2, {"deals": -1}, "a count"),
        ([first] * 2, {"options": {"rule": "advanced"}}, 'Did you mean "rules"'),
    ],
)
def test_bad_arguments_are_explained(bots, more, message):
    with pytest.raises(BadInputError, match=message):
        play_games(bots, **more)


def test_a_turn_from_a_game_leaves_the_game_alone():
    deal = deal_from("s", 0, 0, 0)
    game = Ruleset().start(deal, [0])
    turn, again = make_turn(game), make_turn(game, 0)
    assert turn.rng.random() == Random(seat_seed(deal, 0)).random()
    assert turn.events == again.events
    turn.events[0].clear()
    turn.view["hand"].clear()
    assert game.events(0)[0] == again.events[0]
    assert list(game.view(0)["hand"]) == again.view["hand"]
    game.play(0, turn.legal[0])
    with pytest.raises(BadInputError, match="seat 0 is not to act"):
        make_turn(game, 0)


@pytest.mark.parametrize("rules", ["classic", "advanced"])
@pytest.mark.parametrize("players", [2, 5])
@pytest.mark.slow
def test_any_real_view_written_down_gives_the_real_turn(players, rules):
    game, rng = Ruleset(players=players, options={"rules": rules}).start(b"written"), Random(0)
    while game.acting():
        real = make_turn(game)
        written = make_turn(real.view, real.seat, players=players, options={"rules": rules})
        assert (written.view, written.legal, written.seat) == (real.view, real.legal, real.seat)
        game.play(real.seat, rng.choice(real.legal))
    with pytest.raises(BadInputError, match="is over"):
        make_turn(game)


def test_a_hand_and_a_discard_are_enough():
    turn = make_turn({"hand": ["piano", "car"], "discard": "car"})
    assert [(one.kind, *one.cards) for one in turn.legal] == [("discard", "piano"), ("discard", "car"), ("take", "car")]
    assert turn.view["hands"] == [2, 5, 5, 5]


FIGHT = {"attacker": 1, "defender": 0, "asset": "car", "depth": 1, "value": 45_000, "need": 1}


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ({}, 'no "hand"'),
        ({"hands ": []}, 'Did you mean "hands"'),
        ({"hand": []}, "no cards"),
        ({"hand": "car"}, '"hand" cannot be'),
        ({"hand": ["cars"]}, 'Did you mean "car"'),
        ({"hand": ["swap"]}, "unknown card in this ruleset"),
        ({"hand": ["car"] * 6}, "at most 5"),
        ({"hand": ["gold"] * 5}, "the deck has 4"),
        ({"hand": ["car"], "stacks": [[], []]}, "with 4 players"),
        ({"hand": ["car"], "stacks": [[["gold", 1, 2]], [], [], []]}, "unknown asset"),
        ({"hand": ["car"], "challenge": {"asset": "car"}}, "attacker, defender"),
        ({"hand": ["car"], "challenge": FIGHT}, "put the challenged set"),
        ({"hand": ["car"], "challenge": FIGHT | {"defender": 2}}, "make seat 0"),
        (["car"], "a position is"),
    ],
)
def test_an_impossible_view_is_explained(view, message):
    with pytest.raises(BadInputError, match=message):
        make_turn(view)


def test_practice_needs_no_referee():
    code = "import sys, arena.practice; print({'trio', 'numpy', 'arena.referee'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_paths_play_with_their_own_helpers_and_files(arena):
    for name, place in (("old", 0), ("new", -1)):
        arena.write(f"{name}/helper.py", f"PLACE = {place}")
        arena.write(f"{name}/data.txt", "0")
        arena.bot(f"{name}/bot.py", "return turn.legal[helper.PLACE + int(open('data.txt').read())]", "import helper")
    by_path = play_games([arena.folder / "old", str(arena.folder / "new/bot.py")], 3, seed=1)
    assert by_path == play_games([first, lambda turn: turn.legal[-1]], 3, seed=1)


def test_an_async_function_plays():
    async def choose(turn):
        return turn.legal[0]

    assert play_games([choose, first], 1, seed=1) == play_games([first, first], 1, seed=1)


def test_a_folders_command_chooses_its_script_and_an_early_exit_is_told(arena):
    arena.bot("me/bot.py")
    arena.bot("me/v2.py", top="raise SystemExit('no model')")
    arena.write("me/bot.toml", 'command = "python v2.py"')
    with pytest.raises(BadInputError, match=r"v2\.py exited before it called play: no model"):
        play_games([arena.folder / "me", first])
