"""One test for each rule and ruling, on positions laid out by hand."""

from collections import Counter
from random import Random

import pytest

from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.cover_your_assets.cards import VALUES, cards_in, hand_of

BASE = ("comics", 10_000, 2)
CARS = ("car", 30_000, 2)
CASH = ("cash", 20_000, 2)
PLANES = ("plane", 30_000, 2)


class Table:
    """A game with chosen hands and stacks, padded with train cards. Its draw pile also holds only train cards."""

    def __init__(self, *hands, stacks=(), discards=(), draw=40, piles=None, players=3, pad=True, **options):
        ruleset = Ruleset(players=2 if piles else players, options=options)
        self.entries = ruleset.catalogue
        game = self.game = ruleset.start(b"", [None])
        for seat in range(game.players):
            cards = hands[seat].split() if seat < len(hands) else []
            cards += ["train"] * (game.sizes[seat] - len(cards)) * pad
            game.hands[seat], game.sizes[seat] = hand_of(cards), len(cards)
        game.stacks[: len(stacks)] = map(tuple, stacks)
        game.discards = list(discards)
        game.lay_pile(["train"] * draw)
        if piles:
            game.draft_tops = [pile.split()[0] for pile in piles]
            game.draft_piles = [tuple(pile.split()[:0:-1]) for pile in piles]
        game.events(None)

    @property
    def seat(self):
        (seat,) = self.game.acting()
        return seat

    def __getitem__(self, key):
        return self.game.view(0)[key]

    def find(self, kind, **fields):
        wanted = {"kind": kind, **fields}.items()
        return [action for action in self.game.legal(self.seat) if wanted <= self.entries[action].items()]

    def offers(self, kind, **fields):
        return [" ".join(self.entries[action]["cards"]) for action in self.find(kind, **fields)]

    def targets(self, kind):
        return {self.entries[action]["target"] for action in self.find(kind)}

    def do(self, kind, cards="", **fields):
        (action,) = self.find(kind, cards=tuple(cards.split()), **fields)
        self.game.play(self.seat, action)
        return self

    def draws(self):
        return [(event["seat"], event["count"]) for event in self.game.events(None) if event["kind"] == "draw"]


def advanced(*hands, **position):
    return Table(*hands, rules="advanced", **position)


# The deck and the deal


@pytest.mark.parametrize(
    ("players", "options", "cards", "dollars", "hand"),
    [
        (4, {}, 104, 1_385_000, 5),
        (4, {"rules": "advanced"}, 110, 1_387_000, 6),
        (2, {}, 93, 1_125_000, 6),
        (2, {"rules": "advanced"}, 99, 1_127_000, 6),
        (2, {"draft": False}, 104, 1_385_000, 5),
    ],
)
def test_deck_totals_and_hand_sizes(players, options, cards, dollars, hand):
    game = Ruleset(players=players, options=options).start(b"")
    assert len(game.actions.deck) == cards
    assert sum(VALUES.get(card, 0) for card in game.actions.deck) == dollars
    assert game.view(0)["hands"] == (hand,) * players


def test_a_card_starts_the_discard_pile_and_seat_0_goes_first():
    game = Ruleset().start(b"")
    assert game.view(0)["discard"] in VALUES
    assert (game.view(0)["draw"], game.acting()) == (104 - 21, (0,))


def test_values_changes_what_a_card_is_worth():
    table = Table("car gold", values={"car": 7}).do("pair", "car gold")
    assert table["stacks"][0] == (("car", 50_007, 2),)


def test_ruling_three_players_play_the_ordinary_game():
    view = Ruleset(players=3).start(b"").view(0)
    assert (view["hands"], view["draw"], "piles" in view) == ((5, 5, 5), 104 - 16, False)


# Classic turns


def test_a_turn_is_one_action_and_never_a_pass():
    table = Table("car car")
    assert not table.find("done") + table.find("fold")
    assert [table.seat] + [table.do("discard", "train").seat for _ in range(3)] == [0, 1, 2, 0]


def test_a_set_is_two_of_an_asset_or_an_asset_and_a_wild_but_never_two_wilds():
    assert Table("car car silver gold gold").offers("pair") == ["car car", "car silver", "car gold"]


