"""Deals the unseen cards at random, many times over, and tries its actions in each of those states.

Any game is played out to its end. Cover Your Assets has too much luck for that to tell much, so there a tuned policy
plays a few turns, and a fitted evaluation judges the position. The other hands are dealt to fit their owners' play.

Work is counted in moves, not in seconds, so that games repeat. The clock only cuts short what would take too long.
The param `moves` sets the work for one decision. Where it cannot search, it plays the game's fallback or at random.
With the param `must_search`, which hints use, it fails where it would play at random.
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

CPU_SECONDS = 0.4  # The most for one decision, in a game whose moves are slow.


def choose(turn: Turn) -> object:
    history = turn.memory.setdefault("history", [])
    is_assets = turn.game == CoverYourAssets.name
    if is_assets:
        for event in turn.events:
            if event["kind"] == "round":
                history.clear()  # Earlier rounds say nothing of this one's cards.
            history.append(event)
    elif len(history) <= LONGEST_HISTORY:
        history += turn.events
    if not turn.legal:
        return turn.fallback
    if len(turn.legal) == 1:
        return turn.legal[0]
    if is_assets:
        sample = CoverYourAssets.sampler(turn.players, turn.options, turn.seat, turn.view, history)
        return search_assets(turn, partial(with_likely_hands, sample, read_hands(turn, history)))
    return search_any(turn, history)


class Budget:
    """The moves that are left for one decision."""

    def __init__(self, moves: int, turn: Turn) -> None:
        self.moves = moves
        self._cpu_limit, self._deadline = process_time() + CPU_SECONDS, monotonic() + turn.time / 3

    def is_late(self) -> bool:
        return monotonic() > self._deadline or process_time() > self._cpu_limit

    def spend(self, moves: int) -> None:
        self.moves -= moves
        if self.moves < 0 or self.is_late():
            raise Spent


class Spent(Exception):
    """There is no work or no time left for this decision."""


# Any game

MOVES = 5000
MOVES_FOR_A_COPY = 5
WIDEST = 16  # Actions that are tried.
LONGEST_PLAYOUT = 400  # Steps. The end of a longer game says next to nothing about one action.
LONGEST_HISTORY = 3000  # Events. Each decision would have to go through them all.


def search_any(turn: Turn, history: Sequence[dict[str, Any]]) -> object:
    """The action with the best mean rank or score. Failing that, the game's own fallback, or else any action."""
    seat, rng = turn.seat, turn.rng
    if len(history) > LONGEST_HISTORY or "no sampler" in turn.memory:
        return without_search(turn)
    try:
        rules = Ruleset(turn.game, turn.players, turn.options)
        budget = Budget(turn.params.get("moves", MOVES), turn)
        guess = metered(rules.game, budget).sampler(turn.players, rules.options, seat, turn.view, history)
        sample = partial(with_same_actions, guess, turn, budget)
        state = sample(rng)
    except (ValueError, NotImplementedError, Spent):  # ValueError means that the game was not found.
        turn.memory["no sampler"] = True  # A longer history would be no easier.
        return without_search(turn)
    first = state.fallback(seat, rng)
    others = [action for action in state.legal(seat) or () if action != first]
    losses = dict.fromkeys([first, *rng.sample(others, min(len(others), WIDEST - 1))], 0.0)
    try:
        while True:
            # A state counts only once every action has been tried in it.
            ends = [play_out(state.copy(), seat, action, rng, budget) for action in losses]
            for action, end in zip(losses, ends, strict=True):
                losses[action] += -end.scores()[seat] if rules.rank_by == "score" else place_of(seat, end)
            state = sample(rng)
    except Spent:
        if turn.params.get("must_search") and not any(losses.values()) and rules.game.fallback is Game.fallback:
            return without_search(turn)
        return min(losses, key=losses.__getitem__)


def without_search(turn: Turn) -> object:
    if turn.params.get("must_search"):
        raise ValueError("it cannot search this position")
    return turn.rng.choice(turn.legal)


def with_same_actions(sample: Callable[[Random], Game], turn: Turn, budget: Budget, rng: Random) -> Game:
    """Sample a state that offers this turn's actions. They may depend on something that the view does not show."""
    while set((state := sample(rng)).legal(turn.seat) or ()) != set(turn.legal):
        budget.spend(MOVES_FOR_A_COPY)
    return state


