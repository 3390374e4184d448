import json
import math
import re
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from itertools import product
from random import Random
from types import SimpleNamespace

import pytest

from arena.errors import BadInputError
from arena.games import Luck, Ruleset
from arena.games.openspiel import loading
from arena.games.openspiel.rules import _sample_chance_outcome
from arena.practice import play_games
from arena.records import Limits
from arena.referee.bot_protocol import hello
from arena.workbench.game_check.check import check_game

BLIND_BIDS = {"imp_info": True, "num_cards": 3}


def rules(name, players=None, **options):
    return Ruleset(f"openspiel:{name}", players, options)


def step_at_random(game, rng):
    for seat, action in [(seat, game.fallback(seat, rng)) for seat in game.acting()]:
        game.apply(seat, action)


@pytest.mark.slow
def test_random_bots_share_tic_tac_toe_as_theory_says(arena):
    twin = arena.bot("twin.py", "return turn.rng.choice(turn.legal)", play="games=64, view=False, events=False")
    arena.run("random", twin, game="openspiel:tic_tac_toe", deals=2000, seed="s")
    games = arena.games()
    # Both bots draw from the seat's seed in the same way, so a deal's two rotations are one game.
    outcomes = Counter({game["deal"]: tuple(game["ranks"]) for game in games}.values())
    assert outcomes.total() == 2000
    for ranks, share in {(1, 2): 737 / 1260, (2, 1): 363 / 1260, (1, 1): 160 / 1260}.items():
        assert abs(outcomes[ranks] / 2000 - share) < 3 * math.sqrt(share * (1 - share) / 2000)


@pytest.mark.parametrize(
    ("name", "settings", "games"),
    [
        ("kuhn_poker", {"deals": 2}, 4),
        ("goofspiel", {"deals": 1, "options": {"num_cards": 5}}, 2),
        ("hearts", {"deals": 1}, None),
    ],
)
@pytest.mark.slow
def test_a_tournament_runs_in_the_sandbox_and_its_records_replay(arena, name, settings, games):
    field = ["random", "search", "greedy", "tactician"][: 2 if games else 4]
    standings = arena.run(*field, game=f"openspiel:{name}", **settings)
    assert f"Replayed {games or 4} games: every record matches" in arena("replay", "--verify").stdout
    assert not any(row.faults for row in standings.rows)


@pytest.mark.parametrize(
    "ruleset",
    [
        ("tic_tac_toe", None, {}),
        ("kuhn_poker", 3, {}),
        ("goofspiel", 3, BLIND_BIDS),
        ("repeated_poker", None, {"universal_poker_game_string": "universal_poker", "max_num_hands": 2}),
        ("repeated_game", None, {"stage_game": "matrix_rps", "num_repetitions": 3}),
    ],
    ids=lambda ruleset: ruleset[0],
)
@pytest.mark.slow
def test_the_property_checks_hold(ruleset):
    name, players, options = ruleset
    assert check_game(rules(name, players, **options), games=3) == []


def test_equal_rules_are_one_ruleset_which_a_bot_can_rebuild_from_hello():
    first = Ruleset("OpenSpiel:Repeated-Game", 2, {"stage_game": "blotto(fields=3, coins=4)", "num_repetitions": "2"})
    second = rules("repeated_game()", stage_game="Blotto(coins=4)", num_repetitions=2, recall=1)
    rebuilt = Ruleset(first.game.name, first.players, json.loads(json.dumps(first.options)))
    assert first.game is second.game is rebuilt.game
    assert first.changed == second.changed == rebuilt.changed == {"num_repetitions": 2, "stage_game": "blotto(coins=4)"}