def test_ruling_a_set_is_formed_of_two_cards_and_no_more():
    assert Table("car car car car car").offers("pair") == ["car car"]


def test_a_set_goes_on_top_and_never_merges():
    assert Table("car car", stacks=[[BASE, CARS]]).do("pair", "car car")["stacks"][0] == (BASE, CARS, CARS)


def test_the_top_discard_pairs_and_either_card_may_be_the_wild():
    assert Table("car cash gold", discards=["cash", "car"]).offers("take") == ["car", "gold"]
    table = Table("car gold", discards=["silver"])
    assert table.offers("take") == ["train", "car"]
    assert table.do("take", "car")["stacks"][0] == (("car", 40_000, 2),)
    assert Table("gold", discards=["car"]).do("take", "gold")["stacks"][0] == (("car", 65_000, 2),)


def test_the_card_beneath_a_taken_discard_is_the_top_and_an_empty_pile_stays_empty():
    table = Table("car", "cash", "gold", discards=["cash", "car"])
    assert table.do("take", "car")["discard"] == "cash"
    assert table.do("take", "cash")["discard"] is None
    assert not table.offers("take")


def test_any_card_can_be_discarded():
    table = Table("car car gold")
    assert table.offers("discard") == ["train", "car", "gold"]
    assert table.do("discard", "gold")["discard"] == "gold"


def test_a_challenge_is_for_a_top_set_with_a_matching_asset_or_a_wild():
    table = Table("car cash gold", stacks=[[BASE], [BASE, CASH, CARS]])
    assert table.offers("challenge") == ["car", "gold"]


def test_a_challenger_needs_a_set_of_its_own():
    assert not Table("car gold", stacks=[[], [BASE, CARS]]).offers("challenge")


def test_a_bottom_set_is_safe_and_nobody_challenges_themselves():
    assert Table("car gold", stacks=[[BASE, CARS], [CARS], [BASE, CARS]]).targets("challenge") == {2}


def fight():
    return Table("car car gold", "car silver", stacks=[[BASE], [BASE, CARS]]).do("challenge", "gold", target=1)


def test_the_sides_answer_in_turn_and_every_card_has_the_same_force():
    table = fight()
    assert (table.seat, table.offers("answer")) == (1, ["car", "silver"])
    table.do("answer", "car")
    assert (table.seat, table.offers("answer")) == (0, ["car"])
    assert table["challenge"] == {"attacker": 0, "defender": 1, "asset": "car", "depth": 1, "value": 95_000, "need": 1}
    assert table["stacks"][:2] == ((BASE,), (BASE, CARS))


def test_either_side_may_stop_and_whoever_played_last_has_the_set_and_all_cards_played():
    assert fight().do("fold")["stacks"][:2] == ((BASE, ("car", 80_000, 3)), (BASE,))
    assert fight().do("answer", "silver").do("fold")["stacks"][:2] == ((BASE,), (BASE, ("car", 105_000, 4)))


def test_nobody_draws_during_a_challenge():
    assert fight().do("answer", "car").do("answer", "car")["hands"] == (3, 4, 5)


def test_a_seat_is_asked_even_when_it_can_only_fold():
    table = Table("car", stacks=[[BASE], [BASE, CARS]]).do("challenge", "car", target=1)
    assert (table.seat, list(table.game.legal(1))) == (1, table.find("fold"))


def test_ruling_the_challenger_refills_first_and_then_the_defender():
    assert fight().do("answer", "car").do("fold").draws() == [(0, 1), (1, 1)]
    table = fight()
    table.game.lay_pile(["train"])
    assert table.do("answer", "car").do("fold")["hands"] == (5, 4, 5)


def test_nothing_is_reshuffled_and_play_goes_on_until_all_hands_are_empty():
    table = Table("car car", "cash", "gold", stacks=[[BASE], [CASH, PLANES]], discards=["piano"], draw=0, pad=False)
    table.do("pair", "car car").do("discard", "cash").do("discard", "gold")
    assert (table.game.acting(), table.game.scores()) == ((), (40_000, 50_000, 0))


def test_a_seat_with_no_cards_is_skipped_and_can_still_be_robbed():
    table = Table("car cash", "", "piano", stacks=[[BASE], [BASE, CARS]], draw=0, pad=False)
    table.do("challenge", "car", target=1).do("fold")
    assert (table["stacks"][1], table.seat) == ((BASE,), 2)


