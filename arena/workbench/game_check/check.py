"""Checking a game, from its catalogue to its results."""

from contextlib import suppress

from arena.errors import BadInputError
from arena.games.game import GameContractError
from arena.games.outside.base import OutsideGame
from arena.games.partners import PartnerSearch
from arena.games.ruleset import Ruleset, RulesetSpec
from arena.games.scene_parts import SceneParts, takes_seat
from arena.workbench.game_check.examination import Examination, blame, check_plain
from arena.workbench.game_check.random_play import numbered_deal
from arena.workbench.game_check.repeatability import check_hash_order, check_repeats

_GAMES_IN_OTHER_PROCESSES = 3
_DEALS_DRAWN = 20
_PARTNER_SECONDS = 10  # Of CPU time. Most games need only a few random games to show that they have no partners.


def rulesets_to_check(rules: RulesetSpec) -> list[Ruleset]:
    """The usual size of table and, unless one was given, the smallest and the largest."""
    rulesets = [usual := Ruleset(rules.game, rules.players, rules.options)]
    if rules.players is None:
        for players in sorted({usual.game.min_players, usual.game.max_players} - {usual.players}):
            with suppress(BadInputError):  # The options need not fit every size of table.
                rulesets.append(Ruleset(usual.game, players, rules.options))
    return rulesets


def check_game(ruleset: Ruleset, games: int = 20) -> list[str]:
    """The problems found in some random games, each in plain words with its fix. A sound game has none."""
    problems: list[str] = []
    try:
        _check_sides(ruleset)
        _check_catalogue(ruleset)
        for number in range(games):
            _check_one_game(ruleset, number, problems)
        _check_seat_scenes(ruleset)
        check_hash_order(ruleset, min(games, _GAMES_IN_OTHER_PROCESSES))
        _check_partners(ruleset)
    except GameContractError as problem:
        problems.append(str(problem))
    except (Exception, SystemExit) as error:
        problems.append(blame(error, ruleset.game))
    return list(dict.fromkeys(problems))


def _check_one_game(ruleset: Ruleset, number: int, problems: list[str]) -> None:
    if issubclass(ruleset.game, OutsideGame):
        from arena.workbench.game_check.environment import check_environment  # It imports NumPy.

        check_environment(ruleset, number)
    else:
        examined = Examination(ruleset, number, problems)
        examined.play()
        check_repeats(ruleset, number, examined.story)


def _check_seat_scenes(ruleset: Ruleset) -> None:
    """Check that two deals which look the same to a seat at the start are also drawn the same for that seat."""
    if issubclass(ruleset.game, OutsideGame) or not takes_seat(ruleset.game.__keywords__.get("scene")):
        return
    drawn: dict[str, object] = {}  # By all that the seat knows.
    for number in range(_DEALS_DRAWN):
        game = ruleset.start(numbered_deal(number), range(ruleset.players))
        for seat in range(ruleset.players):
            legal = game.legal(seat) if seat in game.acting() else None
            scene = SceneParts(game, seat).flat()
            if drawn.setdefault(repr((seat, game.view(seat), game.events(seat), legal)), scene) != scene:
                raise GameContractError(
                    f"`scene` shows seat {seat} something that is not in its view or its events, so a person in that"
                    " seat could see a secret. Draw only what the seat knows, unless `seat` is None."
                )


def _check_partners(ruleset: Ruleset) -> None:
    search = PartnerSearch(ruleset, doubt_teams=True)
    search.play_random_games(_PARTNER_SECONDS)
    try:
        search.refuse_undeclared_teams()
    except BadInputError as error:
        raise GameContractError(str(error)) from None


def _check_sides(ruleset: Ruleset) -> None:
    try:
        ruleset.sides  # noqa: B018
    except BadInputError as error:
        raise GameContractError(str(error)) from None


def _check_catalogue(ruleset: Ruleset) -> None:
    for entry in ruleset.catalogue:
        if not (isinstance(entry, dict) and isinstance(entry.get("kind"), str)):
            raise GameContractError(f'the entry {entry!r} of `catalogue` must be a dict with a "kind" (text).')
        check_plain("`catalogue`", entry)
