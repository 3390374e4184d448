"""Try an OpenSpiel game's parameters in a subprocess, since bad ones, such as a board with no rows, can crash it.

This is the only place in `games/` that starts a process. The check has to be here because `Ruleset` promises to raise
`ValueError` for bad options.
"""

import json
import resource
import subprocess
import sys
from contextlib import suppress
from random import Random
from typing import Any

import pyspiel

_MAX_CPU_SECONDS = 20
_MAX_MEMORY_BYTES = 2 * 2**30


def find_setup_failure(name: str, parameters: dict[str, Any]) -> str | None:
    """Set up the game in a subprocess. Return the reason why it cannot reach its first move, or None if it can."""
    command = [sys.executable, "-P", __file__, name, json.dumps(parameters)]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError:  # A bot may not be allowed to start a process. Arena has already tried these parameters.
        return None
    if done.returncode == 0:
        return None
    return " ".join(done.stdout.decode(errors="replace").split())[:300] or "it crashes or never finishes"


def _play_until_first_move(name: str, parameters: dict[str, Any]) -> None:
    """Load the game and play its chance nodes. Raise an error if no seat then has a legal action."""
    game = pyspiel.load_game(name, parameters)
    state, rng = game.new_initial_state(), Random(0)
    while state.is_chance_node() and (outcomes := state.chance_outcomes()):
        state.apply_action(rng.choice(outcomes)[0])
    if state.is_chance_node() or not any(map(state.legal_actions, range(game.num_players()))):
        raise ValueError("there is no first move")
    if game.get_type().provides_observation_string:
        state.observation_string(0)


if __name__ == "__main__":
    for limit, maximum in {
        resource.RLIMIT_CPU: _MAX_CPU_SECONDS,
        resource.RLIMIT_DATA: _MAX_MEMORY_BYTES,
        resource.RLIMIT_CORE: 0,
    }.items():
        with suppress(ValueError, OSError):  # The limit is already lower, or this system does not support it.
            resource.setrlimit(limit, (maximum, maximum))
    try:
        _play_until_first_move(sys.argv[1], json.loads(sys.argv[2]))
    except Exception as error:
        print(error)
        sys.exit(1)
