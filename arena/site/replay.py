"""Turning a recorded game into frames for the replay viewer.

A frame holds the scene and the narration after one step. Frames show what happened, and never reveal the deal itself.
The *open view* is what a spectator sees, and a *seat's view* hides what that seat could not see.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from arena.games import Ruleset
from arena.games.game import ranks_of
from arena.games.outside.base import bot_kind
from arena.games.registry import is_referee_file
from arena.games.replay_scene import Narrator, Scene, distinct_names, scenes_for
from arena.games.ruleset import RulesetSpec
from arena.games.sides import side_scores
from arena.games.stepper import ReplayError, replay_steps
from arena.league.bots import Version
from arena.league.games import StoredGame
from arena.records import Fault, Sides
from arena.reports.standings import seat_name
from arena.shipped import plays_at_random
from arena.site.wording import Isolator

Frame = dict[str, Any]

_FIRST_STEPS_KEPT, _LAST_STEPS_KEPT = 1200, 300  # The middle of a game with more steps than these is left out.
_MAX_REPLAY_BYTES = 250_000
_MAX_SEAT_VIEWS_BYTES = 150_000  # This limit is for all seats together. A larger replay shows only the open view.


class NoReplayError(Exception):
    """The error for a game that cannot be replayed. Its message is shown to the public, so it must name no file."""


class Placing(NamedTuple):
    """The result of one side in a game: its rank, bot, seats, score and faults."""

    rank: int
    bot: Version
    seats: tuple[int, ...]
    score: float
    faults: list[Fault]


def placings(stored: StoredGame, sides: Sides) -> list[Placing]:
    """Return the result of each side in a game, the best first.

    Ranks here count sides, so the second of two teams has rank 2. A stored record counts seats, and gives it rank 3.
    """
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


def _distinct_bot_names_by_seat(stored: StoredGame) -> list[str]:
    return distinct_names(bot.name for bot in stored.bots)


def _describe_game_result(stored: StoredGame, sides: Sides) -> str:
    results = placings(stored, sides)
    if len(results) == 1:
        return f"{results[0].bot.name} " + (
            "has had a fault." if stored.faults else f"scores {results[0].score:z,.10g}."
        )
    names = _distinct_bot_names_by_seat(stored)
    first = [
        f"{' with '.join(dict.fromkeys(stored.bots[seat].name for seat in one.seats))} (seats {seat_name(one.seats)})"
        if one.seats[1:]
        else names[one.seats[0]]
        for one in results
        if one.rank == 1
    ]
    outcome = f"{' and '.join(first)} {'share first place' if first[1:] else 'wins'}."
    if len(first) == len(results):
        outcome = "It is a draw."
    return f"{outcome} A fault ranks last." if stored.faults else outcome


def outcome_of(stored: StoredGame, sides: Sides) -> dict[str, Any]:
    """Return the ranks, scores, faults and closing sentence with which a page's script shows how a game ended."""
    isolate = Isolator(bot.name for bot in stored.bots)
    ranks = {seat: one.rank for one in placings(stored, sides) for seat in one.seats}
    return {
        "ranks": [ranks[seat] for seat in sorted(ranks)],
        "scores": stored.scores,
        "verdict": isolate(f"The game is over. {_describe_game_result(stored, sides)}"),
        "faulted": [fault.seat for fault in stored.faults],
    }


def game_page_values(stored: StoredGame, rules: RulesetSpec) -> dict[str, Any]:
    """Return the values that the template game.html needs for any game, including its replay or why it has none."""
    try:
        replay, obstacle = None if is_referee_file(rules.game) else replay_of(stored, rules), None
    except NoReplayError as error:
        replay, obstacle = None, str(error)
    at_random = sorted({bot.name for bot in stored.bots if plays_at_random(bot.name, rules.game)})
    return {"game": stored, "sides": rules.sides, "replay": replay, "obstacle": obstacle, "at_random": at_random}


def replay_of(stored: StoredGame, rules: RulesetSpec) -> dict[str, Any]:
    """Replay a stored game, and return the data for the replay viewer. Raise `NoReplayError` if that fails."""
    try:
        ruleset = rules.load()
        if ruleset.game.version != stored.rules_version:
            raise NoReplayError(
                f"It was played under version {stored.rules_version} of the rules, and they are now at version"
                f" {ruleset.game.version}."
            )
        scene, frames = _draw_with_best_scene(stored, ruleset)
    except NoReplayError:
        raise
    except ReplayError:
        raise NoReplayError("Its moves do not fit the rules as they are now.") from None
    except Exception as error:  # The game's code may be missing or broken. The rest of the site must still work.
        raise NoReplayError(f"The game's code is missing or fails ({type(error).__name__}).") from None
    kept, seats = _trim_frames_to_size_limit(frames), None
    if scene.has_secrets and ruleset.players > 1 and len(kept) == len(frames):
        with suppress(Exception):  # The open view works even if the seats' views fail.
            seats = _build_seat_views(stored, ruleset, frames)
    isolate = Isolator(bot.name for bot in stored.bots)
    for frame in [*kept, *(one for view in (seats["views"] if seats else ()) for one in view.values())]:
        if "say" in frame:
            frame["say"] = [isolate(one) if isinstance(one, str) else one for one in frame["say"]]
    return {
        "kind": scene.kind,
        "names": [isolate(name) for name in _distinct_bot_names_by_seat(stored)],
        **outcome_of(stored, ruleset.sides),
        "clash": scene.clash,
        **scene.constants(),
        "frames": kept,
        "seats": seats,
    }


