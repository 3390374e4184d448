"""The ruleset and limits with which a submission is checked."""

from pathlib import Path

from arena.config.tournament import TournamentConfig
from arena.games.ruleset import RulesetSpec
from arena.hints import setting
from arena.league.database import LeagueDatabase, open_if_any
from arena.league.tournaments import current_tournament
from arena.text import short_size


def submission_config(folder: Path, config: TournamentConfig) -> tuple[TournamentConfig, str | None]:
    """A bot is tried as it will play: as the file or the settings say, else as the league's current tournament did.

    The note says what was taken from that tournament, if it is not what the check would have had anyway.
    """
    with open_if_any(folder) as league:
        return config_in(league, config) if league else (config, None)


def config_in(league: LeagueDatabase, config: TournamentConfig) -> tuple[TournamentConfig, str | None]:
    """`submission_config`, for a league that is open."""
    if config.file or not (latest := current_tournament(league)):
        return config, None
    inherited = config.inheriting(latest.rules, config.limits if latest.void else latest.limits)
    own, limits = config.limits, inherited.limits
    taken = [
        text
        for text, differs in (
            (str(latest.ruleset), _is_another(inherited.rules, config.rules)),
            (f"a move time of {limits.move_time:g} s", limits.move_time != own.move_time),
            (f"a bank of {limits.bank:g} s", limits.bank != own.bank),
            (f"a start time of {limits.start_time:g} s", limits.start_time != own.start_time),
            (f"{short_size(limits.memory)} of memory", limits.memory != own.memory),
        )
        if differs
    ]
    advice = f"To change that, give the setting, or {setting('file')}."
    return inherited, f"The check follows tournament {latest.id}: {'; '.join(taken)}. {advice}" if taken else None


def _is_another(one: RulesetSpec, other: RulesetSpec) -> bool:
    return one != other and (one.game != other.game or str(one.load()) != str(other.load()))
