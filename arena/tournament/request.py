"""Checking a request to run a tournament, and finding the interrupted tournament that it resumes."""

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
from arena.games.outside.base import OutsideGame, cannot_step, is_stepped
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

_OPENINGS_TRIED = 20
_DECISIONS_REPEATED = 20


class Request(NamedTuple):
    """A validated request to run a tournament."""

    contest: Contest
    ruleset: StoredRuleset
    game_file: GameFile | None
    resolved: dict[str, Any]  # From `resolve`.
    named: NamedBots
    target: Field | StoredTournament  # The field of a new tournament, or the tournament to resume.
    partners: PartnerSearch  # It has seen random games, and goes on with the tournament's.


def check_request(contest: Contest, league: LeagueDatabase | None, new: bool) -> Request:
    settings = contest.settings
    check_pairing_options(settings)
    contest.check_game_runs_here()
    partners = check_for_partners(contest.ruleset)
    file = read_game_file(settings.game)
    ruleset = StoredRuleset.unstored(contest.ruleset, settings.openings, settings.limits)
    if league:
        ruleset = find_edition(league, contest.ruleset, ruleset, file.digest if file else None)
    named = named_bots(settings, league)
    resolved, notes = resolve(settings, named), list[str]()
    for earlier, its_settings in resumable(league) if league and not new else ():
        changed = sorted(key for key in {*resolved, *its_settings} if resolved.get(key) != its_settings.get(key))
        changed += ["game's rules"] * (earlier.own_ruleset.id != ruleset.id and not {"move_time", "bank"} & {*changed})
        if not changed:  # It resumes with its stored versions, so the bots' files may by now be broken or gone.
            return Request(contest.hiding(named.every), ruleset, file, resolved, named, earlier, partners)
        notes = notes or [
            f"Tournament {earlier.id} was interrupted. This command does not resume it, because these differ:"
            f" {listed([*map(flag_name, changed)])}."
        ]
    check_game(contest)
    field = _checked_field(contest, named, league, ruleset)
    # The contest's own file may reserve a name for a bot that has not been submitted yet. That gets a warning below.
    is_own_file = is_contest_file(league, contest.given.path)
    contest = contest.with_bots(field.bots, also=field.cut, check_file=bool(settings.bots) or not is_own_file)
    for bot in named.every:
        contest.source_of(bot, league)
    for one in unmatched(settings, [*field.bots, *field.cut]) if not settings.bots else ():
        notes.append(f'Warning: the contest has a grant or a param for "{one.bot}", and no bot of that name plays.')
    return Request(contest, ruleset, file, resolved, named, field._replace(notes=[*notes, *field.notes]), partners)


def resolve(settings: Settings, named: NamedBots) -> dict[str, Any]:
    """Return the settings that decide a tournament's games, apart from its ruleset, in one standard spelling.

    The settings that name bots are hashed, so that a forgotten competitor's name is not kept, and so is the seed.
    """

    def hashed(items: Iterable[object]) -> str:
        return sha256(ascii(sorted(set(map(ascii, items)))).encode()).hexdigest()[:16]

    def identify(bot: BotRef) -> tuple[object, ...]:
        is_pinned = bot.version and bot.version.name != bot.name  # As in me@-1, or twin=me.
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
    return {one: value for one, value in settings.given.items() if SETTINGS[one].pairing and isinstance(value, int)}


def _checked_field(contest: Contest, named: NamedBots, league: LeagueDatabase | None, ruleset: StoredRuleset) -> Field:
    field, pairing = choose_field(contest.settings, named, league, ruleset), pairing_class(contest.settings.pairing)
    if len(field.bots) < (fewest := pairing.fewest_bots(len(ruleset.sides))):
        has = f"only {field.bots[0].name}" if field.bots else "none"
        example = hint("arena run me.py greedy random", 'run(["me.py", "greedy", "random"])')
        advice = f"Raise {setting('top')}." if field.cut else f"Submit some, or name them: {example}"
        needs = "two bots" if fewest > 1 else "one bot"
        raise BadInputError(f"a tournament needs {needs} or more, and this has {has}. {advice}")
    pairing.check_options(pairing_options(contest.settings), len(field.bots))
    if league and contest.settings.final:
        check_findings_are_ruled_on(
            league, [name for bot in field.bots for name in (bot.name, (bot.version or bot).name)]
        )
    return field


def check_game(contest: Contest) -> None:
    """Refuse a game whose results could not be trusted, or that this machine cannot run."""
    contest.check_game_runs_here()
    check_openings(contest)
    _check_follows_seed(contest.ruleset)


def _check_follows_seed(ruleset: Ruleset) -> None:
    """Refuse an environment whose first moves do not repeat, because its games could not be replayed or resumed."""
    if not (issubclass(ruleset.game, OutsideGame) and is_stepped(ruleset.game)):
        return
    from arena.games.outside.environment import ignores_seed

    try:
        (stepper := Stepper(ruleset.start(deal_from("seed")))).play_opening(_DECISIONS_REPEATED, Random(0))
        games = stepper.game, stepper.game.copy()
        first, second = (repr([game.view(seat) for seat in range(ruleset.players)]) for game in games)
    except Exception:  # The tournament itself reports any error that bots can meet.
        return
    if first != second:
        raise BadInputError(ignores_seed(ruleset.game.name))


def check_openings(contest: Contest) -> None:
    """Refuse openings that leave the bots little to play, because all bots would then look equal."""
    openings, ended = contest.settings.openings, 0
    if openings and not is_stepped(contest.ruleset.game):
        raise BadInputError(f"{cannot_step(contest.ruleset.game)} Leave out {setting('openings')}.")
    for number in range(_OPENINGS_TRIED * bool(openings)):
        stepper = Stepper(contest.ruleset.start(deal_from("openings", number)))
        stepper.play_opening(openings, Random(number))
        ended += not stepper.acting
    if ended > _OPENINGS_TRIED / 2:
        raise BadInputError(
            f"with {setting('openings', openings)}, {ended} of {_OPENINGS_TRIED} games of {contest.ruleset.game.name}"
            " were over before a bot had a turn. Give fewer."
        )
