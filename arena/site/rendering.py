"""The templates, their filters, and the assets that they link to."""

import sys
from datetime import datetime
from functools import cache
from hashlib import sha256
from inspect import getfile
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from arena.config.settings import Settings
from arena.games.registry import BUILT_IN
from arena.games.replay_scene import built_in_scene
from arena.league import practice
from arena.league.entering import COMMON_NAMES
from arena.league.rulesets import StoredRuleset
from arena.reports.bracket import bracket_rule, disqualified, points_text
from arena.reports.standings import (
    beat,
    change_text,
    footnotes,
    marks,
    merit_format,
    score_text,
    seat_name,
    share_above,
    signed,
    win_rate,
)
from arena.site.axis import bars_on_axis, figures_of, overflows, standings_scale
from arena.site.bracket import draw_bracket
from arena.site.charts import history_chart, scale_for
from arena.site.practice_pack import python_starter
from arena.site.replay import placings
from arena.site.wording import bot_name, with_code
from arena.standings.table import has_many_groups
from arena.text import counted, escape_controls, long_time, short_size, short_time
from arena.version import __version__

POLICY = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'"
LIVE_POLICY = f"{POLICY}; connect-src 'self'"

_HERE = Path(__file__).parent
_LIVE_ONLY = (
    "live.js",
    "progress.js",
    "follow.js",
    "play.js",
    "play.css",
    "submit.js",
    "own-bots.js",
    "guide.js",
    "pieces.js",
    "join.js",
    "admin.js",
    "admin.css",
)


@cache
def _assets() -> dict[str, tuple[str, bytes]]:
    """Name each asset after its content, so that a page never loads a script or a style of another release."""
    files = {file.name: file for file in sorted((_HERE / "assets").glob("[!.]*"))}
    for scene in filter(None, map(built_in_scene, BUILT_IN)):  # A game's own drawing lies beside its scene.
        files |= {scene.kind + suffix: Path(getfile(scene)).with_suffix(suffix) for suffix in (".js", ".css")}
    found = {}
    for name, file in files.items():
        data = file.read_bytes()
        found[name] = f"assets/{Path(name).stem}-{sha256(data).hexdigest()[:10]}{file.suffix}", data
    return found


def assets(live: bool) -> dict[str, bytes]:
    """Return the assets by path."""
    return dict(asset for name, asset in _assets().items() if live or name not in _LIVE_ONLY)


def render(template: str, path: str, **values: Any) -> bytes:
    """Every link is relative, so a page works from a file and under any prefix."""
    return _environment().get_template(template).render(root="../" * path.count("/"), path=path, **values).encode()


def deadline_notice(settings: Settings) -> str:
    """Return what the pages say of the deadline while uploads are open."""
    if not settings.closes:
        return ""
    moment = _zoned(settings.closes)
    return f"Uploads close at {moment}. One that has arrived by then counts, however long its check takes."


def _zoned(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y, %H:%M %Z}"


def _game_title(ruleset: StoredRuleset) -> str:
    return scene.title if (scene := built_in_scene(ruleset.game)) else ruleset.game


def _time(timestamp: float, form: str) -> str:
    moment = datetime.fromtimestamp(timestamp).astimezone()
    return f"{moment.day} {moment:{form}}"


def _as_text(value: object) -> object:
    return escape_controls(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "asset": lambda name: _assets()[name][0],
        "code": with_code,
        "counted": counted,
        "day": lambda timestamp: _time(timestamp, "%b"),
        "elo": lambda elo: str(round(elo)),
        "game_title": _game_title,
        "long_time": long_time,
        "moment": lambda timestamp: _time(timestamp, "%b %Y, %H:%M %Z"),
        "name": bot_name,
        "number": "{:,}".format,
        "score": lambda score: f"{score:,}" if isinstance(score, int) else score_text(score),
        "seat_name": seat_name,
        "short_time": short_time,
        "signed": signed,
        "size": short_size,
        "zoned": _zoned,
    }
    environment.globals |= {
        "arena_version": __version__,
        "beat": beat,
        "bracket_rule": bracket_rule,
        "change_text": change_text,
        "common_names": COMMON_NAMES,
        "deadline_notice": deadline_notice,
        "draw_bracket": draw_bracket,
        "figures_of": figures_of,
        "has_many_groups": has_many_groups,
        "marks": marks,
        "bars_on_axis": bars_on_axis,
        "overflows": overflows,
        "standings_scale": standings_scale,
        "disqualified": disqualified,
        "points_text": points_text,
        "footnotes": footnotes,
        "history_chart": history_chart,
        "live_policy": LIVE_POLICY,
        "placings": placings,
        "policy": POLICY,
        "practice_kept": practice.KEPT,
        "python_version": "{}.{}".format(*sys.version_info),
        "python_starter": python_starter,
        "scale_for": scale_for,
        "merit_format": merit_format,
        "share_above": share_above,
        "win_rate": win_rate,
    }
    return environment
