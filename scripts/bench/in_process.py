"""Speed measurements of the interfaces that play games in the caller's own process."""

import os
import time
from collections.abc import Callable
from itertools import count
from random import Random
from typing import Any

import numpy as np

from arena.games import Ruleset
from arena.practice import play_games
from arena_protocol import Turn

_MEASUREMENT_SECONDS = 3


def _measure_decisions_per_second(play: Callable[[], int]) -> float:
    """Call `play` repeatedly for a few seconds, and return the number of decisions per second that it reports."""
    decisions, began = 0, time.perf_counter()
    while (spent := time.perf_counter() - began) < _MEASUREMENT_SECONDS:
        decisions += play()
    return decisions / spent


def bare_loop() -> float:
    """Measure the decisions per second of the game's rules alone, including set-up and the random choices."""
    ruleset, random = Ruleset(), Random(0).random

    def play() -> int:
        game, decisions = ruleset.start(os.urandom(16)), 0
        acting, legal, apply = game.acting, game.legal, game.apply
        while seats := acting():
            seat = seats[0]
            choices = legal(seat)
            apply(seat, choices[int(random() * len(choices))])
            decisions += 1
        return decisions

    return _measure_decisions_per_second(play)


def environment_steps(environment: Any) -> float:
    """Measure the steps per second of a PettingZoo environment, with an observation and a random action at each."""
    rng = Random(0)

    def play() -> int:
        environment.reset(seed=rng.getrandbits(31))
        steps = 0
        for _ in environment.agent_iter():
            seen, _, is_over, _, _ = environment.last()
            environment.step(None if is_over else rng.choice(np.flatnonzero(seen["action_mask"]).tolist()))
            steps += not is_over
        return steps

    return _measure_decisions_per_second(play)


def practice_decisions() -> float:
    """Measure the decisions per second of `play_games`, with random bots that do not read their view."""

    def choose(turn: Turn) -> Any:
        return turn.rng.choice(turn.legal)

    def choose_and_count(turn: Turn) -> Any:
        next(counter)
        return choose(turn)

    counter, deals = count(), 100
    play_games([choose_and_count] * 4, deals)
    decisions = next(counter)
    return _measure_decisions_per_second(lambda: decisions if play_games([choose] * 4, deals) else 0)