# Rounds and endings


def finish_rounds(rounds, /, **options):
    """Return a game whose rounds ended with these scores."""
    table = Table(**options)
    for scores in rounds:
        game, seat = table.game, table.seat
        game.hands, game.sizes = [0] * 3, [0] * 3
        game.hands[seat], game.sizes[seat] = hand_of(["car"]), 1
        game.stacks = [(("car", score, 2),) for score in scores]
        game.lay_pile([])
        table.do("discard", "car")
    return table.game


def test_the_deal_moves_one_seat_on_each_round():
    games = [finish_rounds([(1, 2, 3)] * done, rounds=5) for done in range(4)]
    assert [(game.view(0)["round"], *game.acting()) for game in games] == [(1, 0), (2, 1), (3, 2), (4, 0)]
    assert (games[2].view(0)["totals"], games[2].view(0)["wins"]) == ((2, 4, 6), (0, 0, 2))


def test_ending_rounds_gives_the_game_to_the_highest_total():
    game = finish_rounds([(9, 1, 0), (0, 2, 0), (0, 2, 1)], rounds=3)
    assert (game.acting(), game.scores(), game.ranks(), game.stats()["rounds"]) == ((), (9, 5, 1), [1, 2, 3], 3)


def test_ending_million_comes_when_a_total_reaches_the_target():
    assert finish_rounds([(999_999, 0, 0)], ending="million").acting()
    assert not finish_rounds([(999_999, 0, 0), (1, 0, 0)], ending="million").acting()
    assert finish_rounds([(10, 11, 0)], ending="million", target=10).ranks() == [2, 1, 3]


def test_ruling_max_rounds_caps_the_million():
    assert finish_rounds([(0, 0, 0)] * 49, ending="million").acting()
    assert not finish_rounds([(0, 0, 0)] * 50, ending="million").acting()


def test_ending_two_wins_ranks_by_total_or_by_rounds_won():
    rounds = [(2, 1, 0), (0, 9, 3), (2, 1, 1)]
    assert finish_rounds(rounds, ending="two-wins").ranks() == [2, 1, 2]
    game = finish_rounds(rounds, ending="two-wins", winner="rounds")
    assert (game.acting(), game.ranks()) == ((), [1, 2, 3])


def test_ruling_a_tied_round_counts_for_all_who_tied():
    assert finish_rounds([(5, 5, 1)], ending="two-wins").view(0)["wins"] == (1, 1, 0)


def test_ties_share_a_rank():
    assert finish_rounds([(5, 5, 1)]).ranks() == [1, 1, 3]


# The advanced game


def test_an_advanced_turn_is_one_action_or_two_with_no_refill_between():
    table = advanced("car car cash cash")
    assert not table.find("done")
    table.do("pair", "car car")
    assert (table.seat, table["action"], table["hands"][0]) == (0, 2, 4)
    table.do("pair", "cash cash")
    assert (table.seat, table["action"], table.draws()) == (1, 1, [(0, 4)])
    assert table.do("pair", "train train").do("done").seat == 2


def test_a_discard_as_first_action_refills_at_once():
    table = advanced("car").do("discard", "car")
    assert (table.seat, table["action"], table["hands"][0]) == (0, 2, 6)


def test_ruling_a_mover_with_no_cards_left_has_no_second_action():
    assert advanced("car car", "cash", draw=0, pad=False).do("pair", "car car").seat == 1


def test_the_mover_refills_and_then_the_defenders_in_the_order_challenged():
    table = advanced("car cash", "car", "cash", stacks=[[BASE], [BASE, CARS], [BASE, CASH]])
    table.do("challenge", "cash", target=2).do("answer", "cash").do("fold")
    table.do("challenge", "car", target=1).do("answer", "car").do("fold")
    assert table.draws() == [(0, 2), (2, 1), (1, 1)]


def test_after_losing_a_challenge_that_seat_is_barred_for_the_turn():
    stacks = [[BASE], [BASE, CARS, CARS], [BASE, CARS]]
    table = advanced("car car car", "car", stacks=stacks).do("challenge", "car", target=1)
    table.do("answer", "car").do("fold")
    assert (table["barred"], table.targets("challenge")) == ((1,), {2})
    assert table.do("done")["barred"] == ()
    assert advanced("car car", stacks=stacks).do("challenge", "car", target=1).do("fold").targets("challenge") == {1, 2}


