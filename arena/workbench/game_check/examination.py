"""One random game, in which all that the game offers is used and examined."""

import random
import sys
from hashlib import blake2b
from traceback import extract_tb
from typing import Any

from arena.games.game import Event, Game, GameContractError
from arena.games.guessing import as_received
from arena.games.ruleset import Ruleset
from arena.games.scene_parts import SceneParts
from arena.games.sides import final_result
from arena.workbench.game_check.free_form import free_form_problems
from arena.workbench.game_check.random_play import Step, numbered_deal, random_steps
from arena.workbench.game_check.repeatability import check_repeats, ending_of, moment_of

_CLOSE_LOOKS = 12  # Every step is looked at closely at first, and ever fewer after this many, so long games stay quick.
_SHARED = "playing on a copy changes the original. In `copy`, copy every list, dict and set that a move can change."
_UNFAITHFUL = (
    "a copy goes on differently from its original. In `copy`, carry over the whole state, with `self.luck.copy()`."
)


class Examination:
    def __init__(self, ruleset: Ruleset, number: int, problems: list[str]) -> None:
        self._ruleset, self._number, self._problems = ruleset, number, problems
        self._rng = random.Random(f"looks {number}")
        self._seats = range(ruleset.players)
        self._catalogue_size = len(ruleset.catalogue)
        self._game = ruleset.start(numbered_deal(number), [*self._seats, None])
        self._heard: dict[int | None, list[Event]] = {seat: [] for seat in [*self._seats, None]}
        self._handed_out: dict[int, tuple[str, Any, Any]] = {}  # By id: what it is, the thing, and how it was then.
        self.story = blake2b()

    def play(self) -> None:
        game = self._game
        shadow = game.copy()
        self._listen()
        for count, step in enumerate(random_steps(game, self._number, self._catalogue_size), 1):
            self.story.update(moment_of(game, step))
            if self._ruleset.pure_luck and any(len(game.legal(seat) or ()) != 1 for seat, _ in step):
                self._note("`pure_luck` is true, but a seat has a choice. Return False from it.")
            if self._rng.random() * count < _CLOSE_LOOKS:
                self._look_closely(step)
                shadow = game.copy()
            for seat, action in as_received(step):
                game.apply(seat, action)
            if not game.acting():
                self._look_at_the_end()
            after = _position(game, step)
            for seat, action in step:
                shadow.apply(seat, action)
            if _position(game, step) != after:
                raise GameContractError(_SHARED)
            if _position(shadow, step) != after:
                check_repeats(self._ruleset, self._number, None)
                raise GameContractError(_UNFAITHFUL)
            self._listen()
        self._check_result()
        self.story.update(ending_of(game))
        for what, thing, then in self._handed_out.values():
            if as_received(thing) != then:
                self._note(f"{what} changes after it was handed out. Put a copy of each list or dict in it.")

    def _note(self, problem: str) -> None:
        self._problems.append(problem)

    def _keep(self, what: str, thing: Any) -> None:
        if id(thing) not in self._handed_out:
            check_plain(what, thing)
            self._handed_out[id(thing)] = (what, thing, as_received(thing))

    def _listen(self) -> None:
        names = [f"seat {seat}" for seat in self._seats]
        for listener, heard in self._heard.items():
            for event in self._game.events(listener):
                heard.append(event)
                if id(event) in self._handed_out:
                    continue
                if not (isinstance(event, dict) and isinstance(event.get("kind"), str) and "seat" in event):
                    raise GameContractError(
                        f'the event {event!r} must be a dict with a "kind" (text) and a "seat" (or None).'
                    )
                if event["seat"] is not None and event["seat"] not in self._seats:
                    raise GameContractError(
                        f'the "seat" of the event {event!r} must be a seat, counted from 0, or None.'
                    )
                self._keep(f'the event "{event["kind"]}"', event)
                if not isinstance(self._game.narrate(event, names), str):
                    self._note("`narrate` must return a sentence for every event.")

    def _look_closely(self, step: Step) -> None:
        game = self._game
        for seat in self._seats:
            view = game.view(seat)
            if not isinstance(view, dict):
                raise GameContractError(f"`view` must return a dict, not {type(view).__name__}.")
            self._keep("the view", view)
        for viewer in (step[0][0], None):
            lines = game.picture(viewer)
            if not (isinstance(lines, list) and all(isinstance(line, str) for line in lines)):
                self._note("`picture` must return a list of lines of text.")
        self._check_scene()
        before = _position(game, step)
        for place, (seat, chosen) in enumerate(step):
            if (legal := game.legal(seat)) is None:
                self._problems += free_form_problems(game, step, place, self._rng)
                if _position(game, step) != before:
                    raise GameContractError("`validate` or `fallback` changes the game. Only `apply` may do that.")
            elif game.fallback(seat, self._rng) not in legal:
                self._note("`fallback` chose an action that is not legal. Choose from `self.legal(seat)`.")
            for action in [chosen] if legal is None else list(legal):
                if not isinstance(game.describe(seat, action), str):
                    self._note("`describe` must return text for every legal action.")
                twin = game.copy()
                for one, choice in as_received([*step[:place], (seat, action), *step[place + 1 :]]):
                    twin.apply(one, choice)
                if _position(game, step) != before or any(game.events(one) for one in self._heard):
                    raise GameContractError(_SHARED)
        if _has_own_sampler(type(game)) and self._rng.random() < 0.25:
            self._check_sampler(step[-1][0])

    def _check_scene(self) -> None:
        if "scene" in type(self._game).__keywords__:
            for viewer in [None, *(self._game.acting() or ())][:2]:
                SceneParts(self._game, viewer).flat()

    def _check_sampler(self, seat: int) -> None:
        game, view = self._game, as_received(self._game.view(seat))
        try:
            sampler = game.sampler(game.players, game.options, seat, as_received(view), as_received(self._heard[seat]))
        except NotImplementedError:
            return
        sample = sampler(self._rng)
        if seat not in sample.acting() or as_received(sample.view(seat)) != view:
            self._note("`sampler` made a state in which the seat has another view, or is not to act. Keep both.")
        elif list(sample.legal(seat) or ()) != list(game.legal(seat) or ()):
            self._note("`sampler` made a state in which the seat has other legal actions. Restore all that sets them.")

    def _check_result(self) -> None:
        game = self._game
        final_result(game, self._ruleset.sides)
        if not isinstance(game.stats(), dict):
            raise GameContractError("`stats` must return a dict.")
        check_plain("`stats`", game.stats())

    def _look_at_the_end(self) -> None:
        game = self._game
        try:
            for seat in self._seats:
                game.view(seat)
            for viewer in [*self._seats, None]:
                game.picture(viewer)
            self._check_scene()
        except GameContractError:
            raise
        except Exception as error:
            raise GameContractError(
                f"replays also show a game that is over, and there: {blame(error, type(game))}"
            ) from None


