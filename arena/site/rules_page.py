"""The rules of a ruleset, for its page."""

import inspect
from typing import NamedTuple

from markdown_it import MarkdownIt
from markupsafe import Markup

from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.outside.base import BotKind, bot_kind
from arena.games.ruleset import RulesetSpec
from arena.shipped import shipped
from arena.site.wording import paragraphs
from arena.workbench.rulebook import Reference, reference_of


class RulesPage(NamedTuple):
    ruleset: Ruleset
    page: Markup | None  # Only a game that ships with Arena has one.
    summary: Markup
    reference: Reference | None  # For any other game.

    @property
    def bot_kind(self) -> BotKind:
        return bot_kind(self.ruleset.game)


def rules_page_of(rules: RulesetSpec) -> RulesPage | None:
    """None if the game's code is no longer there."""
    try:
        ruleset = rules.load()
    except BadInputError:
        return None
    page = next((path for path in shipped("docs/rules").glob("*.md") if path.stem == ruleset.game.name), None)
    summary = paragraphs(inspect.cleandoc(ruleset.game.__doc__ or ""))
    if page:
        return RulesPage(ruleset, _html(page.read_text(encoding="utf-8")), summary, None)
    try:
        return RulesPage(ruleset, None, summary, reference_of(ruleset))
    except Exception:  # Its examples come from playing it, and a broken game must not cost the whole site.
        return RulesPage(ruleset, None, summary, None)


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
