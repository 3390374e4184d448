"""A bot that runs a chess engine over UCI, to play openspiel:chess. It needs `--allow BOT=processes`.

The param `engine` is the engine's command, and `go` is the limit on each search. Any other param sets one of the
engine's own options, with an underscore for each space in its name.

An engine ignores a setting that it does not understand, and then plays at full strength. So every param is checked
against the options that the engine announces.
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
    """An option that the engine announces in reply to `uci`."""

    name: str
    kind: str
    details: str  # Such as " default 20 min 0 max 20".

    def command(self, value: object) -> str:
        """Return the UCI command that sets this option. Raise `ValueError` if the engine does not offer the value."""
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
    """Convert an option's name to a param's name, such as "Skill Level" to "skill_level"."""
    return "_".join(name.lower().split())


def option_commands(params: Mapping[str, Any], announced: list[str]) -> list[str]:
    """Return the UCI commands that set these params as options. Raise `ValueError` if one would have no effect."""
    offered = {key_of(found[1]): Option(*found.groups()) for found in map(OPTION.match, announced) if found}
    wanted = {key_of(key): value for key, value in params.items()}
    if "uci_elo" in wanted and "uci_limitstrength" in offered:  # uci_elo needs uci_limitstrength.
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
    """A running chess engine that is controlled over UCI, the Universal Chess Interface."""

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
        """Send a command, and return the engine's lines up to and including the one that begins with `last_word`."""
        self.say(question)
        return self.read(last_word)

    def read(self, last_word: str) -> list[str]:
        """Return the engine's lines up to and including the one that begins with `last_word`."""
        lines = []
        for words in map(str.split, self.process.stdout or ()):  # UCI allows any white space between words.
            lines.append(" ".join(words))
            if words[:1] == [last_word]:
                return lines
        raise SystemExit(f"the engine exited with status {self.process.wait()}")  # Arena restarts the bot.

    def search(self, seconds: float) -> str:
        """Return the engine's best move. Stop the search after `seconds`, since some engines ignore some limits."""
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


engines: list[Engine] = []  # This holds one engine. It starts in the first turn, when the params become known.


def choose(turn: Turn) -> object:
    """Send the engine the game's moves so far, and return the move that it chooses."""
    # Leave the last tenth of the time for the engine to answer `stop`. Leave at least 0.1 s, or half of a shorter turn.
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
    """Convert an OpenSpiel action to UCI notation, such as e2e4 or a7a8q."""
    return str(pyspiel.chess.action_to_move(action, state.board()).to_lan())


if __name__ == "__main__":
    play(choose, view=False)
