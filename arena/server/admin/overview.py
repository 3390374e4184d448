"""Queries for the data on the organiser's page. They include the tournaments that the freeze hides from the public."""

import shutil
from collections import Counter
from dataclasses import asdict
from math import inf
from typing import Any

from arena.config.moments import iso_time
from arena.contest.changing import describe_contest
from arena.contest.stored import stored_settings
from arena.hints import flag_name
from arena.league.bots import Version, all_versions, left_out_reasons
from arena.league.competitors import all_competitors
from arena.league.database import DATABASE, LeagueDatabase
from arena.league.games import games_by_id
from arena.league.invitations import all_invitations
from arena.league.logs import games_and_faults, latest_faults
from arena.league.organiser import latest_actions
from arena.league.tournaments import all_tournaments, running_tournament, starting_times
from arena.league.uploads import UPLOADS
from arena.programs.cache import disk_space
from arena.server.admin.actions import EDITABLE_SETTINGS
from arena.standings.audit import audit
from arena.workbench.quota import disk_use_by_competitor

_MAX_TOURNAMENTS_LISTED = 100
_MAX_ACTIONS_LISTED = 200
_MAX_FAULT_MESSAGE_CHARACTERS = 1000


def overview(league: LeagueDatabase) -> dict[str, Any]:
    """Return the competitors, bots, invitations, tournaments, settings and action log for the organiser's page."""
    with league.reading():
        entered, running = [one for one in all_versions(league).values() if one.entered], running_tournament(league)
        competitors = all_competitors(league)
        return {
            "competitors": [{"name": one.name, "token": one.token_state} for one in competitors],
            "bots": _describe_entered_bots(league, entered, {one.id: one.name for one in competitors}),
            "invitations": [
                {"id": one.id, "created": iso_time(one.created), "state": one.state}
                | {"uses": one.uses, "most_uses": one.most_uses}
                for one in all_invitations(league)
            ],
            "tournaments": [
                {"id": one.id, "began": iso_time(one.started), "kind": one.kind, "final": bool(one.final)}
                | {"void": bool(one.void), "games": one.games, "state": one.state(running.id if running else None)}
                for one in all_tournaments(league)[::-1][:_MAX_TOURNAMENTS_LISTED]
            ],
            "settings": _describe_editable_settings(league),
            "log": [
                {"time": iso_time(one.time), "text": one.text} for one in latest_actions(league, _MAX_ACTIONS_LISTED)
            ],
        }


def _describe_entered_bots(
    league: LeagueDatabase, entered: list[Version], owners: dict[int, str]
) -> list[dict[str, Any]]:
    (games, faults), left_out = games_and_faults(league, entered), left_out_reasons(league)

    def last_fault(version: Version) -> dict[str, Any] | None:
        for fault in latest_faults(league, [version], 1) if faults[version.id] else ():
            return {"game": fault.game, "kind": fault.kind, "message": fault.message[-_MAX_FAULT_MESSAGE_CHARACTERS:]}
        return None

    return [
        {"id": one.bot_id, "name": one.name, "version": one.short, "competitor": owners.get(one.owner or 0)}
        | {"retired": bool(one.retired), "disqualified": bool(one.disqualified), "left_out": left_out.get(one.id)}
        | {"games": games[one.id], "faults": faults[one.id], "last_fault": last_fault(one)}
        for one in entered
        if not one.forgotten
    ]


def _describe_editable_settings(league: LeagueDatabase) -> dict[str, Any]:
    """Return the value of each setting that the organiser's page can change, and whether it was set."""
    described, stored = describe_contest(league).settings, stored_settings(league)
    values = {flag_name(keyword): asdict(described[flag_name(keyword)]) for keyword in EDITABLE_SETTINGS}
    for key, moment in ("closes", stored.closes), ("freeze", stored.freeze):
        values[key]["value"] = moment and iso_time(moment.timestamp())
    return values


def disk_use(league: LeagueDatabase) -> dict[str, Any]:
    """Return the bytes used by each part of the league and by each competitor, with the free space and quota."""
    parts = Counter({"database": sum(file.stat().st_size for file in league.folder.glob(f"{DATABASE}*"))})
    for part, folder in ("versions", "bots"), ("cache", league.cache.name), ("uploads", UPLOADS):
        parts[part] = disk_space(league.folder / folder)
    used = disk_use_by_competitor(league)
    return {
        "parts": parts,
        "free": shutil.disk_usage(league.folder).free,
        "quota": stored_settings(league).quota,
        "competitors": {one.name: used[one.id] for one in all_competitors(league)},
    }


def findings(league: LeagueDatabase) -> dict[str, Any]:
    """Run the fair-play audit and return its findings as JSON.

    `hidden_games` lists the findings' games whose replays are not on the site because of the freeze.
    """
    freeze = moment.timestamp() if (moment := stored_settings(league).freeze) else inf
    with league.reading():
        found, began = audit(league, None, freeze), starting_times(league)
        games = games_by_id(league, (game for finding in found.findings for game in finding.games))
        return asdict(found) | {"hidden_games": [game.id for game in games if began[game.tournament] > freeze]}