def _position(game: Game, step: Step) -> str:
    return repr((game.acting(), game.view(step[0][0])))


def check_plain(what: str, data: object) -> None:
    if isinstance(data, dict):
        for key, value in data.items():
            if type(key) is not str:
                raise GameContractError(
                    f"{what} has the key {key!r}. Use text for keys, or a list in place of the dict."
                )
            check_plain(what, value)
    elif isinstance(data, list | tuple):
        for item in data:
            check_plain(what, item)
    elif type(data) not in (type(None), bool, int, float, str, bytes):
        raise GameContractError(
            f"{what} holds a value of type {type(data).__name__}, which cannot be sent. "
            "Use only None, bool, int, float, str, list, tuple and dict."
        )
    elif type(data) is int and not -(2**63) <= data < 2**64:
        raise GameContractError(f"{what} holds a number of more than 64 bits, which cannot be sent. Write it as text.")


def _has_own_sampler(game: type[Game]) -> bool:
    return any("sampler" in vars(cls) for cls in game.__mro__ if cls is not Game)


def blame(error: BaseException, game: type[Game]) -> str:
    """An exception, with the last line of the author's own that it passed through."""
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
    return f"{frame.filename}, line {frame.lineno}, in {frame.name}: {cause}. Mend this line: {frame.line}"
