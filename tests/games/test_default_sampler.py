"""Tests of the default sampler, on games that have no sampler of their own."""

from random import Random

import pytest

from arena.games import Game, Ruleset

LINES = ["012", "345", "678", "036", "147", "258", "048", "246"]


class TicTacToe(Game):
    name = "tic-tac-toe"

    def setup(self):
        self.marks = ["", ""]

    def acting(self):
        played = len("".join(self.marks))
        return [] if played == 9 or any(self.scores()) else [played % 2]

    def legal(self, seat):
        return [cell for cell in "012345678" if cell not in "".join(self.marks)]

    def apply(self, seat, action):
        self.marks[seat] += action
        self.tell({"kind": "mark", "seat": seat, "cell": action})

    def view(self, seat):
        return {"marks": tuple(self.marks)}

    def scores(self):
        return [int(any(set(line) <= set(marks) for line in LINES)) for marks in self.marks]


class Bids(Game):
    """Each seat has a secret card. Both bid at once, twice, and only a king's holder may bid high."""

    name = "bids"

    def setup(self):
        self.cards = self.luck.shuffled("TJQK")[:2]
        self.bids = 0
        for seat, card in enumerate(self.cards):
            self.whisper(seat, {"kind": "card", "seat": seat, "card": card})

    def acting(self):
        return [0, 1] if self.bids < 4 else []

    def legal(self, seat):
        return ["low", "high"] if self.cards[seat] == "K" else ["low"]

    def apply(self, seat, action):
        self.bids += 1
        self.tell({"kind": action, "seat": seat})

    def view(self, seat):
        return {"card": self.cards[seat], "bids": self.bids}


def sampler_of(game, seat):
    return game.sampler(game.players, game.options, seat, game.view(seat), game.events(seat))


def test_an_open_game_is_rebuilt_exactly():
    game = Ruleset(TicTacToe).start(b"", [1])
    for turn, cell in enumerate("4083571"):
        game.play(turn % 2, cell)
    sampler = sampler_of(game, 1)
    sampler(Random(0)).play(1, "2")
    assert sampler(Random(0)).marks == game.marks


@pytest.mark.parametrize(("bid", "possible"), [("low", {"J", "Q", "K"}), ("high", {"K"})])
def test_a_hidden_card_is_any_that_agrees_with_the_events(bid, possible):
    games = (Ruleset(Bids).start(b"%d" % deal, [0]) for deal in range(200))
    game = next(game for game in games if game.cards == ["T", "K"])
    game.play(0, "low")
    game.play(1, bid)
    sampler = sampler_of(game, 0)
    assert {tuple(sampler(Random(seed)).cards) for seed in range(30)} == {("T", card) for card in possible}


def test_a_game_with_too_much_luck_to_guess_says_so():
    class Lottery(Bids):
        def setup(self):
            self.cards, self.bids = [self.luck.below(10**9), 0], 4

    with pytest.raises(NotImplementedError, match="a `sampler` of its own"):
        sampler_of(Ruleset(Lottery).start(b"", [0]), 0)
