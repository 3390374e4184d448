"""A house bot for Cover Your Assets that weighs what each action gains against the cards that it uses up.

It saves its wilds for large sets, covers a valuable set with a cheap one, and challenges when it has cards in reserve.
It reads only the view, and remembers nothing between turns. It plays other games at random.
"""

from typing import NamedTuple

from arena_protocol import Action, Turn, play

WILDS = ("silver", "gold", "penny_jar")


class Weights(NamedTuple):
    """The weights that score an action, with merit in thousands of dollars. A param overrides the weight of its name.

    `arena tune` finds that hoarding wilds beats bots that spend them. But among hoarders, a spender does better. So the
    weights for three or more players lie about halfway between the two styles.
    """

    wild: float = 65  # The worth of holding a wild, on top of its value.
    penny_jar: float = 59
    wild_in_challenge: float = 1.1  # The factor on the cost of cards that open a challenge.
    new_set: float = 8
    # The share of a bottom set's value that counts. Any other set is as likely to be stolen as kept, so its value is
    # ignored.
    bottom_set: float = 0.99
    cover: float = 0.53  # The share of a set's value that is gained by covering it with a new set.
    draft: float = -49  # The opponent may challenge a drafted set at once.
    challenge: float = 5
    # The factors on a challenged set's value, with no matching card in reserve, with one, and with more.
    no_reserve: float = 0.6
    one_reserve: float = 1.1
    two_reserves: float = 1.7
    second_set: float = -48
    answer: float = 1.3  # The factor on the value at stake when answering a challenge.
    late_wild: float = 1.3  # The factor on the cost of cards once the draw pile is empty.
    first_wild: float = 0.35  # The factor on the cost of cards in the bottom set, which is safe.


CLASSIC = Weights()
ADVANCED = CLASSIC._replace(
    new_set=23, cover=0.22, challenge=13, no_reserve=0.75, one_reserve=1.0, two_reserves=1.54, late_wild=1
)
TWO_PLAYERS = CLASSIC._replace(
    wild=92,
    wild_in_challenge=0.96,
    new_set=11,
    bottom_set=0.76,
    cover=0.32,
    challenge=29,
    no_reserve=0.4,
    one_reserve=0.68,
    two_reserves=2.33,
    answer=2.39,
    late_wild=1,
    first_wild=1,
)


def weights_for(turn: Turn) -> Weights:
    """Return the weights for this ruleset, with any that the bot's params override."""
    weights = TWO_PLAYERS if turn.players == 2 else ADVANCED if turn.options["rules"] == "advanced" else CLASSIC
    if not turn.params:
        return weights
    return weights._replace(**{key: value for key, value in turn.params.items() if key in Weights._fields})


def choose(turn: Turn) -> object:
    """Return the action with the greatest gain minus cost."""
    legal = turn.legal
    if not legal:
        return turn.fallback
    if len(legal) == 1:
        return legal[0]
    if turn.game != "cover-your-assets":
        return turn.rng.choice(legal)
    position = Position(turn)
    merits = [position.gain(action) - position.cost(action) for action in legal]
    best = max(merits)
    # Ties are broken at random, so that no opponent is singled out.
    return turn.rng.choice([action for action, merit in zip(legal, merits, strict=True) if merit == best])


class Position:
    """The position in one turn, with methods that estimate the gain and the cost of an action."""

    def __init__(self, turn: Turn) -> None:
        self.seat, self.view, self.values = turn.seat, turn.view, turn.options["values"]
        self.weights = weights_for(turn)
        self.stacks = turn.view["stacks"]
        self.own = self.stacks[turn.seat]
        self.exposed: float = self.own[-1][1] / 1000 if len(self.own) > 1 else 0  # A bottom set is safe.

    def worth(self, card: str | None) -> float:
        """Return a card's value in thousands of dollars."""
        return float(self.values.get(card, 0) / 1000)

    def usable(self, asset: str) -> int:
        """Return the number of cards in hand that can challenge or defend a set of this asset."""
        return sum(card == asset or card in WILDS for card in self.view["hand"])

    def cost(self, action: Action) -> float:
        """Estimate the later value that is lost by spending the action's cards now."""
        cost = 0.0
        for card in action.cards:
            if card in WILDS:
                cost += (self.weights.penny_jar if card == "penny_jar" else self.weights.wild) + self.worth(card)
            elif card in ("swap", "move"):
                cost += 5
        if cost and action.kind != "discard":
            cost *= (1 if self.view["draw"] else self.weights.late_wild) * (1 if self.own else self.weights.first_wild)
        return self.weights.wild_in_challenge * cost if action.kind == "challenge" else cost

    def gain(self, action: Action) -> float:
        """Estimate what the action gains, in thousands of dollars."""
        match action.kind:
            case "discard":
                card = action.cards[0]
                guard = 0.3 * self.exposed if self.exposed and card == self.own[-1][0] else 0
                return -self.worth(card) - guard - 50 * (card in WILDS)
            case "pair":
                return self.new_set(action)
            case "take":
                return self.new_set(action) + self.worth(self.view["discard"])
            case "draft":
                tops = 1 if action.asset in WILDS else sum(top == action.asset for top, _ in self.view["piles"])
                return self.new_set(action) + tops * self.worth(action.asset) + self.weights.draft
            case "challenge":
                return self.challenge(action)
            case "answer":
                return float(self.weights.answer * self.view["challenge"]["value"] / 1000)
            case "improve":
                return self.worth(action.cards[0]) * (0.3 if action.depth == 1 and len(self.own) > 1 else 1) - 10
            case "swap":
                return float(1.1 * (self.stacks[action.target][-1][1] - self.own[-1][1]) / 1000)
            case "move":
                return self.move(action)
        return 0

    def new_set(self, action: Action) -> float:
        """Estimate the gain from making a new set."""
        if self.own:
            return self.weights.new_set + self.weights.cover * self.exposed
        return self.weights.new_set + self.weights.bottom_set * sum(map(self.worth, action.cards))

    def challenge(self, action: Action) -> float:
        """Estimate the gain from a challenge, from the set's value and the matching cards in reserve."""
        asset, value, _ = self.stacks[action.target][-(action.depth or 1)]
        reserve = self.usable(asset) - len(action.cards) + (action.cards == ["penny_jar"])
        if not self.view["hands"][action.target]:
            reserve = 2
        weights = self.weights
        odds = weights.two_reserves if reserve > 1 else weights.one_reserve if reserve else weights.no_reserve
        prize = float(value / 1000 + 0.45 * self.exposed)
        return weights.challenge + odds * prize + weights.second_set * (action.depth == 2)

    def move(self, action: Action) -> float:
        """Estimate the gain from a Move card.

        It can bury this seat's top set, or expose an opponent's set to a challenge in the second action.
        """
        if action.target == self.seat:
            return 0.7 * self.exposed if action.to == "bottom" else -20
        asset, value, _ = self.stacks[action.target][-2 if action.to == "bottom" else 0]
        return float(0.8 * value / 1000) if self.view["action"] == 1 and self.own and self.usable(asset) > 1 else -20


if __name__ == "__main__":
    play(choose, games=64, events=False)
