"""Play one random game, calling every method of the game and checking what it returns."""

import random
import sys
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from random import Random
from traceback import extract_tb
from typing import Any

from arena.games.default_sampler import as_received
from arena.games.free_form import ValidatorCrashError, decode_action, encode_valid
from arena.games.game import Action, Event, Game, GameContractError
from arena.games.ruleset import Ruleset
from arena.games.scene_parts import SceneParts
from arena.games.sides import final_result
from arena.workbench.game_check.random_play import Step, numbered_deal, random_steps
from arena.workbench.game_check.repeatability import check_repeatable, serialise_position, serialise_result

# This many steps are all checked in full. Later steps are checked less and less often, so that long games stay quick.
_STEPS_ALWAYS_CHECKED_IN_FULL = 12
_COPY_SHARES_STATE_PROBLEM = (
    "playing on a copy changes the original. In `copy`, copy every list, dict and set that a move can change."
)
_COPY_DIVERGES_PROBLEM = (
    "a copy plays differently from its original. In `copy`, copy the whole state, including `self.luck.copy()`."
)
_MALFORMED_ACTION_VALUES: tuple[Any, ...] = (
    None,
    True,
    -1,
    10**15,
    0.5,
    "",
    "nonsense",
    [],
    [None],
    [[]],
    {},
    {"nonsense": None},
)


