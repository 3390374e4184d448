"""The rules of Cover Your Assets, as a state machine."""

from collections.abc import Callable, Collection, Mapping, Sequence
from random import Random
from typing import Any, Self

from arena.games.cover_your_assets import words
from arena.games.cover_your_assets.cards import (
    ACTION_CARDS,
    ASSETS,
    DRAFT_PILE_SIZE,
    DRAFT_PILES,
    JAR,
    MATCHES,
    ONE,
    WILDS,
    cards_in,
    copies_in,
)
from arena.games.cover_your_assets.catalogue import Catalogue, Choices, Play, catalogue_of, outcome_event
from arena.games.cover_your_assets.fallback import greedy_action
from arena.games.cover_your_assets.knowledge import Knowledge
from arena.games.cover_your_assets.settings import SETTINGS, is_drafting, reject_ineffective_options
from arena.games.cover_your_assets.state import CoverYourAssetsState
from arena.games.game import Event, View, ranks_of
from arena.games.luck import Luck

TABLE = -1  # This stands in for a seat when the first discard and the draft piles are drawn.


def _reshuffle_draw_pile(game: CoverYourAssetsState) -> None:
    game.lay_pile(game.luck.shuffled(filter(None, game.pile), "again"))


class CoverYourAssets(CoverYourAssetsState, reshuffle=_reshuffle_draw_pile, score_format="${}", verbs=words.VERBS):
    """A game of Cover Your Assets, over one round or several. Seats stack up sets of cards, and steal each other's."""

    name = "cover-your-assets"
    min_players = 2
    max_players = 6
    default_players = 4
    settings = SETTINGS
    view_help = words.VIEW_HELP
    event_help = words.EVENT_HELP

    # Dealing and drawing

    def setup(self) -> None:
        self.actions = _catalogue_for_options(self.players, self.options)
        self.values = self.options["values"]
        self.advanced = self.options["rules"] == "advanced"
        self.round = self.steals = self.staked = 0
        self.totals = self.wins = (0,) * self.players
        self.action = 1
        self.barred = self.rivals = ()
        self.reaction = False
        self.challenge = None
        self._start_round()

    def _start_round(self) -> None:
        players = self.players
        self.mover = self.round % players
        self.to_act = (self.mover,)
        self.round += 1
        self.hands = [0] * players
        self.sizes = [self.actions.hand_size] * players
        self.stacks = [()] * players
        self._set_up_piles()
        from_first = self.actions.following[self.mover - 1]
        for seat in from_first * self.actions.hand_size:
            self.hands[seat] += ONE[self.draw_card(seat)]
        if self._inboxes:
            self.tell({"kind": "round", "seat": self.mover, "round": self.round, "discard": self.discards[0]})
            for seat in from_first:
                public_event = {"kind": "deal", "seat": seat, "count": self.sizes[seat]}
                self.whisper(seat, public_event | {"cards": cards_in(self.hands[seat])}, public_event)
        self._reveal_draft_tops()

    def _set_up_piles(self) -> None:
        """Shuffle the deck, turn up the first discard, and deal the draft piles if this ruleset has them."""
        self.lay_pile(self.luck.shuffled(self.actions.deck, "deck"))
        self.discards = [self.draw_card(TABLE)]
        self.draft_piles, self.draft_tops = [], []
        if is_drafting(self.players, self.options):
            set_aside = [card for card in self.pile if card in ACTION_CARDS]
            self.lay_pile([card for card in self.pile if card and card not in ACTION_CARDS])
            for _ in range(DRAFT_PILES):
                self.draft_piles.append(tuple([self.draw_card(TABLE) for _ in range(DRAFT_PILE_SIZE)]))
                self.draft_tops.append(None)
            self.lay_pile(self.luck.shuffled([*filter(None, self.pile), *set_aside], "after the draft piles"))

    def _refill_hand(self, seat: int) -> None:
        """Draw cards for the seat until its hand is full or the draw pile is empty."""
        size = self.sizes[seat]
        drawn = 0
        while self.left and size < self.actions.hand_size:
            drawn += ONE[self.draw_card(seat)]
            size += 1
        if drawn:
            self.hands[seat] += drawn
            self.sizes[seat] = size
            if self._inboxes:
                own, others = self.actions.draw_events(seat, drawn)
                self.whisper(seat, own, others)

    def _reveal_draft_tops(self) -> None:
        """Turn up the next card of each draft pile that has no face-up card."""
        for place, hidden in enumerate(self.draft_piles):
            if hidden and self.draft_tops[place] is None:
                self.draft_tops[place], self.draft_piles[place] = hidden[-1], hidden[:-1]
                if self._inboxes:
                    self.tell({"kind": "reveal", "seat": None, "pile": place, "card": hidden[-1]})

    # Legal actions

    def acting(self) -> Sequence[int]:
        return self.to_act

    def legal(self, seat: int) -> Choices:
        actions, hand, stacks = self.actions, self.hands[seat], self.stacks
        if challenge := self.challenge:
            return actions.answers_or_fold[challenge["need"]][hand & MATCHES[challenge["asset"]]]
        if self.reaction:
            return actions.challenges[self.mover][hand & MATCHES[stacks[self.mover][-1][0]]] + actions.fold
        legal = actions.discards_and_pairs[hand]
        if self.discards and (usable := hand & MATCHES[self.discards[-1]]):
            legal += actions.takes[usable]
        if stacks[seat]:
            for target in actions.opponents[seat]:
                stack = stacks[target]
                if len(stack) > 1 and target not in self.barred:  # A bottom set is safe.
                    if usable := hand & MATCHES[stack[-1][0]]:
                        legal += actions.challenges[target][usable]
                    if self.advanced and len(stack) > 2:
                        legal += actions.second_set_challenges[target][hand & MATCHES[stack[-2][0]]]
        if self.advanced:
            legal += self._legal_advanced_actions(seat)
        if self.draft_tops:
            for card in ASSETS + WILDS:
                if card in self.draft_tops:
                    legal += actions.drafts[card][hand & MATCHES[card]]
        return legal

    def _legal_advanced_actions(self, seat: int) -> Choices:
        """Return the seat's legal actions of the advanced kinds: improve, swap, move and done."""
        actions, hand, stacks = self.actions, self.hands[seat], self.stacks
        held = cards_in(hand)
        legal = []
        for depth, (asset, _, _) in enumerate(reversed(stacks[seat]), 1):
            if asset in held and (depth, asset) in actions.improves:
                legal.append(actions.improves[depth, asset])
        if stacks[seat] and copies_in(hand, "swap"):
            for target in actions.opponents[seat]:
                if stacks[target]:
                    legal += actions.swaps[target]
        if copies_in(hand, "move"):
            for target, stack in enumerate(stacks):
                if len(stack) > 1:
                    legal += actions.moves[target][: 1 if len(stack) == 2 else 2]
        if self.action == 2:
            legal += actions.done
        return tuple(legal)

    # Applying actions

    def apply(self, seat: int, action: int) -> None:
        play = self.actions.plays[action]
        self.hands[seat] -= play.hand
        self.sizes[seat] -= play.size
        if inboxes := self._inboxes:
            if play.kind in {"take", "challenge", "draft"}:
                event = self._build_event_with_targeted_cards(seat, action, play)
            else:
                event = self.actions.event(seat, action)
            for inbox in inboxes.values():  # This is `tell`, inlined because the call would double its cost.
                inbox.append(event)
        _APPLY_BY_ACTION_KIND[play.kind](self, seat, play)

    def _build_event_with_targeted_cards(self, seat: int, action: int, play: Play) -> Event:
        """Return the event for a take, a challenge or a draft, which also names the cards or set that it targets."""
        if play.kind == "challenge":
            return self.actions.event(seat, action, "asset", self.stacks[play.target][-play.depth][0])
        taken = (
            (self.discards[-1],)
            if play.kind == "take"
            else (play.asset,) * len(self._draft_pile_indexes_for_card(play.asset))
        )
        return self.actions.event(seat, action, "taken", taken)

    def _apply_pair(self, seat: int, play: Play) -> None:
        asset, other = play.cards
        self.stacks[seat] += ((asset, self.values[asset] + self.values[other], 2),)
        self._end_action()

    def _apply_take(self, seat: int, play: Play) -> None:
        card, taken = play.cards[0], self.discards.pop()
        self.stacks[seat] += ((taken if card in WILDS else card, self.values[card] + self.values[taken], 2),)
        self._end_action()

    def _apply_discard(self, seat: int, play: Play) -> None:
        self.discards += play.cards
        if self.advanced and self.action == 1:
            self._refill_hand(seat)
        self._end_action()

    def _apply_challenge(self, seat: int, play: Play) -> None:
        asset, value, _ = self.stacks[play.target][-play.depth]
        self.reaction = False
        self.staked = 0
        self.challenge = {
            "attacker": seat,
            "defender": play.target,
            "asset": asset,
            "depth": play.depth,
            "value": value,
            "need": 1,
        }
        self._apply_answer(seat, play)

    def _apply_answer(self, seat: int, play: Play) -> None:
        assert self.challenge
        challenge = self.challenge = self.challenge.copy()
        for card in play.cards:
            challenge["value"] += self.values[card]
        challenge["need"] = 2 if play.hand == ONE[JAR] else 1
        self.staked += play.size
        self.to_act = (challenge["defender" if seat == challenge["attacker"] else "attacker"],)

    def _apply_fold(self, seat: int, play: Play) -> None:
        if self.challenge:
            self._resolve_challenge(self.challenge, loser=seat)
        self.challenge = None
        self.reaction = False
        self._end_action()

    def _resolve_challenge(self, challenge: dict[str, Any], loser: int) -> None:
        """End a challenge. The set, with the cards played for it, moves to the attacker or stays with the defender."""
        attacker, defender = challenge["attacker"], challenge["defender"]
        stack = self.stacks[defender]
        place = len(stack) - challenge["depth"]
        prize = (challenge["asset"], challenge["value"], stack[place][2] + self.staked)
        if loser == defender:
            self.stacks[defender] = stack[:place] + stack[place + 1 :]
            self.stacks[attacker] += (prize,)
            self.steals += 1
        else:
            self.stacks[defender] = (*stack[:place], prize, *stack[place + 1 :])
            if attacker == self.mover:
                self.barred += (defender,)
        self.rivals += (defender if attacker == self.mover else attacker,)
        if self._inboxes:
            kind, seat = ("steal", attacker) if loser == defender else ("keep", defender)
            self.tell(outcome_event(kind, seat, loser, prize[0], prize[1]))

    def _apply_improve(self, seat: int, play: Play) -> None:
        stack = list(self.stacks[seat])
        asset, value, size = stack[-play.depth]
        stack[-play.depth] = (asset, value + self.values[asset], size + 1)
        self.stacks[seat] = tuple(stack)
        self._end_action()

    def _apply_swap(self, seat: int, play: Play) -> None:
        mine, theirs = self.stacks[seat], self.stacks[play.target]
        self.stacks[seat], self.stacks[play.target] = mine[:-1] + theirs[-1:], theirs[:-1] + mine[-1:]
        self.discards += play.cards
        self._end_action()

    def _apply_move(self, seat: int, play: Play) -> None:
        stack = self.stacks[play.target]
        self.stacks[play.target] = stack[-1:] + stack[:-1] if play.to == "bottom" else stack[1:] + stack[:1]
        self.discards += play.cards
        self._end_action()

    def _apply_done(self, seat: int, play: Play) -> None:
        self._end_action()

    def _apply_draft(self, seat: int, play: Play) -> None:
        card, taken = play.cards[0], self._draft_pile_indexes_for_card(play.asset)
        for place in taken:
            self.draft_tops[place] = None
        value = self.values[card] + self.values[play.asset] * len(taken)
        self.stacks[seat] += ((card if play.asset in WILDS else play.asset, value, 1 + len(taken)),)
        opponent = 1 - seat
        if len(self.stacks[seat]) > 1 and self.stacks[opponent]:
            self.reaction = True
            self.to_act = (opponent,)
        else:
            self._end_action()

    def _draft_pile_indexes_for_card(self, card: str) -> list[int]:
        """Return the indexes of the draft piles that drafting this card takes from: all that show it, or one for a
        wild.
        """
        showing = [place for place, top in enumerate(self.draft_tops) if top == card]
        return showing[:1] if card in WILDS else showing

    # The end of an action, a turn, a round and the game

    def _end_action(self) -> None:
        """Go on to the mover's second action, or else refill the hands and go on to the next turn or end the round."""
        seat, sizes = self.mover, self.sizes
        if self.draft_tops:
            self._reveal_draft_tops()
        if self.advanced and self.action == 1 and sizes[seat]:
            self.action = 2
            self.to_act = (seat,)
            return
        self._refill_hand(seat)
        if self.rivals:
            for rival in self.rivals:
                self._refill_hand(rival)
            self.barred = self.rivals = ()
        self.action = 1
        for following in self.actions.following[seat]:
            if sizes[following]:
                self.mover = following
                self.to_act = (following,)
                return
        self._end_round()

    def _end_round(self) -> None:
        scores = tuple([sum([value for _, value, _ in stack]) for stack in self.stacks])
        best = max(scores)
        self.totals = tuple([total + score for total, score in zip(self.totals, scores, strict=True)])
        self.wins = tuple([wins + (score == best) for wins, score in zip(self.wins, scores, strict=True)])
        if self._inboxes:
            self.tell({"kind": "score", "seat": None, "round": self.round, "scores": scores})
        if self._is_game_over():
            self.to_act = ()
        else:
            self._start_round()

    def _is_game_over(self) -> bool:
        options = self.options
        if options["ending"] == "million":
            return bool(max(self.totals) >= options["target"] or self.round >= options["max_rounds"])
        if options["ending"] == "two-wins":
            return max(self.wins) >= 2
        return bool(self.round >= options["rounds"])

    def scores(self) -> Sequence[int]:
        return self.totals

    def ranks(self) -> Sequence[int]:
        if self.options["winner"] == "rounds":
            return ranks_of(list(zip(self.wins, self.totals, strict=True)))
        return ranks_of(self.totals)

    def stats(self) -> dict[str, Any]:
        return {"rounds": self.round, "steals": self.steals}

    # The view

    def view(self, seat: int) -> View:
        view: View = {
            "hand": cards_in(self.hands[seat]),
            "discard": self.discards[-1] if self.discards else None,
            "draw": self.left,
            "hands": tuple(self.sizes),
            "stacks": tuple(self.stacks),
            "challenge": self.challenge,
            "round": self.round,
            "totals": self.totals,
            "wins": self.wins,
        }
        if self.advanced:
            view["action"] = self.action
            view["barred"] = self.barred
        if self.draft_tops:
            piles = zip(self.draft_tops, self.draft_piles, strict=True)
            view["piles"] = tuple([(top, len(hidden) + (top is not None)) for top, hidden in piles])
            view["reaction"] = self.reaction
        return view

    # The other methods of `Game`

    def fallback(self, seat: int, rng: Random) -> int:
        return greedy_action(self.view(seat), self.legal(seat), self.actions.plays, self.values, rng)

    @classmethod
    def catalogue(cls, players: int, options: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
        return _catalogue_for_options(players, options).entries

    @classmethod
    def check_options(cls, players: int, options: Mapping[str, Any], given: Collection[str]) -> None:
        reject_ineffective_options(players, options, given)

    @classmethod
    def sampler(
        cls, players: int, options: Mapping[str, Any], seat: int, view: View, events: Sequence[Event]
    ) -> Callable[[Random], Self]:
        return Knowledge(cls(players, options, Luck(b"")), seat, view, events).sample

    def picture(self, seat: int | None) -> list[str]:
        hands = {owner: cards_in(self.hands[owner]) for owner in range(self.players) if seat in (owner, None)}
        return words.picture(self.view(seat or 0), hands, self.to_act)

    def describe(self, seat: int, action: int) -> str:
        return words.describe(self.actions.plays[action], self.view(seat), seat)

    def narrate(self, event: Event, names: Sequence[str]) -> str:
        return words.narrate(event, names)


_APPLY_BY_ACTION_KIND: dict[str, Callable[[CoverYourAssets, int, Play], None]] = {
    "pair": CoverYourAssets._apply_pair,
    "take": CoverYourAssets._apply_take,
    "discard": CoverYourAssets._apply_discard,
    "challenge": CoverYourAssets._apply_challenge,
    "answer": CoverYourAssets._apply_answer,
    "fold": CoverYourAssets._apply_fold,
    "improve": CoverYourAssets._apply_improve,
    "swap": CoverYourAssets._apply_swap,
    "move": CoverYourAssets._apply_move,
    "done": CoverYourAssets._apply_done,
    "draft": CoverYourAssets._apply_draft,
}


def _catalogue_for_options(players: int, options: Mapping[str, Any]) -> Catalogue:
    advanced = options["rules"] == "advanced"
    return catalogue_of(players, advanced, is_drafting(players, options), options["improve"] == "any")