def metered(game: type[Game], budget: Budget) -> type[Game]:
    """The same game, with each copy paid for. That bounds the default sampler too, which can make thousands."""

    def copy(self: Game) -> Game:
        budget.spend(MOVES_FOR_A_COPY)
        return game.copy(self)

    return type(game.__name__, (game,), {"copy": copy})


def play_out(game: Game, seat: int, action: object, rng: Random, budget: Budget) -> Game:
    """The game at its end, if after this action everybody plays the game's fallback."""
    step = [(one, action if one == seat else game.fallback(one, rng)) for one in game.acting()]
    for _ in range(LONGEST_PLAYOUT):
        budget.spend(len(step))
        for one, move in step:
            game.apply(one, move)
        step = [(one, game.fallback(one, rng)) for one in game.acting()]
        if not step:
            return game
    raise Spent


def place_of(seat: int, game: Game) -> float:
    """Ties share their places."""
    ranks = game.ranks()
    return ranks[seat] + (ranks.count(ranks[seat]) - 1) / 2


# Cover Your Assets: the search

ASSETS_MOVES = 3000
MOVES_FOR_A_SAMPLE, MOVES_FOR_A_VERDICT = 4, 3
CANDIDATES = 7  # With fewer, similar challenges can crowd out every other kind of action.
PRIOR_SAMPLES = 2  # The policy's own opinion of an action counts as much as this many samples.


def search_assets(turn: Turn, sample: Callable[[Random], CoverYourAssets]) -> int:
    """Try the policy's best actions on shared samples, and drop the worst of them at even intervals of the work."""
    moves = turn.params.get("moves", ASSETS_MOVES)
    seat, state, budget = turn.seat, sample(turn.rng), Budget(moves, turn)
    policy = policy_for(state.actions.plays, tuple(state.values.items()), weights_for(turn))
    legal = list(state.legal(seat))
    turn.rng.shuffle(legal)  # So that equal actions pick on no seat.
    merits = dict(zip(legal, policy.merits(state, seat, legal), strict=True))
    candidates = sorted(legal, key=merits.__getitem__, reverse=True)[:CANDIDATES]
    totals = {action: PRIOR_SAMPLES * merits[action] for action in candidates}
    interval = moves / (len(totals) - 1)
    while len(totals) > 1 and not budget.is_late():
        for action in totals:
            game = state.copy()
            budget.moves -= play_on(game, seat, action, policy) + MOVES_FOR_A_VERDICT
            totals[action] += verdict(game, seat, state, policy)
        budget.moves -= MOVES_FOR_A_SAMPLE
        while len(totals) > 1 and budget.moves <= interval * (len(totals) - 2):
            del totals[min(reversed(totals), key=totals.__getitem__)]
        state = sample(turn.rng)
    return max(totals, key=totals.__getitem__)


def play_on(game: CoverYourAssets, seat: int, action: int, policy: "Policy") -> int:
    """Play until the mover has had another turn or, with the draw pile gone, the round ends. Count the moves."""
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


# Cover Your Assets: guessing the other hands. A likelihood is a weight for one card in one hand: at 0.5, the card is
# there about half as often as after a fair deal. The figures are rounded from counts in games of simple bots.

LACKING = (0.05, 0.25, 0.4, 0.5, 0.57, 0.63, 0.8)  # For a card that a seat seemed to lack, by the cards drawn since.
WORTH_A_WILD = 90_000  # A seat that gives up a set of this value seems to lack wilds too.
SPENDER, SAVER = 0.6, 1.7  # For a wild, by whether the seat has spent one on a set other than its bottom set.
DRAWS_TO_BE_A_SAVER = 5  # With fewer, a seat has had no time to collect wilds.
SWEEPS = 2  # How many times each card in an opponent's hand is offered a swap.

Likelihoods = dict[int, dict[str, float]]  # By opponent and card. A card that is left out has 1.