@pytest.mark.parametrize(
    ("name", "players", "options", "told"),
    [
        ("tarok", None, {}, "tarok cannot be run fairly: it draws its own random numbers"),
        ("mfg_garnet", None, {}, "mfg_garnet cannot be run fairly: it is a mean-field game"),
        ("hanabi", None, {}, "hanabi cannot be run fairly: it is cooperative"),
        ("efg_game", None, {}, "efg_game cannot be run fairly: it is built from a file"),
        ("crossword", None, {}, "crossword cannot be run fairly: it is built from a file"),
        ("misere", None, {"game": "tarok"}, "tarok cannot be run fairly"),
        ("misere", None, {}, "options={'game': 'NAME'}"),
        ("misere", 3, {"game": "nim"}, "is for 2 players, not 3"),
        ("tictactoe", None, {}, 'Did you mean "tic_tac_toe"?'),
        ("goofspiel(players=3,num_cards=4)", None, {}, "options={'num_cards': '4'}, players=3"),
        ("goofspiel(num_cards", None, {}, "cannot read"),
        ("goofspiel", None, {"cards": 4}, 'Did you mean "num_cards"?'),
        ("goofspiel", None, {"points_order": "sideways"}, "OpenSpiel cannot set up goofspiel"),
        ("goofspiel", None, {"num_cards": 2**40}, "goes from"),
        ("connect_four", None, {"rows": 0}, "OpenSpiel cannot set up connect_four"),
        ("goofspiel", None, {"num_cards": 0}, "no first move"),
        ("hearts", 3, {}, "is for 4 players"),
        ("bargaining", None, {"instances_file": "mine.txt"}, "unknown option"),
    ],
)
def test_refusals_name_the_cause(name, players, options, told):
    with pytest.raises(BadInputError) as refusal:
        rules(name, players, **options)
    assert told in str(refusal.value)


def test_a_command_is_told_the_flags(arena):
    assert "--set game=NAME" in arena.refuses("rules", "openspiel:misere")
    said = arena.refuses("rules", "openspiel:goofspiel(players=3,num_cards=4)")
    assert "--game openspiel:goofspiel --set num_cards=4 --players 3" in said


def test_a_game_with_no_private_observation_is_refused():
    kind = loading.registered()["kuhn_poker"]  # Every game of this release has an observation, so fake one.
    facts = {key: getattr(kind, key) for key in ("dynamics", "max_num_players", "chance_mode", "utility")}
    blind = SimpleNamespace(**facts, provides_information_state_string=False, provides_observation_string=False)
    with pytest.raises(BadInputError, match="no private observation"):
        loading._require_fair_game_type("blind", blind)


def test_without_the_extra_the_message_has_the_pip_line():
    code = "import sys; sys.modules['pyspiel'] = None; from arena.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "check-game", "openspiel:go"], capture_output=True, text=True)
    assert done.returncode == 2
    assert 'pip install ".[openspiel]"' in done.stderr


def test_chance_follows_the_deal_and_openspiel_s_odds():
    kuhn = rules("kuhn_poker")
    deals = [tuple(kuhn.start(b"%d" % number).state.history()) for number in range(1200)]
    assert deals[:6] == [tuple(kuhn.start(b"%d" % number).state.history()) for number in range(6)]
    assert len(set(deals)) == 6
    assert all(160 < count < 240 for count in Counter(deals).values())
    luck = Luck(b"deal")
    drawn = Counter(_sample_chance_outcome([(5, 0.9), (3, 0.0), (8, 0.1)], luck) for _ in range(2000))
    assert drawn.keys() == {5, 8}
    assert 160 < drawn[8] < 240


@pytest.mark.parametrize(
    ("name", "options"), [("kuhn_poker", {}), ("goofspiel", BLIND_BIDS), ("phantom_ttt", {}), ("leduc_poker", {})]
)
def test_states_that_a_seat_cannot_tell_apart_send_it_the_same(name, options):
    ruleset, rng = rules(name, **options), Random(0)
    sent, worlds = {}, {}
    for number in range(300):
        game, heard = ruleset.start(b"%d" % number, [0, 1]), [[], []]
        while game.acting():
            for seat in game.acting():
                heard[seat] = heard[seat] + game.events(seat)
                known = seat, game.state.information_state_string(seat)
                told = game.view(seat), game.legal(seat), heard[seat]
                assert sent.setdefault(known, told) == told
                worlds.setdefault(known, set()).add(game.state.history_str())
            step_at_random(game, rng)
    assert max(map(len, worlds.values())) > 1


def test_a_hand_of_hearts_is_shown_only_to_its_seat_and_to_a_spectator():
    game = rules("hearts").start(b"deal", [0, None])
    assert game.events(0) == []
    assert len(game.events(None)) == 53
    assert game.view(0)["information_state"] == game.state.information_state_string(0)
    assert game.view(0)["information_state"] != game.view(1)["information_state"]


