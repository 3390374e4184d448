"""What must hold for every game, checked by playing it at random."""

import json
import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from traceback import extract_tb
from typing import Any

from arena.errors import BadInputError
from arena.games.free_form import decode_action
from arena.games.game import Action, Event, Game, GameContractError
from arena.games.guessing import as_received
from arena.games.registry import FILE_MODULE_PREFIX, find_game
from arena.games.ruleset import Ruleset, RulesetSpec
from arena.games.scene_parts import SceneParts
from arena.games.sides import final_result, seeming_partners
from arena.games.stepper import valid_fallback
from arena.workbench.free_form_check import free_form_problems

MAX_DECISIONS = 200_000
_CLOSE_LOOKS = 12  # Every step is looked at closely at first, and ever fewer after this many, so long games stay quick.
_HASH_SEEDS = ("1", "2")
_GAMES_IN_OTHER_PROCESSES = 3

Step = list[tuple[int, Action]]


def rulesets_to_check(rules: RulesetSpec) -> list[Ruleset]:
    """The usual size of table and, unless one was given, the smallest and the largest."""
    rulesets = [usual := Ruleset(rules.game, rules.players, rules.options)]
    if rules.players is None:
        for players in sorted({usual.game.min_players, usual.game.max_players} - {usual.players}):
            with suppress(BadInputError):  # The options need not fit every size of table.
                rulesets.append(Ruleset(usual.game, players, rules.options))
    return rulesets


def check_game(ruleset: Ruleset, games: int = 20, warn: Callable[[str], object] = lambda _: None) -> list[str]:
    """The problems found in some random games, each in plain words with its fix. A sound game has none.

    `warn` is told of what may be a mistake, and fails no game.
    """
    problems: list[str] = []
    scores = []
    try:
        _check_sides(ruleset)
        _check_catalogue(ruleset)
        for number in range(games):
            examined = _RandomGame(ruleset, number, problems)
            scores.append(examined.play())
            _check_repeats(ruleset, number, examined.story)
        _check_hash_order(ruleset, min(games, _GAMES_IN_OTHER_PROCESSES))
        if len(ruleset.sides) == ruleset.players and (teams := seeming_partners(scores)):
            warn(
                "Some seats had the same score in every game. If they are partners, ratings will be far too close"
                f" until the class says so: class {ruleset.game.__name__}(Game, teams={teams})."
            )
    except GameContractError as problem:
        problems.append(str(problem))
    except (Exception, SystemExit) as error:
        problems.append(_blame(error, ruleset.game))
    return list(dict.fromkeys(problems))


class _RandomGame:
    """One random game, in which all that the game offers is used and examined."""

    def __init__(self, ruleset: Ruleset, number: int, problems: list[str]) -> None:
        self._ruleset, self._number, self._problems = ruleset, number, problems
        self._rng = random.Random(f"looks {number}")
        self._seats = range(ruleset.players)
        self._catalogue_size = len(ruleset.catalogue)
        self._game = ruleset.start(_deal(number), [*self._seats, None])
        self._heard: dict[int | None, list[Event]] = {seat: [] for seat in [*self._seats, None]}
        self._handed_out: dict[int, tuple[str, Any, Any]] = {}  # By id: what it is, the thing, and how it was then.
        self.story = blake2b()

    def play(self) -> Sequence[float]:
        """Returns the scores."""
        game = self._game
        shadow = game.copy()
        self._listen()
        for count, step in enumerate(_random_steps(game, self._number, self._catalogue_size), 1):
            self.story.update(_moment(game, step))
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
                _check_repeats(self._ruleset, self._number, None)
                raise GameContractError(_UNFAITHFUL)
            self._listen()
        self._check_result()
        self.story.update(_ending(game))
        for what, thing, then in self._handed_out.values():
            if as_received(thing) != then:
                self._note(f"{what} changes after it was handed out. Put a copy of each list or dict in it.")
        return game.scores()

    def _note(self, problem: str) -> None:
        self._problems.append(problem)

    def _keep(self, what: str, thing: Any) -> None:
        if id(thing) not in self._handed_out:
            _check_plain(what, thing)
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
            SceneParts(self._game).flat()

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
        _check_plain("`stats`", game.stats())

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
                f"replays also show a game that is over, and there: {_blame(error, type(game))}"
            ) from None


