"""A house bot that searches: it deals the unseen cards at random many times, and tries its actions in each sample.

In most games it plays each sample to the end. Cover Your Assets is too random for that to be informative. There, a
tuned policy plays a few turns, and a fitted evaluation scores the position. The opponents' hands are also dealt to fit
how they have played.

Work is counted in moves and not in seconds, so that games can be repeated. A time limit only stops a search that would
take too long. The param `moves` sets the work for one decision.

If it cannot search, the bot plays the game's fallback or a random action. With the param `must_search`, which hints
use, it raises an error where it would have played at random.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from math import tanh
from random import Random
from time import monotonic, process_time
from typing import Any, NamedTuple

from arena.games import Game, Ruleset
from arena.games.cover_your_assets import CoverYourAssets
from arena.games.cover_your_assets.cards import ASSETS, JAR, MATCHES, WILDS, cards_in, hand_of
from arena.games.cover_your_assets.catalogue import Play
from arena_protocol import Turn, play

MAX_CPU_SECONDS = 0.4  # The limit for one decision, which matters in a game whose moves are slow.


def choose(turn: Turn) -> object:
    """Add the turn's events to the history, and search for the best action."""
    history = turn.memory.setdefault("history", [])
    is_assets = turn.game == CoverYourAssets.name
    if is_assets:
        for event in turn.events:
            if event["kind"] == "round":
                history.clear()  # Earlier rounds reveal nothing about this round's cards.
            history.append(event)
    elif len(history) <= MAX_HISTORY_EVENTS:
        history += turn.events
    if not turn.legal:
        return turn.fallback
    if len(turn.legal) == 1:
        return turn.legal[0]
    if is_assets:
        sample = CoverYourAssets.sampler(turn.players, turn.options, turn.seat, turn.view, history)
        return search_assets(turn, partial(with_likely_hands, sample, read_hands(turn, history)))
    return search_any_game(turn, history)


class Budget:
    """The moves and the time that remain for searching one decision."""

    def __init__(self, moves: int, turn: Turn) -> None:
        self.moves = moves
        self._cpu_limit, self._deadline = process_time() + MAX_CPU_SECONDS, monotonic() + turn.time / 3

    def is_late(self) -> bool:
        return monotonic() > self._deadline or process_time() > self._cpu_limit

    def spend(self, moves: int) -> None:
        """Subtract moves from the budget. Raise `BudgetSpent` if the moves or the time have run out."""
        self.moves -= moves
        if self.moves < 0 or self.is_late():
            raise BudgetSpent


class BudgetSpent(Exception):
    """An exception that ends a search when its budget of moves or time has run out."""


# The search for any game

MOVES = 5000
MOVES_FOR_A_COPY = 5
MAX_ACTIONS_TRIED = 16  # The maximum number of actions to compare.
MAX_PLAYOUT_STEPS = 400  # The result of a longer playout says almost nothing about one action.
MAX_HISTORY_EVENTS = 3000  # Each decision has to process the whole history.


def search_any_game(turn: Turn, history: Sequence[dict[str, Any]]) -> object:
    """Return the action with the best mean rank or score over playouts, in any game.

    If no playout finishes, return the game's fallback. If the game cannot be sampled, return a random action.
    """
    seat, rng = turn.seat, turn.rng
    if len(history) > MAX_HISTORY_EVENTS or "no sampler" in turn.memory:
        return choose_without_search(turn)
    try:
        rules = Ruleset(turn.game, turn.players, turn.options)
        budget = Budget(turn.params.get("moves", MOVES), turn)
        guess = charge_for_copies(rules.game, budget).sampler(turn.players, rules.options, seat, turn.view, history)
        sample = partial(sample_with_same_actions, guess, turn, budget)
        state = sample(rng)
    except (ValueError, NotImplementedError, BudgetSpent):  # ValueError means that the game was not found.
        turn.memory["no sampler"] = True  # Sampling would be no easier with a longer history.
        return choose_without_search(turn)
    first = state.fallback(seat, rng)
    others = [action for action in state.legal(seat) or () if action != first]
    losses = dict.fromkeys([first, *rng.sample(others, min(len(others), MAX_ACTIONS_TRIED - 1))], 0.0)
    try:
        while True:
            # A sample counts only after every action has been tried in it.
            ends = [play_out(state.copy(), seat, action, rng, budget) for action in losses]
            for action, end in zip(losses, ends, strict=True):
                losses[action] += -end.scores()[seat] if rules.rank_by == "score" else place_of(seat, end)
            state = sample(rng)
    except BudgetSpent:
        if turn.params.get("must_search") and not any(losses.values()) and rules.game.fallback is Game.fallback:
            return choose_without_search(turn)
        return min(losses, key=losses.__getitem__)