def test_improve_adds_one_matching_asset_to_any_set_and_never_a_wild():
    table = advanced("comics car gold", stacks=[[BASE, CASH, CARS], [PLANES]])
    assert table.offers("improve") == ["car", "comics"]
    assert table.do("improve", "comics", depth=3)["stacks"][0] == (("comics", 15_000, 3), CASH, CARS)


def test_improve_top_allows_only_the_top_set():
    assert advanced("comics car", stacks=[[BASE, CARS]], improve="top").offers("improve") == ["car"]


def test_swap_exchanges_top_sets():
    table = advanced("swap", stacks=[[BASE, CASH], [PLANES, CARS]]).do("swap", "swap", target=1)
    assert table["stacks"][:2] == ((BASE, CARS), (PLANES, CASH))


def test_ruling_swap_needs_a_set_on_both_sides_takes_a_lone_set_and_has_no_defence():
    assert not advanced("swap", stacks=[[], [CARS]]).offers("swap")
    table = advanced("swap", "car gold", stacks=[[BASE], [CARS], []])
    assert table.targets("swap") == {1}
    assert (table.do("swap", "swap").seat, table["stacks"]) == (0, ((CARS,), (BASE,), ()))


def test_move_turns_any_stack_of_two_sets_or_more():
    stacks = [[BASE, CASH, CARS], [BASE, CASH, CARS], [PLANES]]
    assert advanced("move", stacks=stacks).targets("move") == {0, 1}
    assert advanced("move", stacks=stacks).do("move", "move", target=0, to="bottom")["stacks"][0] == (CARS, BASE, CASH)
    assert advanced("move", stacks=stacks).do("move", "move", target=1, to="top")["stacks"][1] == (CASH, CARS, BASE)


def test_move_with_two_sets_is_one_choice_listed_as_bottom():
    table = advanced("move", stacks=[[BASE, CARS]])
    assert table.find("move") == table.find("move", to="bottom") != []


@pytest.mark.parametrize("card", ["swap", "move"])
def test_ruling_a_used_swap_or_move_goes_on_the_discard_pile(card):
    assert advanced(card, stacks=[[BASE], [BASE, CARS]]).do(card, card, target=1)["discard"] == card


def test_swap_and_move_can_be_discarded_and_never_pair():
    table = advanced("swap swap move move gold gold", discards=["swap"])
    assert (table.offers("discard"), table.offers("pair"), table.offers("take")) == (["gold", "swap", "move"], [], [])
    assert not advanced("swap move", discards=["gold"], pad=False).offers("take")


def second_set(hand, defence=""):
    return advanced(hand, defence, stacks=[[BASE], [BASE, CARS, CASH], [CARS, CASH]])


def test_a_second_set_is_opened_with_two_cards_or_a_jar_and_is_never_a_bottom_set():
    table = second_set("car gold gold penny_jar")
    assert table.offers("challenge", depth=2) == table.offers("challenge", depth=2, target=1)
    assert table.offers("challenge", depth=2) == [
        *["penny_jar", "car gold", "car penny_jar", "gold gold", "gold penny_jar"]
    ]
    assert not second_set("car").offers("challenge", depth=2)


def test_two_cards_are_answered_by_one():
    assert second_set("car car", "car gold").do("challenge", "car car").offers("answer") == ["car", "gold"]


def test_ruling_a_stolen_second_set_goes_on_top_and_a_defended_one_stays():
    stolen = second_set("car car").do("challenge", "car car").do("fold")
    assert stolen["stacks"][:2] == ((BASE, ("car", 60_000, 4)), (BASE, CASH))
    kept = second_set("car car", "car").do("challenge", "car car").do("answer", "car").do("fold")
    assert kept["stacks"][1] == (BASE, ("car", 75_000, 5), CASH)


def test_a_penny_jar_pairs_like_any_wild():
    table = advanced("car penny_jar gold", pad=False)
    assert table.offers("pair") == ["car gold", "car penny_jar"]
    assert table.do("pair", "car penny_jar")["stacks"][0] == (("car", 16_000, 2),)


