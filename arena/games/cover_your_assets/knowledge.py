"""What one seat knows of a game, and full states that agree with it.

No card ever enters a hand in the open, so all the cards that the seat has not seen are alike to it: they are
dealt at random to the other hands, the draft piles and the draw pile.
"""

from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import Generic, TypeVar

from arena.games.cover_your_assets.cards import ACTION_CARDS, hand_of
from arena.games.cover_your_assets.state import CoverYourAssetsState
from arena.games.game import Event, View
from arena.games.luck import Luck

G = TypeVar("G", bound=CoverYourAssetsState)

_NOT_PLAYED = ("deal", "draw")  # The events whose `cards` enter a hand, where all others leave one.


class Knowledge(Generic[G]):
    """Digests an acting seat's view and events into `game`, a spare one whose position is overwritten."""

    def __init__(self, game: G, seat: int, view: View, events: Sequence[Event]) -> None:
        self._game = game
        self._seat = seat
        starts = [place for place, event in enumerate(events) if event["kind"] == "round"]
        this_round = events[starts[-1] :] if starts else ()
        self._face_down = [count - (top is not None) for top, count in view.get("piles", ())]
        self._unseen = _unseen(game.actions.deck, view["hand"], this_round)
        hidden = view["draw"] + sum(view["hands"]) - len(view["hand"]) + sum(self._face_down)
        if not starts or len(self._unseen) != hidden:
            raise ValueError("the events do not lead to this view. Give all the seat's events since the game began.")
        self._lay_out(view, this_round)
        self._restore_turn(view, this_round)
        game.steals = sum(event["kind"] == "steal" for event in events)

    def _lay_out(self, view: View, events: Sequence[Event]) -> None:
        game = self._game
        game.round, game.totals, game.wins = view["round"], tuple(view["totals"]), tuple(view["wins"])
        game.hands[self._seat] = hand_of(view["hand"])
        game.sizes = list(view["hands"])
        game.stacks = [tuple([(asset, value, size) for asset, value, size in stack]) for stack in view["stacks"]]
        game.discards = _discards(events)
        game.draft_tops = [top for top, _ in view.get("piles", ())]

    def _restore_turn(self, view: View, events: Sequence[Event]) -> None:
        game = self._game
        game.to_act = (self._seat,)
        game.action, game.barred = view.get("action", 1), tuple(view.get("barred", ()))
        game.reaction = view.get("reaction", False)
        game.mover = 1 - self._seat if game.reaction else self._seat
        defender = None
        if view["challenge"]:
            game.challenge = dict(view["challenge"])
            opening = max(place for place, event in enumerate(events) if event["kind"] == "challenge")
            game.staked = sum(len(event["cards"]) for event in events[opening:])
            before, defender = events[opening - 1], game.challenge["defender"]
            game.mover = before["seat"] if before["kind"] == "draft" else game.challenge["attacker"]
        # While cards are left to draw, only a fight in this turn leaves another hand short.
        short = [seat for seat in game.actions.opponents[game.mover] if game.sizes[seat] < game.actions.hand_size]
        game.rivals = tuple(sorted(short, key=lambda seat: seat == defender))

    def sample(self, rng: Random) -> G:
        game = self._game.copy()
        game.luck = Luck(rng.getrandbits(128).to_bytes(16))
        cards = game.luck.shuffled(self._unseen, "unseen")
        if any(self._face_down):
            action_cards = [card for card in cards if card in ACTION_CARDS]
            cards = [card for card in cards if card not in ACTION_CARDS]
            game.draft_piles = [_deal(cards, count) for count in self._face_down]
            if action_cards:
                cards = game.luck.shuffled(cards + action_cards, "unseen")
        else:
            game.draft_piles = [()] * len(self._face_down)
        for seat in game.actions.opponents[self._seat]:
            game.hands[seat] = hand_of(_deal(cards, game.sizes[seat]))
        game.lay_pile(cards)
        return game


def _deal(cards: list[str], count: int) -> tuple[str, ...]:
    dealt = tuple(cards[:count])
    del cards[:count]
    return dealt


def _unseen(deck: Sequence[str], hand: Sequence[str], events: Sequence[Event]) -> list[str]:
    seen = list(hand)
    for event in events:
        kind = event["kind"]
        if kind == "round":
            seen.append(event["discard"])
        elif kind == "reveal":
            seen.append(event["card"])
        elif kind not in _NOT_PLAYED:
            seen += event.get("cards", ())
    return list((Counter(deck) - Counter(seen)).elements())


def _discards(events: Sequence[Event]) -> list[str]:
    discards = [events[0]["discard"]]
    for event in events:
        if event["kind"] in ("discard", "swap", "move"):
            discards += event["cards"]
        elif event["kind"] == "take":
            discards.pop()
    return discards