def choose_without_search(turn: Turn) -> object:
    """Return a random legal action, or raise `ValueError` if the param `must_search` is set."""
    if turn.params.get("must_search"):
        raise ValueError("it cannot search this position")
    return turn.rng.choice(turn.legal)


def sample_with_same_actions(sample: Callable[[Random], Game], turn: Turn, budget: Budget, rng: Random) -> Game:
    """Sample until a state has the same legal actions as this turn. They may depend on something not in the view."""
    while set((state := sample(rng)).legal(turn.seat) or ()) != set(turn.legal):
        budget.spend(MOVES_FOR_A_COPY)
    return state


def charge_for_copies(game: type[Game], budget: Budget) -> type[Game]:
    """Return a subclass of the game that charges the budget for each copy.

    That also limits the default sampler, which can make thousands of copies.
    """

    def copy(self: Game) -> Game:
        budget.spend(MOVES_FOR_A_COPY)
        return game.copy(self)

    return type(game.__name__, (game,), {"copy": copy})


def play_out(game: Game, seat: int, action: object, rng: Random, budget: Budget) -> Game:
    """Play the seat's action, and then the game's fallback for every seat until the game ends. Return the game."""
    step = [(mover, action if mover == seat else game.fallback(mover, rng)) for mover in game.acting()]
    for _ in range(MAX_PLAYOUT_STEPS):
        budget.spend(len(step))
        for mover, move in step:
            game.apply(mover, move)
        step = [(mover, game.fallback(mover, rng)) for mover in game.acting()]
        if not step:
            return game
    raise BudgetSpent


def place_of(seat: int, game: Game) -> float:
    """Return the seat's place in a finished game. Tied seats get the mean of the places that they share."""
    ranks = game.ranks()
    return ranks[seat] + (ranks.count(ranks[seat]) - 1) / 2


# Cover Your Assets: the search

ASSETS_MOVES = 3000
MOVES_FOR_A_SAMPLE, MOVES_FOR_AN_EVALUATION = 4, 3
MAX_CANDIDATES = 7  # With fewer, similar challenges can crowd out every other kind of action.
PRIOR_SAMPLES = 2  # The policy's own merit for an action counts as much as this many samples.


def search_assets(turn: Turn, sample: Callable[[Random], CoverYourAssets]) -> int:
    """Return the best action in Cover Your Assets.

    Try the policy's best candidates on the same samples. Drop the worst one at regular intervals, until one remains.
    """
    moves = turn.params.get("moves", ASSETS_MOVES)
    seat, state, budget = turn.seat, sample(turn.rng), Budget(moves, turn)
    policy = policy_for(state.actions.plays, tuple(state.values.items()), weights_for(turn))
    legal = list(state.legal(seat))
    turn.rng.shuffle(legal)  # Shuffling stops ties from always targeting the same seat.
    merits = dict(zip(legal, policy.merits(state, seat, legal), strict=True))
    candidates = sorted(legal, key=merits.__getitem__, reverse=True)[:MAX_CANDIDATES]
    totals = {action: PRIOR_SAMPLES * merits[action] for action in candidates}
    interval = moves / (len(totals) - 1)
    while len(totals) > 1 and not budget.is_late():
        for action in totals:
            game = state.copy()
            budget.moves -= play_a_few_turns(game, seat, action, policy) + MOVES_FOR_AN_EVALUATION
            totals[action] += evaluate(game, seat, state, policy)
        budget.moves -= MOVES_FOR_A_SAMPLE
        while len(totals) > 1 and budget.moves <= interval * (len(totals) - 2):
            del totals[min(reversed(totals), key=totals.__getitem__)]
        state = sample(turn.rng)
    return max(totals, key=totals.__getitem__)


def play_a_few_turns(game: CoverYourAssets, seat: int, action: int, policy: "Policy") -> int:
    """Apply the action, let the policy play a few more turns for all seats, and return the number of moves made.

    Play stops after the mover's next turn. If the draw pile is empty, it goes on to the end of the round.
    """
    turns = game.players + 1 if game.left else -1
    this_round, mover, moves = game.round, game.mover, 0
    while True:
        game.apply(seat, action)
        moves += 1
        if game.mover != mover:
            mover, turns = game.mover, turns - 1
        if not turns or not game.to_act or game.round != this_round:
            return moves
        seat = game.to_act[0]
        legal = game.legal(seat)
        if len(legal) == 1:
            action = legal[0]
        else:
            merits = policy.merits(game, seat, legal)
            action = legal[merits.index(max(merits))]


