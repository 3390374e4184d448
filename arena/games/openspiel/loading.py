"""Load OpenSpiel's games, convert between their parameters and Arena's options, and refuse unsuitable games."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

import pyspiel

from arena.errors import BadInputError
from arena.games.openspiel import probe
from arena.games.options import Option
from arena.hints import game_options, hint, match_name, setting

_GameType = pyspiel.GameType
_PLAYER_COUNT_PARAMETERS = ("players", "num_players", "numPlayers")
# A wrapper is a game that is built from another game. Its type is known only once it is loaded.
_WRAPPER_GAMES = ("misere", "repeated_game", "repeated_poker", "zerosum")
_MAX_INT32 = 2**31 - 1
# OpenSpiel does not say which games have partners. It also calls some games general-sum although all their seats get
# the same score.
_PARTNERSHIP_GAMES = ("bridge", "cribbage", "euchre", "spades", "tiny_bridge_4p")  # These have teams with four players.
# The value is the number of players at which all seats tie.
_ALWAYS_TIED_GAMES = {"coin_game": 2, "lewis_signaling": 2, "trade_comm": 2}


@cache
def registered() -> dict[str, Any]:
    """Return OpenSpiel's `GameType` for each of its games, by short name."""
    return {kind.short_name: kind for kind in pyspiel.registered_games()}


def short_name(given: str) -> str:
    """Return OpenSpiel's own spelling of a game's name.

    Raise `BadInputError` if the name has parameters in brackets. They must be given as options, so that the same rules
    always have the same spelling.
    """
    name, parameters = _parse_name_and_parameters(given)
    if parameters:
        options = {
            key: _format_parameter(value) for key, value in parameters.items() if key not in _PLAYER_COUNT_PARAMETERS
        }
        settings = [setting("game", f"openspiel:{name}"), *([game_options(options)] if options else [])]
        settings += [setting("players", value) for key, value in parameters.items() if key in _PLAYER_COUNT_PARAMETERS]
        raise BadInputError(f"give OpenSpiel's parameters as options: {hint(' ', ', ').join(settings)}")
    return name


def _parse_name_and_parameters(given: str) -> tuple[str, dict[str, Any]]:
    """Parse `name(key=value,...)` into the game's name and a dict of its parameters."""
    written, bracket, rest = given.strip().partition("(")
    name = match_name("OpenSpiel game", written, registered())
    try:
        parameters = pyspiel.game_parameters_from_string(name + bracket + rest.replace(", ", ","))
    except (pyspiel.SpielError, TypeError, ValueError, IndexError):
        raise BadInputError(f'cannot read "{given}". Write it as name(key=value,key=value).') from None
    del parameters["name"]
    return name, parameters


def _format_parameter(value: Any) -> str:
    return str(pyspiel.game_parameters_to_string(value)) if isinstance(value, dict) else str(value)


class _InnerGameOption(Option):
    """An option whose value is another OpenSpiel game, written `name(key=value,...)` and stored in a canonical form."""

    def parse(self, value: object) -> str:
        if not str(value).strip():
            return ""
        name, given = _parse_name_and_parameters(str(value))
        if name in _WRAPPER_GAMES:
            raise BadInputError(
                f'option "{self.name}" cannot be {name}, which is itself made from another game. Name the inner game.'
            )
        known = {option.name: option for option in settings(name, with_players=True)}
        parameters = {"name": name}
        for key, entry in given.items():
            option = known[match_name(f"parameter of {name}", key, known)]
            if (parsed := option.parse(entry)) != option.default:
                parameters[option.name] = parsed
        return _format_parameter(parameters)


@cache
def settings(name: str, with_players: bool = False) -> tuple[Option, ...]:
    """Return an OpenSpiel game's parameters as Arena options.

    Raise `BadInputError` for a game that cannot be run fairly with any parameters.
    """
    kind = registered()[name]
    if name not in _WRAPPER_GAMES:
        if not kind.default_loadable or "puzzles_root" in kind.parameter_specification:
            raise _unfair_game_error(name, "it is built from a file, or it is a tool for research on another game")
        _require_fair_game_type(name, kind)
    options: list[Option] = []
    for key, default in sorted(kind.parameter_specification.items()):
        # A league stores no copy of a file that a parameter names, so such games might not replay.
        if key.endswith("_file") or (key in _PLAYER_COUNT_PARAMETERS and not with_players):
            continue
        if isinstance(default, dict):
            options.append(_InnerGameOption(key, "", "the OpenSpiel game that this one is made from"))
        else:
            options.append(Option(key, default, "a parameter of OpenSpiel's", (), -_MAX_INT32, _MAX_INT32))
    return tuple(options)


