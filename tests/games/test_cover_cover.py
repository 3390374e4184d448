"""One test for each rule and ruling, the worked games, and the sampler."""

from collections import Counter
from random import Random
from statistics import fmean

import pytest

from arena.games import Ruleset
from arena.games.cover_cover import rules
from arena.games.default_sampler import as_received


def dealt(*hands, **options):
    game = Ruleset("cover-cover", len(hands), options).start(b"", [None])
    game.hands = list(hands)
    return game


def steps(game, count=10**6):
    while count and (acting := game.acting()):
        for seat in acting:
            game.apply(seat, game.legal(seat)[0])
        count -= 1
    return game


def test_ruling_hands_are_equal_with_an_even_total():
    counts = [Ruleset("cover-cover", players).start(b"").view(0)["cards"] for players in range(2, 9)]
    assert counts == [[size] * players for players, size in enumerate([26, 16, 13, 10, 8, 6, 6], 2)]


def test_all_flip_at_once_and_the_highest_takes_the_trick_with_ace_high():
    game = dealt("K2", "A2", "32")
    assert (game.acting(), game.legal(1)) == ((0, 1, 2), ("flip",))
    game.play(0, "flip")
    assert game.view(1) == {"cards": [2, 2, 2], "up": [None] * 3, "pot": 0}
    assert steps(game, 1).piles == ["", "A3K", ""]


def test_only_those_tied_for_highest_cover():
    game = steps(dealt("K23", "5AA", "K42"), 1)
    assert (game.acting(), game.legal(0)) == ((0, 2), ("cover",))
    assert game.view(0) == {"cards": [2, 2, 2], "up": ["K", "5", "K"], "pot": 3}
    assert (steps(game, 1).piles[0], game.stats()) == ("K235K42", {"tricks": 1})


def test_ties_nest_among_a_subgroup_and_the_last_winner_takes_everything():
    game = steps(dealt("K2923", "K38AA", "K4925"), 2)
    assert game.acting() == (0, 2)
    assert steps(game, 1).piles == ["", "", "K4925K2923K38"]


def test_a_tie_below_the_highest_card_is_ignored():
    assert steps(dealt("52", "52", "62"), 1).piles[2] == "655"


def test_the_winnings_become_the_hand_also_in_the_middle_of_a_tie():
    assert steps(dealt("A52", "3547"), 3).piles[1] == "547523"


@pytest.mark.parametrize(("pile", "hand"), [("stack", "32A"), ("queue", "A23")])
def test_pile_sets_the_order_of_the_new_hand(pile, hand):
    game = steps(dealt("A", "2444", "3444", pile=pile), 2)
    flips = [event["card"] for event in game.events(None) if event["kind"] == "flip" and event["seat"] == 0]
    assert flips[1] + game.hands[0] == hand


def test_the_game_ends_when_one_player_has_every_card():
    game = steps(dealt("AK", "23"))
    assert (game.scores(), game.ranks(), game.stats()) == ([4, 0], [1, 2], {"tricks": 2})


def test_ruling_a_player_who_cannot_finish_a_cover_is_out_and_their_cards_stay_in_the_pot():
    game = steps(dealt("5A", "523", "422"), 2)
    assert (game.piles[1], game.acting()) == ("52345A", (1, 2))


def test_ruling_if_all_run_short_the_one_who_laid_most_wins_and_stays_in():
    game = steps(dealt("5", "52", "422"), 2)
    assert (game.piles[1], game.acting()) == ("5245", (1, 2))


def test_ruling_if_none_laid_most_all_go_out_and_the_next_winner_picks_up_the_pot_first():
    game = steps(dealt("56", "57", "4A2", "3K2"), 2)
    assert (game.acting(), game.view(0)["pot"]) == ((2, 3), 6)
    assert steps(game, 1).piles[2] == "565743AK"


def test_ruling_a_last_player_gets_the_pot_that_nobody_won():
    assert steps(dealt("5", "5", "42")).scores() == [0, 0, 4]


def test_ruling_with_nobody_left_they_share_first_place():
    game = steps(dealt("23456789TJQKA" * 2, "23456789TJQKA" * 2))
    assert (game.ranks(), game.stats()) == ([1, 1], {"tricks": 1})


def test_ruling_players_rank_by_the_trick_in_which_they_went_out():
    assert steps(dealt("2", "AA", "34", "5")).ranks() == [3, 1, 2, 3]


def test_ruling_a_repeated_position_ends_the_game_and_those_still_in_share_first_place():
    game = steps(dealt("237", "586", "4", pile="queue"))
    assert game.events(None)[-1] == {"kind": "stop", "seat": None, "reason": "repeat"}
    assert game.ranks() == [1, 1, 3]


def test_ruling_100_000_tricks_end_the_game():
    game = dealt("A23", "456", pile="shuffle")
    game.tricks = rules.MAX_TRICKS - 1
    assert (steps(game).stats(), game.ranks()) == ({"tricks": 100_000}, [1, 1])