# Cover Your Assets: estimating the other hands
#
# A likelihood is a weight for one card in one hand. At 0.5, the card is there about half as often as after a fair deal.
# The figures are rounded from counts in games between simple bots.

# The likelihood of a card that a seat seemed to lack, by the number of cards that it has drawn since.
LIKELIHOOD_IF_LACKING = (0.05, 0.25, 0.4, 0.5, 0.57, 0.63, 0.8)
MIN_SET_VALUE_WORTH_A_WILD = 90_000  # A seat that gives up a set of this value seems to lack wilds too.
# The likelihood of a wild, if the seat has or has not spent one on a set above its bottom set.
SPENDER, SAVER = 0.6, 1.7
DRAWS_TO_BE_A_SAVER = 5  # With fewer draws, a seat has had no time to collect wilds.
SWAP_SWEEPS = 2  # The number of times that each card in an opponent's hand is offered a swap.

Likelihoods = dict[int, dict[str, float]]  # The keys are an opponent and a card. A missing card has 1.


def read_hands(turn: Turn, history: Sequence[dict[str, Any]]) -> Likelihoods:
    """Estimate from this round's events which cards each opponent is more or less likely to hold.

    The events are read backwards. At each event, `drawn` counts the cards that each seat has drawn since. `tops` has
    those of the current top sets that were already in place.
    """
    likelihoods: Likelihoods = {seat: {} for seat in range(turn.players)}
    drawn = [0] * turn.players
    sets: list[list[Sequence[str]]] = [[] for _ in drawn]  # The cards of each seat's sets, the latest first.
    stacks = turn.view["stacks"]
    tops = {seat: stack[-1][0] for seat, stack in enumerate(stacks) if len(stack) > 1}

    def note_lack(seat: int, cards: Sequence[str]) -> None:
        if drawn[seat] < len(LIKELIHOOD_IF_LACKING):
            likelihoods[seat] = dict.fromkeys(cards, LIKELIHOOD_IF_LACKING[drawn[seat]]) | likelihoods[seat]

    for event in reversed(history):
        kind, seat = event["kind"], event["seat"]
        if kind == "draw":
            drawn[seat] += event["count"]
        elif kind == "discard" and stacks[seat]:  # The seat would have challenged if it could.
            note_lack(seat, [asset for owner, asset in tops.items() if owner != seat])
        elif kind in ("steal", "keep"):
            wilds = WILDS if event["value"] >= MIN_SET_VALUE_WORTH_A_WILD else ()
            note_lack(event["loser"], [event["asset"], *wilds])
        elif kind in ("pair", "take", "draft"):
            sets[seat].append(event["cards"])
        if kind in ("pair", "take", "draft", "steal", "swap", "move"):
            for changed in seat, event.get("loser"), event.get("target"):
                tops.pop(changed, None)
    del likelihoods[turn.seat]
    for seat, lacking in likelihoods.items():
        above_bottom = sets[seat][:-1]
        is_spender = any(card in WILDS for cards in above_bottom for card in cards)
        usual = SPENDER if is_spender else SAVER if drawn[seat] >= DRAWS_TO_BE_A_SAVER else 1
        likelihoods[seat] = dict.fromkeys(WILDS, usual) | lacking
    return likelihoods


def with_likely_hands(
    sample: Callable[[Random], CoverYourAssets], likelihoods: Likelihoods, rng: Random
) -> CoverYourAssets:
    """Sample a state, and then swap unseen cards by the Metropolis rule so that the hands follow their likelihoods."""
    state = sample(rng)
    cards = [card for seat in likelihoods for card in cards_in(state.hands[seat])]
    # There is one entry for each item of `cards`.
    weights = [likelihoods[seat] for seat in likelihoods for _ in range(state.sizes[seat])]
    in_hands = len(cards)
    cards += state.pile
    weights += [{}] * state.left
    for here in [*range(in_hands)] * SWAP_SWEEPS:
        there = rng.randrange(len(cards))
        before = weights[here].get(cards[here], 1) * weights[there].get(cards[there], 1)
        after = weights[here].get(cards[there], 1) * weights[there].get(cards[here], 1)
        if rng.random() * before < after:
            cards[here], cards[there] = cards[there], cards[here]
    for seat in likelihoods:
        state.hands[seat], cards = hand_of(cards[: state.sizes[seat]]), cards[state.sizes[seat] :]
    state.lay_pile(cards)
    return state


