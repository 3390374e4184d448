"""What every page needs of its site. `arena play --browser` has no more than this, since it needs no league."""

from typing import Any

from markupsafe import Markup, escape

from arena.config.settings import Settings
from arena.site.rendering import assets, render
from arena.site.wording import Isolator


class BareSite:
    has_league = False
    is_preview = False
    updated: float | None = None

    def __init__(self, settings: Settings, live: bool = True) -> None:
        self.settings, self.live, self.assets = settings, live, assets(live)
        self.bot_ids: dict[str, int] = {}  # By name, for the bots that have a page.
        self._isolate = Isolator(())

    def render(self, template: str, path: str, /, **values: Any) -> bytes:
        return render(template, path, **{"site": self, "ruleset_page": None} | values)

    def sentence(self, text: str) -> Markup:
        """Escape a sentence that may name bots."""
        return escape(self._isolate(text))
