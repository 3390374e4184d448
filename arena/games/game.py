"""What every game is: a state machine with no I/O."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import deepcopy
from math import isfinite
from random import Random
from typing import Any, ClassVar, Literal, Self

from arena.games.luck import Luck
from arena.games.options import Option

Action = Any  # An index of the catalogue, in a game that has one, or else a str. Any plain data if it is free-form.
Event = dict[str, Any]
View = dict[str, Any]
Teams = Sequence[Sequence[int]]


class Game:
    """One game in progress. A subclass writes `setup`, `acting`, `legal`, `apply`, `view` and `scores`.

    When several seats act at once, all of them choose from the same position. Their actions are then applied in
    the order of `acting()`.

    Class keywords say what kind of game it is, as in `class Whist(Game, teams=((0, 2), (1, 3)))`:

    teams         the seats of each side, or a function of the players and the options that gives them; False says
                  that each seat plays for itself, even if some always get the same score
    rank_by       "score" to rank bots by their mean score, and not by their places
    scene         a function of the game and a `seat` that gives the parts of its picture, from `arena.games.scene`
    reshuffle     a function of the game that shuffles again, with `game.luck`, what nobody has seen yet
    score_format  how `arena review` writes a score, such as "${}"; the default is "{} points"
    verbs         how `arena review` names each kind of action, such as {"fold": "folds"}
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1  # Raise it when a correction changes how a recorded game would replay.
    min_players: ClassVar[int] = 2
    max_players: ClassVar[int] = 2
    default_players: ClassVar[int | None] = None  # None means `min_players`.
    settings: ClassVar[Sequence[Option]] = ()
    view_help: ClassVar[Mapping[str, str]] = {}  # What each key of the view holds.
    event_help: ClassVar[Mapping[str, str]] = {}  # What each kind of event means.
    __keywords__: ClassVar[Mapping[str, Any]] = {}  # Any plainer name could be one that a game uses for itself.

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
            raise TypeError(f"{error}. Those of `Game` are {own}.") from None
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
        """Events are kept only for `listeners`: seats, or None for a spectator who sees everything."""
        self.players = players
        self.options = options
        self.luck = luck
        self._inboxes: dict[int | None, list[Event]] = {seat: [] for seat in listeners}
        self.setup()

    # The rules

    def setup(self) -> None:
        """Lay out the first position. All chance, now and later, comes from `self.luck`."""
        raise NotImplementedError

    def acting(self) -> Sequence[int]:
        """The seats that must act now. None are left when the game is over."""
        raise NotImplementedError

    def legal(self, seat: int) -> Sequence[Action] | Any:  # Any for None, which most callers need not expect.
        """The choices of an acting seat: at least one, each once, in a fixed order. Callers must not change it.

        None says that they cannot be listed. The action is then any plain data that `validate` accepts, and the game
        needs a `fallback` of its own.
        """
        raise NotImplementedError

    def validate(self, seat: int, action: Action) -> object:
        """Raise `ValueError`, with the reason, to refuse an action in a turn for which `legal` returned None."""

    def apply(self, seat: int, action: Action) -> None:
        """Carry out a legal action. It is not checked again: `play` does that."""
        raise NotImplementedError

    def view(self, seat: int) -> View:
        """The position, with nothing that the seat may not know. Later moves must not change what is returned."""
        raise NotImplementedError

    def scores(self) -> Sequence[float]:
        """Each seat's score in the finished game."""
        raise NotImplementedError

    def ranks(self) -> Sequence[int]:
        """Each seat's place in the finished game, from 1. By default the highest score is first."""
        return ranks_of(self.scores())

    def stats(self) -> dict[str, Any]:
        """Figures about the finished game, which are kept in its record."""
        return {}

    def fallback(self, seat: int, rng: Random) -> Action:
        """A sensible action for a seat whose bot has failed. It may use only what the seat knows."""
        if (legal := self.legal(seat)) is None:
            raise GameContractError(NO_FALLBACK)
        return legal[int(rng.random() * len(legal))]

    # Facts about a ruleset

    @classmethod
    def catalogue(cls, players: int, options: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
        """Every action of the ruleset, each a map with a `kind`. Empty for a game whose actions are strings."""
        return ()

    @classmethod
    def check_options(cls, players: int, options: Mapping[str, Any], given: Collection[str]) -> None:
        """Raise `ValueError`, with the cause and the fix, if an option that the user gave does not fit."""

    @classmethod
    def pure_luck(cls, players: int, options: Mapping[str, Any]) -> bool:
        """Whether no seat ever has a choice."""
        return False

    # Search

    def copy(self) -> Self:
        """An independent copy, for which no events are kept."""
        return deepcopy(self, {id(self._inboxes): {}, id(self.options): self.options})

    @classmethod
    def sampler(
        cls, players: int, options: Mapping[str, Any], seat: int, view: View, events: Sequence[Event]
    ) -> Callable[[Random], Self]:
        """A source of full states that agree with an acting seat's view and with all its events so far.

        By default they are guessed by replay, which suits small games that announce their moves. Where that finds
        none, this raises `NotImplementedError`.
        """
        from arena.games.guessing import Guesser  # Few bots need it, and the start-up of all is timed.

        return Guesser(cls.name, lambda luck: cls(players, options, luck, [seat]), seat, view, events).sample

    # Words for people

    def picture(self, seat: int | None) -> list[str]:
        """The position as lines of text, as one seat sees it or, for None, with everything open."""
        seats = range(self.players) if seat is None else [seat]
        return [f"seat {one} sees {_fields(self.view(one))}" for one in seats]

    def describe(self, seat: int, action: Action) -> str:
        """A legal action in plain words, as an order: `discard a piano`."""
        return str(action)

    def narrate(self, event: Event, names: Sequence[str]) -> str:
        """An event as a sentence, with `names` for the seats. It must not depend on the current position."""
        who = f"{names[event['seat']]}: " if event.get("seat") is not None else ""
        rest = {key: value for key, value in event.items() if key not in ("kind", "seat")}
        return f"{who}{event['kind']} {_fields(rest)}".rstrip()

    # Provided

    def tell(self, event: Event) -> None:
        """Announce an event to every seat: a map with `kind` and `seat`, which nobody changes afterwards."""
        for inbox in self._inboxes.values():
            inbox.append(event)

    def whisper(self, seat: int, event: Event, others: Event | None = None) -> None:
        """Announce an event to one seat. The rest get `others` in its place, or nothing."""
        for listener, inbox in self._inboxes.items():
            if listener == seat or listener is None:
                inbox.append(event)
            elif others is not None:
                inbox.append(others)

    def events(self, seat: int | None) -> list[Event]:
        """Hand over the events that a listener has not had yet."""
        news = self._inboxes[seat]
        self._inboxes[seat] = []
        return news

    def play(self, seat: int, action: Action) -> None:
        """Apply an action, or raise `ValueError` if it is not legal now."""
        if seat not in self.acting():
            raise ValueError(f"seat {seat} is not to act")
        if (legal := self.legal(seat)) is None:
            from arena.games.free_form import decode_action, encode_valid  # Few bots need it.

            action = decode_action(encode_valid(self, seat, action))
        elif isinstance(action, bool | float) or action not in legal:
            raise ValueError(f"{action!r} is not legal for seat {seat}")
        self.apply(seat, action)


def action_fields(catalogue: Sequence[Mapping[str, Any]], action: Action, is_listed: bool) -> dict[str, Any]:
    """Return what a bot can read of an action: its entry in the catalogue, or the first word of a string as its kind.

    A free-form action has no fields but those of its own data.
    """
    if not is_listed:
        return action if isinstance(action, dict) else {}
    return dict(catalogue[action]) if catalogue else {"kind": str(action).partition(" ")[0]}


def ranks_of(merits: Sequence[Any]) -> list[int]:
    """Places from 1 for the greatest merit. Ties share a place: 1, 1, 3."""
    best_first = sorted(merits, reverse=True)
    return [best_first.index(merit) + 1 for merit in merits]


class GameContractError(Exception):
    """A game's code breaks what `Game` asks of it. The message says how to mend it."""


NO_FALLBACK = (
    "`legal` returned None, which says that the actions cannot be listed, and the game has no `fallback`."
    " Write `fallback(self, seat, rng)`, to return a valid action, or return a list from `legal`."
)


def result_of(game: Game) -> tuple[list[float], list[int]]:
    """The scores and ranks of a finished game, checked, since they are about to be trusted for good."""
    scores = list(game.scores())
    if len(scores) != game.players or not all(type(one) in (int, float) and isfinite(one) for one in scores):
        raise GameContractError(f"`scores` must give one finite int or float for each seat, not {scores}.")
    ranks = list(game.ranks())
    whole = len(ranks) == game.players and all(type(rank) is int for rank in ranks)
    if not whole or ranks != ranks_of([-rank for rank in ranks]):
        raise GameContractError(f"`ranks` must give each seat a place from 1, with ties as in 1, 1, 3, not {ranks}.")
    return scores, ranks


def _fields(fields: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {value}" for key, value in fields.items())
