"""Changing the stored contest, and describing it. The fields of `ContestReport` and `ContestSetting` are public."""

import json
import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from arena.config.per_bot import check_params_name_bots
from arena.config.reading import Given
from arena.config.settings import FOR_CONTEST, RULES, RULES_AND_LIMITS, SETTINGS, SITE, Settings, keywords_in
from arena.contest.editions import check_game_ends, find_edition
from arena.contest.stored import check_pairing_options, inherited_settings, stored_settings
from arena.games.game_files import read_game_file
from arena.games.outside.base import is_stepped
from arena.games.partners import check_for_partners
from arena.hints import flag_name
from arena.league.bots import find_submitted
from arena.league.contest import (
    StoredContest,
    contest_file,
    contest_table,
    followed_tournament,
    read_contest,
    write_contest,
)
from arena.league.database import LeagueDatabase, league_exists
from arena.league.rulesets import StoredRuleset, all_rulesets, store_game_copy, store_ruleset, table_of
from arena.league.rulings import join_to_earlier, same_rules_command
from arena.league.tournaments import tournaments_of
from arena.text import name_key


@dataclass(frozen=True)
class ContestSetting:
    """The current value of one of the contest's settings, and where that value comes from."""

    value: Any  # The value as a tournament file would have it.
    source: str  # "set", "default" or "latest tournament".


@dataclass(frozen=True)
class ContestReport:
    """A description of the contest: its settings, the file that set them, its ruleset, and any changes just made."""

    settings: dict[str, ContestSetting]  # The settings, by their keys in a tournament file.
    file: str | None = None
    ruleset: str | None = None
    changes: list[str] = field(default_factory=list)


def describe_contest(league: LeagueDatabase | None) -> ContestReport:
    """Return a report of the value and the source of every setting. With no league, all are defaults."""
    stored, table = (read_contest(league), contest_table(league)) if league else (StoredContest(), None)
    settings = inherited_settings(league) if league else Settings()
    values = _serialise_settings(Settings({keyword: one.value_in(settings) for keyword, one in SETTINGS.items()}))
    values |= {"bank": settings.limits.bank, "move_time": settings.move_time or None}
    if table:
        values |= {"game": stored.settings.get("game", table.game), "players": table.players}

    def source(keyword: str) -> str:
        return "set" if keyword in stored.settings else "latest tournament" if keyword in settings.given else "default"

    shown = {flag_name(one): ContestSetting(values.get(one), source(one)) for one in SETTINGS if one in FOR_CONTEST}
    return ContestReport(shown, str(file) if league and (file := contest_file(league)) else None, table and str(table))


def value_text(value: Any) -> str:
    """Format a setting's value for `arena contest` to print."""
    if isinstance(value, list):
        return ", ".join(value) or "none"
    if isinstance(value, bool | dict):
        return json.dumps(value, ensure_ascii=False) if value != {} else "none"
    return "unset" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _serialise_settings(settings: Settings) -> dict[str, Any]:
    """Convert the given settings to plain data, as the league stores them."""
    return {keyword: SETTINGS[keyword].write(value) for keyword, value in settings.given.items() if value is not None}


def apply_to_contest(
    folder: Path, given: Given, say: Callable[[str], None], unset: Collection[str] = (), **how: bool
) -> list[str]:
    """Change the contest of the league in `folder`, and return a sentence for each change.

    The league is created if it does not exist and the settings are valid. `how` has the keywords of `change_contest`.
    """
    if not league_exists(folder):
        given.settings.rules.load()
    with LeagueDatabase(folder, create=True) as league:
        if league.is_read_only and given == Given() and not unset:
            return []
        return change_contest(league, given, say, unset, **how)


def change_contest(
    league: LeagueDatabase,
    given: Given,
    say: Callable[[str], None],
    unset: Collection[str] = (),
    *,
    set_rules: bool = False,
    follow: bool = True,
    same_rules: bool = False,
) -> list[str]:
    """Store a file's settings and then the flags in the contest, and return a sentence for each change.

    Warnings are passed to `say`. The first change to any rule or limit stores all the rules and limits, and so does
    `set_rules`. Those that were not given are copied from the latest tournament. If `follow` is False, they are not
    copied, because `given` then describes a tournament that is about to begin.
    """
    with league.writing():
        stored, before, old_table = read_contest(league), describe_contest(league), contest_table(league)
        new = _build_changed_contest(league, stored, given, set(unset), set_rules or same_rules, follow)
        write_contest(league, new)
        after, table = describe_contest(league), contest_table(league)
        changes = [
            f"The contest now has {key} = {value_text(now.value)} (was {value_text(before.settings[key].value)})."
            for key, now in after.settings.items()
            if now.value != before.settings[key].value
            and (old_table or now.source == "set" or key not in ("players", "bank"))
        ]
        if stored.game_file not in (None, new.game_file) and before.settings["game"] == after.settings["game"]:
            changes.append("The contest has a new copy of the game's file, which has changed.")
        if new.ruleset and not stored.ruleset:
            changes.append(f"The contest's rules and limits are now set: {table}.")
        if new.ruleset and same_rules:
            changes.append(join_to_earlier(league, new.ruleset, None))
        elif table and old_table and table != table_of(all_rulesets(league), old_table.id):
            changes += _describe_change_of_standings_table(league, old_table, table)
    in_file = given.file.given if given.path else stored.file_keywords
    for keyword in sorted({*given.flags.given, *unset}.intersection(in_file)):
        say(
            f"Warning: {after.file} also sets {flag_name(keyword)}, and its next run will undo this. Edit the file too."
        )
    return changes


