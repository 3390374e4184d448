"""Rendering pages: the Jinja templates, their filters and assets, and the minimal site that a template needs."""

import sys
from datetime import datetime
from functools import cache
from hashlib import sha256
from inspect import getfile
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from arena.config.settings import Settings
from arena.games.registry import BUILT_IN
from arena.games.replay_scene import built_in_scene
from arena.league import practice
from arena.league.entering import COMMON_NAMES
from arena.league.rulesets import StoredRuleset
from arena.reports.bracket import bracket_rule, disqualified_bots, points_text
from arena.reports.standings import (
    beat_verb,
    footnotes,
    format_change,
    merit_format,
    row_labels,
    score_text,
    seat_name,
    share_above,
    signed,
    win_rate,
)
from arena.site.bracket import draw_bracket
from arena.site.charts import (
    bars_on_axis,
    has_bar_beyond_scale,
    history_chart,
    ranking_figures,
    scale_for,
    standings_scale,
)
from arena.site.practice_pack import python_starter
from arena.site.replay import placings
from arena.site.wording import Isolator, bot_name, with_code
from arena.standings.table import has_many_groups
from arena.text import counted, escape_controls, long_time, short_size, short_time
from arena.version import __version__

POLICY = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'"
LIVE_POLICY = f"{POLICY}; connect-src 'self'"

_PACKAGE_DIRECTORY = Path(__file__).parent
_LIVE_ONLY_ASSETS = (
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
def _load_assets() -> dict[str, tuple[str, bytes]]:
    """Return the path on the site and the content of every asset, by file name.

    Each path includes a hash of the content, so that a page never loads a script or a style of another release.
    """
    files = {file.name: file for file in sorted((_PACKAGE_DIRECTORY / "assets").glob("[!.]*"))}
    # A game's script and styles are in the same directory as its scene.
    for scene in filter(None, map(built_in_scene, BUILT_IN)):
        files |= {scene.kind + suffix: Path(getfile(scene)).with_suffix(suffix) for suffix in (".js", ".css")}
    found = {}
    for name, file in files.items():
        data = file.read_bytes()
        found[name] = f"assets/{Path(name).stem}-{sha256(data).hexdigest()[:10]}{file.suffix}", data
    return found


def assets(live: bool) -> dict[str, bytes]:
    """Return the content of each script, style and icon that a live or a published site needs, by path."""
    return dict(asset for name, asset in _load_assets().items() if live or name not in _LIVE_ONLY_ASSETS)


def render(template: str, path: str, **values: Any) -> bytes:
    """Render a template as the page at `path`. Links are relative, so the page works from a file or at any URL."""
    return (
        _jinja_environment().get_template(template).render(root="../" * path.count("/"), path=path, **values).encode()
    )


def deadline_notice(settings: Settings) -> str:
    """Return the notice that tells competitors when uploads close, or an empty string if there is no deadline."""
    if not settings.closes:
        return ""
    moment = _format_time_with_zone(settings.closes)
    return f"Uploads close at {moment}. An upload that has arrived by then counts, however long its check takes."


def _format_time_with_zone(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y, %H:%M %Z}"


def _game_title(ruleset: StoredRuleset) -> str:
    return scene.title if (scene := built_in_scene(ruleset.game)) else ruleset.game


def _format_local_timestamp(timestamp: float, form: str) -> str:
    moment = datetime.fromtimestamp(timestamp).astimezone()
    return f"{moment.day} {moment:{form}}"


def _escape_controls_in_output(value: object) -> object:
    return escape_controls(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _jinja_environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_PACKAGE_DIRECTORY / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_escape_controls_in_output,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "asset": lambda name: _load_assets()[name][0],
        "code": with_code,
        "counted": counted,
        "day": lambda timestamp: _format_local_timestamp(timestamp, "%b"),
        "elo": lambda elo: str(round(elo)),
        "game_title": _game_title,
        "long_time": long_time,
        "moment": lambda timestamp: _format_local_timestamp(timestamp, "%b %Y, %H:%M %Z"),
        "name": bot_name,
        "number": "{:,}".format,
        "score": lambda score: f"{score:,}" if isinstance(score, int) else score_text(score),
        "seat_name": seat_name,
        "short_time": short_time,
        "signed": signed,
        "size": short_size,
        "zoned": _format_time_with_zone,
    }
    environment.globals |= {
        "arena_version": __version__,
        "beat_verb": beat_verb,
        "bracket_rule": bracket_rule,
        "format_change": format_change,
        "common_names": COMMON_NAMES,
        "deadline_notice": deadline_notice,
        "draw_bracket": draw_bracket,
        "ranking_figures": ranking_figures,
        "has_many_groups": has_many_groups,
        "row_labels": row_labels,
        "bars_on_axis": bars_on_axis,
        "has_bar_beyond_scale": has_bar_beyond_scale,
        "standings_scale": standings_scale,
        "disqualified_bots": disqualified_bots,
        "points_text": points_text,
        "footnotes": footnotes,
        "history_chart": history_chart,
        "live_policy": LIVE_POLICY,
        "placings": placings,
        "policy": POLICY,
        "practice_kept": practice.MAX_PRACTICE_GAMES_PER_BOT,
        "python_version": "{}.{}".format(*sys.version_info),
        "python_starter": python_starter,
        "scale_for": scale_for,
        "merit_format": merit_format,
        "share_above": share_above,
        "win_rate": win_rate,
    }
    return environment


class BareSite:
    """The minimum that a template needs from its site: the settings, the assets and a way to render.

    `arena play --browser` uses this class directly, because it has no league.
    """

    has_league = False
    is_preview = False
    updated: float | None = None

    def __init__(self, settings: Settings, live: bool = True) -> None:
        self.settings, self.live, self.assets = settings, live, assets(live)
        self.bot_ids: dict[str, int] = {}  # The id of each bot that has a page, by name.
        self._isolate_names = Isolator(())

    def render(self, template: str, path: str, /, **values: Any) -> bytes:
        """Render a template as the page at `path`."""
        return render(template, path, **{"site": self, "ruleset_page": None} | values)

    def sentence(self, text: str) -> Markup:
        """Escape a sentence for HTML, and keep right-to-left bot names in it from reordering the other words."""
        return escape(self._isolate_names(text))
