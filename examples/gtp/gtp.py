"""Seats a Go engine that speaks GTP in openspiel:go. It needs `--allow BOT=processes`.

Its param `engine` is the command. OpenSpiel counts every stone on the board as alive, so the engine must be told to
capture dead stones before it passes.

OpenSpiel's Go has no move that resigns. After the engine has resigned, this bot passes to the end of the game if that
loses. If the stones on the board would not lose, it answers "resign", which is an illegal move and so loses too.
"""

import shlex
import subprocess
from typing import Any

import pyspiel

from arena_protocol import Turn, play

GNU_GO = "gnugo --mode gtp --chinese-rules --capture-all-dead --positional-superko"


class Engine:
    def __init__(self, command: str) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            shlex.split(command), stdin=pipe, stdout=pipe, encoding="utf-8", errors="replace"
        )

    def ask(self, command: str) -> str:
        """An answer begins with = or, for a failure, with ?. An empty line ends it."""
        print(command, file=self.process.stdin, flush=True)
        answer = ""
        for line in self.process.stdout or ():
            if answer and not line.strip():
                if not answer.startswith("="):
                    raise ValueError(f'the engine refused "{command}": {answer}')
                return answer[1:].strip()
            answer += line.strip()
        raise SystemExit(f"the engine has gone, with status {self.process.wait()}")  # Arena starts the bot afresh.


engines: list[Engine] = []  # One, from the first turn on: only a turn brings the params.


def choose(turn: Turn) -> object:
    if turn.game != "openspiel:go" or turn.options["handicap"]:
        raise ValueError("this bot plays only Go with no handicap: give --game openspiel:go")
    if not engines:
        engines.append(Engine(turn.params.get("engine", GNU_GO)))
    engine, memory = engines[0], turn.memory
    if not memory:
        for command in (f"boardsize {turn.options['board_size']}", f"komi {turn.options['komi']}", "clear_board"):
            engine.ask(command)
        memory.update(state=pyspiel.load_game("go", dict(turn.options)).new_initial_state(), point=None)
    for event in turn.events:
        memory["state"].apply_action(event["action"])

    if memory["point"] != "resign":
        for event in turn.events[1:] if memory["point"] else turn.events:  # The engine knows its own last move.
            engine.ask(f"play {event['name']}")  # Such as "B d4" or "W PASS".
        memory["point"] = engine.ask(f"genmove {'BW'[turn.seat]}").lower()
    legal = {name.split()[1].lower(): action for name, action in zip(turn.view["names"], turn.legal, strict=True)}
    if memory["point"] == "resign" and passing_loses(memory["state"], turn.seat, legal["pass"]):
        return legal["pass"]
    return legal.get(memory["point"], memory["point"])


def passing_loses(state: Any, seat: int, passing: int) -> bool:
    """Return whether the seat loses if both now pass. Any stone that the other side plays only adds to its lead."""
    state = state.clone()
    while not state.is_terminal():
        state.apply_action(passing)
    return bool(state.returns()[seat] < 0)


if __name__ == "__main__":
    play(choose)
