"""The settings that name a bot: grants, params and anchors."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from math import isfinite
from typing import Any, NamedTuple

from arena.config.values import one_or_many
from arena.errors import BadInputError
from arena.hints import hint, setting
from arena.text import name_key

EVERY_BOT = "*"
NO_GRANTS = "none"
_MOST_CHARACTERS = 2**16  # Of one param's value, as JSON.
_GRANTS = f"processes, network, env:NAME or {NO_GRANTS}"


class Grant(NamedTuple):
    bot: str
    what: str  # processes, network, env:NAME or none.

    def __str__(self) -> str:
        return f"{self.bot}={self.what}"


class Param(NamedTuple):
    bot: str  # It may be empty in a command that has only one bot.
    key: str
    value: str  # As JSON.

    def __str__(self) -> str:
        return f"{self.bot}{'.' * bool(self.bot)}{self.key}={self.value}"


class Anchor(NamedTuple):
    name: str
    elo: float

    def __str__(self) -> str:
        return f"{self.name}={self.elo:.15g}"


def grants_for(names: Iterable[str], grants: Iterable[Grant]) -> set[str]:
    """Return what is granted to a bot that goes by these names. `none` cancels what came before it, and stays."""
    keys, words = {EVERY_BOT, *map(name_key, names)}, set[str]()
    for what in (grant.what for grant in grants if name_key(grant.bot) in keys):
        words = {what} if what == NO_GRANTS else words | {what}
    return words


def params_for(names: Iterable[str], params: Iterable[Param]) -> dict[str, Any]:
    keys = {"", *map(name_key, names)}
    return {one.key: json.loads(one.value) for one in params if name_key(one.bot) in keys}


def check_params_name_bots(params: Iterable[Param]) -> None:
    if not all(param.bot for param in params):
        raise BadInputError(f"{setting('param')} needs to know which bot it is for. Write BOT.KEY=VALUE.")


def parse_anchors(given: Any) -> tuple[Anchor, ...]:
    """Read one or more `NAME=ELO`, or a map of names to ratings."""
    if isinstance(given, Mapping):
        anchors = tuple(_anchor(name, elo, {name: elo}) for name, elo in given.items())
    else:
        anchors = tuple(_anchor(*str(text).rpartition("=")[::2], text) for text in one_or_many(given))
    keys = [name_key(one.name) for one in anchors]
    if twice := next((one.name for one, key in zip(anchors, keys, strict=True) if keys.count(key) > 1), None):
        raise BadInputError(f"names {twice} twice. Give it one rating.")
    return anchors


def _anchor(name: object, elo: Any, given: object) -> Anchor:
    with suppress(ValueError, TypeError):
        if str(name).strip() and isfinite(float(elo)):
            return Anchor(str(name).strip(), float(elo))
    example = hint("NAME=ELO, such as random=1000", 'bots and their ratings, such as {"random": 1000}')
    raise BadInputError(f'takes {example}, not "{given}".')


def _items(given: Any, form: str) -> Iterator[tuple[str, Any]]:
    """Split a map, or texts with `=` in them, into pairs. An error never quotes a value, which may be a secret."""
    if isinstance(given, Mapping):
        yield from ((str(target).strip(), value) for target, value in given.items())
        return
    for text in given if isinstance(given, list | tuple) else [given]:
        if not isinstance(text, str) or not re.match(r".+=", text, re.S):
            raise BadInputError(f"takes {form}.")
        split = text.index("=", 1)
        yield text[:split].strip(), _Typed(text[split + 1 :].strip())


class _Typed(str):
    """A value that was typed after `=`, so that its type is yet to be told."""


def parse_grants(given: Any) -> tuple[Grant, ...]:
    form = f"BOT=WHAT, such as me=network. WHAT is {_GRANTS}"
    grants = []
    for bot, value in _items(given, form):
        for text in value if isinstance(value, list | tuple) else [value]:
            if not isinstance(text, str):
                raise BadInputError(f"takes {form}.")
            if "=" in text:
                raise BadInputError("takes a variable's name alone, as in me=env:API_KEY. Set its value in the shell.")
            grants += [Grant(bot, _grant(word.strip())) for word in text.split(",")]
    return tuple(grants)


def _grant(word: str) -> str:
    if word.lower() in ("processes", "network", NO_GRANTS):
        return word.lower()
    if found := re.fullmatch(r"(?i:env): *([A-Za-z_]\w*)", word, re.ASCII):
        return f"env:{found[1]}"
    if word.lower().startswith("env"):
        raise BadInputError("takes a variable's name after env:, with no $, as in me=env:API_KEY.")
    shown = f'"{word}"' if re.fullmatch("[A-Za-z]?[a-z]{0,15}", word) else "that"
    raise BadInputError(f"cannot open {shown}. Choose from: {_GRANTS}.")


def parse_params(given: Any) -> tuple[Param, ...]:
    form = "BOT.KEY=VALUE, such as me.depth=3"
    params = []
    for target, value in _items(given, form):
        bot, _, key = target.rpartition(".")
        entries = {key: value}
        if isinstance(value, Mapping):
            bot, entries = target, dict(value)
        if not all(isinstance(key, str) and key and key.isprintable() for key in entries):
            raise BadInputError(f'takes {form}, and "{target[:80]}" lacks the key.')
        params += [Param(bot, key, _as_json(f"{bot}.{key}".lstrip("."), one)) for key, one in entries.items()]
    return tuple(params)


def _as_json(target: str, value: Any) -> str:
    try:
        value = _read(value) if isinstance(value, _Typed) else value
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=lambda one: one.tolist())  # For NumPy.
        json.loads(text.encode(), parse_int=_checked_whole)
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise BadInputError(
            f"cannot send the value of {target}. Give text, true or false, a finite number of up to 64 bits, or a list"
            " or a map of those."
        ) from None
    if len(text) > _MOST_CHARACTERS or text.count("[") + text.count("{") > 256:
        raise BadInputError(f"cannot send the value of {target}, which is too large. Put it in a file of the bot's.")
    return text


def _checked_whole(digits: str) -> None:
    if not -(2**63) <= int(digits) < 2**64:
        raise ValueError(digits)


def _read(text: str) -> Any:
    """Read a number as people write it, or else JSON, or else plain text."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"[-+]?(0|[1-9]\d*(_\d{3})*)", text, re.ASCII):
        return int(text)
    if re.fullmatch(r"[-+]?(\d+\.\d*|\.\d+|0|[1-9]\d*)([eE][-+]?\d+)?", text, re.ASCII):
        return float(text)
    with suppress(ValueError):
        if not isinstance(value := json.loads(text), float) or isfinite(value):
            return value
    return str(text)