class Examination:
    """Plays one random game, and checks every method of the game along the way.

    A minor problem is appended to `problems`. A problem that prevents further checks raises `GameContractError`.
    `positions_hash` is a hash of the positions, for comparison with an unexamined game.
    """

    def __init__(self, ruleset: Ruleset, number: int, problems: list[str]) -> None:
        self._ruleset, self._deal_number, self._problems = ruleset, number, problems
        self._rng = random.Random(f"looks {number}")
        self._seats = range(ruleset.players)
        self._catalogue_size = len(ruleset.catalogue)
        self._game = ruleset.start(numbered_deal(number), [*self._seats, None])
        self._events_by_seat: dict[int | None, list[Event]] = {seat: [] for seat in [*self._seats, None]}
        # Each view and event that the game has returned, by id: a description, the object, and a copy of it at the
        # time.
        self._returned_objects: dict[int, tuple[str, Any, Any]] = {}
        self.positions_hash = blake2b()

    def play(self) -> None:
        """Play the game to its end with random actions, running the checks at each step."""
        game = self._game
        shadow = game.copy()
        self._collect_and_check_events()
        for count, step in enumerate(random_steps(game, self._deal_number, self._catalogue_size), 1):
            self.positions_hash.update(serialise_position(game, step))
            if self._ruleset.pure_luck and any(len(game.legal(seat) or ()) != 1 for seat, _ in step):
                self._add_problem("`pure_luck` is true, but a seat has a choice. Return False from it.")
            if self._rng.random() * count < _STEPS_ALWAYS_CHECKED_IN_FULL:
                self._check_position_in_full(step)
                shadow = game.copy()
            for seat, action in as_received(step):
                game.apply(seat, action)
            if not game.acting():
                self._check_finished_game_can_be_shown()
            after = _position_fingerprint(game, step)
            for seat, action in step:
                shadow.apply(seat, action)
            if _position_fingerprint(game, step) != after:
                raise GameContractError(_COPY_SHARES_STATE_PROBLEM)
            if _position_fingerprint(shadow, step) != after:
                check_repeatable(self._ruleset, self._deal_number, None)
                raise GameContractError(_COPY_DIVERGES_PROBLEM)
            self._collect_and_check_events()
        self._check_scores_and_stats()
        self.positions_hash.update(serialise_result(game))
        for what, thing, then in self._returned_objects.values():
            if as_received(thing) != then:
                self._add_problem(f"{what} changes after the game returned it. Put a copy of each list or dict in it.")

    def _add_problem(self, problem: str) -> None:
        self._problems.append(problem)

    def _validate_and_copy_view_or_event(self, what: str, thing: Any) -> None:
        """Check that a view or an event is plain data, and save a copy in order to detect later changes to it."""
        if id(thing) not in self._returned_objects:
            check_plain_data(what, thing)
            self._returned_objects[id(thing)] = (what, thing, as_received(thing))

    def _collect_and_check_events(self) -> None:
        names = [f"seat {seat}" for seat in self._seats]
        for listener, heard in self._events_by_seat.items():
            for event in self._game.events(listener):
                heard.append(event)
                if id(event) in self._returned_objects:
                    continue
                if not (isinstance(event, dict) and isinstance(event.get("kind"), str) and "seat" in event):
                    raise GameContractError(
                        f'the event {event!r} must be a dict with a "kind" (text) and a "seat" (or None).'
                    )
                if event["seat"] is not None and event["seat"] not in self._seats:
                    raise GameContractError(
                        f'the "seat" of the event {event!r} must be a seat, counted from 0, or None.'
                    )
                self._validate_and_copy_view_or_event(f'the event "{event["kind"]}"', event)
                if not isinstance(self._game.narrate(event, names), str):
                    self._add_problem("`narrate` must return a sentence for every event.")

    def _check_position_in_full(self, step: Step) -> None:
        """Run the slow checks on the current position: views, pictures, the scene, and every legal action on a copy."""
        game = self._game
        for seat in self._seats:
            view = game.view(seat)
            if not isinstance(view, dict):
                raise GameContractError(f"`view` must return a dict, not {type(view).__name__}.")
            self._validate_and_copy_view_or_event("the view", view)
        for viewer in (step[0][0], None):
            lines = game.picture(viewer)
            if not (isinstance(lines, list) and all(isinstance(line, str) for line in lines)):
                self._add_problem("`picture` must return a list of lines of text.")
        self._check_scene_can_be_drawn()
        before = _position_fingerprint(game, step)
        for place, (seat, chosen) in enumerate(step):
            if (legal := game.legal(seat)) is None:
                self._problems += _problems_with_malformed_actions(game, step, place, self._rng)
                if _position_fingerprint(game, step) != before:
                    raise GameContractError("`validate` or `fallback` changes the game. Only `apply` may do that.")
            elif game.fallback(seat, self._rng) not in legal:
                self._add_problem("`fallback` chose an action that is not legal. Choose from `self.legal(seat)`.")
            for action in [chosen] if legal is None else list(legal):
                if not isinstance(game.describe(seat, action), str):
                    self._add_problem("`describe` must return text for every legal action.")
                twin = game.copy()
                for one, choice in as_received([*step[:place], (seat, action), *step[place + 1 :]]):
                    twin.apply(one, choice)
                if _position_fingerprint(game, step) != before or any(game.events(one) for one in self._events_by_seat):
                    raise GameContractError(_COPY_SHARES_STATE_PROBLEM)
        if _has_own_sampler(type(game)) and self._rng.random() < 0.25:
            self._check_sampler_matches_view(step[-1][0])

    def _check_scene_can_be_drawn(self) -> None:
        if "scene" in type(self._game).__keywords__:
            for viewer in [None, *(self._game.acting() or ())][:2]:
                SceneParts(self._game, viewer).flat()

    def _check_sampler_matches_view(self, seat: int) -> None:
        game, view = self._game, as_received(self._game.view(seat))
        try:
            sampler = game.sampler(
                game.players, game.options, seat, as_received(view), as_received(self._events_by_seat[seat])
            )
        except NotImplementedError:
            return
        sample = sampler(self._rng)
        if seat not in sample.acting() or as_received(sample.view(seat)) != view:
            self._add_problem(
                "`sampler` made a state in which the seat has a different view or is not acting. Both must match."
            )
        elif list(sample.legal(seat) or ()) != list(game.legal(seat) or ()):
            self._add_problem(
                "`sampler` made a state with different legal actions. Restore all the state that they depend on."
            )

    def _check_scores_and_stats(self) -> None:
        game = self._game
        final_result(game, self._ruleset.sides)
        if not isinstance(game.stats(), dict):
            raise GameContractError("`stats` must return a dict.")
        check_plain_data("`stats`", game.stats())

    def _check_finished_game_can_be_shown(self) -> None:
        game = self._game
        try:
            for seat in self._seats:
                game.view(seat)
            for viewer in [*self._seats, None]:
                game.picture(viewer)
            self._check_scene_can_be_drawn()
        except GameContractError:
            raise
        except Exception as error:
            raise GameContractError(
                f"the game fails when it is shown after its end, as a replay does:"
                f" {describe_game_error(error, type(game))}"
            ) from None


