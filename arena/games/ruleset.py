"""A ruleset: a game, its number of players and its options."""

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

_MOST_SEATS = 60  # A league notes which rotations of a deal are played in one 64-bit number.


class Ruleset:
    """Checked rules, from which games start. `game` is a name, the path of a game's file, or a `Game` class."""

    def __init__(
        self,
        game: str | type[Game] = DEFAULT_GAME,
        players: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.game = find_game(game) if isinstance(game, str) else game
        self.players = self._checked_players(players)
        settings = {option.name: option for option in self.game.settings}
        self.options: dict[str, Any] = {name: option.default for name, option in settings.items()}
        given = set()
        for key, value in (options or {}).items():
            name = match_name(f"option of {self.game.name}", key, settings)
            self.options[name] = settings[name].parse(value)
            given.add(name)
        if given == settings.keys():  # A whole set, as in `hello`, only repeats the defaults that do not apply.
            given = set(self.changed)
        try:
            self.game.check_options(self.players, self.options, given)
        except ValueError as error:
            raise BadInputError(str(error)) from None

    def _checked_players(self, players: int | None) -> int:
        low, high = self.game.min_players, min(self.game.max_players, _MOST_SEATS)
        if players is None:
            return self.game.default_players or low
        if not low <= players <= high:
            span = str(low) if low == high else f"{low} to {high}"
            raise BadInputError(f"{self.game.name} is for {span} players, not {players}. Change {setting('players')}.")
        return players

    @property
    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults; of a map, only the entries that differ."""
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
        return self.game.catalogue(self.players, self.options)

    @property
    def pure_luck(self) -> bool:
        return self.game.pure_luck(self.players, self.options)

    @cached_property
    def sides(self) -> "Sides":
        """The seats of each team. Without teams, each seat is a side of its own."""
        from arena.games.sides import sides_of  # Bots import this module, and their start-up is timed.

        return sides_of(self.game, self.players, self.options)

    @property
    def rank_by(self) -> "RankBy":
        """Whether bots are ranked by "place" or by "score". A side that plays alone has no place."""
        return "score" if len(self.sides) == 1 or self.game.__keywords__.get("rank_by") == "score" else "place"

    def start(self, deal: bytes, listeners: Iterable[int | None] = ()) -> Game:
        """The first position of a deal."""
        return self.game(self.players, self.options, Luck(deal), listeners)

    def __str__(self) -> str:
        return ruleset_title(self.game.name, self.players, self.changed)

    def __repr__(self) -> str:
        return f"Ruleset({self.game.name!r}, {self.players}, {self.changed})"


class RulesetSpec(NamedTuple):
    """A ruleset as plain data, which can travel between processes. `game` is a name, or the path of a game's file."""

    game: str
    players: int | None
    options: Mapping[str, Any] = {}
    openings: int = 0  # The decisions at the start of each game that are made at random.
    sides: tuple[tuple[int, ...], ...] = ()  # Those that a record was played with, whatever the game says by now,
    all_options: Mapping[str, Any] = {}  # and likewise the options, whatever their defaults are by now.

    def load(self) -> Ruleset:
        ruleset = Ruleset(self.game, self.players, self.options)
        if earlier := differing(self.all_options, ruleset.options):
            ruleset = Ruleset(ruleset.game, self.players, {**self.options, **earlier})
        ruleset.sides = self.sides or ruleset.sides  # Bad teams are refused here, and not in the middle of play.
        return ruleset


def options_for_bots(game: type[Game], players: int, options: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the options as the game uses them. Some defaults of OpenSpiel's only stand for a value it works out."""
    if not game.name.startswith("openspiel:"):
        return options
    from arena.games.openspiel.loading import options_in_effect

    return options_in_effect(game.name.removeprefix("openspiel:"), players, options)


def differing(options: Mapping[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the first that have another value in the second. An option that one of them lacks does not count."""
    return {name: value for name, value in options.items() if others.get(name, value) != value}


def ruleset_title(game: str, players: int, changed: Mapping[str, Any]) -> str:
    """`cover-your-assets, 4 players, rules=advanced`."""
    parts = [game, f"{players} player{'s' * (players > 1)}"]
    for name, value in sorted(changed.items()):
        entries = {f"{name}.{key}": entry for key, entry in value.items()} if isinstance(value, dict) else {name: value}
        parts += [
            f"{key}={str(entry).lower() if isinstance(entry, bool) else entry}"
            for key, entry in sorted(entries.items())
        ]
    return ", ".join(parts)
