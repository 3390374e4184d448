"""A bot that runs a Go engine over GTP, to play openspiel:go. It needs `--allow BOT=processes`.

The param `engine` is the engine's command. OpenSpiel counts every stone on the board as alive, so the engine must be
told to capture dead stones before it passes.

OpenSpiel's Go has no move that resigns. If the engine resigns and is behind on the board, this bot passes until the
game ends. If passing would not lose, it answers "resign", which is an illegal move and so loses too.
"""

import shlex
import subprocess
from typing import Any

import pyspiel

from arena_protocol import Turn, play

GNU_GO = "gnugo --mode gtp --chinese-rules --capture-all-dead --positional-superko"


class Engine:
    """A running Go engine that is controlled over GTP, the Go Text Protocol."""

    def __init__(self, command: str) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            shlex.split(command), stdin=pipe, stdout=pipe, encoding="utf-8", errors="replace"
        )

    def ask(self, command: str) -> str:
        """Send a GTP command, and return the engine's answer. Raise `ValueError` if the engine refuses the command.

        An answer begins with "=" for success or "?" for failure, and ends with an empty line.
        """
        print(command, file=self.process.stdin, flush=True)
        answer = ""
        for line in self.process.stdout or ():
            if answer and not line.strip():
                if not answer.startswith("="):
                    raise ValueError(f'the engine refused "{command}": {answer}')
                return answer[1:].strip()
            answer += line.strip()
        raise SystemExit(f"the engine exited with status {self.process.wait()}")  # Arena restarts the bot.


engines: list[Engine] = []  # This holds one engine. It starts in the first turn, when the params become known.


def choose(turn: Turn) -> object:
    """Tell the engine the latest moves, and return the move that it chooses."""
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
    """Return whether the seat would lose if both sides passed from now on.

    Any stone that the opponent played instead would only increase the opponent's lead.
    """
    state = state.clone()
    while not state.is_terminal():
        state.apply_action(passing)
    return bool(state.returns()[seat] < 0)


if __name__ == "__main__":
    play(choose)