def test_a_choice_made_at_the_same_time_shows_nowhere_until_all_are_in():
    game = rules("goofspiel").start(b"deal", [1])
    game.events(1)
    before = game.view(1)
    game.play(0, 4)
    assert (game.acting(), game.view(1), game.events(1)) == ((1,), before, [])
    game.play(1, 7)
    assert [(event["seat"], event["action"]) for event in game.events(1)[:2]] == [(0, 4), (1, 7)]


def test_without_an_information_state_a_seat_is_told_what_it_observes_between_its_turns():
    game, rng = rules("crazy_eights").start(b"deal", [0]), Random(0)
    observed = []
    for _ in range(12):
        observed.append(game.state.observation_string(0))
        told = [event for event in game.events(0) if event["kind"] != "move"]
        is_new = observed[-2:-1] != observed[-1:]
        assert told == [{"kind": "observation", "seat": 0, "text": observed[-1]}] * is_new
        step_at_random(game, rng)
    assert len(set(observed)) > 5


def sampler_after(ruleset, steps):
    game, rng = ruleset.start(b"deal", range(ruleset.players)), Random(1)
    for _ in range(steps):
        step_at_random(game, rng)
    seat = game.acting()[-1]
    return game, seat, game.sampler(game.players, game.options, seat, game.view(seat), game.events(seat))


@pytest.mark.parametrize("name", ["tic_tac_toe", "goofspiel", "backgammon"])
def test_with_nothing_hidden_a_sample_is_the_true_state(name):
    game, _, sample = sampler_after(rules(name), 3)
    assert sample(Random(0)).state.history() == game.state.history()
    assert sample(Random(0)).acting() == game.acting()


def test_a_sample_keeps_what_the_seat_knows_and_varies_the_rest():
    game, seat, sample = sampler_after(rules("kuhn_poker"), 1)
    samples = [sample(Random(number)) for number in range(30)]
    assert all(one.view(seat) == game.view(seat) for one in samples)
    assert {one.state.history()[0] for one in samples} == {0, 1, 2} - {game.state.history()[1]}
    with pytest.raises(NotImplementedError):
        sampler_after(rules("hearts"), 1)


def test_search_beats_random_at_tic_tac_toe():
    results = play_games(["search", "random"], 5, game="openspiel:tic_tac_toe")
    assert sum(result.scores[0] for result in results) >= 5


FOLD, CALL, RAISE, CONTINUE = range(4)


def leduc_after(moves, players=2, wrapper=None, **options):
    """Return the private cards of the latest hand, and the cards that each seat is then shown."""
    name = "repeated_leduc_poker"
    ruleset = rules(wrapper, game=name) if wrapper else rules(name, players, **options)
    game = ruleset.start(b"deal")
    for move in moves:
        game.apply(game.acting()[0], move)

    def cards_in(text):
        return re.search(r"Cards \(.*\): \S+ (.*)", text)[1].split()

    shown = []
    for seat in range(players):
        view = game.view(seat)
        assert view["observation"] == view["information_state"] == "\n".join(game.picture(seat)) + "\n"
        shown.append(cards_in(view["observation"]))
    return cards_in(str(game.state)), shown


@pytest.mark.parametrize("wrapper", [None, "misere", "zerosum"])
def test_after_a_fold_in_repeated_leduc_poker_a_seat_sees_only_its_own_card(wrapper):
    (first, second), shown = leduc_after([RAISE, FOLD], wrapper=wrapper)
    assert shown == [[first, "?"], ["?", second]]
    (first, second), shown = leduc_after([*[CALL] * 4, CONTINUE, CONTINUE, CALL, RAISE, FOLD, CONTINUE], 2, wrapper)
    assert shown == [[first, "?"], ["?", second]]


def test_a_showdown_in_repeated_leduc_poker_shows_only_the_cards_that_reached_it():
    cards, shown = leduc_after([CALL] * 4)
    assert shown == [cards, cards]
    cards, shown = leduc_after([FOLD] * 4, action_mapping=True)  # With nothing to call, this option makes each a call.
    assert shown == [cards, cards]
    (first, second, third), shown = leduc_after([RAISE, FOLD, CALL, CALL, CALL], players=3)
    assert shown == [[first, "?", third], [first, second, third], [first, "?", third]]