# Cover Your Assets: the evaluation
#
# It is a least-squares fit to the final scores of sample games. From here on, amounts are in thousands of dollars.

# The share of a top set's value that its owner keeps, with no card to defend it, one card, or more.
KEPT_ON_TOP = (0.54, 0.63, 0.79)
KEPT_BELOW = {2: 0.77, 3: 0.9}  # The share that is kept of a covered set, by its depth.
KEPT_SAFE = 0.98
STOLEN_SHARE = 0.4  # The share of an opponent's top set that a seat gains if it holds more matching cards.
EMPTY_STACK_VALUE = 11
PAIR_IN_HAND_VALUE = 15
HELD_CARD_BONUS = {"silver": 5, "gold": 5, JAR: 21, "swap": 16, "move": 5}
HELD_WILD_SHARE = 0.78  # The share of a wild's value that counts while it is in the hand.


def evaluate(game: CoverYourAssets, seat: int, start: CoverYourAssets, policy: "Policy") -> float:
    """Evaluate a position as the seat's mean expected lead over its opponents.

    Only the rank matters, so the value of a lead levels off once it is large enough to be safe.
    """
    totals = [total / 1000 for total in game.totals]
    if game.to_act and game.round == start.round:
        totals = [total + expected_round_score(game, player, policy) for player, total in enumerate(totals)]
    is_last_round = game.options["ending"] == "rounds" and start.round == game.options["rounds"]
    uncertainty = 120 + 2 * start.left if is_last_round else 500
    return uncertainty * sum([tanh((totals[seat] - total) / uncertainty) for total in totals]) / (game.players - 1)


def expected_round_score(game: CoverYourAssets, seat: int, policy: "Policy") -> float:
    """Estimate the seat's score for this round, apart from a constant that is the same for all seats."""
    hands, stack = game.hands, game.stacks[seat]
    hand = hands[seat]
    if not stack:
        return policy.hand_value(hand) + EMPTY_STACK_VALUE
    dollars, depth = KEPT_SAFE * stack[0][1], len(stack)
    for asset, value, _ in stack[1:]:
        depth -= 1
        dollars += value * (
            KEPT_BELOW.get(depth, KEPT_SAFE) if depth > 1 else KEPT_ON_TOP[min(count_matching_cards(hand, asset), 2)]
        )
    for other, theirs in enumerate(game.stacks):
        if other != seat and len(theirs) > 1:
            asset, value, _ = theirs[-1]
            if count_matching_cards(hand, asset) > count_matching_cards(hands[other], asset):
                dollars += STOLEN_SHARE * value
    return policy.hand_value(hand) + dollars / 1000


def count_matching_cards(hand: int, asset: str) -> int:
    """Return the number of cards in a packed hand that can challenge or defend a set of this asset."""
    return (hand & MATCHES[asset]) % 7  # Each octal digit counts one card, and a hand has fewer than seven.


# Cover Your Assets: the policy
#
# It gives each action the same merit as `tactician` does, and tactician.py explains the weights. A bot cannot import
# another bot. This version also uses lookup tables, because it runs for every move of the search.


class Weights(NamedTuple):
    """The weights of the policy, which match those of `tactician`."""

    wild: float = 65
    penny_jar: float = 59
    wild_in_challenge: float = 1.1
    new_set: float = 8
    bottom_set: float = 0.99
    cover: float = 0.53
    draft: float = -49
    challenge: float = 5
    odds: tuple[float, float, float] = 0.6, 1.1, 1.7  # With no card in reserve, with one, and with more.
    second_set: float = -48
    answer: float = 1.3
    late_wild: float = 1.3
    first_wild: float = 0.35


CLASSIC = Weights()
ADVANCED = CLASSIC._replace(new_set=23, cover=0.22, challenge=13, odds=(0.75, 1.0, 1.54), late_wild=1)
TWO_PLAYERS = CLASSIC._replace(
    wild=92,
    wild_in_challenge=0.96,
    new_set=11,
    bottom_set=0.76,
    cover=0.32,
    challenge=29,
    odds=(0.4, 0.68, 2.33),
    answer=2.39,
    late_wild=1,
    first_wild=1,
)


def weights_for(turn: Turn) -> Weights:
    return TWO_PLAYERS if turn.players == 2 else ADVANCED if turn.options["rules"] == "advanced" else CLASSIC


