"""The `Ruleset` class, which combines a game with its number of players and its options."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from arena.errors import BadInputError
from arena.games.game import Game
from arena.games.luck import Luck
from arena.games.registry import DEFAULT_GAME, find_game
from arena.hints import match_name, setting

if TYPE_CHECKING:
    from arena.records import RankBy, Sides

_MAX_SEATS = 60  # A league stores the played rotations of a deal as the bits of one 64-bit number.


class Ruleset:
    """A game with a validated number of players and options. Call `start` to begin a game under these rules.

    `game` is a game's name, the path of its file, or a `Game` subclass. `players` and any options that are left out
    take the game's defaults. An unknown game, or an invalid number or option, raises `ValueError`.

    The attribute `game` holds the game's class, and `options` holds the value of every option.
    """

    def __init__(
        self,
        game: str | type[Game] = DEFAULT_GAME,
        players: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.game = find_game(game) if isinstance(game, str) else game
        self.players = self._validate_player_count(players)
        settings = {option.name: option for option in self.game.settings}
        self.options: dict[str, Any] = {name: option.default for name, option in settings.items()}
        given = set()
        for key, value in (options or {}).items():
            name = match_name(f"option of {self.game.name}", key, settings)
            self.options[name] = settings[name].parse(value)
            given.add(name)
        # A full set of options, as a bot gets in the `hello` message, includes defaults that may not apply. Only the
        # changed options then count as given.
        if given == settings.keys():
            given = set(self.changed)
        try:
            self.game.check_options(self.players, self.options, given)
        except ValueError as error:
            raise BadInputError(str(error)) from None

    def _validate_player_count(self, players: int | None) -> int:
        low, high = self.game.min_players, min(self.game.max_players, _MAX_SEATS)
        if players is None:
            return self.game.default_players or low
        if not low <= players <= high:
            span = str(low) if low == high else f"{low} to {high}"
            raise BadInputError(f"{self.game.name} is for {span} players, not {players}. Change {setting('players')}.")
        return players

    @property
    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults. For a dict option, only the entries that differ are included."""
        changed = {}
        for option in self.game.settings:
            value = self.options[option.name]
            if value != option.default:
                if isinstance(value, dict):
                    value = {key: entry for key, entry in value.items() if entry != option.default[key]}
                changed[option.name] = value
        return changed

    @property
    def catalogue(self) -> Sequence[Mapping[str, Any]]:
        """The list of every possible action, each a map with a `kind`. It is empty if the game has no catalogue."""
        return self.game.catalogue(self.players, self.options)

    @property
    def pure_luck(self) -> bool:
        """True if no seat ever has a choice, so that the deal alone decides the result."""
        return self.game.pure_luck(self.players, self.options)

    @cached_property
    def sides(self) -> "Sides":
        """The seats of each team. In a game without teams, each seat is a side of its own."""
        from arena.games.sides import sides_of  # Imported late: bots import this module, and their start-up is timed.

        return sides_of(self.game, self.players, self.options)

    @property
    def rank_by(self) -> "RankBy":
        """The measure by which bots are ranked: "place" or "score". A game with only one side is ranked by score."""
        return "score" if len(self.sides) == 1 or self.game.__keywords__.get("rank_by") == "score" else "place"

    def start(self, deal: bytes, listeners: Iterable[int | None] = ()) -> Game:
        """Start a new game from a deal. The deal is any bytes, and determines all the game's random numbers.

        Events are queued only for the `listeners`. A listener is a seat, or None for a spectator who sees everything.
        """
        return self.game(self.players, self.options, Luck(deal), listeners)

    def __str__(self) -> str:
        return ruleset_title(self.game.name, self.players, self.changed)

    def __repr__(self) -> str:
        return f"Ruleset({self.game.name!r}, {self.players}, {self.changed})"


class RulesetSpec(NamedTuple):
    """A ruleset as plain data that can be sent between processes. `game` is a name, or the path of a game's file."""

    game: str
    players: int | None
    options: Mapping[str, Any] = {}
    openings: int = 0  # The number of decisions that are made at random at the start of each game.
    # The teams and the options that stored games were played with. They override the game's current teams and defaults.
    sides: tuple[tuple[int, ...], ...] = ()
    all_options: Mapping[str, Any] = {}

    def load(self) -> Ruleset:
        """Load the game, and return the validated `Ruleset`."""
        ruleset = Ruleset(self.game, self.players, self.options)
        if earlier := differing_options(self.all_options, ruleset.options):
            ruleset = Ruleset(ruleset.game, self.players, {**self.options, **earlier})
        ruleset.sides = self.sides or ruleset.sides  # Reading `sides` rejects invalid teams before play begins.
        return ruleset


def options_for_bots(game: type[Game], players: int, options: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the option values to send to bots.

    These are the given options, except that OpenSpiel's placeholder defaults are replaced by the values in effect.
    """
    if not game.name.startswith("openspiel:"):
        return options
    from arena.games.openspiel.loading import options_in_effect

    return options_in_effect(game.name.removeprefix("openspiel:"), players, options)


def differing_options(options: Mapping[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
    """Return the entries of `options` that have a different value in `others`. Ignore names that `others` lacks."""
    return {name: value for name, value in options.items() if others.get(name, value) != value}


def ruleset_title(game: str, players: int, changed: Mapping[str, Any]) -> str:
    """Format a ruleset as a title, such as `cover-your-assets, 4 players, rules=advanced`."""
    parts = [game, f"{players} player{'s' * (players > 1)}"]
    for name, value in sorted(changed.items()):
        entries = {f"{name}.{key}": entry for key, entry in value.items()} if isinstance(value, dict) else {name: value}
        parts += [
            f"{key}={str(entry).lower() if isinstance(entry, bool) else entry}"
            for key, entry in sorted(entries.items())
        ]
    return ", ".join(parts)