_SHARED = "playing on a copy changes the original. In `copy`, copy every list, dict and set that a move can change."
_UNFAITHFUL = (
    "a copy goes on differently from its original. In `copy`, carry over the whole state, with `self.luck.copy()`."
)


def _deal(number: int) -> bytes:
    return b"check %d" % number


def _random_steps(game: Game, number: int, catalogue_size: int) -> Iterator[Step]:
    """Random choices for the seats that are to act, until the game ends. The caller applies them."""
    rng = random.Random(number)
    decisions = 0
    while True:
        acting = game.acting()
        if not isinstance(acting, Sequence) or not all(type(one) is int and 0 <= one < game.players for one in acting):
            raise GameContractError(
                f"`acting` must return a list of seats, counted from 0 and empty at the end, not {acting!r}."
            )
        if len(set(acting)) != len(acting):
            raise GameContractError(f"`acting` must name each seat once, not {acting!r}.")
        if not acting:
            return
        decisions += len(acting)
        if decisions > MAX_DECISIONS:
            raise GameContractError(
                f"a random game had not ended after {MAX_DECISIONS:,} decisions. "
                "Make `acting` return no seats at the end, and limit the turns if play can go round in circles."
            )
        yield [(seat, _random_action(game, seat, catalogue_size, rng)) for seat in acting]


def _random_action(game: Game, seat: int, catalogue_size: int, rng: random.Random) -> Action:
    if (legal := game.legal(seat)) is None:
        return decode_action(valid_fallback(game, seat, rng))
    return _checked_legal(legal, catalogue_size)[int(rng.random() * len(legal))]


def _checked_legal(legal: Sequence[Action], catalogue_size: int) -> Sequence[Action]:
    if not isinstance(legal, list | tuple):
        raise GameContractError(f"`legal` must return a list or a tuple, in a fixed order, not {type(legal).__name__}.")
    if not legal:
        raise GameContractError(
            'an acting seat has no legal action. Leave it out of `acting`, or offer one such as "pass".'
        )
    for action in legal:
        if catalogue_size and not (type(action) is int and 0 <= action < catalogue_size):
            raise GameContractError(
                f"the action {action!r} must be an int from 0 to {catalogue_size - 1}, as in `catalogue`."
            )
        if not catalogue_size and type(action) is not str:
            raise GameContractError(
                f"the action {action!r} must be a string. Use str(), or give the game a `catalogue`."
            )
    if len(set(legal)) != len(legal):
        raise GameContractError(f"`legal` must list each action once, not {list(legal)}.")
    return legal


def _check_sides(ruleset: Ruleset) -> None:
    try:
        ruleset.sides  # noqa: B018
    except BadInputError as error:
        raise GameContractError(str(error)) from None


def _check_catalogue(ruleset: Ruleset) -> None:
    for entry in ruleset.catalogue:
        if not (isinstance(entry, dict) and isinstance(entry.get("kind"), str)):
            raise GameContractError(f'the entry {entry!r} of `catalogue` must be a dict with a "kind" (text).')
        _check_plain("`catalogue`", entry)


