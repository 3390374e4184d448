"""Print the decisions per second of another harness, with random bots. Run this in that harness's own environment."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from random import randrange

_MEASUREMENT_SECONDS = 10


def kaggle() -> Callable[[], int]:
    """Return a function that plays one game of Kaggle's rock-paper-scissors and returns its number of decisions."""
    from kaggle_environments import make

    def bot(observation: object, configuration: object) -> int:
        return randrange(3)

    # Kaggle's default is 1,000 steps, at which each step takes longer.
    return lambda: 2 * (len(make("rps", configuration={"episodeSteps": 100}).run([bot, bot])) - 1)


def pelita() -> Callable[[], int]:
    """Return a function that plays one game of pelita and returns its number of decisions."""
    from pelita.game import run_game
    from pelita.maze_generator import generate_maze

    Path("team.py").write_text(
        'TEAM_NAME = "random"\ndef move(bot, state):\n    return bot.random.choice(bot.legal_positions)\n'
    )

    def game() -> int:
        state = run_game(["team.py", "team.py"], layout_dict=generate_maze(), print_result=False)
        return int(4 * (state["round"] - 1) + state["turn"] + 1)

    return game


if __name__ == "__main__":
    play = {"kaggle-environments": kaggle, "pelita": pelita}[sys.argv[1]]()
    decisions, began = 0, time.perf_counter()
    while (spent := time.perf_counter() - began) < _MEASUREMENT_SECONDS:
        decisions += play()
    print(decisions / spent)