@pytest.mark.parametrize(("depth", "asset"), [(1, "cash"), (2, "car")])
def test_a_lone_penny_jar_must_be_answered_by_two_cards_or_a_jar(depth, asset):
    table = second_set("penny_jar", f"{asset} {asset} penny_jar").do("challenge", "penny_jar", target=1, depth=depth)
    assert table.offers("answer") == ["penny_jar", f"{asset} {asset}", f"{asset} penny_jar"]
    assert table.do("answer", "penny_jar")["challenge"]["need"] == 2


def test_ruling_a_jar_among_two_cards_is_an_ordinary_wild_and_then_one_card_is_enough():
    table = second_set("penny_jar cash", "cash penny_jar").do("challenge", "penny_jar", target=1, depth=1)
    assert table.do("answer", "cash penny_jar").offers("answer") == ["cash"]


# Two players


def test_two_players_lose_the_cabins_two_silver_and_a_gold_and_get_three_piles_of_ten():
    game = Ruleset(players=2).start(b"")
    assert Counter(Ruleset().start(b"").actions.deck) - Counter(game.actions.deck) == {
        "cabin": 8,
        "silver": 2,
        "gold": 1,
    }
    assert [(top in VALUES, size) for top, size in game.view(0)["piles"]] == [(True, 10)] * 3
    assert game.view(0)["draw"] == 93 - 30 - 12 - 1


def test_draft_piles_hold_no_swap_or_move():
    ruleset = Ruleset(players=2, options={"rules": "advanced"})
    games = [ruleset.start(bytes([deal])) for deal in range(30)]
    assert {card for game in games for pile in (*game.draft_piles, game.draft_tops) for card in pile} <= set(VALUES)


@pytest.mark.parametrize(("card", "value"), [("car", 45_000), ("gold", 80_000)])
def test_a_draft_takes_every_top_of_one_asset_and_new_tops_are_turned(card, value):
    table = Table(card, piles=["car piano", "cash", "car car plane"]).do("draft", card, asset="car")
    assert table["stacks"][0] == (("car", value, 3),)
    assert (table["piles"], table["hands"]) == ((("piano", 1), ("cash", 1), ("car", 2)), (6, 6))


def test_a_wild_on_a_pile_is_taken_alone_from_the_first_such_pile_with_an_asset():
    table = Table("car silver", piles=["cash", "gold piano", "gold"])
    assert table.offers("draft", asset="gold") == ["train", "car"]
    assert table.do("draft", "car", asset="gold")["stacks"][0] == (("car", 65_000, 2),)
    assert table["piles"] == (("cash", 1), ("piano", 1), ("gold", 1))


def drafted(stacks, **options):
    return Table("car gold", "car", stacks=stacks, piles=["car piano", "cash", "cash"], **options).do("draft", "car")


def test_a_drafted_set_is_open_to_a_free_challenge_before_new_tops_are_turned():
    table = drafted([[BASE], [BASE]])
    assert (table.seat, table["reaction"], table["piles"][0]) == (1, True, (None, 1))
    assert list(table.game.legal(1)) == table.find("challenge", cards=("car",)) + table.find("fold")
    table.do("challenge", "car").do("fold")
    assert table["stacks"] == ((BASE,), (BASE, ("car", 45_000, 3)))
    assert (table.seat, table["reaction"], table["piles"][0]) == (1, False, ("piano", 1))


def test_the_free_challenge_can_be_declined_and_costs_no_turn():
    table = drafted([[BASE], [BASE]]).do("fold")
    assert (table.seat, table["stacks"][0], table.offers("pair")) == (1, (BASE, CARS), ["train train"])


@pytest.mark.parametrize("stacks", [[[], [BASE]], [[BASE], []]])
def test_no_free_challenge_is_offered_unless_the_stacks_allow_it(stacks):
    assert drafted(stacks)["reaction"] is False


def test_ruling_after_a_free_challenge_the_mover_refills_first_and_nobody_is_barred():
    table = drafted([[BASE], [BASE]], rules="advanced").do("challenge", "car").do("answer", "gold").do("fold")
    assert (table.seat, table["action"], table["barred"]) == (0, 2, ())
    assert table.do("done").draws() == [(0, 2), (1, 1)]