def usual_players(name: str) -> int:
    """Return the default number of players for an OpenSpiel game. It is at least two if the game allows that."""
    kind = registered()[name]
    counts = [kind.parameter_specification.get(key, 0) for key in _PLAYER_COUNT_PARAMETERS]
    return int(max(min(2, kind.max_num_players), kind.min_num_players, *counts))


def plain_game(name: str, options: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """Return the name and parameters of the underlying game: the inner game of a wrapper, or else the game itself."""
    inner = [options[option.name] for option in settings(name) if isinstance(option, _InnerGameOption)]
    return _parse_name_and_parameters(inner[0]) if inner else (name, options)


def teams(name: str, players: int, options: Mapping[str, Any]) -> tuple[tuple[int, ...], ...] | None:
    """Return the teams of an OpenSpiel game, or None if it has none.

    Raise `BadInputError` if all the seats always get the same score.
    """
    plain, _ = plain_game(name, options)
    if _ALWAYS_TIED_GAMES.get(plain) == players:
        raise _unfair_game_error(name, f"the seats of {plain} always get the same score, so every game would be a tie")
    return ((0, 2), (1, 3)) if plain in _PARTNERSHIP_GAMES and players == 4 else None


def load(name: str, players: int, options: Mapping[str, Any]) -> Any:
    """Load and cache the `pyspiel.Game` for a ruleset. Raise `BadInputError` if it is invalid or unfair."""
    return _load_game_cached(name, players, tuple(options.items()))


def options_in_effect(name: str, players: int, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options, with each placeholder default replaced by the value that OpenSpiel computes for it."""
    used = {} if name in _WRAPPER_GAMES else load(name, players, options).get_parameters()
    return {key: used.get(key, value) for key, value in options.items()}


@lru_cache(maxsize=64)
def _load_game_cached(name: str, players: int, options: tuple[tuple[str, Any], ...]) -> Any:
    known = {option.name: option for option in settings(name)}
    parameters = {key: players for key in _PLAYER_COUNT_PARAMETERS if key in registered()[name].parameter_specification}
    for key, value in options:
        if isinstance(known[key], _InnerGameOption):
            if not value:
                raise BadInputError(
                    f"openspiel:{name} is made from another game. Name it with {game_options({key: 'NAME'})}."
                )
            parameters[key] = pyspiel.game_parameters_from_string(value)
        # Other games compute some of their defaults themselves.
        elif name in _WRAPPER_GAMES or value != known[key].default:
            parameters[key] = value
    has_default_parameters = parameters.items() <= registered()[name].parameter_specification.items()
    if not has_default_parameters and (cause := probe.find_setup_failure(name, parameters)):
        raise BadInputError(
            f"OpenSpiel cannot set up {name} ({cause}). Check {setting('players')} and {setting('options')}."
        )
    game = pyspiel.load_game(name, parameters)
    _require_fair_game_type(name, game.get_type())
    if (seats := game.num_players()) != players:
        raise BadInputError(
            f"with these options openspiel:{name} is for {seats} players, not {players}. Change {setting('players')}."
        )
    return game


def _require_fair_game_type(name: str, kind: Any) -> None:
    """Raise `BadInputError` if a game of this OpenSpiel `GameType` cannot be run fairly in a tournament."""
    if kind.dynamics == _GameType.Dynamics.MEAN_FIELD:
        raise _unfair_game_error(name, "it is a mean-field game, which has a population and no seats")
    if kind.chance_mode == _GameType.ChanceMode.SAMPLED_STOCHASTIC:
        raise _unfair_game_error(
            name, "it draws its own random numbers, so a deal could be neither rotated nor replayed"
        )
    if kind.utility == _GameType.Utility.IDENTICAL and kind.max_num_players > 1:
        raise _unfair_game_error(name, "it is cooperative, so every game would be a tie")
    if not (kind.provides_information_state_string or kind.provides_observation_string):
        raise _unfair_game_error(name, "it has no private observation to show a seat")


def _unfair_game_error(name: str, reason: str) -> BadInputError:
    return BadInputError(f"openspiel:{name} cannot be run fairly: {reason}. Choose another game.")
