"""The base class that wraps another library's environment as a `Game`, with its own seed and random state."""

import json
import random
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import msgspec
import numpy as np
from numpy.random import mtrand

from arena.errors import BadInputError
from arena.games.game import Action, Event, View
from arena.games.options import Option
from arena.games.outside.base import SEED_LIMIT, OutsideGame

_global_generators_lock = threading.RLock()  # The server replays games in several threads.


class Generators:
    """One game's private state for the global generators of `random` and NumPy, from which environments draw."""

    def __init__(self, seed: int) -> None:
        self._python = random.Random(seed).getstate()
        self._numpy = np.random.MT19937(0)
        np.random.RandomState(self._numpy).seed(seed % 2**32)  # This matches `numpy.random.seed`.

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Install this state in the global random generators for the block, and restore the previous state afterwards.

        If the block raises, its draws from `random` are not saved in this state.
        """
        with _global_generators_lock:
            others = random.getstate(), mtrand.get_bit_generator()
            random.setstate(self._python)
            mtrand.set_bit_generator(self._numpy)
            try:
                yield
                self._python = random.getstate()
            finally:
                random.setstate(others[0])
                mtrand.set_bit_generator(others[1])


def _reseed_generators(game: "EnvironmentGame") -> None:
    game.generators = Generators(game.luck.below(SEED_LIMIT))


class EnvironmentGame(OutsideGame, reshuffle=_reseed_generators):
    """The base class of a `Game` that wraps a Kaggle or PettingZoo environment. A subclass implements `reset` and
    `step`.
    """

    package: ClassVar[str]  # The library's name, as pip knows it.
    seed_limit: ClassVar[int] = SEED_LIMIT

    def reset(self) -> Sequence[int]:
        """Create the environment at its starting position, and return the seats that act first."""
        raise NotImplementedError

    def step(self, actions: Mapping[int, Action]) -> Sequence[int]:
        """Pass the actions of all the acting seats to the environment, and return the seats that act next."""
        raise NotImplementedError

    def setup(self) -> None:
        self._initial_luck = self.luck.copy()
        self.seed = self.luck.below(self.seed_limit - 1) + 1
        self.generators = Generators(self.seed)
        self.history: list[tuple[int, Action]] = []
        self._chosen: dict[int, Action] = {}
        self._waiting = self.reset()

    def acting(self) -> Sequence[int]:
        return self._waiting

    def apply(self, seat: int, action: Action) -> None:
        self.history.append((seat, action))
        self._chosen[seat] = action
        self._waiting = [other for other in self._waiting if other != seat]
        if not self._waiting:
            chosen, self._chosen = self._chosen, {}
            self._waiting = self.step(chosen)

    def stats(self) -> dict[str, Any]:
        return {"seed": self.seed}

    def copy(self) -> Self:
        """Copy the game by replaying its moves in a new environment.

        A deep copy would not work, because it resets a PettingZoo environment to its starting position.
        """
        clone = type(self)(self.players, self.options, self._initial_luck.copy())
        for seat, action in self.history:
            clone.apply(seat, action)
        return clone

    @classmethod
    def sampler(
        cls, players: int, options: Mapping[str, Any], seat: int, view: View, events: Sequence[Event]
    ) -> Callable[[random.Random], Self]:
        raise NotImplementedError(f"the states of {cls.name} cannot be guessed from a view.")


def ignored_seed_message(game: str) -> str:
    """Return the error message for an environment that gave different games for the same seed and actions."""
    return (
        f"{game} ignores its seed: the same seed and the same actions gave different games. Its deals could be neither"
        " rotated nor replayed. Have it draw only from a generator that it seeds, or from `random` or `numpy.random`."
    )


def plain_data(value: Any) -> Any:
    """Return a copy of the value that uses only JSON's types. NumPy arrays become lists."""
    return msgspec.to_builtins(value, str_keys=True, enc_hook=_numpy_to_builtin)


def _numpy_to_builtin(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a value of type {type(value).__name__} is not plain data")
    return value.tolist()


class _JsonOption(Option):
    """An option for an environment's parameter whose default is None, a list or a map.

    Its value is stored as canonical JSON text, or as an empty string if it is not set.
    """

    def parse(self, value: object) -> str:
        try:
            return json.dumps(json.loads(value) if isinstance(value, str) else value, sort_keys=True)
        except (ValueError, RecursionError):
            return json.dumps(value) if value else ""  # Plain text may be given without quotes.
        except TypeError:
            raise BadInputError(f'option "{self.name}" takes a number, text, a list or a map.') from None


def option_for(name: str, default: object, explanation: str) -> Option:
    """Return the `Option` for an environment's parameter. Any type but bool, number or str is set as JSON."""
    if type(default) in (bool, int, float, str):
        return Option(name, default, explanation)
    return _JsonOption(name, "", f"{explanation} (as JSON)")


def changed_parameters(settings: Sequence[Option], options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options in `settings` that differ from their defaults, as parameters for the environment."""
    changed = ((option, options[option.name]) for option in settings if options[option.name] != option.default)
    return {option.name: json.loads(value) if isinstance(option, _JsonOption) else value for option, value in changed}
