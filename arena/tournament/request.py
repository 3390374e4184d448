"""Validate a request to run a tournament, and find the interrupted tournament that it resumes, if any."""

from collections.abc import Iterable
from hashlib import sha256
from random import Random
from typing import Any, NamedTuple

from arena.config.per_bot import grants_for, params_for
from arena.config.settings import FOR_RUN, MACHINES, RULES, SETTINGS, Settings, keywords_in
from arena.contest.contest import Contest, unmatched
from arena.contest.editions import find_edition
from arena.contest.stored import check_pairing_options
from arena.errors import BadInputError
from arena.games.game_files import GameFile, read_game_file
from arena.games.luck import deal_from
from arena.games.outside.base import OutsideGame, cannot_step_message, is_stepped
from arena.games.partners import PartnerSearch, check_for_partners
from arena.games.ruleset import Ruleset
from arena.games.stepper import Stepper
from arena.hints import flag_name, hint, setting
from arena.league.bot_refs import BotRef
from arena.league.contest import is_contest_file
from arena.league.database import LeagueDatabase
from arena.league.rulesets import StoredRuleset
from arena.league.tournaments import StoredTournament, resumable
from arena.pairing.registry import pairing_class
from arena.standings.audit import check_findings_are_ruled_on
from arena.text import listed, name_key
from arena.tournament.field import Field, NamedBots, choose_field, named_bots

_OPENINGS_TO_SAMPLE = 20
_DECISIONS_IN_SEED_CHECK = 20


class Request(NamedTuple):
    """A validated request to run a tournament."""

    contest: Contest
    ruleset: StoredRuleset
    game_file: GameFile | None
    resolved: dict[str, Any]  # The result of `canonical_settings`.
    named: NamedBots
    target: Field | StoredTournament  # The field of a new tournament, or the tournament to resume.
    # The search for undeclared teams. It has seen random games, and continues with the tournament's games.
    partners: PartnerSearch


def check_request(contest: Contest, league: LeagueDatabase | None, new: bool) -> Request:
    """Validate a run's settings and bots, and decide whether it resumes a tournament or starts one.

    With `new`, always start a new tournament. This stores nothing.
    """
    settings = contest.settings
    check_pairing_options(settings)
    contest.check_game_runs_here()
    partners = check_for_partners(contest.ruleset)
    file = read_game_file(settings.game)
    ruleset = StoredRuleset.unstored(contest.ruleset, settings.openings, settings.limits)
    if league:
        ruleset = find_edition(league, contest.ruleset, ruleset, file.digest if file else None)
    named = named_bots(settings, league)
    resolved, notes = canonical_settings(settings, named), list[str]()
    for earlier, earlier_settings in resumable(league) if league and not new else ():
        changed = sorted(
            key for key in {*resolved, *earlier_settings} if resolved.get(key) != earlier_settings.get(key)
        )
        changed += ["game's rules"] * (earlier.own_ruleset.id != ruleset.id and not {"move_time", "bank"} & {*changed})
        # A tournament resumes with its stored versions, so it does not matter if the bots' files are now broken or
        # gone.
        if not changed:
            return Request(contest.hiding(named.every), ruleset, file, resolved, named, earlier, partners)
        notes = notes or [
            f"Tournament {earlier.id} was interrupted. This command does not resume it, because these differ:"
            f" {listed([*map(flag_name, changed)])}."
        ]
    check_game(contest)
    field = _choose_and_validate_field(contest, named, league, ruleset)
    # The contest's own file may reserve a name for a bot that has not been submitted yet. That gets a warning below.
    is_own_file = is_contest_file(league, contest.given.path)
    contest = contest.with_bots(field.bots, also=field.cut, check_file=bool(settings.bots) or not is_own_file)
    for bot in named.every:
        contest.source_of(bot, league)
    for one in unmatched(settings, [*field.bots, *field.cut]) if not settings.bots else ():
        notes.append(f'Warning: the contest has a grant or a param for "{one.bot}", and no bot of that name plays.')
    return Request(contest, ruleset, file, resolved, named, field._replace(notes=[*notes, *field.notes]), partners)


