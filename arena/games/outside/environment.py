"""An environment of another library as a `Game`: its seed, its random generators and its simultaneous moves."""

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

_generators_in_use = threading.RLock()  # The server replays games in several threads.


class Generators:
    """A private state for the global generators of `random` and NumPy, from which environments draw."""

    def __init__(self, seed: int) -> None:
        self._python = random.Random(seed).getstate()
        self._numpy = np.random.MT19937(0)
        np.random.RandomState(self._numpy).seed(seed % 2**32)  # As `numpy.random.seed` does.

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Put this state in the global generators for the block. If the block fails, Python's keeps its old state."""
        with _generators_in_use:
            others = random.getstate(), mtrand.get_bit_generator()
            random.setstate(self._python)
            mtrand.set_bit_generator(self._numpy)
            try:
                yield
                self._python = random.getstate()
            finally:
                random.setstate(others[0])
                mtrand.set_bit_generator(others[1])


def _renew_generators(game: "EnvironmentGame") -> None:
    game.generators = Generators(game.luck.below(SEED_LIMIT))


class EnvironmentGame(OutsideGame, reshuffle=_renew_generators):
    """A subclass writes `reset` and `step`. Each returns the seats that act next."""

    package: ClassVar[str]  # The library's name, as pip knows it.
    seed_limit: ClassVar[int] = SEED_LIMIT

    def reset(self) -> Sequence[int]:
        raise NotImplementedError

    def step(self, actions: Mapping[int, Action]) -> Sequence[int]:
        raise NotImplementedError

    def setup(self) -> None:
        self._first_luck = self.luck.copy()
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
        """Play the game again, because a deep copy of a PettingZoo environment is a new one at its first position."""
        twin = type(self)(self.players, self.options, self._first_luck.copy())
        for seat, action in self.history:
            twin.apply(seat, action)
        return twin

    @classmethod
    def sampler(
        cls, players: int, options: Mapping[str, Any], seat: int, view: View, events: Sequence[Event]
    ) -> Callable[[random.Random], Self]:
        raise NotImplementedError(f"the states of {cls.name} cannot be guessed from a view.")


def ignores_seed(game: str) -> str:
    return (
        f"{game} ignores its seed: the same seed and the same actions gave different games. Its deals could be neither"
        " rotated nor replayed. Have it draw only from a generator that it seeds, or from `random` or `numpy.random`."
    )


def plain_data(value: Any) -> Any:
    """Return a copy that has only what JSON has. NumPy's arrays become lists."""
    return msgspec.to_builtins(value, str_keys=True, enc_hook=_from_numpy)


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a value of type {type(value).__name__} is not plain data")
    return value.tolist()


class _JsonOption(Option):
    """An option whose default is None, a list or a map. Its value is JSON, in one spelling, and empty if not set."""

    def parse(self, value: object) -> str:
        try:
            return json.dumps(json.loads(value) if isinstance(value, str) else value, sort_keys=True)
        except (ValueError, RecursionError):
            return json.dumps(value) if value else ""  # Text needs no quotes.
        except TypeError:
            raise BadInputError(f'option "{self.name}" takes a number, text, a list or a map.') from None


def option_for(name: str, default: object, explanation: str) -> Option:
    """Make an option from one of an environment's parameters."""
    if type(default) in (bool, int, float, str):
        return Option(name, default, explanation)
    return _JsonOption(name, "", f"{explanation} (as JSON)")


def changed_parameters(settings: Sequence[Option], options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values of these settings that are not their defaults, as the environment takes them."""
    changed = ((one, options[one.name]) for one in settings if options[one.name] != one.default)
    return {one.name: json.loads(value) if isinstance(one, _JsonOption) else value for one, value in changed}
