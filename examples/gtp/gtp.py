"""Seats a Go engine that speaks GTP in openspiel:go. It needs `--allow BOT=processes`.

Its param `engine` is the command. OpenSpiel counts every stone on the board as alive, so the engine must be told to
capture dead stones before it passes.
"""

import shlex
import subprocess

from arena_protocol import Turn, play

GNU_GO = "gnugo --mode gtp --chinese-rules --capture-all-dead --positional-superko"


class Engine:
    def __init__(self, command: str) -> None:
        self.process = subprocess.Popen(shlex.split(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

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
    engine, events = engines[0], turn.events
    if not turn.memory:
        for command in (f"boardsize {turn.options['board_size']}", f"komi {turn.options['komi']}", "clear_board"):
            engine.ask(command)
    elif turn.memory["on its board"]:
        events = events[1:]  # Its own last move.
    for event in events:
        engine.ask(f"play {event['name']}")  # Such as "B d4" or "W PASS".

    color = "BW"[turn.seat]
    point = engine.ask(f"genmove {color}").lower()
    turn.memory["on its board"] = point != "resign"  # Nobody can resign here, so it passes.
    legal = {name.split()[1].lower(): action for name, action in zip(turn.view["names"], turn.legal, strict=True)}
    return legal.get("pass" if point == "resign" else point, point)


if __name__ == "__main__":
    play(choose)
