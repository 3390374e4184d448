"""Run an unmodified Kaggle agent as an Arena bot. The agent is the last callable that its script defines."""

from __future__ import annotations

import os
import random
import sys

from arena_protocol._bot import play

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from arena_protocol._turn import Turn

_AGENT_DIRECTORY_ON_KAGGLE = b"/kaggle_simulations/agent"


class Struct(dict):  # type: ignore[type-arg]
    """A dict whose keys are also attributes, as Kaggle's observations are."""

    def __setattr__(self, key: str, value: Any) -> None:
        self[key] = vars(self)[key] = value


def _dicts_to_structs(data: Any) -> Any:
    """Return a copy of the data in which each dict is a `Struct`, so that its keys can be read as attributes."""
    if type(data) is list:
        return [_dicts_to_structs(item) if type(item) in (list, dict) else item for item in data]
    if type(data) is not dict:
        return data
    struct = Struct({key: _dicts_to_structs(value) for key, value in data.items()})
    vars(struct).update((key, value) for key, value in struct.items() if key != "items")
    return struct


def play_agent(script: str, move_time: float) -> None:
    """Run the Kaggle agent in a script as a bot, until Arena ends the session."""
    directory = os.path.dirname(script)
    with open(script, "rb") as file:
        code = compile(
            file.read().replace(_AGENT_DIRECTORY_ON_KAGGLE, os.fsencode(directory)), script, "exec", dont_inherit=True
        )
    own_modules: list[str] = []
    modules_seen = 0

    def load() -> Any:
        """Run the script and its local modules afresh, and return the agent. On Kaggle, each game has a new process."""
        nonlocal own_modules, modules_seen
        if len(sys.modules) != modules_seen:
            files = {name: vars(module).get("__file__") for name, module in list(sys.modules.items()) if module}
            own_modules = [
                name for name, file in files.items() if _is_local_python_file(file, directory) and name != "__main__"
            ]
        modules_seen = len(sys.modules)
        for name in own_modules:
            sys.modules.pop(name, None)
        names: dict[str, Any] = {}
        exec(code, names)
        if not (callables := [value for value in names.values() if callable(value)]):
            sys.exit("The script defines no function. Its last function is the agent: def agent(observation, config)")
        return callables[-1]

    def choose(turn: Turn) -> Any:
        if not (memory := turn.memory):
            random.seed(seed := turn.rng.getrandbits(32))
            if "numpy" in sys.modules:
                __import__("numpy.random").random.seed(seed)
            memory["configuration"] = turn.events[0]["value"] | {"actTimeout": move_time, "__raw_path__": script}
            memory["agent"] = load()
        observation = turn.view | {"remainingOverageTime": max(turn.time - move_time, 0)}
        wanted = agent.__code__.co_argcount if hasattr(agent := memory["agent"], "__code__") else 2
        return agent(*map(_dicts_to_structs, (observation, memory["configuration"])[:wanted]))

    load()  # Loading now makes the agent's imports count towards its start time.
    play(choose, fallback=False)


def _is_local_python_file(file: object, directory: str) -> bool:
    return (
        isinstance(file, str) and file.endswith(".py") and file.startswith((directory + os.sep, os.getcwd() + os.sep))
    )
