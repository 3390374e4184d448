"""A recorded game as frames for the replay viewer. They hold what happened, and never the deal itself."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from arena.games import Ruleset
from arena.games.game import ranks_of
from arena.games.outside.base import bot_kind
from arena.games.registry import BUILT_IN
from arena.games.replay_scene import Scene, scenes_for
from arena.games.ruleset import RulesetSpec
from arena.games.sides import side_scores
from arena.games.stepper import ReplayError, replay_steps
from arena.league.bots import Version
from arena.league.games import StoredGame
from arena.records import Fault, Sides
from arena.reports.standings import seat_name
from arena.site.wording import Isolator
from arena.text import escape_controls

Frame = dict[str, Any]

_OPENING, _ENDING = 1200, 300  # Steps. The middle of a longer game is left out.
_MOST_BYTES = 250_000
_MOST_SENTENCES, _LONGEST_SENTENCE = 24, 600  # For one step.


class NoReplayError(Exception):
    """The message is for the public, so it names no file."""


class Placing(NamedTuple):
    """One side's result."""

    rank: int
    bot: Version
    seats: tuple[int, ...]
    score: float
    faults: list[Fault]


def placings(stored: StoredGame, sides: Sides) -> list[Placing]:
    """The best first. A record counts seats, so that the second of two teams has rank 3. Here it has rank 2."""
    ranks = ranks_of([-stored.ranks[side[0]] for side in sides])
    found = [
        Placing(
            rank,
            stored.bots[side[0]],
            side,
            int(score) if float(score).is_integer() else score,
            [fault for fault in stored.faults if fault.seat in side],
        )
        for side, rank, score in zip(sides, ranks, side_scores(stored.scores, sides), strict=True)
    ]
    return sorted(found, key=lambda one: one.rank)


def _seat_names(stored: StoredGame) -> list[str]:
    names = [escape_controls(bot.name) for bot in stored.bots]
    return [name if names.count(name) == 1 else f"{name} (seat {seat})" for seat, name in enumerate(names)]


def _verdict(stored: StoredGame, sides: Sides) -> str:
    results = placings(stored, sides)
    if len(results) == 1:
        return f"{results[0].bot.name} " + (
            "has had a fault." if stored.faults else f"scores {results[0].score:z,.10g}."
        )
    names = _seat_names(stored)
    first = [
        f"{one.bot.name} (seats {seat_name(one.seats)})" if one.seats[1:] else names[one.seats[0]]
        for one in results
        if one.rank == 1
    ]
    outcome = f"{' and '.join(first)} {'share first place' if first[1:] else 'wins'}."
    if len(first) == len(results):
        outcome = "It is a draw."
    return f"{outcome} A fault ranks last." if stored.faults else outcome


def replay_of(stored: StoredGame, rules: RulesetSpec) -> dict[str, Any]:
    try:
        ruleset = rules.load()
        if ruleset.game.version != stored.rules_version:
            raise NoReplayError(
                f"It was played under version {stored.rules_version} of the rules, and they are now at version"
                f" {ruleset.game.version}."
            )
        scene, frames = _drawn(stored, ruleset)
    except NoReplayError:
        raise
    except ReplayError:
        raise NoReplayError("Its moves do not fit the rules as they are now.") from None
    except Exception as error:  # Another author's game may be gone or broken. That must not cost the whole site.
        raise NoReplayError(f"The game's code is missing or fails ({type(error).__name__}).") from None
    isolate = Isolator(bot.name for bot in stored.bots)
    ranks = {seat: one.rank for one in placings(stored, ruleset.sides) for seat in one.seats}
    for frame in frames:
        frame["say"] = [isolate(sentence) for sentence in frame["say"]]
    return {
        "kind": scene.kind,
        "names": [isolate(name) for name in _seat_names(stored)],
        "ranks": [ranks[seat] for seat in sorted(ranks)],
        "verdict": isolate(f"The game is over. {_verdict(stored, ruleset.sides)}"),
        "faulted": [fault.seat for fault in stored.faults],
        "clash": scene.clash,
        **scene.constants(),
        "frames": _within_bounds(frames),
    }


def _within_bounds(frames: list[Frame]) -> list[Frame]:
    """Packed, with as much of the middle left out as need be. The step of a fault stays, since pages link to it."""
    faults, kept = {frame["step"]: frame for frame in frames if frame.pop("has_fault")}, frames
    while True:
        by_step = faults | {frame["step"]: frame for frame in kept}
        packed = _packed([by_step[step] for step in sorted(by_step)])
        if len(json.dumps(packed, separators=(",", ":"))) <= _MOST_BYTES or len(kept) <= 4:
            return packed
        kept = kept[: len(kept) * 3 // 5] + kept[-(len(kept) // 5) :]


def _drawn(stored: StoredGame, ruleset: Ruleset) -> tuple[Scene, list[Frame]]:
    def with_scene(kind: type[Scene]) -> tuple[Scene, list[Frame]]:
        scene = kind(ruleset.start(stored.deal, [None]))
        return scene, list(_frames(stored, ruleset, scene))

    *better, plainest = scenes_for(ruleset.game)
    for kind in better:
        with suppress(Exception):  # `arena check-game` says what is wrong with it.
            return with_scene(kind)
    return with_scene(plainest)


def _frames(stored: StoredGame, ruleset: Ruleset, scene: Scene) -> Iterator[Frame]:
    """The first position, and that after each step."""
    steps = sum(1 for _ in replay_steps(ruleset.start(stored.deal), stored.moves))
    game, names = scene.game, _seat_names(stored)
    moves = replay_steps(game, stored.moves)
    turn = 0
    acted: list[int] = []
    said: list[str] = []
    for number in range(steps + 1):
        step = next(moves, ())  # Which applies the step before it.
        events = game.events(None)
        scene.hear(events)
        failed = [
            f"{names[fault.seat]} has a fault ({fault.kind})."
            + " Arena plays out its seat." * (bot_kind(ruleset.game) != "kaggle")
            for fault in stored.faults
            if turn - len(acted) < max(fault.turn, 1) <= turn
        ]
        if failed or number <= _OPENING or number > steps - _ENDING:
            told = [game.narrate(event, names) for event in events[:_MOST_SENTENCES]] or said
            opening = ["Random opening:"] * (bool(acted) and turn - len(acted) < stored.openings)
            sentences = [sentence[:_LONGEST_SENTENCE] for sentence in opening + failed + told]
            frame = {"step": number, "turn": turn, "acted": acted, "say": sentences, "scene": scene.draw()}
            yield frame | {"has_fault": bool(failed)}
        acted = [seat for seat, _ in step]
        turn += len(step)
        if ruleset.game.name not in BUILT_IN:  # Another game need not announce its moves.
            said = [f"{names[seat]}: {game.describe(seat, action)}" for seat, action in step]


def _packed(frames: list[Frame]) -> list[Frame]:
    packed = []
    before: dict[str, Any] = {}
    for frame in frames:
        changed = {key: value for key, value in frame["scene"].items() if key not in before or before[key] != value}
        packed.append(frame | {"scene": changed})
        before = frame["scene"]
    return packed
