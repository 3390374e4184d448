"""Which of OpenSpiel's games can be refereed, and how options become their parameters."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

import pyspiel

from arena.errors import BadInputError
from arena.games.openspiel import probe
from arena.games.options import Option
from arena.hints import game_options, hint, match_name, setting

_Type = pyspiel.GameType
_PLAYER_COUNTS = ("players", "num_players", "numPlayers")
# Games made from another one. Only once loaded do they say what kind of game they are.
_WRAPPERS = ("misere", "repeated_game", "repeated_poker", "zerosum")
_LARGEST_INT = 2**31 - 1
# OpenSpiel does not say which games have partners, and it calls some games general-sum that pay all seats alike.
_PARTNERSHIPS = ("bridge", "cribbage", "euchre", "spades", "tiny_bridge_4p")  # At a table of four.
_ALWAYS_TIED = {"coin_game": 2, "lewis_signaling": 2, "trade_comm": 2}  # With the size of table.


@cache
def registered() -> dict[str, Any]:
    return {kind.short_name: kind for kind in pyspiel.registered_games()}


def short_name(given: str) -> str:
    """OpenSpiel's own spelling. Parameters in brackets are refused: as options, equal rules have one spelling."""
    name, parameters = _split(given)
    if parameters:
        options = {key: _as_text(value) for key, value in parameters.items() if key not in _PLAYER_COUNTS}
        settings = [setting("game", f"openspiel:{name}"), *([game_options(options)] if options else [])]
        settings += [setting("players", value) for key, value in parameters.items() if key in _PLAYER_COUNTS]
        raise BadInputError(f"give OpenSpiel's parameters as options: {hint(' ', ', ').join(settings)}")
    return name


def _split(given: str) -> tuple[str, dict[str, Any]]:
    """The name and the parameters in `name(key=value,...)`."""
    written, bracket, rest = given.strip().partition("(")
    name = match_name("OpenSpiel game", written, registered())
    try:
        parameters = pyspiel.game_parameters_from_string(name + bracket + rest.replace(", ", ","))
    except (pyspiel.SpielError, TypeError, ValueError, IndexError):
        raise BadInputError(f'cannot read "{given}". Write it as name(key=value,key=value).') from None
    del parameters["name"]
    return name, parameters


def _as_text(value: Any) -> str:
    return str(pyspiel.game_parameters_to_string(value)) if isinstance(value, dict) else str(value)


class _InnerGame(Option):
    """An option whose value is another game, as `name(key=value,...)`. It is kept in one spelling."""

    def parse(self, value: object) -> str:
        if not str(value).strip():
            return ""
        name, given = _split(str(value))
        if name in _WRAPPERS:
            raise BadInputError(
                f'option "{self.name}" takes a plain game, and {name} is made from another. Name that one.'
            )
        known = {option.name: option for option in settings(name, with_players=True)}
        parameters = {"name": name}
        for key, entry in given.items():
            option = known[match_name(f"parameter of {name}", key, known)]
            if (parsed := option.parse(entry)) != option.default:
                parameters[option.name] = parsed
        return _as_text(parameters)


@cache
def settings(name: str, with_players: bool = False) -> tuple[Option, ...]:
    """A game's parameters as options. Raises `BadInputError` for a game that no parameters could make fair."""
    kind = registered()[name]
    if name not in _WRAPPERS:
        if not kind.default_loadable or "puzzles_root" in kind.parameter_specification:
            raise _refusal(name, "it is built from a file, or it is a tool for research on another game")
        _check_kind(name, kind)
    options: list[Option] = []
    for key, default in sorted(kind.parameter_specification.items()):
        # The league would keep no copy of a file, so its games might not replay.
        if key.endswith("_file") or (key in _PLAYER_COUNTS and not with_players):
            continue
        if isinstance(default, dict):
            options.append(_InnerGame(key, "", "the OpenSpiel game that this one is made from"))
        else:
            options.append(Option(key, default, "a parameter of OpenSpiel's", (), -_LARGEST_INT, _LARGEST_INT))
    return tuple(options)


def usual_players(name: str) -> int:
    kind = registered()[name]
    counts = [kind.parameter_specification.get(key, 0) for key in _PLAYER_COUNTS]
    return int(max(min(2, kind.max_num_players), kind.min_num_players, *counts))


def plain_game(name: str, options: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """Return the name and the parameters of the game itself or, for a wrapper, of the game that it is made from."""
    inner = [options[option.name] for option in settings(name) if isinstance(option, _InnerGame)]
    return _split(inner[0]) if inner else (name, options)


def teams(name: str, players: int, options: Mapping[str, Any]) -> tuple[tuple[int, ...], ...] | None:
    """Raises `BadInputError` if all seats are in effect one team."""
    plain, _ = plain_game(name, options)
    if _ALWAYS_TIED.get(plain) == players:
        raise _refusal(name, f"the seats of {plain} always get the same score, so every game would be a tie")
    return ((0, 2), (1, 3)) if plain in _PARTNERSHIPS and players == 4 else None


def load(name: str, players: int, options: Mapping[str, Any]) -> Any:
    """OpenSpiel's object for a ruleset."""
    return _load(name, players, tuple(options.items()))


def options_in_effect(name: str, players: int, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options, with each placeholder default replaced by the value that OpenSpiel works out for it."""
    used = {} if name in _WRAPPERS else load(name, players, options).get_parameters()
    return {key: used.get(key, value) for key, value in options.items()}


@lru_cache(maxsize=64)
def _load(name: str, players: int, options: tuple[tuple[str, Any], ...]) -> Any:
    known = {option.name: option for option in settings(name)}
    parameters = {key: players for key in _PLAYER_COUNTS if key in registered()[name].parameter_specification}
    for key, value in options:
        if isinstance(known[key], _InnerGame):
            if not value:
                raise BadInputError(
                    f"openspiel:{name} is made from another game. Name it with {game_options({key: 'NAME'})}."
                )
            parameters[key] = pyspiel.game_parameters_from_string(value)
        elif name in _WRAPPERS or value != known[key].default:  # Plain games work some defaults out for themselves.
            parameters[key] = value
    is_usual = parameters.items() <= registered()[name].parameter_specification.items()
    if not is_usual and (cause := probe.failure(name, parameters)):
        raise BadInputError(
            f"OpenSpiel cannot set up {name} ({cause}). Check {setting('players')} and {setting('options')}."
        )
    game = pyspiel.load_game(name, parameters)
    _check_kind(name, game.get_type())
    if (seats := game.num_players()) != players:
        raise BadInputError(
            f"with these options openspiel:{name} is for {seats} players, not {players}. Change {setting('players')}."
        )
    return game


def _check_kind(name: str, kind: Any) -> None:
    if kind.dynamics == _Type.Dynamics.MEAN_FIELD:
        raise _refusal(name, "it is a mean-field game, which has a population and no seats")
    if kind.chance_mode == _Type.ChanceMode.SAMPLED_STOCHASTIC:
        raise _refusal(name, "it draws its own random numbers, so a deal could be neither rotated nor replayed")
    if kind.utility == _Type.Utility.IDENTICAL and kind.max_num_players > 1:
        raise _refusal(name, "it is cooperative, so every game would be a tie")
    if not (kind.provides_information_state_string or kind.provides_observation_string):
        raise _refusal(name, "it has no private observation to show a seat")


def _refusal(name: str, reason: str) -> BadInputError:
    return BadInputError(f"openspiel:{name} cannot be run fairly: {reason}. Choose another game.")
