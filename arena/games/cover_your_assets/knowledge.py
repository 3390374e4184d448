"""Sample complete states of Cover Your Assets that are consistent with one seat's view and events.

Every card enters a hand face down, so the seat cannot tell where any unseen card is. The unseen cards are dealt at
random to the other hands, the draft piles and the draw pile.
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

_EVENTS_THAT_ADD_TO_HAND = ("deal", "draw")  # In all other events, `cards` are cards that leave a hand.


class Knowledge(Generic[G]):
    """A reconstruction of all that one acting seat knows in Cover Your Assets, from which complete states are sampled.

    It overwrites the position of `game`, so pass a spare.
    """

    def __init__(self, game: G, seat: int, view: View, events: Sequence[Event]) -> None:
        self._game = game
        self._seat = seat
        starts = [place for place, event in enumerate(events) if event["kind"] == "round"]
        this_round = events[starts[-1] :] if starts else ()
        self._face_down_draft_counts = [count - (top is not None) for top, count in view.get("piles", ())]
        self._unseen_cards = _find_unseen_cards(game.actions.deck, view["hand"], this_round)
        hidden = view["draw"] + sum(view["hands"]) - len(view["hand"]) + sum(self._face_down_draft_counts)
        if not starts or len(self._unseen_cards) != hidden:
            raise ValueError("the events do not lead to this view. Give all the seat's events since the game began.")
        self._restore_visible_position(view, this_round)
        self._restore_turn_state(view, this_round)
        game.steals = sum(event["kind"] == "steal" for event in events)

    def _restore_visible_position(self, view: View, events: Sequence[Event]) -> None:
        """Copy the seat's hand and the visible cards and scores into the game."""
        game = self._game
        game.round, game.totals, game.wins = view["round"], tuple(view["totals"]), tuple(view["wins"])
        game.hands[self._seat] = hand_of(view["hand"])
        game.sizes = list(view["hands"])
        game.stacks = [tuple([(asset, value, size) for asset, value, size in stack]) for stack in view["stacks"]]
        game.discards = _rebuild_discard_pile(events)
        game.draft_tops = [top for top, _ in view.get("piles", ())]

    def _restore_turn_state(self, view: View, events: Sequence[Event]) -> None:
        """Set whose turn it is in the game, and the state of that turn, including any open challenge."""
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
        # While cards remain to draw, another hand is short only if it fought a challenge in this turn.
        short = [seat for seat in game.actions.opponents[game.mover] if game.sizes[seat] < game.actions.hand_size]
        game.rivals = tuple(sorted(short, key=lambda seat: seat == defender))

    def sample(self, rng: Random) -> G:
        """Return a complete game state, with the cards that the seat has not seen dealt at random."""
        game = self._game.copy()
        game.luck = Luck(rng.getrandbits(128).to_bytes(16))
        cards = game.luck.shuffled(self._unseen_cards, "unseen")
        if any(self._face_down_draft_counts):
            action_cards = [card for card in cards if card in ACTION_CARDS]
            cards = [card for card in cards if card not in ACTION_CARDS]
            game.draft_piles = [_pop_first_cards(cards, count) for count in self._face_down_draft_counts]
            if action_cards:
                cards = game.luck.shuffled(cards + action_cards, "unseen")
        else:
            game.draft_piles = [()] * len(self._face_down_draft_counts)
        for seat in game.actions.opponents[self._seat]:
            game.hands[seat] = hand_of(_pop_first_cards(cards, game.sizes[seat]))
        game.lay_pile(cards)
        return game


def _pop_first_cards(cards: list[str], count: int) -> tuple[str, ...]:
    dealt = tuple(cards[:count])
    del cards[:count]
    return dealt


def _find_unseen_cards(deck: Sequence[str], hand: Sequence[str], events: Sequence[Event]) -> list[str]:
    """Return the cards of the deck that are not in the hand and have not appeared in this round's events."""
    seen = list(hand)
    for event in events:
        kind = event["kind"]
        if kind == "round":
            seen.append(event["discard"])
        elif kind == "reveal":
            seen.append(event["card"])
        elif kind not in _EVENTS_THAT_ADD_TO_HAND:
            seen += event.get("cards", ())
    return list((Counter(deck) - Counter(seen)).elements())


def _rebuild_discard_pile(events: Sequence[Event]) -> list[str]:
    """Rebuild the discard pile from this round's events, with the top card last."""
    discards = [events[0]["discard"]]
    for event in events:
        if event["kind"] in ("discard", "swap", "move"):
            discards += event["cards"]
        elif event["kind"] == "take":
            discards.pop()
    return discards