def test_draft_piles_are_not_refilled_and_score_nothing():
    table = Table("car", "piano", piles=["car", "gold", "gold"], draw=0, pad=False).do("draft", "car", asset="car")
    assert table["piles"][0] == (None, 0)
    assert table.do("discard", "piano").game.scores() == (30_000, 0)


# Options, coupled draws, the fallback and words


@pytest.mark.parametrize(
    ("players", "options", "fix"),
    [
        (4, {"improve": "top"}, "Set rules=advanced"),
        (4, {"draft": False}, "Use players=2"),
        (4, {"rounds": 3, "ending": "million"}, "Set ending=rounds"),
        (4, {"target": 5}, "Set ending=million"),
        (4, {"max_rounds": 5}, "Set ending=million"),
        (4, {"winner": "rounds"}, "Set ending=two-wins"),
        (4, {"values": {"penny_jar": 5}}, "Set rules=advanced"),
        (2, {"values": {"cabin": 5}}, "Set draft=false"),
    ],
)
def test_an_option_that_does_not_fit_is_refused_with_the_fix(players, options, fix):
    with pytest.raises(BadInputError, match=fix):
        Ruleset(players=players, options=options)


def test_draws_are_coupled_by_seat(decisions):
    def drawn(deal, seed):
        game, cards = Ruleset(options={"rounds": 2}).start(deal, [None]), Counter()
        list(decisions(game, seed))
        for event in game.events(None):
            if event["kind"] == "round":
                this_round = event["round"]
            elif event["kind"] in ("deal", "draw"):
                cards.update((this_round, event["seat"], card) for card in event["cards"])
        return cards

    def shared(one, other):
        return (one & other).total() / one.total()

    assert shared(drawn(b"deal", 1), drawn(b"deal", 2)) > 0.9
    assert shared(drawn(b"deal", 1), drawn(b"another", 1)) < 0.8


def test_every_seat_is_dealt_each_card_as_often_as_the_deck_holds_it():
    ruleset, deals = Ruleset(players=2, options={"rules": "advanced"}), 1500
    games = [ruleset.start(b"%d" % deal) for deal in range(deals)]
    for seat in (0, 1):
        held = Counter(card for game in games for card in cards_in(game.hands[seat]))
        # A Swap is among the 68 cards outside the draft piles, unless it was the first discard.
        swaps = 6 * deals * 2 * (98 / 99) / 68
        for card, expected in {"swap": swaps, "comics": (6 * deals - 2 * swaps) * 10 / 95}.items():
            assert abs(held[card] - expected) < 4 * expected**0.5


def test_a_subclass_sees_every_draw_with_the_pile_that_it_came_from(decisions):
    class Watched(Ruleset().game):
        def draw_card(self, seat):
            pile = Counter(filter(None, self.pile))
            seen.append(card := super().draw_card(seat))
            assert pile - Counter(filter(None, self.pile)) == {card: 1}
            return card

    seen = []
    game = Ruleset(Watched, 2, {"rules": "advanced"}).start(b"")
    list(decisions(game))
    assert Counter(seen) == Counter(game.actions.deck)


def test_the_fallback_takes_the_most_money_and_spends_the_least():
    def choice(table):
        entry = table.entries[table.game.fallback(table.seat, Random(0))]
        return entry["kind"], *entry["cards"]

    assert choice(Table("car car cash cash")) == ("pair", "car", "car")
    assert choice(Table("car cash piano", pad=False)) == ("discard", "piano")
    assert choice(Table("car gold", stacks=[[BASE], [BASE, ("car", 90_000, 4)]])) == ("challenge", "car")
    assert choice(fight()) == ("answer", "car")


def test_a_fight_is_told_in_plain_words():
    table = fight()
    assert [table.game.describe(1, action) for action in table.game.legal(1)] == [
        *["answer with a car", "answer with silver", "fold"]
    ]
    assert [table.game.narrate(event, "ABC") for event in table.do("fold").game.events(None)] == [
        "A challenges B for the car set on top, with gold.",
        "B lets it go.",
        "A steals the car set from B: $80,000.",
        "A draws a train.",
    ]
    assert "silver" not in "".join(table.game.picture(0))
    assert "silver" in "".join(table.game.picture(None))
