"""The settings that apply to one named bot (grants, params and anchors), and their parsers."""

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
_MAX_PARAM_VALUE_CHARACTERS = 2**16  # The maximum length of one param's value, written as JSON.
_GRANT_CHOICES_TEXT = f"processes, network, env:NAME or {NO_GRANTS}"


class Grant(NamedTuple):
    """One permission that the sandbox gives to the named bot, as `--allow BOT=WHAT` states it."""

    bot: str
    what: str  # "processes", "network", "env:NAME" or "none".

    def __str__(self) -> str:
        return f"{self.bot}={self.what}"


class Param(NamedTuple):
    """One parameter value for the named bot, as `--param BOT.KEY=VALUE` states it."""

    bot: str  # The bot's name. It may be empty in a command that has only one bot.
    key: str
    value: str  # The value, written as JSON.

    def __str__(self) -> str:
        return f"{self.bot}{'.' * bool(self.bot)}{self.key}={self.value}"


class Anchor(NamedTuple):
    """A bot whose Elo rating is fixed at a given value, as `--anchor NAME=ELO` states it."""

    name: str
    elo: float

    def __str__(self) -> str:
        return f"{self.name}={self.elo:.15g}"


def grants_for(names: Iterable[str], grants: Iterable[Grant]) -> set[str]:
    """Return the grants, such as "network", that apply to a bot with any of these names.

    The grant "none" cancels the grants before it, and is itself included in the result.
    """
    keys, words = {EVERY_BOT, *map(name_key, names)}, set[str]()
    for what in (grant.what for grant in grants if name_key(grant.bot) in keys):
        words = {what} if what == NO_GRANTS else words | {what}
    return words


def params_for(names: Iterable[str], params: Iterable[Param]) -> dict[str, Any]:
    """Return the values of the params that apply to a bot with any of these names, or that name no bot."""
    keys = {"", *map(name_key, names)}
    return {one.key: json.loads(one.value) for one in params if name_key(one.bot) in keys}


def check_params_name_bots(params: Iterable[Param]) -> None:
    """Raise `BadInputError` if any param does not say which bot it is for."""
    if not all(param.bot for param in params):
        raise BadInputError(f"{setting('param')} needs to know which bot it is for. Write BOT.KEY=VALUE.")


def parse_anchors(given: Any) -> tuple[Anchor, ...]:
    """Parse one or more anchors written as `NAME=ELO`, or a mapping of bots' names to ratings."""
    if isinstance(given, Mapping):
        anchors = tuple(_parse_anchor(name, elo, {name: elo}) for name, elo in given.items())
    else:
        anchors = tuple(_parse_anchor(*str(text).rpartition("=")[::2], text) for text in one_or_many(given))
    keys = [name_key(one.name) for one in anchors]
    if twice := next((one.name for one, key in zip(anchors, keys, strict=True) if keys.count(key) > 1), None):
        raise BadInputError(f"names {twice} twice. Give it one rating.")
    return anchors


def _parse_anchor(name: object, elo: Any, given: object) -> Anchor:
    with suppress(ValueError, TypeError):
        if str(name).strip() and isfinite(float(elo)):
            return Anchor(str(name).strip(), float(elo))
    example = hint("NAME=ELO, such as random=1000", 'bots and their ratings, such as {"random": 1000}')
    raise BadInputError(f'takes {example}, not "{given}".')


def _split_into_name_value_pairs(given: Any, form: str) -> Iterator[tuple[str, Any]]:
    """Yield the (name, value) pairs of a mapping, or of texts written as `NAME=VALUE`.

    `form` describes the expected format for the error message. The message never quotes a value, which may be a secret.
    """
    if isinstance(given, Mapping):
        yield from ((str(target).strip(), value) for target, value in given.items())
        return
    for text in given if isinstance(given, list | tuple) else [given]:
        if not isinstance(text, str) or not re.match(r".+=", text, re.S):
            raise BadInputError(f"takes {form}.")
        split = text.index("=", 1)
        yield text[:split].strip(), _UnparsedValueText(text[split + 1 :].strip())


class _UnparsedValueText(str):
    """The text that a user typed after `=`, which has not yet been parsed as a number, a boolean or JSON."""


def parse_grants(given: Any) -> tuple[Grant, ...]:
    """Parse one or more grants written as `BOT=WHAT`, or a mapping of bots' names to their grants."""
    form = f"BOT=WHAT, such as me=network. WHAT is {_GRANT_CHOICES_TEXT}"
    grants = []
    for bot, value in _split_into_name_value_pairs(given, form):
        for text in value if isinstance(value, list | tuple) else [value]:
            if not isinstance(text, str):
                raise BadInputError(f"takes {form}.")
            if "=" in text:
                raise BadInputError("takes a variable's name alone, as in me=env:API_KEY. Set its value in the shell.")
            grants += [Grant(bot, _parse_grant_word(word.strip())) for word in text.split(",")]
    return tuple(grants)


def _parse_grant_word(word: str) -> str:
    if word.lower() in ("processes", "network", NO_GRANTS):
        return word.lower()
    if found := re.fullmatch(r"(?i:env): *([A-Za-z_]\w*)", word, re.ASCII):
        return f"env:{found[1]}"
    if word.lower().startswith("env"):
        raise BadInputError("takes a variable's name after env:, with no $, as in me=env:API_KEY.")
    shown = f'"{word}"' if re.fullmatch("[A-Za-z]?[a-z]{0,15}", word) else "that"
    raise BadInputError(f"cannot grant {shown}. Choose from: {_GRANT_CHOICES_TEXT}.")


def parse_params(given: Any) -> tuple[Param, ...]:
    """Parse one or more params written as `BOT.KEY=VALUE`, or a mapping such as `{"me": {"depth": 3}}`."""
    form = "BOT.KEY=VALUE, such as me.depth=3"
    params = []
    for target, value in _split_into_name_value_pairs(given, form):
        bot, _, key = target.rpartition(".")
        entries = {key: value}
        if isinstance(value, Mapping):
            bot, entries = target, dict(value)
        if not all(isinstance(key, str) and key and key.isprintable() for key in entries):
            raise BadInputError(f'takes {form}, and "{target[:80]}" lacks the key.')
        params += [
            Param(bot, key, _encode_param_as_json(f"{bot}.{key}".lstrip("."), one)) for key, one in entries.items()
        ]
    return tuple(params)


def _encode_param_as_json(target: str, value: Any) -> str:
    """Encode a param's value as JSON. Raise `BadInputError` if it cannot be sent to a bot."""
    try:
        value = _parse_param_value(value) if isinstance(value, _UnparsedValueText) else value
        # `tolist` converts NumPy values.
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist())
        json.loads(text.encode(), parse_int=_check_integer_fits_64_bits)
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise BadInputError(
            f"cannot send the value of {target}. Give text, true or false, a finite number of up to 64 bits, or a list"
            " or a map of those."
        ) from None
    if len(text) > _MAX_PARAM_VALUE_CHARACTERS or text.count("[") + text.count("{") > 256:
        raise BadInputError(f"cannot send the value of {target}, which is too large. Put it in a file of the bot's.")
    return text


def _check_integer_fits_64_bits(digits: str) -> None:
    if not -(2**63) <= int(digits) < 2**64:
        raise ValueError(digits)


def _parse_param_value(text: str) -> Any:
    """Parse a param's text as a boolean, a number or JSON. Return any other text unchanged."""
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
