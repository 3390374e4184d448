"""A tiny game, for tests that need many games."""

COIN = '''
from arena.games import Game, Option

class Coin(Game):
    """Each seat calls a fair coin. After tails the seats then take a walk, so those games are the longer."""

    name = "coin"
    max_players = 6
    settings = (Option("walk", 0, "decisions after tails"),)

    def setup(self):
        self.side, self.calls = ("heads", "tails")[self.luck.below(2)], []
        self.length = self.players + self.options["walk"] * (self.side == "tails")

    def acting(self): return [len(self.calls) % self.players] * (len(self.calls) < self.length)
    def legal(self, seat): return ["heads", "tails"] if len(self.calls) < self.players else ["walk"]
    def apply(self, seat, action): self.calls.append(action)
    def view(self, seat): return {}
    def scores(self): return [int(call == self.side) for call in self.calls[: self.players]]
'''