def test_ruling_covers_are_shown_when_the_trick_ends():
    events = steps(dealt("5A32", "5Q22"), 2).events(None)
    assert [event.get("card") or event["covers"] for event in events] == ["5", "5", "3", "2", ("A", "Q")]


def test_choose_picks_the_face_up_cards_one_at_a_time_and_then_the_covers_as_they_lie():
    game = steps(dealt("5A32", "5QK2", pickup="choose"), 2)
    assert (game.acting(), game.legal(1)) == ((1,), ("pick 3", "pick 5", "pick K"))
    for card, pot in zip("5K35", [5, 4, 3, 0], strict=True):
        game.play(1, f"pick {card}")
        assert game.view(0)["pot"] == pot
    assert game.piles[1] == "5K35QA"


def test_the_game_is_pure_luck_unless_the_winner_chooses(cover_ruleset):
    assert cover_ruleset.pure_luck == (cover_ruleset.options["pickup"] != "choose")


@pytest.mark.parametrize(("pile", "tricks"), [("stack", 164), ("queue", 205)])
def test_the_worked_game(pile, tricks):
    game = steps(dealt("7AT9539Q567QJK5689TT3T6JA2", "824A842QK3KA5K4734672JJ8Q9", pile=pile))
    assert (game.ranks(), game.stats()) == ([1, 2], {"tricks": tricks})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "mean", "deviation"),
    [
        ({}, 297.5, 236),
        ({"pile": "queue"}, 289.1, 227),
        ({"pile": "shuffle"}, 433.5, 352),
        ({"pickup": "random", "pile": "queue"}, 441.8, 363),
    ],
)
def test_the_mean_length_of_a_game(options, mean, deviation):
    ruleset, games = Ruleset("cover-cover", 2, options), 100
    measured = fmean(steps(ruleset.start(b"%d" % deal)).stats()["tricks"] for deal in range(games))
    assert abs(measured - mean) < 3 * deviation / games**0.5


def cards_of(game):
    table = game.unpicked + "".join(run[1::2] for run in game.laid) if game.step == "pick" else "".join(game.laid)
    return Counter("".join(game.hands + game.piles) + game.carried + table)


def test_cards_are_conserved(cover_ruleset, decisions):
    game = cover_ruleset.start(b"conserved")
    cards = cards_of(game)
    for seat, _ in decisions(game):
        assert cards_of(game) == cards
        assert sum(game.view(seat)["cards"]) + game.view(seat)["pot"] == cards.total()


def test_view_and_events_do_not_change_when_unseen_cards_are_exchanged():
    one, other = steps(dealt("5A72", "5Q73"), 2), steps(dealt("5374", "527A"), 2)
    assert (one.view(0), one.events(None), one.picture(0)) == (other.view(0), other.events(None), other.picture(0))


def test_samples_agree_with_all_that_was_seen(cover_ruleset, decisions):
    game, heard, rng = cover_ruleset.start(b"samples", [0]), [], Random(0)
    shuffles = game.options["pickup"] == "random" or game.options["pile"] == "shuffle"
    for _, (seat, _) in zip(range(300), decisions(game), strict=False):
        heard += as_received(game.events(0))
        if game.waiting != game.contenders or (game.step == "flip" and rng.random() < 0.7):
            continue
        sample = game.sampler(game.players, game.options, seat, as_received(game.view(seat)), heard)(rng)
        assert (sample.view(seat), sample.acting(), sample.legal(seat)) == (
            game.view(seat),
            game.acting(),
            game.legal(seat),
        )
        assert (sample.went_out, sample.tricks, max(cards_of(sample).values())) == (game.went_out, game.tricks, 4)
        if game.step == "flip":
            assert list(map(sorted, sample.piles)) == list(map(sorted, game.piles))
        if game.step == "flip" and game.tricks > 26:  # By now every card of the deal has been seen.
            assert shuffles or (sample.hands, sample.piles) == (game.hands, game.piles)
            assert list(map(sorted, sample.hands)) == list(map(sorted, game.hands))


def test_a_sample_follows_a_pot_that_nobody_won():
    game = dealt("A2K3Q4", "A5K6Q7", "282345", "396789", "4TTJ23", "5J4567", "68TJ9T", "79JK8A")
    heard = steps(game, 4).events(None)
    assert (game.went_out[:2], len(game.carried)) == ([1, 1], 18)
    assert game.sampler(8, game.options, 2, game.view(2), heard)(Random(0)).carried == game.carried
    heard += steps(game, 1).events(None)
    assert game.sampler(8, game.options, 2, game.view(2), heard)(Random(0)).piles == game.piles


def test_samples_do_not_know_the_deal():
    game = Ruleset("cover-cover").start(b"")
    sampler = game.sampler(2, game.options, 0, game.view(0), [])
    assert len({sampler(Random(seed)).hands[0][0] for seed in range(100)}) == 13


def test_a_sampler_says_when_events_are_missing():
    game = steps(Ruleset("cover-cover").start(b""), 1)
    with pytest.raises(ValueError, match="Give all the seat's events"):
        game.sampler(2, game.options, 0, game.view(0), [])
