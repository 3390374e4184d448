"""Text from games and competitors, made fit to stand in a page's sentences."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from markdown_it import MarkdownIt
from markupsafe import Markup

from arena.text import escape_controls, escape_controls_in_lines

_RIGHT_TO_LEFT = {"R", "AL", "AN"}
_PLAIN = MarkdownIt("zero").enable(["backticks", "list", "code", "fence"])


class Isolator:
    """Keeps each name that reads from right to left from changing the order of the words around it."""

    def __init__(self, names: Iterable[str]) -> None:
        found = {escape_controls(name) for name in names if _RIGHT_TO_LEFT & set(map(unicodedata.bidirectional, name))}
        self._names = re.compile("|".join(map(re.escape, sorted(found, key=len, reverse=True)))) if found else None

    def __call__(self, sentence: str) -> str:
        """Its own control codes are spelled out."""
        plain = escape_controls(sentence)
        return self._names.sub("\u2068\\g<0>\u2069", plain) if self._names else plain


@lru_cache(4096)
def bot_name(name: str) -> Markup:
    """A browser breaks a long name after a hyphen, and has to be told that an underscore will do too."""
    return Markup("<bdi>{}</bdi>").format(Markup("_<wbr>").join(escape_controls(name).split("_")))


def with_code(text: object) -> Markup:
    """One line, in which backticks mark code and nothing else is markup."""
    return Markup(_PLAIN.renderInline(escape_controls(" ".join(str(text).split()))))


def paragraphs(docstring: str) -> Markup:
    """With lists and code. A star or an underscore is more often arithmetic or a name than emphasis, so it stays."""
    return Markup(_PLAIN.render(escape_controls_in_lines(docstring)))
