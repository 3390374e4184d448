"""Wrap a PettingZoo environment as a `Game`. Its bots are written with Arena's kit."""

import inspect
import io
import re
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import redirect_stdout
from copy import deepcopy
from functools import cache
from importlib import import_module
from pathlib import Path
from random import Random
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
import pettingzoo
from gymnasium import spaces

from arena.errors import BadInputError
from arena.games.game import Action, View
from arena.games.options import Option
from arena.games.outside.base import TEAMS
from arena.games.outside.environment import EnvironmentGame, Generators, changed_parameters, option_for, plain_data
from arena.hints import setting, unknown

_RENDERING_PARAMETER_PATTERN = re.compile(r"render|screen")
# This matches num_players, n_pursuers and N.
_AGENT_COUNT_PARAMETER_PATTERN = re.compile(r"n(um)?($|_(?!actions))", re.I)
_MAX_SEATS = 60


class PettingZooGame(EnvironmentGame):
    """A `Game` that wraps a PettingZoo environment. `find_environment` makes a subclass for each environment's module.

    Seats are in the order of `possible_agents`.
    """

    package = "pettingzoo"
    view_help: ClassVar[Mapping[str, str]] = {"observation": "the environment's observation, with lists for arrays"}
    create: ClassVar[Callable[..., Any]]
    is_parallel: ClassVar[bool]
    parameters: ClassVar[Sequence[Option]]

    @classmethod
    def _create_environment(cls, options: Mapping[str, Any]) -> Any:
        return cls.create(**changed_parameters(cls.parameters, options))

    @classmethod
    def check_options(cls, players: int, options: Mapping[str, Any], given: Collection[str]) -> None:
        try:
            with Generators(1).in_use():
                seats = len(cls._create_environment(options).possible_agents)
        except Exception as error:
            raise ValueError(f"{cls.name} refuses these options ({error}). Change {setting('options')}.") from None
        if seats != players:
            raise ValueError(f"with these options {cls.name} has {seats} agents. Give {setting('players', seats)}.")

    @classmethod
    def catalogue(cls, players: int, options: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
        with Generators(1).in_use():
            env = cls._create_environment(options)
        sizes = (space.n for space in map(env.action_space, env.possible_agents) if isinstance(space, spaces.Discrete))
        return [{"kind": "action", "n": number} for number in range(max(sizes, default=0))]

    def reset(self) -> Sequence[int]:
        self._total_rewards = [0.0] * self.players
        with self.generators.in_use():
            self.env = self._create_environment(self.options)
            self._agents = list(self.env.possible_agents)
            started = self.env.reset(seed=self.seed)
            self._observations, self._infos = map(dict, started if self.is_parallel else ({}, {}))
            return self._find_next_acting_seats()

    def step(self, actions: Mapping[int, Action]) -> Sequence[int]:
        taken = {
            self._agents[seat]: _convert_action_for_space(self._action_space_of_seat(seat), action)
            for seat, action in actions.items()
        }
        with self.generators.in_use():
            if self.is_parallel:
                observations, rewards, _, _, infos = self.env.step(taken)
                self._observations |= observations
                self._infos |= infos
            else:
                self.env.step(*taken.values())
                rewards = self.env.rewards
            for agent, reward in rewards.items():
                self._total_rewards[self._agents.index(agent)] += float(reward)
            return self._find_next_acting_seats()

    def _find_next_acting_seats(self) -> list[int]:
        """Return the seats that act next. In an AEC environment, step past any agents that have finished."""
        env = self.env
        if self.is_parallel:
            return sorted(map(self._agents.index, env.agents))
        while env.agents:
            agent = env.agent_selection
            self._observations[agent], self._infos[agent] = env.observe(agent), env.infos[agent]
            if not (env.terminations[agent] or env.truncations[agent]):
                return [self._agents.index(agent)]
            env.step(None)
        return []

    def _action_space_of_seat(self, seat: int) -> Any:
        return self.env.action_space(self._agents[seat])

    def legal(self, seat: int) -> list[int] | None:
        if not isinstance(space := self._action_space_of_seat(seat), spaces.Discrete):
            return None
        for holder in (self._observations[self._agents[seat]], self._infos.get(self._agents[seat])):
            if isinstance(holder, dict) and "action_mask" in holder:
                return [*map(int, np.flatnonzero(holder["action_mask"]))]
        return [*range(space.n)]

    def validate(self, seat: int, action: Action) -> None:
        space = self._action_space_of_seat(seat)
        try:
            is_valid = space.contains(_convert_action_for_space(space, action))
        except (ValueError, TypeError, KeyError, OverflowError):
            is_valid = False
        if not is_valid:
            raise ValueError(f"it must be in the space {space}")

    def fallback(self, seat: int, rng: Random) -> Action:
        if self.legal(seat) is not None:
            return super().fallback(seat, rng)
        space = deepcopy(self._action_space_of_seat(seat))
        space.seed(rng.getrandbits(32))
        return plain_data(space.sample())

    def view(self, seat: int) -> View:
        """Return the seat's latest observation. The action mask is left out, because `legal` gives the same
        information.
        """
        observation = self._observations.get(self._agents[seat])
        if not (isinstance(observation, dict) and "observation" in observation):
            return {"observation": plain_data(observation)}
        return {key: plain_data(value) for key, value in observation.items() if key != "action_mask"}

    def scores(self) -> Sequence[float]:
        return self._total_rewards


def _convert_action_for_space(space: Any, action: Action, is_listed: bool = True) -> Any:
    """Convert an action from plain data to the types that a Gymnasium space holds.

    A listed action is an offset from the start of a `Discrete` space.
    """
    if isinstance(space, spaces.Discrete):
        return action + int(space.start) if is_listed else action
    if isinstance(space, spaces.Dict):
        return {key: _convert_action_for_space(part, action[key], False) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_convert_action_for_space(part, item, False) for part, item in zip(space, action, strict=True))
    return action if isinstance(space, spaces.Text) else np.asarray(action, space.dtype)


def find_environment(given: str) -> type[PettingZooGame]:
    """Return the `PettingZooGame` subclass for an environment's module, or raise `BadInputError`.

    One of PettingZoo's own modules may be given by its last name, such as `chess_v6`. Any other needs its full name.
    """
    own = {path.stem: path.parent.name for path in Path(pettingzoo.__file__).parent.glob("*/*_v[0-9]*.py")}
    family, _, last = given.replace("/", ".").removeprefix("pettingzoo.").rpartition(".")
    if (name := last.lower().replace("-", "_")) in own and family in ("", own[name]):
        return _create_game_class(f"pettingzoo.{own[name]}.{name}", name, own[name])
    try:
        return _create_game_class(given, given, None)
    except LookupError:
        error = unknown("PettingZoo module", given, sorted(own))
        raise BadInputError(
            f"{error} For a module of your own, give its name and add its directory to PYTHONPATH."
        ) from None


def _import_environment_module(path: str, name: str, family: str | None) -> ModuleType:
    """Import an environment's module. Raise `LookupError` if there is no such module."""
    try:
        with warnings.catch_warnings(), redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            return import_module(path)
    except ModuleNotFoundError as error:
        if not family and f"{path}.".startswith(f"{error.name}."):
            raise LookupError from None
        package = f'"pettingzoo[{family}]"' if family else error.name
        raise BadInputError(f"pettingzoo:{name} needs the module {error.name}. Run: pip install {package}") from None
    except Exception as error:
        raise BadInputError(f"pettingzoo:{name} does not load ({error!r}). Check the module's name.") from None


@cache
def _create_game_class(path: str, name: str, family: str | None) -> type[PettingZooGame]:
    module = _import_environment_module(path, name, family)
    is_parallel = hasattr(module, "parallel_env")
    try:
        create = module.parallel_env if is_parallel else module.env
        with Generators(1).in_use():
            env = create()
        seats = len(env.possible_agents)
    except Exception as error:
        raise BadInputError(
            f"pettingzoo:{name} does not make an environment ({error!r}). Its module needs a function `env` or"
            " `parallel_env` that works with no arguments."
        ) from None
    # `env` and `parallel_env` often take only **kwargs, which they pass on to the environment's class.
    signatures = [inspect.signature(create)]
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in signatures[0].parameters.values()):
        signatures.insert(0, inspect.signature(getattr(module, "raw_env", type(env.unwrapped))))
    defaults = {key: parameter.default for signature in signatures for key, parameter in signature.parameters.items()}
    options = [
        option_for(key, default, "a parameter of the environment")
        for key, default in defaults.items()
        if default is not inspect.Parameter.empty and not _RENDERING_PARAMETER_PATTERN.match(key)
    ]
    size_varies = any(_AGENT_COUNT_PARAMETER_PATTERN.match(option.name) for option in options)
    members = {
        "__doc__": f"The environment {path}. Its agents, by seat: {', '.join(map(str, env.possible_agents))}.",
        "name": f"pettingzoo:{name}",
        "min_players": 1 if size_varies else seats,
        "max_players": _MAX_SEATS if size_varies else seats,
        "default_players": seats,
        "parameters": options,
        "settings": [*options, TEAMS],
        "create": staticmethod(create),
        "is_parallel": is_parallel,
    }
    return type("PettingZooGame", (PettingZooGame,), members)
