"""Reading the contest's stored settings, and deciding which of them a command inherits."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from arena.config.moments import moment_text
from arena.config.reading import Given, parse_setting
from arena.config.settings import RULES, RULES_AND_LIMITS, SETTINGS, Settings, keywords_in
from arena.errors import BadInputError
from arena.games.game_files import read_game_file
from arena.games.registry import find_game, own_limits
from arena.hints import setting
from arena.league.contest import contest_table, followed_tournament, read_contest
from arena.league.database import LeagueDatabase
from arena.league.rulesets import game_copy
from arena.league.tournaments import StoredTournament


def stored_settings(league: LeagueDatabase) -> Settings:
    """Return the settings that are stored in the contest. For a game in a file, `game` is the league's copy of it."""
    stored = read_contest(league)
    values = stored.settings | ({"game": str(game_copy(league, stored.game_file))} if stored.game_file else {})
    return Settings({one: parse_setting(one, value, f"the contest's {one}") for one, value in values.items()})


def edited_game_file(league: LeagueDatabase) -> str | None:
    """Return the path from which the contest's game was copied, if that file now differs from the copy."""
    stored = read_contest(league)
    path: str = stored.settings.get("game", "")
    with suppress(BadInputError):  # The original file may no longer exist.
        if stored.game_file and (file := read_game_file(path)) and file.digest != stored.game_file:
            return path
    return None


def inherited_settings(league: LeagueDatabase, given: Given = Given(), follow: bool = True) -> Settings:
    """Return the stored settings that a command inherits from the contest.

    Settings that cannot apply to the game or the pairing that the command was given are left out. With `follow`, rules
    and limits that are not set yet come from the latest tournament, unless the command has a tournament file that
    describes play.
    """
    settings, own = stored_settings(league), given.settings
    if follow and not given.describes_play and (followed := followed_tournament(league)):
        settings |= _tournament_rules_and_limits_as_settings(followed)
    if "game" in own.given and (table := contest_table(league)) and find_game(own.game).name != table.game:
        settings = settings.without(
            [*keywords_in(RULES), *own_limits(own.game), *["share_game"] * bool(settings.share_game)]
        )
    pairing = (settings | own).pairing
    return settings.without([keyword for keyword, one in SETTINGS.items() if one.pairing not in (None, pairing)])


def _tournament_rules_and_limits_as_settings(tournament: StoredTournament) -> Settings:
    """Return a tournament's rules and limits as settings.

    A limit that has its default value is left out. So are all the limits of a void tournament, because they may be the
    reason why it is void.
    """
    terms = Settings({key: value for key, value in tournament.rules._asdict().items() if value}).only(RULES_AND_LIMITS)
    for keyword in (
        () if tournament.void else (one for one in tournament.limits.__struct_fields__ if one in RULES_AND_LIMITS)
    ):
        if (value := getattr(tournament.limits, keyword)) != getattr(terms.limits, keyword):
            terms |= Settings({keyword: value})
    return terms


def check_pairing_options(settings: Settings) -> None:
    """Raise `BadInputError` if a setting belongs to a different pairing from the chosen one."""
    for keyword, value in settings.given.items():
        if value and (pairing := SETTINGS[keyword].pairing) not in (None, settings.pairing):
            raise BadInputError(f"{setting(keyword)} is for a {pairing} tournament. Add {setting('pairing', pairing)}.")


def describe_times(folder: Path, no_freeze: bool = False) -> Iterator[str]:
    """Yield sentences that state the upload deadline and the freeze.

    They include the offset from UTC, so that the user notices a wrong time zone.
    """
    with LeagueDatabase(folder) as league:
        settings = stored_settings(league)
    if settings.closes:
        yield f"The deadline for uploads {'was' if settings.is_closed() else 'is'} {moment_text(settings.closes)}."
    if settings.freeze and no_freeze:
        yield "Warning: this is a preview, with the results that the freeze hides. Do not host it."
    elif settings.freeze:
        yield f"Tournaments that begin after {moment_text(settings.freeze)} are not shown."


@contextmanager
def public_league(folder: Path) -> Iterator[LeagueDatabase]:
    """Open a consistent snapshot of a league for public pages and downloads.

    The snapshot hides recorded comparisons, and the tournaments that began after the freeze.
    """
    with LeagueDatabase(folder) as league, league.reading():
        league.hide_private_tournaments(stored_settings(league).freeze)
        yield league