class Policy:
    """A fast heuristic that scores the legal actions, and so chooses the moves within a search."""

    def __init__(self, plays: Sequence[Play], values: Mapping[str, int], weights: Weights) -> None:
        self._plays, self._weights = plays, weights
        self._worth = {card: dollars / 1000 for card, dollars in values.items()} | {"swap": 0.0, "move": 0.0}
        # The indexes are whether the draw pile is empty, whether the seat's stack is empty, and the action.
        self._base_merits = [
            [[self._merit_ignoring_stacks(move, late * first) for move in plays] for first in (1, weights.first_wild)]
            for late in (1, weights.late_wild)
        ]
        self.hand_value = cache(self._compute_hand_value)

    def _compute_hand_value(self, hand: int) -> float:
        """Return the value that the evaluation gives to the cards in a packed hand."""
        cards = cards_in(hand)
        pairs = sum(cards.count(card) // 2 for card in ASSETS)
        return PAIR_IN_HAND_VALUE * pairs + sum(
            HELD_CARD_BONUS.get(card, 0) + HELD_WILD_SHARE * (card in WILDS) * self._worth[card] for card in cards
        )

    def _merit_ignoring_stacks(self, move: Play, cost_factor: float) -> float:
        """Return the part of an action's merit that does not depend on the sets in the stacks."""
        weights, wilds = self._weights, [card for card in move.cards if card in WILDS]
        cost = sum((weights.penny_jar if card == JAR else weights.wild) + self._worth[card] for card in wilds)
        cost += 5 * sum(card in ("swap", "move") for card in move.cards)
        if move.kind == "discard":
            return -cost - self._worth[move.cards[0]] - 50 * len(wilds)
        if move.kind == "challenge":
            gain = weights.challenge + weights.second_set * (move.depth == 2)
            return gain - weights.wild_in_challenge * cost_factor * cost
        new_set = weights.new_set
        gains = {"pair": new_set, "take": new_set, "draft": new_set + weights.draft, "improve": -10}
        return gains.get(move.kind, 0) - cost_factor * cost

    def merits(self, game: CoverYourAssets, seat: int, legal: Sequence[int]) -> list[float]:
        """Return a merit for each of the legal actions. A higher merit is better."""
        plays, worth, weights, stacks = self._plays, self._worth, self._weights, game.stacks
        hand, own = game.hands[seat], stacks[seat]
        fixed = self._base_merits[not game.left][not own]
        if game.challenge:
            stake = weights.answer * game.challenge["value"] / 1000
            return [fixed[action] + stake if plays[action].size else 0 for action in legal]
        top, exposed = (own[-1][0], own[-1][1] / 1000) if len(own) > 1 else ("", 0.0)
        merits = []
        for action in legal:
            move, merit = plays[action], fixed[action]
            kind = move.kind
            if kind == "discard":
                if move.cards[0] == top:
                    merit -= 0.3 * exposed
            elif kind == "challenge":
                asset, value, _ = stacks[move.target][-move.depth]
                reserve = (
                    count_matching_cards(hand, asset) - move.size + (move.cards == (JAR,))
                    if game.sizes[move.target]
                    else 2
                )
                merit += weights.odds[min(reserve, 2)] * (value / 1000 + 0.45 * exposed)
            elif kind in ("pair", "take", "draft"):
                if own:
                    merit += weights.cover * exposed
                else:
                    merit += weights.bottom_set * sum([worth[card] for card in move.cards])
                if kind == "take":
                    merit += worth[game.discards[-1]]
                elif kind == "draft":
                    merit += worth[move.asset] * (1 if move.asset in WILDS else game.draft_tops.count(move.asset))
            elif kind == "improve":
                merit += worth[move.cards[0]] * (0.3 if top and move.depth == 1 else 1)
            elif kind == "swap":
                merit += 1.1 * (stacks[move.target][-1][1] - own[-1][1]) / 1000
            elif kind == "move" and move.target == seat:
                merit += 0.7 * exposed if move.to == "bottom" else -20
            elif kind == "move":
                asset, value, _ = stacks[move.target][-2 if move.to == "bottom" else 0]
                merit += (
                    0.8 * value / 1000 if game.action == 1 and own and count_matching_cards(hand, asset) > 1 else -20
                )
            merits.append(merit)
        return merits


@cache
def policy_for(plays: tuple[Play, ...], values: tuple[tuple[str, int], ...], weights: Weights) -> Policy:
    return Policy(plays, dict(values), weights)


if __name__ == "__main__":
    play(choose, games=64)
