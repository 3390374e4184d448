"""The `Game` subclass that wraps an OpenSpiel state."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from random import Random
from typing import Any, ClassVar, Self

import pyspiel

from arena.games.game import Event, Game, View
from arena.games.luck import Luck
from arena.games.openspiel import loading
from arena.games.openspiel.boards import BOARDS
from arena.games.openspiel.masks import MASKS

_SPECTATOR_ONLY_SEAT = -1  # No seat has this number, so a whisper to it reaches only a spectator.
_CHANCE_PLAYER_ID = int(pyspiel.PlayerId.CHANCE)
_MAX_SAMPLING_MOVES = 3000  # The limit for each decision, when sampling a game with hidden information.
_MAX_SAMPLED_STATES = 32


class OpenSpielGame(Game):
    """A `Game` that is played by OpenSpiel. `game_class` makes a subclass for each of OpenSpiel's games.

    Search bots may read `state`, which is a `pyspiel.State`.
    """

    short_name: ClassVar[str]
    # A stored game can be verified only by the OpenSpiel release that played it. Release 1.6.2 is version 1006002.
    version = int("".join(part.zfill(3) for part in re.findall(r"\d+", pyspiel.__version__)[:3]))
    view_help: ClassVar[Mapping[str, str]] = {
        "information_state": "OpenSpiel's information state string for this seat, or nil if the game has none",
        "observation": "OpenSpiel's observation string for this seat, or nil if the game has none",
        "names": "what OpenSpiel calls each of this seat's legal actions, in their order",
    }
    event_help: ClassVar[Mapping[str, str]] = {
        "move": "`seat` plays `action`, called `name`; in a game with hidden information only that seat is told",
        "chance": "chance plays `action`, called `name`; in a game with hidden information no seat is told",
        "observation": "what `seat` observes is now `text`; only with hidden information and no information state",
    }

    _waiting: tuple[int, ...]  # The seats of this step that have yet to choose.
    _chosen: dict[int, int]  # The actions of the seats that have chosen in this step.

    def setup(self) -> None:
        game = loading.load(self.short_name, self.players, self.options)
        kind = game.get_type()
        self._has_hidden_information = kind.information == pyspiel.GameType.Information.IMPERFECT_INFORMATION
        self._has_information_state = kind.provides_information_state_string
        self._has_observation = kind.provides_observation_string
        plain_name, self._parameters = loading.plain_game(self.short_name, self.options)
        self._mask = MASKS.get(plain_name)
        self._last_observations: dict[int, str] = {}
        self.state = game.new_initial_state()
        self._advance_to_next_decision()

    def acting(self) -> Sequence[int]:
        return self._waiting

    def legal(self, seat: int) -> Sequence[int]:
        actions: list[int] = self.state.legal_actions(seat)
        return actions

    def apply(self, seat: int, action: int) -> None:
        # Simultaneous actions are held here until the last one arrives, so that no view or event reveals them.
        self._chosen = {**self._chosen, seat: int(action)}
        self._waiting = tuple([other for other in self._waiting if other != seat])
        if self._waiting:
            return
        if self._inboxes:
            for mover, move in sorted(self._chosen.items()):
                self._send_move_event("move", mover, move)
        _apply_chosen_actions(self.state, self._chosen)
        self._advance_to_next_decision()

    def _advance_to_next_decision(self) -> None:
        """Play any chance nodes, and then find the seats that act next."""
        state = self.state
        while state.is_chance_node():
            outcome = _sample_chance_outcome(state.chance_outcomes(), self.luck)
            if self._inboxes:
                self._send_move_event("chance", None, outcome)
            state.apply_action(outcome)
        self._update_acting_seats()
        if self._inboxes and self._has_hidden_information and not self._has_information_state and self._waiting:
            self._send_changed_observations()

    def _update_acting_seats(self) -> None:
        state = self.state
        self._chosen = {}
        self._waiting = ()
        if state.is_simultaneous_node():
            self._waiting = tuple([seat for seat in range(self.players) if state.legal_actions(seat)])
        elif not state.is_terminal():
            self._waiting = (state.current_player(),)

    def _send_move_event(self, kind: str, seat: int | None, action: int) -> None:
        """Send the event for a seat's move or a chance outcome. If the game has hidden information, only the mover is
        told.
        """
        name = self.describe(_CHANCE_PLAYER_ID if seat is None else seat, action)
        event = {"kind": kind, "seat": seat, "action": action, "name": name}
        # Others are not even told that a move was made, since in phantom games that is secret too.
        if self._has_hidden_information:
            self.whisper(_SPECTATOR_ONLY_SEAT if seat is None else seat, event)
        else:
            self.tell(event)

    def _send_changed_observations(self) -> None:
        """Send each seat an event with its observation, if that has changed.

        In a game with no information state, a seat would otherwise miss what it is shown between its own turns.
        """
        for seat, inbox in self._inboxes.items():
            if seat is not None and (
                text := self._masked_state_string("observation", seat)
            ) != self._last_observations.get(seat):
                self._last_observations[seat] = text
                inbox.append({"kind": "observation", "seat": seat, "text": text})

    def _masked_state_string(self, kind: str, seat: int) -> str:
        """Return the seat's `observation` or `information_state` string, with any leaked secret hidden."""
        text: str = getattr(self.state, f"{kind}_string")(seat)
        return self._mask(text, self.state, seat, self._parameters) if self._mask else text

    def view(self, seat: int) -> View:
        to_act = seat in self._waiting or seat in self._chosen
        return {
            "information_state": self._masked_state_string("information_state", seat)
            if self._has_information_state
            else None,
            "observation": self._masked_state_string("observation", seat) if self._has_observation else None,
            "names": [self.describe(seat, action) for action in self.legal(seat)] if to_act else [],
        }

    def scores(self) -> Sequence[float]:
        returns: list[float] = self.state.returns()
        return [score + 0.0 for score in returns]  # Adding 0.0 turns -0.0 into 0.0.

    @classmethod
    def catalogue(cls, players: int, options: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
        """Return one entry for each of OpenSpiel's action numbers.

        The entries have no names, because an action's name can depend on the position. The names are in the view.
        """
        return _numbered_catalogue(loading.load(cls.short_name, players, options).num_distinct_actions())

    @classmethod
    def check_options(cls, players: int, options: Mapping[str, Any], given: Collection[str]) -> None:
        loading.load(cls.short_name, players, options)

    def copy(self) -> Self:
        clone = object.__new__(type(self))
        clone.__dict__ = self.__dict__ | {"state": self.state.clone(), "luck": self.luck.copy(), "_inboxes": {}}
        clone._last_observations = self._last_observations.copy()
        return clone

    @classmethod
    def sampler(
        cls, players: int, options: Mapping[str, Any], seat: int, view: View, events: Sequence[Event]
    ) -> Callable[[Random], Self]:
        """Return a function that samples states consistent with the seat's view and events.

        If nothing is hidden, the events determine the one true state. Otherwise states are found by rejection sampling.
        """
        start = cls(players, options, Luck(b""))
        states = (
            start._sample_matching_games(seat, view, list(events))
            if start._has_hidden_information
            else [start._replay_events(events)]
        )
        if not states:
            raise NotImplementedError(f"too much of {cls.name} is hidden to guess a state that agrees with this view")

        def sample(rng: Random) -> Any:
            clone = rng.choice(states).copy()
            clone.luck = Luck(rng.randbytes(16))
            return clone

        return sample

    def _replay_events(self, events: Sequence[Event]) -> Self:
        """Restart this game, replay all the moves and chance outcomes in the events, and return it."""
        state = self.state = self.state.get_game().new_initial_state()
        self._chosen = {}
        for event in events:
            if event["kind"] == "chance":
                state.apply_action(event["action"])
                continue
            if not self._chosen:
                self._update_acting_seats()
            self._chosen[event["seat"]] = event["action"]
            if len(self._chosen) == len(self._waiting):
                _apply_chosen_actions(state, self._chosen)
                self._chosen = {}
        self._update_acting_seats()
        return self

    def _sample_matching_games(self, seat: int, view: View, events: list[Event]) -> list[Self]:
        """Return random games that match the seat's view and events, found by rejection sampling.

        OpenSpiel's own `resample_from_infostate` is of no use here. It needs the true state, which no bot has.
        """
        rng, moves = Random(0), 0
        found: list[Self] = []
        while moves < _MAX_SAMPLING_MOVES and len(found) < _MAX_SAMPLED_STATES:
            guess = type(self)(self.players, self.options, Luck(rng.randbytes(16)), [seat])
            if guess._try_to_reproduce_events(seat, events, rng) and guess.view(seat) == view:
                found.append(guess)
            moves += 1 + len(guess.state.history())
        return found

    def _try_to_reproduce_events(self, seat: int, events: list[Event], rng: Random) -> bool:
        """Replay the seat's own moves while the other seats play at random.

        Return whether the game reaches the seat's current turn with the same events.
        """
        own = iter([event["action"] for event in events if event["kind"] == "move"])
        received = self._inboxes[seat]
        while self._waiting and received == events[: len(received)]:
            step = {mover: self.fallback(mover, rng) for mover in self._waiting}
            if seat in step:
                if (action := next(own, None)) is None or action not in self.legal(seat):
                    return action is None and received == events
                step[seat] = action
            for mover, move in step.items():
                self.apply(mover, move)
        return False

    def picture(self, seat: int | None) -> list[str]:
        if seat is None:
            return str(self.state).splitlines()
        view = self.view(seat)
        # Where nothing is hidden, the information state is only a list of numbers.
        text = (
            (self._has_hidden_information and view["information_state"])
            or view["observation"]
            or view["information_state"]
        )
        return str(text or "").splitlines()

    def describe(self, seat: int, action: int) -> str:
        return str(self.state.action_to_string(seat, action))

    def narrate(self, event: Event, names: Sequence[str]) -> str:
        if event["kind"] == "observation":
            return f"{names[event['seat']]} sees: {' / '.join(filter(None, event['text'].splitlines()))}"
        return f"{'Chance' if event['seat'] is None else names[event['seat']]}: {event['name']}"


@cache
def game_class(short_name: str) -> type[Game]:
    """Create and cache the `OpenSpielGame` subclass for the OpenSpiel game with this short name."""
    kind = loading.registered()[short_name]
    members = {
        "__doc__": f"{kind.long_name}, from OpenSpiel.",
        "name": f"openspiel:{short_name}",
        "short_name": short_name,
        "settings": loading.settings(short_name),
        "min_players": max(min(2, kind.max_num_players), kind.min_num_players),
        "max_players": kind.max_num_players,
        "default_players": loading.usual_players(short_name),
    }
    return type(
        short_name, (OpenSpielGame,), members, teams=partial(loading.teams, short_name), scene=BOARDS.get(short_name)
    )


@cache
def _numbered_catalogue(count: int) -> tuple[dict[str, Any], ...]:
    return tuple({"kind": "move", "id": number} for number in range(count))


def _apply_chosen_actions(state: Any, chosen: Mapping[int, int]) -> None:
    """Apply the chosen actions to an OpenSpiel state, all together if the seats act at once."""
    if state.is_simultaneous_node():
        state.apply_actions([chosen.get(seat, pyspiel.INVALID_ACTION) for seat in range(state.num_players())])
    else:
        state.apply_action(*chosen.values())


def _sample_chance_outcome(outcomes: list[tuple[int, float]], luck: Luck) -> int:
    """Choose a chance node's outcome at random, according to the probabilities of the outcomes."""
    possible = sorted([outcome for outcome in outcomes if outcome[1] > 0])
    left = luck.below(2**53) / 2**53
    for action, probability in possible:
        left -= probability
        if left < 0:
            return action
    return possible[-1][0]  # The probabilities can add up to a little less than 1.