def _check_plain(what: str, data: object) -> None:
    if isinstance(data, dict):
        for key, value in data.items():
            if type(key) is not str:
                raise GameContractError(
                    f"{what} has the key {key!r}. Use text for keys, or a list in place of the dict."
                )
            _check_plain(what, value)
    elif isinstance(data, list | tuple):
        for item in data:
            _check_plain(what, item)
    elif type(data) not in (type(None), bool, int, float, str, bytes):
        raise GameContractError(
            f"{what} holds a value of type {type(data).__name__}, which cannot be sent. "
            "Use only None, bool, int, float, str, list, tuple and dict."
        )
    elif type(data) is int and not -(2**63) <= data < 2**64:
        raise GameContractError(f"{what} holds a number of more than 64 bits, which cannot be sent. Write it as text.")


def _has_own_sampler(game: type[Game]) -> bool:
    return any("sampler" in vars(cls) for cls in game.__mro__ if cls is not Game)


# The same deal and the same actions must give the same game.


def _position(game: Game, step: Step) -> str:
    return repr((game.acting(), game.view(step[0][0])))


def _moment(game: Game, step: Step) -> bytes:
    return repr([(seat, game.legal(seat), game.view(seat)) for seat, _ in step]).encode()


def _ending(game: Game) -> bytes:
    return repr((list(game.scores()), list(game.ranks()))).encode()


def _story(ruleset: Ruleset, number: int, listening: bool) -> tuple[str, str]:
    """Digests of the positions and of the events of a random game, played with nothing else going on."""
    game = ruleset.start(_deal(number), [None] if listening else [])
    story = blake2b()
    for step in _random_steps(game, number, len(ruleset.catalogue)):
        story.update(_moment(game, step))
        for seat, action in step:
            game.apply(seat, action)
    story.update(_ending(game))
    return story.hexdigest(), blake2b(repr(game.events(None) if listening else []).encode()).hexdigest()


def _check_repeats(ruleset: Ruleset, number: int, examined: blake2b | None) -> None:
    chance = random.getstate()
    first = _story(ruleset, number, listening=True)
    if random.getstate() != chance or _story(ruleset, number, listening=True) != first:
        raise GameContractError(
            "the same deal and actions gave two different games. Take all chance from `self.luck`, not from "
            "`random` or the clock, and keep all state on `self`, made afresh in `setup`."
        )
    if _story(ruleset, number, listening=False)[0] != first[0]:
        raise GameContractError(
            "the game goes differently when nobody listens. The rules must not depend on the events."
        )
    if examined is not None and examined.hexdigest() != first[0]:
        raise GameContractError(
            "copying or looking at a game changes how it goes on. Only `apply` may change the state or use "
            "`self.luck`, and `copy` must copy every list, dict and set that a move can change."
        )


def _check_hash_order(ruleset: Ruleset, games: int) -> None:
    """Python orders a set of strings differently in each process, so this takes other processes to see."""
    source = _source(ruleset.game)
    if source is None:
        return
    job = json.dumps([source, ruleset.players, ruleset.changed, games])
    command = [sys.executable, "-P", "-c", f"from {__name__} import _print_stories; _print_stories()", job]
    stories = set()
    for seed in _HASH_SEEDS:
        # `run` owns the process as an `async with` would: it ends and reaps it, whatever interrupts the wait.
        done = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True, check=False)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise GameContractError(
                f"the game fails in a fresh process ({cause}). It must need nothing but its own file."
            )
        stories.add(done.stdout.splitlines()[-1])
    if len(stories) > 1:
        raise GameContractError(
            "the same deal and actions give another game in another process. "
            "Sort a set before you go through it, and do not use `hash` or `id`."
        )


def _print_stories() -> None:
    source, players, options, games = json.loads(sys.argv[1])
    ruleset = Ruleset(source, players, options)
    print("\n", [_story(ruleset, number, listening=True) for number in range(games)])


def _source(game: type[Game]) -> str | None:
    """How another process can find this game, if it can."""
    if game.__module__.startswith(FILE_MODULE_PREFIX):
        return sys.modules[game.__module__].__file__
    try:
        return game.name if find_game(game.name) is game else None
    except (AttributeError, BadInputError):
        return None


def _blame(error: BaseException, game: type[Game]) -> str:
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
