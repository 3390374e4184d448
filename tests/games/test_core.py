"""Tests of `Luck`, options, rulesets, stored moves and the registry."""

from collections import Counter

import pytest

from arena.errors import BadInputError
from arena.games import Luck, Option, Ruleset
from arena.games.luck import deal_from, deal_label, seat_seed
from arena.games.registry import GAME_FILE_VARIABLE, find_game
from arena.games.stepper import ReplayError, replay_steps, write_number

GAME = "from arena.games import Game\nclass Mine(Game):\n    name = {name!r}\n"


def test_streams_are_independent_and_move_on():
    one, other = Luck(b"deal"), Luck(b"deal")
    other.shuffled(range(9), "elsewhere")
    first = one.below(10**9, 0)
    assert first == other.below(10**9, 0) != one.below(10**9, 0)
    assert first not in (Luck(b"deal").below(10**9, "0"), Luck(b"other").below(10**9, 0))


def test_a_copy_of_luck_goes_on_alone_from_the_same_place():
    luck = Luck(b"")
    luck.below(6)
    assert luck.copy().shuffled(range(20)) == luck.shuffled(range(20))


def test_every_order_is_as_likely():
    luck = Luck(b"")
    counts = Counter("".join(luck.shuffled("abc")) for _ in range(6000))
    assert len(counts) == 6
    assert all(abs(count - 1000) < 120 for count in counts.values())


def test_deals_and_what_comes_from_them_differ_and_fit():
    deals = {deal_from(seed, table, 0) for seed in ("a", "b", "\udcff") for table in range(10)}
    seeds = {seat_seed(deal, seat) for deal in deals for seat in range(2)}
    labels = set(map(deal_label, deals))
    assert (len(deals), len(seeds), len(labels)) == (30, 60, 30)
    assert max(seeds) < 2**53
    assert max(labels) < 2**63


@pytest.mark.parametrize(
    ("option", "given", "value"),
    [
        (Option("n", 1, ""), " 3 ", 3),
        (Option("n", 1.0, ""), 2, 2.0),
        (Option("n", True, ""), "No", False),
        (Option("n", "a", "", ("a", "two-wins")), "Two_Wins", "two-wins"),
        (Option("n", {"a": 1, "b": 2}, ""), {"B": "5"}, {"a": 1, "b": 5}),
    ],
)
def test_an_option_is_read_as_people_write_it(option, given, value):
    assert repr(option.parse(given)) == repr(value)


@pytest.mark.parametrize(
    ("players", "options", "message"),
    [
        (7, {}, "2 to 6 players, not 7"),
        (4, {"round": 3}, 'Did you mean "rounds"'),
        (4, {"rules": "advansed"}, 'Did you mean "advanced"'),
        (4, {"rounds": 1.5}, "a whole number"),
        (4, {"rounds": True}, "a whole number"),
        (4, {"rounds": 0}, "from 1 to 1,000"),
        (2, {"draft": "maybe"}, "true or false"),
        (4, {"values": 3}, "is a map"),
        (4, {"values": {"gild": 3}}, 'Did you mean "gold"'),
        (4, {"values": {"gold": -3}}, "from 0 to"),
    ],
)
def test_a_bad_ruleset_is_refused_with_the_cause(players, options, message):
    with pytest.raises(BadInputError, match=message):
        Ruleset(players=players, options=options)


def test_a_ruleset_is_named_by_what_differs_from_the_defaults():
    ruleset = Ruleset("Cover_Your_Assets", 2, {"draft": "off", "rules": "classic", "values": {"gold": 1, "car": 15000}})
    assert ruleset.changed == {"draft": False, "values": {"gold": 1}}
    assert str(ruleset) == "cover-your-assets, 2 players, draft=false, values.gold=1"


def test_a_place_takes_one_byte_up_to_127():
    moves = bytearray()
    for place in (0, 127, 128, 300):
        write_number(moves, place)
    assert moves == b"\x00\x7f\x80\x01\xac\x02"


def test_stored_moves_replay_and_wrong_ones_are_noticed(decisions):
    game, moves, played = Ruleset().start(b""), bytearray(), []
    for seat, action in decisions(game):
        played.append([(seat, action)])
        if len(game.legal(seat)) > 1:
            write_number(moves, game.legal(seat).index(action))
    assert list(replay_steps(Ruleset().start(b""), moves)) == played
    for wrong, message in [(moves[:-1], "moves end"), (moves + b"\0", "game ends"), (b"\xac\x02", "not legal")]:
        with pytest.raises(ReplayError, match=message):
            list(replay_steps(Ruleset().start(b""), wrong))


def test_an_unknown_game_gets_the_nearest_name():
    with pytest.raises(BadInputError, match='Did you mean "cover-cover"'):
        find_game("covercover")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_game_loads_from_its_file_and_is_then_known_by_name(tmp_path, encoding):
    path = tmp_path / "my game.PY"
    path.write_text(GAME.format(name="from-a-file"), encoding, newline="\r\n")
    assert find_game(str(path)) is find_game("from-a-file")


def test_a_bot_finds_a_game_file_through_the_environment(tmp_path, monkeypatch):
    (tmp_path / "game.py").write_text(GAME.format(name="from-the-environment"))
    monkeypatch.setenv(GAME_FILE_VARIABLE, str(tmp_path / "game.py"))
    assert find_game("from-the-environment").__name__ == "Mine"


def test_an_installed_package_adds_a_game(tmp_path, monkeypatch):
    (tmp_path / "installed_game.py").write_text(GAME.format(name="installed"))
    (info := tmp_path / "installed_game-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: installed-game\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[arena.games]\ninstalled = installed_game:Mine\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert find_game("installed").__module__ == "installed_game"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n1 / 0", "line 2: the game does not load: ZeroDivisionError"),
        ("x = 1", "it defines 0"),
        (GAME.format(name="cover-cover"), "a name of its own"),
    ],
)
def test_a_bad_game_file_is_refused_with_the_cause(tmp_path, source, message):
    (tmp_path / "game.py").write_text(source)
    with pytest.raises(BadInputError, match=message):
        find_game(str(tmp_path / "game.py"))
