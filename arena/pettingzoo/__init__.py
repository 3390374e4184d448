"""Arena's two games as PettingZoo environments, and the same observation for a bot in a tournament.

`observe` and `action_at` need only numpy. `env` needs the extra.
"""

from collections.abc import Mapping
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.registry import DEFAULT_GAME
from arena.hints import missing_extra
from arena.pettingzoo.arrays import Arrays, Observation
from arena_protocol import Turn
from arena_protocol._turn import Table

__all__ = ["action_at", "env", "observe"]


def env(
    game: str = DEFAULT_GAME,
    players: int | None = None,
    options: Mapping[str, Any] | None = None,
    render_mode: str | None = None,
) -> Any:
    """A `pettingzoo.AECEnv` for a ruleset."""
    if find_spec("pettingzoo") is None:
        raise missing_extra("an environment", "pettingzoo")
    from arena.pettingzoo.environment import Environment, QuickOrderWrapper

    return QuickOrderWrapper(Environment(Ruleset(game, players, options), render_mode))


def observe(turn: Turn) -> Observation:
    """What the environment gives the agent in this position: `observation` and `action_mask`."""
    if not turn.view:
        raise BadInputError("an observation is made from the view. Leave view=False out of play().")
    return _arrays_for(turn._seat.table).observe(turn.seat, _with_tuples(turn.view), turn.legal)


def action_at(turn: Turn, index: int) -> Any:
    """The element of `turn.legal` that an action of the environment stands for."""
    return turn.legal[_arrays_for(turn._seat.table).place_of(index, turn.legal)]


@lru_cache(maxsize=16)
def _arrays_for(table: Table) -> Arrays:
    return Arrays(table.game, table.players, table.options)


def _with_tuples(data: Any) -> Any:
    """Return a bot's view as the game made it, with tuples in place of lists."""
    if isinstance(data, dict):
        return {key: _with_tuples(value) for key, value in data.items()}
    return tuple(map(_with_tuples, data)) if isinstance(data, list) else data
