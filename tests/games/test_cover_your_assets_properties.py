"""Tests of the properties that hold at every decision of random games, under every ruleset."""

from collections import Counter
from random import Random

import pytest

from arena.games import Ruleset
from arena.games.cover_your_assets.cards import ACTION_CARDS, ASSETS, WILDS, cards_in, hand_of
from arena.games.default_sampler import as_received


def hidden(game, seat):
    hands = [cards_in(hand) for one, hand in enumerate(game.hands) if one != seat]
    return Counter(card for run in (*hands, game.pile, *game.draft_piles) for card in run if card)


def test_cards_and_dollars_are_conserved(assets_ruleset, decisions):
    game = assets_ruleset.start(b"conserved")
    for _ in decisions(game):
        loose = [*hidden(game, None).elements(), *game.discards, *filter(None, game.draft_tops)]
        sets = [one for stack in game.stacks for one in stack]
        cards, dollars = len(loose) + sum(one[2] for one in sets), sum(one[1] for one in sets)
        if fight := game.challenge:
            cards += game.staked
            dollars += fight["value"] - game.stacks[fight["defender"]][-fight["depth"]][1]
        assert cards == len(game.actions.deck)
        assert dollars == sum(
            game.values.get(card, 0) for card in (Counter(game.actions.deck) - Counter(loose)).elements()
        )
        assert game.sizes == [len(cards_in(hand)) for hand in game.hands]
        assert game.left == sum(map(bool, game.pile))


def allowed(entry, view, seat):
    """Compute the legal actions slowly and from the view alone, as a reference for the game's lookup tables."""
    kind, cards, stacks, fight = entry["kind"], entry["cards"], view["stacks"], view["challenge"]
    if any(cards.count(card) > view["hand"].count(card) for card in cards):
        return False

    def match(other):
        return all(card == other or card in WILDS for card in cards) if other in ASSETS else False

    def pairs_with(other):
        return cards[0] in ASSETS if other in WILDS else match(other)

    if fight:
        enough = len(cards) == fight["need"] or cards == ("penny_jar",)
        return kind == "fold" or (kind == "answer" and match(fight["asset"]) and enough)
    if kind == "challenge":
        target, depth = entry["target"], entry["depth"]
        if view.get("reaction") and depth > 1:
            return False
        open_to_me = target != seat and target not in view.get("barred", ()) and len(stacks[target]) > depth
        return open_to_me and bool(stacks[seat]) and match(stacks[target][-depth][0])
    if view.get("reaction"):
        return kind == "fold"
    match kind:
        case "take":
            return pairs_with(view["discard"])
        case "improve":
            return len(stacks[seat]) >= entry["depth"] and stacks[seat][-entry["depth"]][0] == cards[0]
        case "swap":
            return entry["target"] != seat and bool(stacks[seat] and stacks[entry["target"]])
        case "move":
            return len(stacks[entry["target"]]) >= (2 if entry["to"] == "bottom" else 3)
        case "done":
            return view["action"] == 2
        case "draft":
            return entry["asset"] in [top for top, _ in view["piles"]] and pairs_with(entry["asset"])
    return kind in ("pair", "discard")


@pytest.mark.slow
def test_the_legal_actions_are_those_that_the_rules_allow(assets_ruleset, decisions):
    game, entries = assets_ruleset.start(b"legal"), assets_ruleset.catalogue
    for seat, _ in decisions(game):
        view = game.view(seat)
        assert sorted(game.legal(seat)) == [one for one, entry in enumerate(entries) if allowed(entry, view, seat)]


def exchange_unseen(game, seat, rng):
    """Shuffle all that the seat cannot see. Swaps and Moves stay put, since no draft pile may hold one."""
    cards = [card for card in hidden(game, seat).elements() if card not in ACTION_CARDS]
    rng.shuffle(cards)

    def exchanged(run):
        return [cards.pop() if card and card not in ACTION_CARDS else card for card in run]

    game.pile = exchanged(game.pile)
    game.draft_piles = [tuple(exchanged(pile)) for pile in game.draft_piles]
    game.hands = [hand if one == seat else hand_of(exchanged(cards_in(hand))) for one, hand in enumerate(game.hands)]