def canonical_settings(settings: Settings, named: NamedBots) -> dict[str, Any]:
    """Return the settings that determine a tournament's games, apart from its ruleset, in a canonical form.

    A run resumes a tournament only if these match. The seed is hashed. So are the settings that name bots, so that the
    league does not keep the name of a competitor who was deleted.
    """

    def hashed(items: Iterable[object]) -> str:
        return sha256(ascii(sorted(set(map(ascii, items)))).encode()).hexdigest()[:16]

    def identify(bot: BotRef) -> tuple[object, ...]:
        is_pinned = bot.version and bot.version.name != bot.name  # For example, me@-1 or twin=me.
        return name_key(bot.name), bot.path and bot.path.resolve(), is_pinned and bot.version and bot.version.digest

    names = {name_key(bot.text): name_key(bot.name) for bot in named.every}
    allow = [one._replace(bot=names.get(name_key(one.bot), name_key(one.bot))) for one in settings.allow]
    param = [one._replace(bot=names.get(name_key(one.bot), name_key(one.bot))) for one in settings.param]
    is_whole_field = named.bots and not settings.top
    plain = FOR_RUN - keywords_in(RULES, MACHINES) - {one for one in FOR_RUN if SETTINGS[one].repeats} - {"quota"}
    return {keyword: SETTINGS[keyword].value_in(settings) for keyword in plain} | {
        "bank": settings.limits.bank,
        "final": bool(settings.final),
        "packages": None if settings.packages is None else sorted(set(map(name_key, settings.packages))),
        "seed": hashed([settings.seed]),
        "bots": hashed(map(identify, [*named.bots, *(named.also if is_whole_field else ())])),
        "also": hashed(map(identify, () if is_whole_field else named.also)),
        "challengers": hashed(map(identify, named.challengers)),
        "allow": hashed((one.bot, sorted(grants_for([one.bot], allow))) for one in allow),
        "param": hashed((one.bot, sorted(params_for([one.bot], param).items())) for one in param),
    }


def pairing_options(settings: Settings) -> dict[str, int]:
    """Return the pairing's options that the user gave, such as the number of rounds."""
    return {one: value for one, value in settings.given.items() if SETTINGS[one].pairing and isinstance(value, int)}


def _choose_and_validate_field(
    contest: Contest, named: NamedBots, league: LeagueDatabase | None, ruleset: StoredRuleset
) -> Field:
    """Choose the field, and raise an error if it is too small or does not suit the pairing or a final."""
    field, pairing = choose_field(contest.settings, named, league, ruleset), pairing_class(contest.settings.pairing)
    if len(field.bots) < (fewest := pairing.fewest_bots(len(ruleset.sides))):
        has = f"only {field.bots[0].name}" if field.bots else "none"
        example = hint("arena run me.py greedy random", 'run(["me.py", "greedy", "random"])')
        advice = f"Raise {setting('top')}." if field.cut else f"Submit some bots, or name them: {example}"
        needs = "two bots" if fewest > 1 else "one bot"
        raise BadInputError(f"a tournament needs {needs} or more, and this has {has}. {advice}")
    pairing.check_options(pairing_options(contest.settings), len(field.bots))
    if league and contest.settings.final:
        check_findings_are_ruled_on(
            league, [name for bot in field.bots for name in (bot.name, (bot.version or bot).name)]
        )
    return field


def check_game(contest: Contest) -> None:
    """Raise an error if the contest's game cannot run on this machine, or if its results could not be trusted."""
    contest.check_game_runs_here()
    check_openings(contest)
    _raise_if_game_ignores_seed(contest.ruleset)


def _raise_if_game_ignores_seed(ruleset: Ruleset) -> None:
    """Raise an error if an outside environment starts differently from the same seed.

    Such games could not be replayed or resumed.
    """
    if not (issubclass(ruleset.game, OutsideGame) and is_stepped(ruleset.game)):
        return
    from arena.games.outside.environment import ignored_seed_message

    try:
        (stepper := Stepper(ruleset.start(deal_from("seed")))).play_opening(_DECISIONS_IN_SEED_CHECK, Random(0))
        games = stepper.game, stepper.game.copy()
        first, second = (repr([game.view(seat) for seat in range(ruleset.players)]) for game in games)
    except Exception:  # The tournament itself reports any error that bots can meet.
        return
    if first != second:
        raise BadInputError(ignored_seed_message(ruleset.game.name))


def check_openings(contest: Contest) -> None:
    """Raise an error if the random opening moves end most games before any bot has a turn.

    All bots would then look equal. Openings are also refused for a game that has its own referee.
    """
    openings, ended = contest.settings.openings, 0
    if openings and not is_stepped(contest.ruleset.game):
        raise BadInputError(f"{cannot_step_message(contest.ruleset.game)} Leave out {setting('openings')}.")
    for number in range(_OPENINGS_TO_SAMPLE * bool(openings)):
        stepper = Stepper(contest.ruleset.start(deal_from("openings", number)))
        stepper.play_opening(openings, Random(number))
        ended += not stepper.acting
    if ended > _OPENINGS_TO_SAMPLE / 2:
        raise BadInputError(
            f"with {setting('openings', openings)}, {ended} of {_OPENINGS_TO_SAMPLE} games of"
            f" {contest.ruleset.game.name} were over before a bot had a turn. Give fewer opening moves."
        )
