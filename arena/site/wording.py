"""Making text from games and competitors, such as names and docstrings, safe to show on a page."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from markdown_it import MarkdownIt
from markupsafe import Markup

from arena.text import escape_controls, escape_controls_in_lines

_RIGHT_TO_LEFT_BIDI_CLASSES = {"R", "AL", "AN"}
_MINIMAL_MARKDOWN_PARSER = MarkdownIt("zero").enable(["backticks", "list", "code", "fence"])


class Isolator:
    """A text filter that stops right-to-left names from changing the order of the words around them."""

    def __init__(self, names: Iterable[str]) -> None:
        found = {
            escape_controls(name)
            for name in names
            if _RIGHT_TO_LEFT_BIDI_CLASSES & set(map(unicodedata.bidirectional, name))
        }
        self._right_to_left_names_pattern = (
            re.compile("|".join(map(re.escape, sorted(found, key=len, reverse=True)))) if found else None
        )

    def __call__(self, sentence: str) -> str:
        """Return the sentence with right-to-left names in Unicode isolates, and with control characters spelled out."""
        plain = escape_controls(sentence)
        return (
            self._right_to_left_names_pattern.sub("\u2068\\g<0>\u2069", plain)
            if self._right_to_left_names_pattern
            else plain
        )


@lru_cache(4096)
def bot_name(name: str) -> Markup:
    """Return a bot's name as HTML that may wrap after an underscore, as it already may after a hyphen."""
    return Markup("<bdi>{}</bdi>").format(Markup("_<wbr>").join(escape_controls(name).split("_")))


def with_code(text: object) -> Markup:
    """Convert text to one line of HTML, in which backticks mark code and nothing else is markup."""
    return Markup(_MINIMAL_MARKDOWN_PARSER.renderInline(escape_controls(" ".join(str(text).split()))))


def paragraphs(docstring: str) -> Markup:
    """Convert a docstring to HTML with paragraphs, lists and code.

    Stars and underscores stay as they are, because they are more often arithmetic or names than emphasis.
    """
    return Markup(_MINIMAL_MARKDOWN_PARSER.render(escape_controls_in_lines(docstring)))
