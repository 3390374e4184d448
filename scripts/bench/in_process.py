"""Rates of the interfaces that play games in the caller's own process."""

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

_SECONDS = 3


def _rate(play: Callable[[], int]) -> float:
    """Call `play` again and again, and return its decisions a second."""
    decisions, began = 0, time.perf_counter()
    while (spent := time.perf_counter() - began) < _SECONDS:
        decisions += play()
    return decisions / spent


def bare_loop() -> float:
    """Return the decisions a second of the rules core alone, with each game's set-up and the random choice."""
    ruleset, chance = Ruleset(), Random(0).random

    def play() -> int:
        game, decisions = ruleset.start(os.urandom(16)), 0
        acting, legal, apply = game.acting, game.legal, game.apply
        while seats := acting():
            seat = seats[0]
            choices = legal(seat)
            apply(seat, choices[int(chance() * len(choices))])
            decisions += 1
        return decisions

    return _rate(play)


def environment_steps(environment: Any) -> float:
    """Return the steps a second of a PettingZoo environment, with an observation for each and a random legal action."""
    rng = Random(0)

    def play() -> int:
        environment.reset(seed=rng.getrandbits(31))
        steps = 0
        for _ in environment.agent_iter():
            seen, _, is_over, _, _ = environment.last()
            environment.step(None if is_over else rng.choice(np.flatnonzero(seen["action_mask"]).tolist()))
            steps += not is_over
        return steps

    return _rate(play)


def practice_decisions() -> float:
    """Return the decisions a second of `play_games`, with random bots that read no view."""

    def choose(turn: Turn) -> Any:
        return turn.rng.choice(turn.legal)

    def choose_and_count(turn: Turn) -> Any:
        next(counter)
        return choose(turn)

    counter, deals = count(), 100
    play_games([choose_and_count] * 4, deals)
    decisions = next(counter)
    return _rate(lambda: decisions if play_games([choose] * 4, deals) else 0)
