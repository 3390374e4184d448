"""Tries its actions in states that agree with what it has seen, and plays each of them out."""

from random import Random

from arena.games import Game, Ruleset
from arena_protocol import Turn, play

STEPS = 1000


def choose(turn: Turn) -> object:
    events = turn.memory.setdefault("events", [])
    events += turn.events
    if len(turn.legal) == 1:
        return turn.legal[0]
    rules = Ruleset(turn.game, turn.players, turn.options)
    try:
        sample = rules.game.sampler(turn.players, rules.options, turn.seat, turn.view, events)
    except NotImplementedError:
        return turn.rng.choice(turn.legal)
    first = sample(turn.rng).fallback(turn.seat, turn.rng)
    totals = dict.fromkeys([first, *turn.rng.sample(turn.legal, 2)], 0.0)
    steps = samples = 0
    while steps < STEPS:
        state = sample(turn.rng)
        samples += 1
        for action in totals:
            game = state.copy()
            game.apply(turn.seat, action)
            steps += 10 + play_out(game, turn.rng)
            if game.acting():
                return first
            totals[action] -= game.ranks()[turn.seat]
    return max(totals, key=totals.__getitem__)


def play_out(game: Game, rng: Random) -> int:
    steps = 0
    while (acting := game.acting()) and steps < STEPS:
        for seat, action in [(seat, game.fallback(seat, rng)) for seat in acting]:
            game.apply(seat, action)
            steps += 1
    return steps


if __name__ == "__main__":
    play(choose, games=64)
