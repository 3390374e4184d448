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
from arena.site.practice_pack import brief_of
from arena.site.rendering import BareSite
from arena.site.wording import paragraphs
from arena.workbench.rulebook import Reference, reference_of

RULES_PAGES = ("rules.html", "for-bots.html")
_FOR_BOTS_HEADING = "\n## For bots\n"  # This heading divides a built-in game's page in docs/rules/.


class Rulebook(NamedTuple):
    """The content of a rules page: either the rules for people, or the reference for writing a bot."""

    ruleset: Ruleset
    text: Markup  # The rules, or the handwritten reference of a built-in game.
    reference: Reference | None  # The generated reference of a game that is not built in.

    @property
    def bot_kind(self) -> BotKind:
        return bot_kind(self.ruleset.game)


def rulebook_for(page: str, rules: RulesetSpec) -> Rulebook | None:
    """Return the content of one of the two rules pages, or None if the game's code no longer loads."""
    try:
        ruleset = rules.load()
    except BadInputError:
        return None
    is_for_people = page == RULES_PAGES[0]
    if file := next((path for path in shipped("docs/rules").glob("*.md") if path.stem == ruleset.game.name), None):
        people, _, bots = file.read_text(encoding="utf-8").partition(_FOR_BOTS_HEADING)
        return Rulebook(
            ruleset, _rules_markdown_to_html(people if is_for_people else re.sub("^###", "##", bots, flags=re.M)), None
        )
    if is_for_people:
        return Rulebook(ruleset, paragraphs(inspect.cleandoc(ruleset.game.__doc__ or "")), None)
    try:
        return Rulebook(ruleset, Markup(), reference_of(ruleset))
    except Exception:  # The reference plays the game for examples. If the game is broken, the site must still work.
        return Rulebook(ruleset, Markup(), None)


def contest_rules_page(site: BareSite, page: str, settings: Settings) -> bytes | None:
    """Render one of the two rules pages for the rules in the settings, which need not have been played yet."""
    if not (brief := brief_of(settings)):
        return None
    terms: dict[str, Any] = {"ruleset": brief.ruleset, "limits": settings.limits, "of_contest": True}
    return site.render(page, page, book=rulebook_for(page, settings.rules), **terms)


def _rules_markdown_to_html(markdown: str) -> Markup:
    """Convert a rules page from Markdown to HTML, without its title, its inline styles or its links to other docs."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    tokens = parser.parse(markdown)
    if tokens and tokens[0].tag == "h1":  # The page has its own title.
        del tokens[:3]
    for token in tokens:
        token.attrs.pop("style", None)  # The pages' policy allows no inline style.
        if token.type in ("table_open", "code_block"):
            token.attrs["tabindex"] = 0  # These elements scroll on a phone, so a keyboard must be able to reach them.
        for link in token.children or ():
            if not str(link.attrs.get("href", "")).startswith("https://"):  # The other docs are not on the site.
                link.attrs.pop("href", None)
    return Markup(parser.renderer.render(tokens, parser.options, {}))