def _build_seat_views(stored: StoredGame, ruleset: Ruleset, frames: Sequence[Frame]) -> dict[str, Any] | None:
    """Return each seat's view of the open `frames`, or None if the views are too large or hide nothing.

    A view has an entry for each frame that it changes, by the frame's index. The entry's `scene` holds what changed
    since the seat's previous scene. In its `say`, a number stands for that sentence of the open frame.
    """
    kind, seats = scenes_for(ruleset.game, for_a_seat=True)[0], range(ruleset.players)
    game = ruleset.start(stored.deal, seats)
    views: list[dict[int, Frame]] = [{} for _ in seats]
    scenes: list[dict[str, Any]] = [{} for _ in seats]
    size, hides = 0, kind.script_hides_hands
    stepping = _replay_into_frames(
        stored, ruleset, [kind(game, seat) for seat in seats], draws=not kind.script_hides_hands
    )
    for place, (frame, own_frames) in enumerate(zip(frames, stepping, strict=True)):
        for seat, own in enumerate(own_frames):
            entry: Frame = {}
            if own["say"] != frame["say"]:
                entry["say"] = [frame["say"].index(one) if one in frame["say"] else one for one in own["say"]]
            if changes := _changed_scene_entries(scenes[seat], own["scene"]):
                entry["scene"], scenes[seat] = changes, own["scene"]
            if entry:
                views[seat][place] = entry
                size += len(str(entry))
            hides = hides or own["scene"] != frame["scene"]
        if size > _MAX_SEAT_VIEWS_BYTES:
            return None
    return {"kind": None if kind.script_hides_hands else kind.kind, "views": views} if hides else None


def _trim_frames_to_size_limit(frames: list[Frame]) -> list[Frame]:
    """Compress the frames, and drop as much of the middle of the game as is needed to fit the size limit.

    The frame of a fault is always kept, because pages link to it.
    """
    faults, kept = {frame["step"]: frame for frame in frames if frame.pop("has_fault")}, frames
    while True:
        by_step = faults | {frame["step"]: frame for frame in kept}
        packed = _delta_encode_scenes([by_step[step] for step in sorted(by_step)])
        if len(json.dumps(packed, separators=(",", ":"))) <= _MAX_REPLAY_BYTES or len(kept) <= 4:
            return packed
        kept = kept[: len(kept) * 3 // 5] + kept[-(len(kept) // 5) :]


def _draw_with_best_scene(stored: StoredGame, ruleset: Ruleset) -> tuple[Scene, list[Frame]]:
    """Draw a game's frames with the best kind of scene that does not fail. Return that scene and the frames."""

    def with_scene(kind: type[Scene]) -> tuple[Scene, list[Frame]]:
        scene = kind(ruleset.start(stored.deal, [None]))
        return scene, [frame for (frame,) in _replay_into_frames(stored, ruleset, [scene])]

    *better, plainest = scenes_for(ruleset.game)
    for kind in better:
        with suppress(Exception):  # Fall back to a plainer scene. `arena check-game` reports the error.
            return with_scene(kind)
    return with_scene(plainest)


def _replay_into_frames(
    stored: StoredGame, ruleset: Ruleset, scenes: Sequence[Scene], draws: bool = True
) -> Iterator[list[Frame]]:
    """Replay a game, and yield a frame for each scene at the start and after each step. The scenes share one game."""
    count_steps = cache(lambda: sum(1 for _ in replay_steps(ruleset.start(stored.deal), stored.moves)))
    game, names = scenes[0].game, _distinct_bot_names_by_seat(stored)
    narrators = [Narrator(game, names, scene.seat) for scene in scenes]
    turn = 0
    acted: list[int] = []
    # Asking for a step applies the step before it.
    for number, step in enumerate(chain(replay_steps(game, stored.moves), [()])):
        failed = [
            f"{names[fault.seat]} has a fault ({fault.kind})."
            + " Arena plays out its seat." * (bot_kind(ruleset.game) != "kaggle")
            for fault in stored.faults
            if turn - len(acted) < max(fault.turn, 1) <= turn
        ]
        opening = ["Random opening:"] * (bool(acted) and turn - len(acted) < stored.openings)
        frames = []
        for scene, narrator in zip(scenes, narrators, strict=True):
            events = game.events(scene.seat)
            if draws:
                scene.hear(events)
            if failed or number <= _FIRST_STEPS_KEPT or number > count_steps() - _LAST_STEPS_KEPT:
                say, drawn = opening + failed + narrator.tell(events), scene.draw() if draws else {}
                frame = {"step": number, "turn": turn, "acted": acted, "say": say, "scene": drawn}
                frames.append(frame | {"has_fault": bool(failed)})
            narrator.note_choices(step)
        if frames:
            yield frames
        acted = [seat for seat, _ in step]
        turn += len(step)


def _changed_scene_entries(before: dict[str, Any], scene: dict[str, Any]) -> dict[str, Any]:
    """Return the entries of a scene that differ from the scene before."""
    return {key: value for key, value in scene.items() if key not in before or before[key] != value}


def _delta_encode_scenes(frames: list[Frame]) -> list[Frame]:
    """Return the frames with each scene reduced to what changed since the previous frame."""
    scenes: list[dict[str, Any]] = [{}, *(frame["scene"] for frame in frames)]
    return [
        frame | {"scene": _changed_scene_entries(before, frame["scene"])}
        for before, frame in zip(scenes, frames, strict=False)
    ]
