"""Arena's two built-in games as PettingZoo environments, for training a policy.

`env` creates an environment, and needs the `pettingzoo` extra. A trained policy then plays in a tournament through
`observe` and `action_at`, which translate a bot's turn to and from the environment's arrays. Those two need only NumPy.

Read this file first. `environment.py` has the environment, and `arrays.py` builds the observations from each game's own
encoding. To play PettingZoo's own games in Arena, see `arena/games/outside/pettingzoo.py`.
"""

from collections.abc import Mapping
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.registry import DEFAULT_GAME
from arena.hints import missing_extra
from arena.pettingzoo.arrays import ArrayCodec, Observation
from arena_protocol import Turn
from arena_protocol._turn import Table

__all__ = ["action_at", "env", "observe"]


def env(
    game: str = DEFAULT_GAME,
    players: int | None = None,
    options: Mapping[str, Any] | None = None,
    render_mode: str | None = None,
) -> Any:
    """Create a `pettingzoo.AECEnv` for a built-in game. `render_mode` is "ansi", "human" or None."""
    if find_spec("pettingzoo") is None:
        raise missing_extra("an environment", "pettingzoo")
    from arena.pettingzoo.environment import Environment, QuickOrderWrapper

    return QuickOrderWrapper(Environment(Ruleset(game, players, options), render_mode))


def observe(turn: Turn) -> Observation:
    """Convert a bot's turn to the environment's observation: a dict of the arrays `observation` and `action_mask`."""
    if not turn.view:
        raise BadInputError("an observation is made from the view. Leave view=False out of play().")
    return _cached_array_codec(turn._seat.table).observe(turn.seat, _lists_to_tuples(turn.view), turn.legal)


def action_at(turn: Turn, index: int) -> Any:
    """Return the item of `turn.legal` that matches an action index of the environment.

    Raise `ValueError` if that action is not legal in this turn.
    """
    return turn.legal[_cached_array_codec(turn._seat.table).index_in_legal(index, turn.legal)]


@lru_cache(maxsize=16)
def _cached_array_codec(table: Table) -> ArrayCodec:
    return ArrayCodec(table.game, table.players, table.options)


def _lists_to_tuples(data: Any) -> Any:
    """Return a copy of a bot's view with each list turned into a tuple, as the game's encoding requires."""
    if isinstance(data, dict):
        return {key: _lists_to_tuples(value) for key, value in data.items()}
    return tuple(map(_lists_to_tuples, data)) if isinstance(data, list) else data
