"""Seats a chess engine that speaks UCI in openspiel:chess. It needs `--allow BOT=processes`.

Its params are `engine`, the command; `go`, the limit on each search; and any of the engine's own options, with an
underscore for each space in its name. An engine ignores a setting that it does not understand, and then plays at full
strength. So every param is checked against what the engine announces.
"""

import re
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import pyspiel

from arena_protocol import Turn, play

OPTION = re.compile(r"option name (.+?) type (check|spin|combo|button|string)\b(.*)")
LIMIT = re.compile(r"((nodes|depth|movetime|mate|[wb]time|movestogo) [1-9]\d* |[wb]inc \d+ |infinite )+")


class Option(NamedTuple):
    name: str
    kind: str
    details: str  # Such as " default 20 min 0 max 20".

    def command(self, value: object) -> str:
        """Return the line that sets this option. Raise `ValueError` for a value that the engine does not offer."""
        text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
        if self.kind == "spin":
            bounds = dict(re.findall(r"(min|max) (-?\d+)", self.details))
            low, high = bounds.get("min", "-inf"), bounds.get("max", "inf")
            if not (re.fullmatch(r"-?\d+", text) and float(low) <= int(text) <= float(high)):
                raise ValueError(f'"{self.name}" takes a whole number from {low} to {high}, not {value!r}')
        elif self.kind != "string":
            choices = {choice.lower(): choice for choice in self.details.split(" var ")[1:]}
            if self.kind != "combo":
                choices = {"true": "true", "false": "false", "1": "true", "0": "false"}
            if text.lower() not in choices:
                offered = " or ".join(dict.fromkeys(choices.values()))
                raise ValueError(f'"{self.name}" takes {offered}, not {value!r}')
            text = choices[text.lower()]
        if self.kind == "button":
            return f"setoption name {self.name}" if text == "true" else ""
        return f"setoption name {self.name} value {text}"


def key_of(name: str) -> str:
    return "_".join(name.lower().split())


def option_commands(params: Mapping[str, Any], announced: list[str]) -> list[str]:
    """Return the lines that set these options. Raise `ValueError` for an option that would have no effect."""
    offered = {key_of(found[1]): Option(*found.groups()) for found in map(OPTION.match, announced) if found}
    wanted = {key_of(key): value for key, value in params.items()}
    if "uci_elo" in wanted and "uci_limitstrength" in offered:  # The first counts only while the second is on.
        wanted = {"uci_limitstrength": True} | wanted
    if unknown := [key for key in wanted if key not in offered]:
        raise ValueError(f'the engine has no option "{unknown[0]}". It has: {", ".join(offered) or "none"}')
    commands = {key: offered[key].command(value) for key, value in wanted.items()}
    if "uci_elo" in commands and commands.get("uci_limitstrength", "").endswith("false"):
        raise ValueError("uci_elo has no effect while uci_limitstrength is false. Leave one of them out")
    if "skill_level" in commands and commands.get("uci_limitstrength", "").endswith("true"):
        raise ValueError("skill_level has no effect beside uci_elo or uci_limitstrength. Give only one strength")
    return [command for command in commands.values() if command]


class Engine:
    def __init__(self, params: Mapping[str, Any]) -> None:
        options = dict(params)
        command = shlex.split(options.pop("engine", "stockfish"))
        self.limit = " ".join(str(options.pop("go", "movetime 20")).split())
        if not LIMIT.fullmatch(f"{self.limit} "):
            raise ValueError(f'go takes limits such as "nodes 5000", "depth 8" or "movetime 20", not "{self.limit}"')
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8", errors="replace")
        try:
            for line in option_commands(options, self.ask("uci", "uciok")):
                self.say(line)
        except ValueError:
            with self.process:  # The next game would otherwise start one more engine.
                self.process.kill()
            raise

    def say(self, line: str) -> None:
        print(line, file=self.process.stdin, flush=True)

    def ask(self, question: str, last_word: str) -> list[str]:
        """Send a line, and return the engine's lines up to the one that begins with this word."""
        self.say(question)
        return self.read(last_word)

    def read(self, last_word: str) -> list[str]:
        lines = []
        for words in map(str.split, self.process.stdout or ()):  # UCI allows any white space between words.
            lines.append(" ".join(words))
            if words[:1] == [last_word]:
                return lines
        raise SystemExit(f"the engine has gone, with status {self.process.wait()}")  # Arena starts the bot afresh.

    def search(self, seconds: float) -> str:
        """Return the engine's move. Stop its search after this long, since some engines ignore some limits."""
        self.say(f"go {self.limit}")
        timer = threading.Timer(seconds, self.stop)
        timer.start()
        try:
            return self.read("bestmove")[-1].removeprefix("bestmove ").split()[0]
        finally:
            timer.cancel()
            timer.join()  # A late `stop` must not reach the next search.

    def stop(self) -> None:
        print(f'Time was nearly up before "go {self.limit}" ended, so the search was stopped.', file=sys.stderr)
        self.say("stop")


engines: list[Engine] = []  # One, from the first turn on: only a turn brings the params.


def choose(turn: Turn) -> object:
    # The engine has the last tenth of the time to answer `stop`. It gets at least 0.1 s, or half of a shorter turn.
    deadline = time.monotonic() + turn.time - max(turn.time / 10, min(turn.time / 2, 0.1))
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
    legal = {in_uci(action, state): action for action in turn.legal}
    engine.say(f"position startpos moves {' '.join(moves)}" if moves else "position startpos")
    best = engine.search(deadline - time.monotonic())
    return legal.get(best, best)


def in_uci(action: int, state: Any) -> str:
    """Write a move as UCI does, such as e2e4 or a7a8q."""
    return str(pyspiel.chess.action_to_move(action, state.board()).to_lan())


if __name__ == "__main__":
    play(choose, view=False)
