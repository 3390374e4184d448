"""A ruleset's two pages: its rules for people, and the reference for those who write a bot."""

import inspect
import re
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markupsafe import Markup

from arena.config.settings import Settings
from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.outside.base import BotKind, bot_kind
from arena.games.ruleset import RulesetSpec
from arena.shipped import shipped
from arena.site.bare_site import BareSite
from arena.site.practice_pack import brief_of
from arena.site.wording import paragraphs
from arena.workbench.rulebook import Reference, reference_of

RULES_PAGES = ("rules.html", "for-bots.html")
_FOR_BOTS = "\n## For bots\n"  # This heading divides a built-in game's page in docs/rules/.


class Rulebook(NamedTuple):
    ruleset: Ruleset
    text: Markup  # The rules, or the reference of a game that ships with Arena.
    reference: Reference | None  # That of any other game.

    @property
    def bot_kind(self) -> BotKind:
        return bot_kind(self.ruleset.game)


def rulebook_for(page: str, rules: RulesetSpec) -> Rulebook | None:
    """Return the contents of one of `RULES_PAGES`, or None if the game's code is no longer there."""
    try:
        ruleset = rules.load()
    except BadInputError:
        return None
    is_for_people = page == RULES_PAGES[0]
    if file := next((path for path in shipped("docs/rules").glob("*.md") if path.stem == ruleset.game.name), None):
        people, _, bots = file.read_text(encoding="utf-8").partition(_FOR_BOTS)
        return Rulebook(ruleset, _html(people if is_for_people else re.sub("^###", "##", bots, flags=re.M)), None)
    if is_for_people:
        return Rulebook(ruleset, paragraphs(inspect.cleandoc(ruleset.game.__doc__ or "")), None)
    try:
        return Rulebook(ruleset, Markup(), reference_of(ruleset))
    except Exception:  # Its examples come from playing it, and a broken game must not cost the whole site.
        return Rulebook(ruleset, Markup(), None)


def contest_rules_page(site: BareSite, page: str, settings: Settings) -> bytes | None:
    """Render one of `RULES_PAGES` for the rules in the settings, which need not have been played."""
    if not (brief := brief_of(settings)):
        return None
    terms: dict[str, Any] = {"ruleset": brief.ruleset, "limits": settings.limits, "of_contest": True}
    return site.render(page, page, book=rulebook_for(page, settings.rules), **terms)


def _html(markdown: str) -> Markup:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    tokens = parser.parse(markdown)
    if tokens and tokens[0].tag == "h1":  # The page has its own.
        del tokens[:3]
    for token in tokens:
        token.attrs.pop("style", None)  # The pages' policy allows no inline style.
        if token.type in ("table_open", "code_block"):
            token.attrs["tabindex"] = 0  # It scrolls on a phone.
        for link in token.children or ():
            if not str(link.attrs.get("href", "")).startswith("https://"):  # The other docs are not on the site.
                link.attrs.pop("href", None)
    return Markup(parser.renderer.render(tokens, parser.options, {}))