def test_view_and_events_do_not_change_when_unseen_cards_are_exchanged(assets_ruleset, decisions):
    game, rng, compared = assets_ruleset.start(b"unseen", [0]), Random(0), 0
    for seat, action in decisions(game):
        one, other = game.copy(), game.copy()
        exchange_unseen(other, 0, rng)
        assert (other.view(0), other.picture(0)) == (game.view(0), game.picture(0))
        if seat == 0:
            assert (other.legal(0), other.fallback(0, Random(1))) == (game.legal(0), game.fallback(0, Random(1)))
        if action in other.legal(seat):
            for twin in (one, other):
                twin._inboxes = {0: []}
                twin.apply(seat, action)
            news = one.events(0)
            if not any(event["kind"] == "reveal" or (event["kind"], event["seat"]) == ("draw", 0) for event in news):
                assert (news, one.view(0)) == (other.events(0), other.view(0))
                compared += 1
    assert compared > 5


def test_only_a_seat_and_the_spectator_hear_which_cards_it_gets(decisions):
    game = Ruleset().start(b"", [0, None])
    list(decisions(game))
    for mine, whole in zip(game.events(0), game.events(None), strict=True):
        if whole["kind"] in ("deal", "draw") and whole["seat"] != 0:
            assert mine == {"kind": whole["kind"], "seat": whole["seat"], "count": len(whole["cards"])}
        else:
            assert mine == whole


def test_a_sample_is_the_true_state_but_for_the_places_of_unseen_cards(assets_ruleset, decisions):
    game = assets_ruleset.start(b"samples", range(assets_ruleset.players))
    heard, rng = [[] for _ in range(game.players)], Random(0)
    for seat, _ in decisions(game):
        heard[seat] += as_received(game.events(seat))
        sample = game.sampler(game.players, game.options, seat, as_received(game.view(seat)), heard[seat])(rng)
        assert (sample.view(seat), sample.legal(seat)) == (game.view(seat), game.legal(seat))
        assert hidden(sample, seat) == hidden(game, seat)
        assert not {card for pile in sample.draft_piles for card in pile} & set(ACTION_CARDS)
        for name in ("discards", "mover", "to_act", "steals", *["staked"] * bool(game.challenge)):
            assert getattr(sample, name) == getattr(game, name)
        if game.left:
            assert refill_order(sample) == refill_order(game)
    list(decisions(sample))
    assert sample.view(0)["hands"] == (0,) * game.players


def refill_order(game):
    fighters = (game.challenge["attacker"], game.challenge["defender"]) if game.challenge else ()
    seats = dict.fromkeys((game.mover, *game.rivals, *fighters))
    return [seat for seat in seats if game.sizes[seat] < game.actions.hand_size]


def test_samples_vary_and_depend_only_on_what_the_seat_was_given():
    game = Ruleset().start(b"", [0])
    events = game.events(0)

    def samples():
        sampler = game.sampler(4, game.options, 0, game.view(0), events)
        return [(sample.hands, sample.pile) for sample in map(sampler, map(Random, range(400)))]

    before = samples()
    exchange_unseen(game, 0, Random(0))
    assert samples() == before
    golds = sum(cards_in(hands[1]).count("gold") for hands, _ in before)
    expected = 400 * 5 * hidden(game, 0)["gold"] / 98
    assert abs(golds - expected) < 4 * expected**0.5


def test_a_sampler_says_when_events_are_missing():
    game = Ruleset().start(b"")
    with pytest.raises(ValueError, match="Give all the seat's events"):
        game.sampler(4, game.options, 0, game.view(0), [])