def read_hands(turn: Turn, history: Sequence[dict[str, Any]]) -> Likelihoods:
    """Work out from this round's events which cards each opponent is more or less likely to hold.

    The events are read backwards. At each one, `drawn` has the cards that each seat has drawn since then, and `tops`
    has the present top sets that were already there.
    """
    likelihoods: Likelihoods = {seat: {} for seat in range(turn.players)}
    drawn = [0] * turn.players
    sets: list[list[Sequence[str]]] = [[] for _ in drawn]  # The cards that each seat made sets of, the latest first.
    stacks = turn.view["stacks"]
    tops = {seat: stack[-1][0] for seat, stack in enumerate(stacks) if len(stack) > 1}

    def note_lack(seat: int, cards: Sequence[str]) -> None:
        if drawn[seat] < len(LACKING):
            likelihoods[seat] = dict.fromkeys(cards, LACKING[drawn[seat]]) | likelihoods[seat]

    for event in reversed(history):
        kind, seat = event["kind"], event["seat"]
        if kind == "draw":
            drawn[seat] += event["count"]
        elif kind == "discard" and stacks[seat]:  # It would rather have challenged.
            note_lack(seat, [asset for owner, asset in tops.items() if owner != seat])
        elif kind in ("steal", "keep"):
            wilds = WILDS if event["value"] >= WORTH_A_WILD else ()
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
    """Sample a state, and swap unseen cards by Metropolis's rule, so that the hands follow their likelihoods."""
    state = sample(rng)
    cards = [card for seat in likelihoods for card in cards_in(state.hands[seat])]
    weights = [likelihoods[seat] for seat in likelihoods for _ in range(state.sizes[seat])]  # By place among the cards.
    in_hands = len(cards)
    cards += state.pile
    weights += [{}] * state.left
    for here in [*range(in_hands)] * SWEEPS:
        there = rng.randrange(len(cards))
        before = weights[here].get(cards[here], 1) * weights[there].get(cards[there], 1)
        after = weights[here].get(cards[there], 1) * weights[there].get(cards[here], 1)
        if rng.random() * before < after:
            cards[here], cards[there] = cards[there], cards[here]
    for seat in likelihoods:
        state.hands[seat], cards = hand_of(cards[: state.sizes[seat]]), cards[state.sizes[seat] :]
    state.lay_pile(cards)
    return state


# Cover Your Assets: the evaluation. It is a least-squares fit to the final scores of sample games, in
# thousands of dollars like all that follows.

KEPT_ON_TOP = (0.54, 0.63, 0.79)  # Of a top set's value, when its owner has no card to defend it, one, or more.
KEPT_BELOW = {2: 0.77, 3: 0.9}  # By depth.
KEPT_SAFE = 0.98
STOLEN = 0.4  # Of an opponent's top set, for a seat with more cards that fit it.
NO_STACK = 11
PAIR_IN_HAND = 15
HELD = {"silver": 5, "gold": 5, JAR: 21, "swap": 16, "move": 5}
HELD_WILD = 0.78  # Of the card's value.


def verdict(game: CoverYourAssets, seat: int, start: CoverYourAssets, policy: "Policy") -> float:
    """The seat's mean lead over the others. Only rank counts, so a lead that is beyond doubt gains nothing more."""
    totals = [total / 1000 for total in game.totals]
    if game.to_act and game.round == start.round:
        totals = [total + prospects(game, one, policy) for one, total in enumerate(totals)]
    is_last_round = game.options["ending"] == "rounds" and start.round == game.options["rounds"]
    doubt = 120 + 2 * start.left if is_last_round else 500
    return doubt * sum([tanh((totals[seat] - total) / doubt) for total in totals]) / (game.players - 1)


def prospects(game: CoverYourAssets, seat: int, policy: "Policy") -> float:
    """What the seat can expect to score in this round, give or take an amount that is the same for all."""
    hands, stack = game.hands, game.stacks[seat]
    hand = hands[seat]
    if not stack:
        return policy.held(hand) + NO_STACK
    dollars, depth = KEPT_SAFE * stack[0][1], len(stack)
    for asset, value, _ in stack[1:]:
        depth -= 1
        dollars += value * (KEPT_BELOW.get(depth, KEPT_SAFE) if depth > 1 else KEPT_ON_TOP[min(usable(hand, asset), 2)])
    for other, theirs in enumerate(game.stacks):
        if other != seat and len(theirs) > 1:
            asset, value, _ = theirs[-1]
            if usable(hand, asset) > usable(hands[other], asset):
                dollars += STOLEN * value
    return policy.held(hand) + dollars / 1000


def usable(hand: int, asset: str) -> int:
    """The number of cards in a packed hand that can fight for a set of this asset."""
    return (hand & MATCHES[asset]) % 7  # Each octal digit counts one card, and a hand has fewer than seven.


