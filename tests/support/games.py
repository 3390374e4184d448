"""Tiny games, for tests that need many games."""

from arena.league.competitors import get_or_add_competitor
from arena.league.database import LeagueDatabase
from arena.league.entering import enter
from arena.workbench.submission import read_bot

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

AUCTION = '''
from arena.games import Game

class Auction(Game, rank_by="score"):
    """The highest sealed bid buys the lot at that price. A bid is any number."""

    name = "auction"
    max_players = 4

    def setup(self): self.values, self.bids = [self.luck.below(10_001, seat) / 100 for seat in range(self.players)], {}
    def acting(self): return [] if self.bids else list(range(self.players))
    def legal(self, seat): return None
    def fallback(self, seat, rng): return self.values[seat] * 0.6
    def apply(self, seat, action): self.bids[seat] = action
    def view(self, seat): return {"value": self.values[seat]}

    def validate(self, seat, action):
        if type(action) not in (int, float) or action < 0:
            raise ValueError("a bid is a number from 0")

    def scores(self):
        top = [seat for seat, bid in self.bids.items() if bid == max(self.bids.values())]
        return [(value - self.bids[seat]) / len(top) * (seat in top) for seat, value in enumerate(self.values)]
'''

PAIRS = '''
from arena.games import Game

class Pairs(Game, teams=((0, 2), (1, 3))):
    """Each seat shows one of its two numbers, and the team with the larger sum wins."""

    name = "pairs"
    min_players = max_players = 4

    def setup(self): self.hands, self.shown = [self.luck.shuffled(range(10), seat)[:2] for seat in range(4)], []
    def acting(self): return [len(self.shown)] * (len(self.shown) < 4)
    def legal(self, seat): return [str(number) for number in self.hands[seat]]
    def apply(self, seat, action): self.shown.append(int(action))
    def view(self, seat): return {}
    def scores(self): return [sum(self.shown[seat % 2 :: 2]) for seat in range(4)]
'''

PICK = '''
from arena.games import Game

class Pick(Game):
    """One player takes one of three prizes. The deal matters far more than the choice."""

    name = "pick"
    min_players = max_players = 1

    def setup(self): self.base, self.prize = self.luck.below(1000), None
    def acting(self): return [0] * (self.prize is None)
    def legal(self, seat): return ["0", "1", "2"]
    def apply(self, seat, action): self.prize = int(action)
    def view(self, seat): return {"base": self.base}
    def scores(self): return [self.base + self.prize]
    def stats(self): return {"size": "large" if self.base >= 500 else "small", "prize": self.prize}
'''

THROW = '''
from arena.games import Game, Option

def teams(players, options):
    return ((0, 2), (1, 3)) if options["teams"] else tuple((seat,) for seat in range(players))

class Throw(Game, teams=teams):
    """Each seat names an effort up to 9, and a die adds to it. So the bots' order is that of their efforts."""

    name = "throw"
    min_players, max_players, default_players = 1, 6, 2
    settings = (Option("teams", False, "two of two"), Option("die", 6, "its faces"))

    def setup(self):
        self.dice, self.efforts = [self.luck.below(self.options["die"], seat) for seat in range(self.players)], []

    def acting(self): return [len(self.efforts)] * (len(self.efforts) < self.players)
    def legal(self, seat): return [str(effort) for effort in range(10)]
    def apply(self, seat, action): self.efforts.append(int(action))
    def view(self, seat): return {}

    def scores(self):
        own = [die + effort for die, effort in zip(self.dice, self.efforts)]
        return [sum(own[seat % 2 :: 2]) for seat in range(4)] if self.options["teams"] else own
'''


def throwers(arena, *efforts):
    """Write the game throw.py and one bot for each effort, and return the bots' files. e3.py always plays effort 3."""
    arena.write("throw.py", THROW)
    return [arena.bot(f"e{effort}.py", f"return turn.legal[{effort}]") for effort in efforts]


def enter_unchecked(arena, script, competitor=None, name=None):
    """Enter a bot in the league without checking it, and return its version."""
    with LeagueDatabase(arena.league, create=True) as league:
        owner = competitor and get_or_add_competitor(league, competitor).id
        return enter(league, read_bot(arena.folder / script, 2**20, name), owner)[0]