def _position_fingerprint(game: Game, step: Step) -> str:
    return repr((game.acting(), game.view(step[0][0])))


def check_plain_data(what: str, data: object) -> None:
    """Raise `GameContractError` unless `data` is plain data that can be sent to a bot. `what` names it in the error."""
    if isinstance(data, dict):
        for key, value in data.items():
            if type(key) is not str:
                raise GameContractError(
                    f"{what} has the key {key!r}. Use text for keys, or a list in place of the dict."
                )
            check_plain_data(what, value)
    elif isinstance(data, list | tuple):
        for item in data:
            check_plain_data(what, item)
    elif type(data) not in (type(None), bool, int, float, str, bytes):
        raise GameContractError(
            f"{what} holds a value of type {type(data).__name__}, which cannot be sent. "
            "Use only None, bool, int, float, str, list, tuple and dict."
        )
    elif type(data) is int and not -(2**63) <= data < 2**64:
        raise GameContractError(f"{what} holds a number of more than 64 bits, which cannot be sent. Write it as text.")


def _has_own_sampler(game: type[Game]) -> bool:
    return any("sampler" in vars(cls) for cls in game.__mro__ if cls is not Game)


def describe_game_error(error: BaseException, game: type[Game]) -> str:
    """Describe an exception from a game's code, pointing to the author's last line in the traceback."""
    frames = extract_tb(error.__traceback__)
    if isinstance(error, NotImplementedError) and frames[-1].filename == Game.setup.__code__.co_filename:
        return f"the game has no `{frames[-1].name}` method. Write one."
    modules = [sys.modules.get(cls.__module__) for cls in game.__mro__ if cls is not Game]
    files = {getattr(module, "__file__", None) for module in modules}
    own = [frame for frame in frames if frame.filename in files]
    cause = f"{type(error).__name__}: {error}"
    if not own:
        return f"the game could not be played ({cause}). Check what its methods take and return against `Game`."
    frame = own[-1]
    return f"{frame.filename}, line {frame.lineno}, in {frame.name}: {cause}. Fix this line: {frame.line}"


def _problems_with_malformed_actions(
    game: Game, step: Sequence[tuple[int, Action]], place: int, rng: Random
) -> list[str]:
    """Try malformed actions in a free-form turn, and return any problem with how the game handles them.

    `apply` must accept every action that `validate` accepts. `step` holds a valid action for each acting seat, and
    `place` is the index of the one to replace.
    """
    seat, valid = step[place]
    for action in (*_MALFORMED_ACTION_VALUES, *_corrupted_copies_of_action(valid, rng)):
        try:
            action = decode_action(encode_valid(game, seat, action))
        except ValidatorCrashError as error:
            return [
                f"`validate` crashes on the action {action!r:.120}: {error.__cause__!r}. Check the type of each part"
                " first, and raise ValueError with a reason that a bot's author can use."
            ]
        except ValueError:
            continue
        twin = game.copy()
        if isinstance(said := twin.validate(seat, as_received(action)), str):
            return [f"`validate` returns the text {said!r:.120}, which has no effect. Raise ValueError instead."]
        try:
            twin.describe(seat, action)
            for one, choice in as_received([*step[:place], (seat, action), *step[place + 1 :]]):
                twin.apply(one, choice)
            if not twin.acting():
                twin.scores()
        except Exception as error:
            return [
                f"the game accepts the action {action!r:.120}, and then fails with {error!r}. That would stop a"
                " tournament. Have `validate(self, seat, action)` raise ValueError for it."
            ]
    return []


def _corrupted_copies_of_action(action: Any, rng: Random) -> Iterator[Any]:
    """Yield copies of a valid action, each with one part replaced or missing."""
    if isinstance(action, dict | list) and action:
        key = rng.choice(list(action) if isinstance(action, dict) else range(len(action)))
        for part in (*_MALFORMED_ACTION_VALUES, *_corrupted_copies_of_action(action[key], rng)):
            corrupted = action.copy()
            corrupted[key] = part
            yield corrupted
        corrupted = action.copy()
        del corrupted[key]
        yield corrupted
