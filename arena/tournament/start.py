"""Store a new tournament, and warn the organiser where its settings differ from the contest's."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import cache, partial

from msgspec import structs

from arena.config.per_bot import NO_GRANTS
from arena.config.reading import Given
from arena.config.settings import FOR_PUBLISH, LIMITS, RULES_AND_LIMITS, SETTINGS, keywords_in
from arena.contest.changing import change_contest
from arena.contest.contest import Contest, Say
from arena.contest.stored import edited_game_file, stored_settings
from arena.errors import BadInputError
from arena.hints import argument, flag_name, game_options, hint, setting
from arena.league.bot_refs import BotRef
from arena.league.bots import Version, store_version
from arena.league.competitors import all_competitors
from arena.league.contest import contest_table, read_contest, write_contest
from arena.league.database import LeagueDatabase
from arena.league.rulesets import StoredRuleset, store_game_copy, store_ruleset
from arena.league.rulings import join_to_earlier, same_rules_command, separated_places
from arena.league.tournaments import (
    StoredTournament,
    all_tournaments,
    begin_tournament,
    find_tournament,
    home_table,
    set_game_file,
)
from arena.pairing.registry import pairing_class
from arena.records import PairingPlan
from arena.text import listed
from arena.tournament.admission import Admission
from arena.tournament.field import Field
from arena.tournament.history import load_pairing
from arena.tournament.request import Request, pairing_options


async def start_tournament(
    league: LeagueDatabase, request: Request, admission: Admission, same_rules: bool, say: Say
) -> StoredTournament:
    """Store a new tournament, or load the one to resume, and return it. Call this inside `league.running()`."""
    target, notes = request.target, list[str]()  # The notes are shown once the changes are committed.
    field = await _prepare_and_store_field(league, request, target, admission, say) if isinstance(target, Field) else []
    with league.writing():
        game_file = store_game_copy(league, request.game_file) if request.game_file else None
        if isinstance(target, Field):
            stored = _store_new_tournament(league, request, field, game_file, notes)
            load_pairing(league, stored, request.contest.settings.rank_by).check_seating()
        elif (stored := target).game_file != game_file and game_file:
            notes.append("The game's file has changed. The stored games still replay, so the new file is used.")
            set_game_file(league, stored.id, game_file)
        if same_rules:
            notes.append(join_to_earlier(league, stored.own_ruleset.id, stored.id))
        stored = find_tournament(league, stored.id)
        notes += (
            f"Warning: {warning}" for warning in _warnings_about_differing_settings(league, request.contest, stored)
        )
    for note in notes:
        say(note)
    return stored


async def _prepare_and_store_field(
    league: LeagueDatabase, request: Request, field: Field, admission: Admission, say: Say
) -> list[tuple[BotRef, Version]]:
    """Prepare the bots of the field, and store the version of each bot that can play. Return those bots."""
    contest, admitted = request.contest, dict[int, tuple[BotRef, Version]]()
    for note in field.notes:
        say(note)
    for bot in field.bots:
        source = cache(partial(contest.source_of, bot, league))
        if await admission.admit(bot.name, source, insist=bool(bot.text)) and admission.has_its_grants(
            league, bot.bot_name, source()
        ):
            version = store_version(league, replace(source(), name=bot.bot_name))
            if version.id in admitted:
                raise BadInputError(
                    f"{admitted[version.id][0].name} and {bot.name} are the same version. Leave one out, or add a copy"
                    f" under another name: {argument(f'twin={bot.text or bot.name}')}"
                )
            admitted[version.id] = bot, version
        admission.tell_competitor(league, bot.name, bot.version)
    pairing = pairing_class(contest.settings.pairing)
    lacks_a_challenger = any(bot.name in admission.left_out for bot in request.named.challengers)
    if contest.settings.final or pairing.needs_every_bot or lacks_a_challenger:
        admission.raise_if_working_bot_left_out()
    if len(admitted) < pairing.fewest_bots(len(request.ruleset.sides)):
        raise admission.too_few_bots_error()
    return [*admitted.values()]


def _store_new_tournament(
    league: LeagueDatabase,
    request: Request,
    field: list[tuple[BotRef, Version]],
    game_file: str | None,
    notes: list[str],
) -> StoredTournament:
    """Insert a new tournament into the league. Unless it is a final, set or update the contest first if needed."""
    contest, settings, ruleset = request.contest, request.contest.settings, request.ruleset
    pairing, names = pairing_class(settings.pairing), {bot.name for bot in request.named.challengers}
    challengers = [place for place, (bot, _) in enumerate(field) if bot.name in names]
    number = store_ruleset(league, ruleset)
    if not settings.final:  # A final never changes the contest.
        if not read_contest(league).ruleset and all_competitors(league):
            notes += _set_contest_from_first_run(league, contest.given)
        else:
            follow_new_edition(league, ruleset._replace(id=number), game_file)
    separated = separated_places(league, [version for _, version in field])
    table = contest_table(league) if settings.final or read_contest(league).ruleset else None
    return begin_tournament(
        league,
        number,
        [(version, contest.grants_of(bot) - {NO_GRANTS}) for bot, version in field],
        settings.limits,
        PairingPlan(settings.pairing, pairing.is_uneven, challengers, pairing_options(settings), separated),
        request.resolved,
        game_file=game_file,
        contest_ruleset=table.id if table else None,
        seed=settings.seed,
        deadline=settings.deadline(datetime.now()),
    )


def follow_new_edition(league: LeagueDatabase, ruleset: StoredRuleset, game_file: str | None) -> None:
    """Switch the contest to this stored ruleset if the only difference is a change in the game's installed code.

    That code is an installed game, or a module that the game's file imports.
    """
    stored = read_contest(league)
    if (
        stored.ruleset not in (None, ruleset.id)
        and stored.game_file == game_file
        and _ruleset_matches_contest(league, ruleset)
    ):
        write_contest(league, structs.replace(stored, ruleset=ruleset.id))


def _ruleset_matches_contest(league: LeagueDatabase, ruleset: StoredRuleset) -> bool:
    """Return whether the contest's stored settings produce this ruleset with the game's current code."""
    own, table = stored_settings(league), contest_table(league)
    if not table or table.game != ruleset.game:
        return False
    today = StoredRuleset.unstored(own.rules.load(), own.openings, own.limits)
    return today.is_like(ruleset) and today.clock == ruleset.clock


def _set_contest_from_first_run(league: LeagueDatabase, given: Given) -> list[str]:
    """Set the contest from the file, rules and limits of this run, and return notes for the user.

    This happens on the first tournament of a league that has competitors.
    """
    if read_contest(league).file:
        given = Given(given.settings)
    given = given._replace(flags=given.flags.only(RULES_AND_LIMITS))
    return change_contest(league, given, lambda _: None, set_rules=True, follow=False)


def _warnings_about_differing_settings(
    league: LeagueDatabase, contest: Contest, stored: StoredTournament
) -> Iterator[str]:
    """Yield a warning for each way in which a tournament differs from the contest or from earlier tournaments."""
    earlier = [one for one in all_tournaments(league) if one.id < stored.id]
    table, own, is_set = contest_table(league), stored_settings(league), bool(read_contest(league).ruleset)
    given = contest.given
    flags = given.flags.only(RULES_AND_LIMITS).given
    words = [argument(given.path)] if given.path else []
    words += [
        game_options(value) if one == "options" else setting(one, SETTINGS[one].write(value))
        for one, value in flags.items()
    ]
    change = f"To change the contest: {_format_contest_command(*words)}"
    alike = [one for one in earlier if one.counts_in_overall_standings and one.ruleset.is_like(stored.ruleset)]
    if stored.final:
        if table and home_table(stored.ruleset, stored.contest_table, earlier) != table.id:
            yield f"this final is listed with the earlier games that have its rules, not with the contest ({table})."
        elif table and table.is_like(stored.ruleset) and table.edition != stored.ruleset.edition:
            yield "the game's rules have changed, so this final has different rules from the earlier tournaments."
    elif is_set and table and table.id != stored.ruleset.id:
        yield f"this tournament differs from the contest ({table}), so it has its own standings table. {change}"
        if table.is_like(stored.ruleset):
            yield f"to rate it together with the contest's games anyway: {same_rules_command(stored.id)}"
    elif alike and all(one.ruleset.id != stored.ruleset.id for one in alike):
        cause = "the game's rules have" if alike[-1].ruleset.edition != stored.ruleset.edition else "the clock has"
        yield (
            f"{cause} changed since tournament {alike[-1].id}, so these games are rated separately from the earlier"
            f" ones. To rate them together: {same_rules_command(alike[-1].id)}"
        )
    if "game" not in given.settings.given and (edited := edited_game_file(league)):
        command = _format_contest_command(setting("game", edited))
        yield f"{edited} has changed, but this tournament uses the contest's earlier copy. To update it: {command}"
    # A run ignores the site's settings, and uploads are not checked under a run's own limits.
    ignored = contest.given.file.only(FOR_PUBLISH - {"rank_by"}).given.keys()
    limits = keywords_in(LIMITS) - {"move_time", "bank"} if is_set and not stored.final else set()
    settings = contest.settings | contest.given.file.only(ignored)
    if differing := sorted(
        one for one in {*ignored, *limits} if SETTINGS[one].value_in(own) != SETTINGS[one].value_in(settings)
    ):
        yield f"this run does not change the contest's {listed([*map(flag_name, differing)])}. {change}"


def _format_contest_command(*arguments: str) -> str:
    return hint(f"arena contest {' '.join(arguments)}", f"contest({', '.join(arguments)})")
