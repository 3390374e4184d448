"""The base class of every game, and helpers for a game's actions and results."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import deepcopy
from math import isfinite
from random import Random
from typing import Any, ClassVar, Literal, Self

from arena.games.luck import Luck
from arena.games.options import Option

# An action is an index into the game's catalogue, or a str if the game has no catalogue. A free-form action is any
# plain data.
Action = Any
Event = dict[str, Any]
View = dict[str, Any]
Teams = Sequence[Sequence[int]]


class Game:
    """One game in progress, and the base class of every game.

    To write a game, subclass `Game`, set `name`, and implement `setup`, `acting`, `legal`, `apply`, `view` and
    `scores`. The other methods have defaults. A game does no I/O, and takes all its random numbers from `self.luck`.
    Seats are numbered from 0.

    When several seats act at once, all of them choose from the same position. Their actions are then applied in the
    order that `acting()` gives.

    Class keywords say what kind of game it is, as in `class Whist(Game, teams=((0, 2), (1, 3)))`:

    - `teams`: the seats of each team, or a function of the number of players and the options that returns them. False
      says that each seat plays for itself, even if some seats always get the same score.
    - `rank_by`: "score" ranks bots by their mean score. The default, "place", ranks them by their finishing places.
    - `scene`: a function of the game and a `seat` that returns the parts of its picture. See `arena.games.scene`.
    - `reshuffle`: a function of the game that uses `game.luck` to shuffle again whatever no seat has seen yet.
    - `score_format`: how `arena review` formats a score, such as "${}". The default is "{} points".
    - `verbs`: the verb that `arena review` uses for each kind of action, such as {"fold": "folds"}.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1  # Increase this when a correction changes how a recorded game would replay.
    min_players: ClassVar[int] = 2
    max_players: ClassVar[int] = 2
    default_players: ClassVar[int | None] = None  # None means `min_players`.
    settings: ClassVar[Sequence[Option]] = ()
    view_help: ClassVar[Mapping[str, str]] = {}  # A description of each key of the view.
    event_help: ClassVar[Mapping[str, str]] = {}  # A description of each kind of event.
    # The class keywords. The name has double underscores so that it cannot clash with a game's own attributes.
    __keywords__: ClassVar[Mapping[str, Any]] = {}

    def __init_subclass__(
        cls,
        *,
        teams: Teams | Callable[[int, Mapping[str, Any]], Teams | None] | Literal[False] | None = None,
        rank_by: str | None = None,
        scene: Callable[..., Iterable[Any]] | None = None,
        reshuffle: Callable[[Any], object] | None = None,
        score_format: str | None = None,
        verbs: Mapping[str, str] | None = None,
        **others: Any,
    ) -> None:
        try:
            super().__init_subclass__(**others)
        except TypeError as error:  # Another base class may take keywords of its own.
            if not others:
                raise
            own = "teams, rank_by, scene, reshuffle, score_format and verbs"
            raise TypeError(f"{error}. The class keywords of `Game` are {own}.") from None
        if rank_by not in (None, "place", "score"):
            raise ValueError(f'rank_by is "place" or "score", not {rank_by!r}.')
        if score_format is not None and "{}" not in str(score_format):
            raise ValueError(f'score_format needs {{}} where the number goes, as in "${{}}", not {score_format!r}.')
        given: dict[str, Any] = {"teams": teams, "rank_by": rank_by, "scene": scene, "reshuffle": reshuffle}
        given |= {"score_format": score_format, "verbs": verbs and dict(verbs)}
        cls.__keywords__ = {**cls.__keywords__, **{key: value for key, value in given.items() if value is not None}}

    def __init__(
        self, players: int, options: Mapping[str, Any], luck: Luck, listeners: Iterable[int | None] = ()
    ) -> None:
        """Create the game and call `setup`.

        Events are queued only for the `listeners`. A listener is a seat, or None for a spectator who sees everything.
        """
        self.players = players
        self.options = options
        self.luck = luck
        self._inboxes: dict[int | None, list[Event]] = {seat: [] for seat in listeners}
        self.setup()

    # The rules

    def setup(self) -> None:
        """Create the starting position. Take all random numbers, now and later, from `self.luck`."""
        raise NotImplementedError

    def acting(self) -> Sequence[int]:
        """Return the seats that must act now. Return an empty sequence when the game is over."""
        raise NotImplementedError

    def legal(self, seat: int) -> Sequence[Action] | Any:  # `Any` stands for None, which few callers need handle.
        """Return the legal actions of an acting seat: at least one, with no duplicates, in a repeatable order.

        Callers must not modify the result.

        Return None if the actions cannot be listed. The turn is then free-form: its action is any plain data that
        `validate` accepts. A game with such turns must also implement `fallback`.
        """
        raise NotImplementedError

    def validate(self, seat: int, action: Action) -> object:
        """Check a free-form action, and raise `ValueError` with the reason to refuse it.

        Arena calls this only in a turn for which `legal` returned None.
        """

    def apply(self, seat: int, action: Action) -> None:
        """Update the game with a seat's action, which is known to be legal. To check the action too, call `play`."""
        raise NotImplementedError

    def view(self, seat: int) -> View:
        """Return the position as the seat sees it, without anything that is hidden from that seat.

        Later moves must not change the returned value, so copy any list that the game will modify.
        """
        raise NotImplementedError

    def scores(self) -> Sequence[float]:
        """Return each seat's score in the finished game."""
        raise NotImplementedError

    def ranks(self) -> Sequence[int]:
        """Return each seat's place in the finished game, counted from 1. By default the highest score comes first."""
        return ranks_of(self.scores())

    def stats(self) -> dict[str, Any]:
        """Return extra statistics about the finished game, which are stored in its record."""
        return {}

    def fallback(self, seat: int, rng: Random) -> Action:
        """Choose a sensible action for a seat whose bot has failed. The default is a random legal action.

        Use only information that the seat can see.
        """
        if (legal := self.legal(seat)) is None:
            raise GameContractError(NO_FALLBACK_MESSAGE)
        return legal[int(rng.random() * len(legal))]

    # Facts about a ruleset

    @classmethod
    def catalogue(cls, players: int, options: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
        """Return every possible action of the ruleset, each as a map with a `kind`.

        In a game with a catalogue, an action is an index into it. A game whose actions are strings has an empty one.
        """
        return ()

    @classmethod
    def check_options(cls, players: int, options: Mapping[str, Any], given: Collection[str]) -> None:
        """Raise `ValueError`, with the cause and the fix, if the options do not fit together or do not suit the
        players.

        `options` has the value of every option. `given` has the names of those that the user set.
        """

    @classmethod
    def pure_luck(cls, players: int, options: Mapping[str, Any]) -> bool:
        """Return True if no seat ever has a choice under this ruleset, so that the deal alone decides the result."""
        return False

    # Search

    def copy(self) -> Self:
        """Return an independent copy of the game. The copy has no listeners, so it queues no events."""
        return deepcopy(self, {id(self._inboxes): {}, id(self.options): self.options})

    @classmethod
    def sampler(
        cls, players: int, options: Mapping[str, Any], seat: int, view: View, events: Sequence[Event]
    ) -> Callable[[Random], Self]:
        """Return a function that samples complete game states consistent with what an acting seat knows.

        Search bots use this. `view` is the seat's current view, and `events` are all its events so far.

        The default replays the game from the start with random deals and moves, until the events and the view match.
        That suits small games that announce their moves. It raises `NotImplementedError` if it finds no match.
        """
        from arena.games.default_sampler import (
            ReplaySampler,  # Imported late: few bots need it, and every bot's start-up is timed.
        )

        return ReplaySampler(cls.name, lambda luck: cls(players, options, luck, [seat]), seat, view, events).sample

    # Text for people to read

    def picture(self, seat: int | None) -> list[str]:
        """Return the position as lines of text, as the seat sees it. If `seat` is None, show everything."""
        seats = range(self.players) if seat is None else [seat]
        return [f"seat {viewer} sees {_format_fields(self.view(viewer))}" for viewer in seats]

    def describe(self, seat: int, action: Action) -> str:
        """Describe a legal action in plain words, in the imperative, such as `discard a piano`."""
        return str(action)

    def narrate(self, event: Event, names: Sequence[str]) -> str:
        """Describe an event in one sentence, using `names` for the seats. Do not rely on the current position."""
        who = f"{names[event['seat']]}: " if event.get("seat") is not None else ""
        rest = {key: value for key, value in event.items() if key not in ("kind", "seat")}
        return f"{who}{event['kind']} {_format_fields(rest)}".rstrip()

    # Helpers that a game calls and does not override

    def tell(self, event: Event) -> None:
        """Send an event to every seat.

        An event is a dict with at least the keys `kind` and `seat`. It is shared, so do not modify it afterwards.
        """
        for inbox in self._inboxes.values():
            inbox.append(event)

    def whisper(self, seat: int, event: Event, others: Event | None = None) -> None:
        """Send an event to one seat, and to a spectator. The other seats get the event `others`, if it is given."""
        for listener, inbox in self._inboxes.items():
            if listener == seat or listener is None:
                inbox.append(event)
            elif others is not None:
                inbox.append(others)

    def events(self, seat: int | None) -> list[Event]:
        """Return the events queued for a listener since the last call, and clear its queue."""
        queued = self._inboxes[seat]
        self._inboxes[seat] = []
        return queued

    def play(self, seat: int, action: Action) -> None:
        """Check that an action is legal now, and apply it. Raise `ValueError` if it is not legal."""
        if seat not in self.acting():
            raise ValueError(f"seat {seat} is not to act")
        if (legal := self.legal(seat)) is None:
            from arena.games.free_form import decode_action, encode_valid  # Imported late: few bots need it.

            action = decode_action(encode_valid(self, seat, action))
        elif isinstance(action, bool | float) or action not in legal:
            raise ValueError(f"{action!r} is not legal for seat {seat}")
        self.apply(seat, action)


def action_fields(catalogue: Sequence[Mapping[str, Any]], action: Action, is_listed: bool) -> dict[str, Any]:
    """Return an action's fields as a dict, such as `{"kind": "discard", "cards": ["car"]}`.

    A listed action has its entry in the catalogue. With no catalogue, it has only `kind`, which is its first word. A
    free-form action has fields only if it is itself a dict.
    """
    if not is_listed:
        return action if isinstance(action, dict) else {}
    return dict(catalogue[action]) if catalogue else {"kind": str(action).partition(" ")[0]}


def ranks_of(values: Sequence[Any]) -> list[int]:
    """Convert values to places, with place 1 for the greatest value. Ties share a place, as in 1, 1, 3."""
    best_first = sorted(values, reverse=True)
    return [best_first.index(value) + 1 for value in values]


class GameContractError(Exception):
    """An error for a game whose code breaks a requirement of `Game`. The message says how to fix the game."""


NO_FALLBACK_MESSAGE = (
    "`legal` returned None, which says that the actions cannot be listed, and the game has no `fallback`."
    " Write `fallback(self, seat, rng)`, to return a valid action, or return a list from `legal`."
)


def result_of(game: Game) -> tuple[list[float], list[int]]:
    """Return the scores and the ranks of a finished game, by seat.

    Raise `GameContractError` if they are malformed. They are checked here because stored results are trusted.
    """
    scores = list(game.scores())
    if len(scores) != game.players or not all(type(score) in (int, float) and isfinite(score) for score in scores):
        raise GameContractError(f"`scores` must give one finite int or float for each seat, not {scores}.")
    ranks = list(game.ranks())
    is_one_int_per_seat = len(ranks) == game.players and all(type(rank) is int for rank in ranks)
    if not is_one_int_per_seat or ranks != ranks_of([-rank for rank in ranks]):
        raise GameContractError(f"`ranks` must give each seat a place from 1, with ties as in 1, 1, 3, not {ranks}.")
    return scores, ranks


def _format_fields(fields: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {value}" for key, value in fields.items())
