"""Trying parameters in a process of their own. OpenSpiel checks few of them, and a board of no rows crashes it.

It is the one place in `games/` that starts a process. It has to be here: `Ruleset` promises a `ValueError`.
"""

import json
import resource
import subprocess
import sys
from contextlib import suppress
from random import Random
from typing import Any

import pyspiel

_CPU_SECONDS = 20
_MEMORY = 2 * 2**30


def failure(name: str, parameters: dict[str, Any]) -> str | None:
    """Why the game cannot reach its first move, if it cannot."""
    command = [sys.executable, "-P", __file__, name, json.dumps(parameters)]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError:  # A bot may start no process, and its arena has tried these parameters already.
        return None
    if done.returncode == 0:
        return None
    return " ".join(done.stdout.decode(errors="replace").split())[:300] or "it crashes or never finishes"


def _reach_first_move(name: str, parameters: dict[str, Any]) -> None:
    game = pyspiel.load_game(name, parameters)
    state, rng = game.new_initial_state(), Random(0)
    while state.is_chance_node() and (outcomes := state.chance_outcomes()):
        state.apply_action(rng.choice(outcomes)[0])
    if state.is_chance_node() or not any(map(state.legal_actions, range(game.num_players()))):
        raise ValueError("there is no first move")
    if game.get_type().provides_observation_string:
        state.observation_string(0)


if __name__ == "__main__":
    for limit, most in {
        resource.RLIMIT_CPU: _CPU_SECONDS,
        resource.RLIMIT_DATA: _MEMORY,
        resource.RLIMIT_CORE: 0,
    }.items():
        with suppress(ValueError, OSError):  # The limit is lower already, or this system has none.
            resource.setrlimit(limit, (most, most))
    try:
        _reach_first_move(sys.argv[1], json.loads(sys.argv[2]))
    except Exception as error:
        print(error)
        sys.exit(1)