@pytest.mark.parametrize("ruleset", [("go_fish", {}), ("zerosum", {"game": "go_fish"})], ids=lambda one: one[0])
def test_go_fish_does_not_show_which_card_an_opponent_drew(ruleset):
    views, raw = set(), set()
    start = rules(ruleset[0], **ruleset[1]).start(b"deal")
    miss = next(ask for ask in start.legal(0) if start.state.child(ask).is_chance_node())
    for number in range(30):
        game = start.copy()
        game.luck = Luck(b"%d" % number)
        game.apply(0, miss)
        if game.acting() == (1,) and "booked" not in game.state.observation_string(1):  # Otherwise the card is public.
            views.add(json.dumps(game.view(1)))
            raw.add(game.state.observation_string(1))
    assert len(raw) > 1 and len(views) == 1


@pytest.mark.parametrize("obstype", ["reveal-nothing", "reveal-numturns"])
@pytest.mark.parametrize("wrapped", [False, True])
def test_dark_hex_shows_the_opponents_failed_moves_only_if_its_option_says_so(obstype, wrapped):
    ruleset = rules("misere", game=f"dark_hex(obstype={obstype})") if wrapped else rules("dark_hex", obstype=obstype)
    views = []
    for moves in ([0, 4], [0, 0, 4]):  # In the second game, seat 1 first runs into seat 0's stone.
        game = ruleset.start(b"deal")
        for move in moves:
            game.apply(game.acting()[0], move)
        views.append(game.view(0))
    assert (views[0] == views[1]) == (obstype == "reveal-nothing")


def games_with_secrets():
    yield rules("repeated_poker", universal_poker_game_string="universal_poker", max_num_hands=3)
    yield rules("goofspiel", **BLIND_BIDS)
    for name, kind in loading.registered().items():
        has_secrets = kind.information == kind.Information.IMPERFECT_INFORMATION and kind.max_num_players > 1
        if has_secrets and not re.search("_ttt|_hex", name):  # On these small boards, a seat can find every mark.
            with suppress(BadInputError):
                yield rules(name)


@pytest.mark.slow
def test_no_game_with_secrets_shows_every_seat_the_whole_state():
    """A new release of OpenSpiel may bring another game that does."""
    rulesets, rng = list(games_with_secrets()), Random(0)
    assert len(rulesets) > 30
    for ruleset, number in product(rulesets, range(3)):
        game = ruleset.start(b"%d" % number)
        opening = str(game.state.get_game().new_initial_state())
        for _ in range(80):
            if not game.acting():
                break
            whole = str(game.state)
            is_showdown = "finished" in whole and "Fold" not in whole
            if whole != opening and len(whole) > 10 and not is_showdown:  # A short text can match by chance.
                views = [game.view(seat) for seat in range(ruleset.players)]
                texts = [f"{view['observation']} {view['information_state']}" for view in views]
                assert not all(whole.strip() in text for text in texts), ruleset
            step_at_random(game, rng)


@pytest.mark.parametrize(
    ("name", "options", "key", "value"),
    [
        ("go", {"board_size": 3}, "max_game_length", 18),
        ("go", {"board_size": 3, "max_game_length": 5}, "max_game_length", 5),
        ("phantom_go", {"board_size": 3}, "max_game_length", 36),
        ("quoridor", {"board_size": 4}, "wall_count", 2),
    ],
)
def test_bots_are_sent_the_options_that_the_referee_plays_with(name, options, key, value):
    ruleset, told = rules(name, **options), []
    play_games([lambda turn: told.append(turn.options) or turn.legal[-1]] * 2, 1, game=ruleset.game, options=options)
    assert hello(ruleset, Limits(1, 5, 10, 2**29, True)).options[key] == told[0][key] == value
    assert ruleset.changed == options  # A league finds its standings table by these.


def test_the_rules_say_what_a_placeholder_default_means(arena):
    assert (
        "default: 0, which here means 162" in arena("rules", "--game", "openspiel:go", "--set", "board_size=9").stdout
    )
