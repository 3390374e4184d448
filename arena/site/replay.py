"""A recorded game as frames for the replay viewer. They hold what happened, and never the deal itself."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from arena.games import Ruleset
from arena.games.registry import BUILT_IN
from arena.games.replay_scene import Scene, scenes_for
from arena.games.ruleset import RulesetSpec
from arena.games.stepper import ReplayError, replay_steps
from arena.league.games import StoredGame
from arena.text import escape_controls

Frame = dict[str, Any]

_OPENING, _ENDING = 1200, 300  # Steps. The middle of a longer game is left out.
_MOST_BYTES = 250_000
_MOST_SENTENCES, _LONGEST_SENTENCE = 24, 600  # For one step.


class NoReplayError(Exception):
    """The message is for the public, so it names no file."""


def seat_names(stored: StoredGame) -> list[str]:
    names = [escape_controls(bot.name) for bot in stored.bots]
    return [name if names.count(name) == 1 else f"{name} (seat {seat})" for seat, name in enumerate(names)]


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
    while len(json.dumps(packed := _packed(frames), separators=(",", ":"))) > _MOST_BYTES and len(frames) > 4:
        frames = frames[: len(frames) * 3 // 5] + frames[-(len(frames) // 5) :]
    return {
        "game": stored.id,
        "kind": scene.kind,
        "names": seat_names(stored),
        "ranks": stored.ranks,
        "clash": scene.clash,
        **scene.constants(),
        "frames": packed,
    }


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
    game, names = scene.game, seat_names(stored)
    moves = replay_steps(game, stored.moves)
    turn = 0
    acted: list[int] = []
    said: list[str] = []
    for number in range(steps + 1):
        step = next(moves, ())  # Which applies the step before it.
        events = game.events(None)
        scene.hear(events)
        if number <= _OPENING or number > steps - _ENDING:
            failed = [
                f"{names[fault.seat]} has a fault ({fault.kind}). Arena plays out its seat."
                for fault in stored.faults
                if turn - len(acted) < max(fault.turn, 1) <= turn
            ]
            told = [game.narrate(event, names) for event in events[:_MOST_SENTENCES]] or said
            opening = ["Random opening:"] * (bool(acted) and turn - len(acted) < stored.openings)
            sentences = [escape_controls(sentence[:_LONGEST_SENTENCE]) for sentence in opening + failed + told]
            yield {"step": number, "turn": turn, "acted": acted, "say": sentences, "scene": scene.draw()}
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
