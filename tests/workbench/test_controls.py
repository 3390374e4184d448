"""The luck of the draw has a mean of zero."""

from random import Random

import numpy as np
import pytest

from arena.games import Luck, Ruleset
from arena.games.cover_your_assets import controls
from arena.games.cover_your_assets.cards import CARDS, VALUES
from arena.games.luck import deal_from
from arena.games.moves import write_move
from arena.pairing.paired_deals import Outing, extra_luck
from arena.referee.heat import GameRecord

RULESETS = [Ruleset(), Ruleset(players=2, options={"rules": "advanced", "rounds": 2})]


def play(game, choose):
    moves, rng = bytearray(), Random(0)
    while acting := game.acting():
        legal = game.legal(acting[0])
        action = choose(game, acting[0], rng)
        if len(legal) > 1:
            write_move(moves, legal.index(action))
        game.apply(acting[0], action)
    return bytes(moves)


def greedily(game, seat, rng):
    return game.fallback(seat, rng)


@pytest.mark.parametrize("ruleset", RULESETS, ids=str)
def test_each_draw_averages_to_exactly_zero_over_the_real_pile(ruleset):
    class Spy(controls._Watched):
        def draw_card(self, seat):
            pile, noted = [card for card in self.pile if card], len(self.draws)
            card = super().draw_card(seat)
            if len(self.draws) > noted:
                rows = np.tile(self.draws[noted:], (len(pile), 1))
                rows[:, 1] = [CARDS.index(other) for other in pile]
                luck = controls._luck_of_each(self, rows, np.ones(len(pile), dtype=int))
                assert np.abs(luck.mean(axis=0)).max() < 1e-12
                sizes.append(np.abs(luck).max(axis=0))
            return card

    sizes = []
    play(Spy(ruleset.players, ruleset.options, Luck(b"spy")), greedily)
    assert np.all(np.max(sizes, axis=0) > 1e-4)


@pytest.mark.parametrize(("ruleset", "games"), [(RULESETS[0], 600), (RULESETS[1], 150)], ids=str)
def test_whole_games_have_no_luck_on_average_and_lucky_seats_score_more(ruleset, games):
    """Seat 0 plays far better than the others, which must not look like luck."""

    def unevenly(game, seat, rng):
        return game.fallback(seat, rng) if seat == 0 else rng.choice(game.legal(seat))

    deals = [deal_from("luck", number) for number in range(games)]
    states = [ruleset.start(deal) for deal in deals]
    luck = controls.draw_luck(
        ruleset, [(deal, play(game, unevenly), 0) for deal, game in zip(deals, states, strict=True)]
    )
    assert abs(luck.mean()) < 3 * luck.std() / games**0.5
    assert np.corrcoef(luck, [game.scores()[0] for game in states])[0, 1] > 0.1


def test_the_control_is_the_luck_of_a_less_that_of_b():
    ruleset = Ruleset(options={"values": dict.fromkeys(VALUES.keys() - {"penny_jar"}, 0)})  # Even with no money.

    def outing(choose):
        game = ruleset.start(b"deal")
        return Outing(b"deal", 2, GameRecord(0, play(game, choose), [], game.ranks(), [], [], {}, [], []))

    one, other = outing(greedily), outing(lambda game, seat, rng: game.legal(seat)[-1])
    first, second = controls.draw_luck(ruleset, [(b"deal", game.record.moves, 2) for game in (one, other)])
    luck = extra_luck(ruleset, [one, one, other], [one, other, one])
    assert np.allclose(luck, [0 * first, first - second, second - first])
    assert np.any(luck)
    assert not np.any(extra_luck(ruleset, [one], [one]))