def _build_changed_contest(
    league: LeagueDatabase, stored: StoredContest, given: Given, unset: set[str], set_rules: bool, follow: bool
) -> StoredContest:
    """Return the contest as it is after applying the file, removing the `unset` settings and applying the flags."""
    path, file_keywords, removed = stored.file, set(stored.file_keywords), set[str]()
    if adopted := _decide_whether_file_becomes_contest_file(league, stored, given):
        path, removed = adopted
        file_keywords = given.file.given.keys() & FOR_CONTEST
    else:
        given = Given(given.settings)  # The settings of a file that is not adopted count as flags.
    if "game" in unset:
        removed |= keywords_in(RULES)
    named = {*given.settings.given, *unset}
    set_rules |= bool(stored.ruleset or named & RULES_AND_LIMITS)

    inherited = inherited_settings(league, given, follow and set_rules)
    settings = (inherited.without(removed) | given.file).without(unset).with_flags(given.flags).only(FOR_CONTEST)
    check_pairing_options(settings)
    check_params_name_bots(settings.param)

    values, ruleset, game_file = _serialise_settings(settings), stored.ruleset, stored.game_file
    if "game" in given.settings.given or "game" not in settings.given or not game_file:
        file = read_game_file(settings.game) if set_rules else None
        game_file = store_game_copy(league, file) if file else None
    # Keep the name or path of the original game, and not that of the league's copy.
    if game_file and "game" not in given.settings.given:
        values["game"] = stored.settings.get("game") or settings.rules.load().game.name
    if set_rules and (not ruleset or (named | removed) & RULES_AND_LIMITS):
        ruleset = _find_or_store_ruleset_id(league, settings, game_file)

    # Record where the values came from. That decides which of them the next file replaces.
    inferred = set(stored.inferred) if stored.ruleset else settings.given.keys() & RULES_AND_LIMITS
    inferred -= {*removed, *file_keywords, *(given.flags.given if follow else ())}
    file_keywords -= {*unset, *given.flags.given}
    return StoredContest(values, ruleset, game_file, path, sorted(file_keywords), sorted(inferred))


def _decide_whether_file_becomes_contest_file(
    league: LeagueDatabase, stored: StoredContest, given: Given
) -> tuple[str, set[str]] | None:
    """Decide whether the given tournament file becomes the contest's file.

    If it does, return its path relative to the league, and the keywords of the settings that it resets. Otherwise
    return None. A file that has only the site's settings does not replace another file.
    """
    if not given.path:
        return None
    path, from_old_file = os.path.relpath(given.path.resolve(), league.folder.resolve()), set(stored.file_keywords)
    if path == stored.file:
        return path, from_old_file
    # A new file never lifts a freeze or a deadline, and never shares its game unless it says so.
    if given.describes_play:
        kept = keywords_in(SITE) - ({"share_game"} if stored.settings.get("share_game") else set())
        return path, (from_old_file - kept) | set(stored.inferred)
    return None if stored.file else (path, set())


def _find_or_store_ruleset_id(league: LeagueDatabase, settings: Settings, game_file: str | None) -> int:
    """Find or store the ruleset for the contest's new settings, and return its id.

    Stored games are replayed to find the game's edition only if the standings table may change.
    """
    wanted = StoredRuleset.unstored(loaded := settings.rules.load(), settings.openings, settings.limits)
    stored, followed = read_contest(league), followed_tournament(league)
    number, current_game_file = (
        (followed.own_ruleset.id, followed.game_file) if followed else (stored.ruleset, stored.game_file)
    )
    if (
        (own := all_rulesets(league).get(number or 0))
        and own.is_like(wanted)
        and (own.clock, current_game_file) == (wanted.clock, game_file)
    ):
        return own.id
    if game_file not in (None, current_game_file) and is_stepped(loaded.game):
        check_game_ends(loaded)
    check_for_partners(loaded)
    return store_ruleset(league, find_edition(league, loaded, wanted, game_file, replaces_contest=True))


def _describe_change_of_standings_table(
    league: LeagueDatabase, old: StoredRuleset, new: StoredRuleset
) -> Iterator[str]:
    """Yield a message that the standings now show another ruleset, if the old ruleset has games."""
    if earlier := [one.id for one in tournaments_of(league, old.id) if one.games and not one.void]:
        join = f" To rate both together: {same_rules_command(earlier[-1])}" * new.is_like(old)
        yield f"The standings now show {new}. The earlier games ({old}) keep a table of their own.{join}"


def rename_in_contest(league: LeagueDatabase, old: str, new: str | None) -> None:
    """Replace a bot's name in the settings that mention it, such as its grants. If `new` is None, remove those entries.

    Call this before the bot is renamed. If its competitor chose the old name, the grants to that name are not moved to
    the new name.
    """
    stored, values, bot = read_contest(league), {}, find_submitted(league, old)
    for keyword, items in (
        stored_settings(league).without(["allow"] if bot and bot.named_by_competitor else []).given.items()
    ):
        if isinstance(items, tuple) and SETTINGS[keyword].repeats:  # The first field of each item is a bot's name.
            kept = [one for one in items if new or name_key(one[0]) != name_key(old)]
            values[keyword] = tuple(
                one._make([new, *one[1:]]) if name_key(one[0]) == name_key(old) else one for one in kept
            )
    if values:
        write_contest(league, replace(stored, settings=stored.settings | _serialise_settings(Settings(values))))