# Cover Your Assets: the policy. It gives each action the same merit as `tactician`, whose source explains the weights.
# A bot cannot import another, and this version works from tables, because it runs in every move of the search.


class Weights(NamedTuple):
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
    def __init__(self, plays: Sequence[Play], values: Mapping[str, int], weights: Weights) -> None:
        self._plays, self._weights = plays, weights
        self._worth = {card: dollars / 1000 for card, dollars in values.items()} | {"swap": 0.0, "move": 0.0}
        self._fixed = [  # By whether the draw pile is empty, then by whether the seat's stack is, and then by action.
            [[self._fixed_merit(one, late * first) for one in plays] for first in (1, weights.first_wild)]
            for late in (1, weights.late_wild)
        ]
        self.held = cache(self._held)

    def _held(self, hand: int) -> float:
        """What the evaluation gives for the cards in a hand."""
        cards = cards_in(hand)
        pairs = sum(cards.count(card) // 2 for card in ASSETS)
        return PAIR_IN_HAND * pairs + sum(
            HELD.get(card, 0) + HELD_WILD * (card in WILDS) * self._worth[card] for card in cards
        )

    def _fixed_merit(self, one: Play, cost_factor: float) -> float:
        """The part of an action's merit that does not depend on the sets."""
        weights, wilds = self._weights, [card for card in one.cards if card in WILDS]
        cost = sum((weights.penny_jar if card == JAR else weights.wild) + self._worth[card] for card in wilds)
        cost += 5 * sum(card in ("swap", "move") for card in one.cards)
        if one.kind == "discard":
            return -cost - self._worth[one.cards[0]] - 50 * len(wilds)
        if one.kind == "challenge":
            gain = weights.challenge + weights.second_set * (one.depth == 2)
            return gain - weights.wild_in_challenge * cost_factor * cost
        new_set = weights.new_set
        gains = {"pair": new_set, "take": new_set, "draft": new_set + weights.draft, "improve": -10}
        return gains.get(one.kind, 0) - cost_factor * cost

    def merits(self, game: CoverYourAssets, seat: int, legal: Sequence[int]) -> list[float]:
        plays, worth, weights, stacks = self._plays, self._worth, self._weights, game.stacks
        hand, own = game.hands[seat], stacks[seat]
        fixed = self._fixed[not game.left][not own]
        if game.challenge:
            stake = weights.answer * game.challenge["value"] / 1000
            return [fixed[action] + stake if plays[action].size else 0 for action in legal]
        top, exposed = (own[-1][0], own[-1][1] / 1000) if len(own) > 1 else ("", 0.0)
        merits = []
        for action in legal:
            one, merit = plays[action], fixed[action]
            kind = one.kind
            if kind == "discard":
                if one.cards[0] == top:
                    merit -= 0.3 * exposed
            elif kind == "challenge":
                asset, value, _ = stacks[one.target][-one.depth]
                reserve = usable(hand, asset) - one.size + (one.cards == (JAR,)) if game.sizes[one.target] else 2
                merit += weights.odds[min(reserve, 2)] * (value / 1000 + 0.45 * exposed)
            elif kind in ("pair", "take", "draft"):
                if own:
                    merit += weights.cover * exposed
                else:
                    merit += weights.bottom_set * sum([worth[card] for card in one.cards])
                if kind == "take":
                    merit += worth[game.discards[-1]]
                elif kind == "draft":
                    merit += worth[one.asset] * (1 if one.asset in WILDS else game.draft_tops.count(one.asset))
            elif kind == "improve":
                merit += worth[one.cards[0]] * (0.3 if top and one.depth == 1 else 1)
            elif kind == "swap":
                merit += 1.1 * (stacks[one.target][-1][1] - own[-1][1]) / 1000
            elif kind == "move" and one.target == seat:
                merit += 0.7 * exposed if one.to == "bottom" else -20
            elif kind == "move":
                asset, value, _ = stacks[one.target][-2 if one.to == "bottom" else 0]
                merit += 0.8 * value / 1000 if game.action == 1 and own and usable(hand, asset) > 1 else -20
            merits.append(merit)
        return merits


@cache
def policy_for(plays: tuple[Play, ...], values: tuple[tuple[str, int], ...], weights: Weights) -> Policy:
    return Policy(plays, dict(values), weights)


if __name__ == "__main__":
    play(choose, games=64)
