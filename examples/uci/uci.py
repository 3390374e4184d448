"""Seats a chess engine that speaks UCI in openspiel:chess. It needs `--allow BOT=processes`.

Its params are `engine`, the command; `go`, the limit on each search; and any of the engine's own options, with an
underscore for each space in its name.
"""

import shlex
import subprocess
from collections.abc import Mapping
from typing import Any

import pyspiel

from arena_protocol import Turn, play


class Engine:
    def __init__(self, params: Mapping[str, Any]) -> None:
        options = dict(params)
        command = shlex.split(options.pop("engine", "stockfish"))
        self.limit = options.pop("go", "movetime 20")
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        offered = [line.split(" type ")[0].removeprefix("option name ") for line in self.ask("uci", "uciok")]
        names = {name.lower().replace(" ", "_"): name for name in offered}
        for key, value in options.items():
            if key.lower() not in names:  # An engine would pass over it in silence, and play at full strength.
                raise ValueError(f'{command[0]} has no option "{key}"')
            self.say(
                f"setoption name {names[key.lower()]} value {str(value).lower() if type(value) is bool else value}"
            )

    def say(self, line: str) -> None:
        print(line, file=self.process.stdin, flush=True)

    def ask(self, question: str, last_word: str) -> list[str]:
        """The engine's lines, up to the one that begins with this word."""
        self.say(question)
        lines = []
        for line in self.process.stdout or ():
            lines.append(line.strip())
            if line.startswith(last_word):
                return lines
        raise SystemExit(f"the engine has gone, with status {self.process.wait()}")  # Arena starts the bot afresh.


engines: list[Engine] = []  # One, from the first turn on: only a turn brings the params.


def choose(turn: Turn) -> object:
    if turn.game != "openspiel:chess" or turn.options["chess960"]:
        raise ValueError("this bot plays only plain chess: give --game openspiel:chess")
    if not engines:
        engines.append(Engine(turn.params))
    engine = engines[0]
    if not turn.memory:
        turn.memory.update(state=pyspiel.load_game("chess").new_initial_state(), moves=[])
        engine.say("ucinewgame")
        engine.ask("isready", "readyok")
    state, moves = turn.memory["state"], turn.memory["moves"]
    for event in turn.events:  # The moves of both sides, and those of a random opening.
        moves.append(in_uci(event["action"], state))
        state.apply_action(event["action"])
    engine.say(f"position startpos moves {' '.join(moves)}" if moves else "position startpos")
    best = engine.ask(f"go {engine.limit}", "bestmove")[-1].split()[1]
    return {in_uci(action, state): action for action in turn.legal}.get(best, best)


def in_uci(action: int, state: Any) -> str:
    """Such as e2e4, or a7a8q."""
    return str(pyspiel.chess.action_to_move(action, state.board()).to_lan())


if __name__ == "__main__":
    play(choose, view=False)
