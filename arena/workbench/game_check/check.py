"""Run all the checks on a game's code: its method signatures, teams, catalogue, random games and scenes."""

import inspect
from collections.abc import Iterator
from contextlib import suppress

from arena.errors import BadInputError
from arena.games.game import Game, GameContractError
from arena.games.outside.base import OutsideGame
from arena.games.partners import PartnerSearch
from arena.games.ruleset import Ruleset, RulesetSpec
from arena.games.scene_parts import SceneParts, takes_seat
from arena.workbench.game_check.examination import Examination, check_plain_data, describe_game_error
from arena.workbench.game_check.random_play import numbered_deal
from arena.workbench.game_check.repeatability import check_environment, check_hash_order, check_repeatable

_MAX_GAMES_FOR_HASH_ORDER_CHECK = 3
_DEALS_FOR_SCENE_CHECK = 20
_MAX_TEAM_SEARCH_CPU_SECONDS = 10  # Most games need only a few random games to show that they have no undeclared teams.
_CLASS_METHOD_NAMES = ("catalogue", "check_options", "pure_luck", "sampler")
_RULE_METHOD_NAMES = (
    "setup",
    "acting",
    "legal",
    "validate",
    "apply",
    "view",
    "scores",
    "ranks",
    "stats",
    "fallback",
    "copy",
)
_TEXT_METHOD_NAMES = ("picture", "describe", "narrate")


def rulesets_to_check(rules: RulesetSpec) -> list[Ruleset]:
    """Return the rulesets to check a game with.

    If no number of players was given, they cover the default, minimum and maximum numbers of players.
    """
    rulesets = [usual := Ruleset(rules.game, rules.players, rules.options)]
    if rules.players is None:
        for players in sorted({usual.game.min_players, usual.game.max_players} - {usual.players}):
            with suppress(BadInputError):  # The options need not be valid for every number of players.
                rulesets.append(Ruleset(usual.game, players, rules.options))
    return rulesets


def check_game(ruleset: Ruleset, games: int = 20) -> list[str]:
    """Play some random games, and return each problem found in the game's code, with advice on how to fix it."""
    problems: list[str] = []
    try:
        _check_declared_teams(ruleset)
        _check_catalogue_entries(ruleset)
        for number in range(games):
            _play_and_check_random_game(ruleset, number, problems)
        _check_scenes_hide_secrets(ruleset)
        check_hash_order(ruleset, min(games, _MAX_GAMES_FOR_HASH_ORDER_CHECK))
        _check_for_undeclared_teams(ruleset)
    except GameContractError as problem:
        problems.append(str(problem))
    except (Exception, SystemExit) as error:
        problems.append(describe_game_error(error, ruleset.game))
    return list(dict.fromkeys(problems))


def _play_and_check_random_game(ruleset: Ruleset, number: int, problems: list[str]) -> None:
    if issubclass(ruleset.game, OutsideGame):
        check_environment(ruleset, number)
    else:
        examined = Examination(ruleset, number, problems)
        examined.play()
        check_repeatable(ruleset, number, examined.positions_hash)


def _check_scenes_hide_secrets(ruleset: Ruleset) -> None:
    """Check that a scene reveals no secrets: two deals that look the same to a seat must be drawn the same for it."""
    if issubclass(ruleset.game, OutsideGame) or not takes_seat(ruleset.game.__keywords__.get("scene")):
        return
    drawn: dict[str, object] = {}  # Scenes, keyed by everything that the seat knows.
    for number in range(_DEALS_FOR_SCENE_CHECK):
        game = ruleset.start(numbered_deal(number), range(ruleset.players))
        for seat in range(ruleset.players):
            legal = game.legal(seat) if seat in game.acting() else None
            scene = SceneParts(game, seat).flat()
            if drawn.setdefault(repr((seat, game.view(seat), game.events(seat), legal)), scene) != scene:
                raise GameContractError(
                    f"`scene` shows seat {seat} something that is not in its view or its events, so a person in that"
                    " seat could see a secret. Draw only what the seat knows, unless `seat` is None."
                )


def _check_for_undeclared_teams(ruleset: Ruleset) -> None:
    search = PartnerSearch(ruleset, verify_declared_teams=True)
    search.play_random_games(_MAX_TEAM_SEARCH_CPU_SECONDS)
    try:
        search.refuse_undeclared_teams()
    except BadInputError as error:
        raise GameContractError(str(error)) from None


def _check_declared_teams(ruleset: Ruleset) -> None:
    try:
        ruleset.sides  # noqa: B018
    except BadInputError as error:
        raise GameContractError(str(error)) from None


def _check_catalogue_entries(ruleset: Ruleset) -> None:
    for entry in ruleset.catalogue:
        if not (isinstance(entry, dict) and isinstance(entry.get("kind"), str)):
            raise GameContractError(f'the entry {entry!r} of `catalogue` must be a dict with a "kind" (text).')
        check_plain_data("`catalogue`", entry)


def misdeclared_methods(game: type[Game]) -> Iterator[str]:
    """Yield a problem for each method of a game whose signature does not match how Arena calls it."""
    for name in (*_CLASS_METHOD_NAMES, *_RULE_METHOD_NAMES, *_TEXT_METHOD_NAMES):
        wanted, declared = list(inspect.signature(getattr(Game, name)).parameters), inspect.getattr_static(game, name)
        is_bound = name in _CLASS_METHOD_NAMES or isinstance(declared, classmethod | staticmethod)
        arguments = [one for one in wanted if one != "self"] if is_bound else wanted
        if not _signature_accepts_arguments(getattr(game, name), arguments):
            if name in _CLASS_METHOD_NAMES:
                yield f"`{name}` must be a class method: write @classmethod, and def {name}(cls, {', '.join(wanted)})."
            else:
                yield f"`{name}` must be a method: write def {name}({', '.join(wanted)})."


def _signature_accepts_arguments(method: object, arguments: list[str]) -> bool:
    if not inspect.isfunction(method) and not inspect.ismethod(method):
        return callable(method)
    try:
        inspect.signature(method, follow_wrapped=False).bind(*arguments)
    except TypeError:
        return False
    return True
