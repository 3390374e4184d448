"""Reading a game's result from what a referee command printed."""

import json
import re
from collections.abc import Sequence
from math import isfinite
from statistics import fmean
from typing import Any, NamedTuple

from msgspec import Struct, ValidationError, convert

from arena.games.outside.command import CommandGame

_MOST_STATS, _LONGEST_TEXT = 100, 200
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.I)


class Result(NamedTuple):
    """Its lists are by seat. Higher scores and merits are better."""

    scores: list[float]
    merits: list[float]
    errors: list[str]  # Empty for a seat with none.
    stats: dict[str, Any]


class _Printed(Struct):
    """Arena's own keys, and those of psyleague's and cgarena's match scripts."""

    scores: list[float] | None = None
    ranks: list[float] | None = None
    errors: list[Any] | None = None
    stats: dict[str, Any] | None = None
    test_data: dict[str, Any] | None = None
    attributes: list[dict[str, Any]] | None = None


def read_result(game: type[CommandGame], output: str, players: int) -> Result:
    """Raise `ValueError`, with the reason, if the output has no result."""
    if game.pattern:
        found = [match["score"] or "" for match in game.pattern.finditer(output)]
        printed = [_Printed(_last_numbers(found, players, "matches of `result`"))]
    elif game.referee.result.lower() == "scores":
        found = [line for line in map(str.strip, output.splitlines()) if _NUMBER.fullmatch(line)]
        printed = [_Printed(_last_numbers(found, players, "lines with only a score"))]
    else:
        printed = _read_json(output)
    results = [_result(game, one, players) for one in printed]
    if len(results) == 1:
        return results[0]
    # A script of psyleague's may play several games. They share one seating, so together they are one result.
    scores, merits, errors, _ = zip(*results, strict=True)
    return Result(_means(scores), _means(merits), [max(own) for own in zip(*errors, strict=True)], results[0].stats)


def _means(rows: Sequence[list[float]]) -> list[float]:
    return [fmean(column) for column in zip(*rows, strict=True)]


def _last_numbers(found: list[str], players: int, what: str) -> list[float]:
    """The last ones count, because a referee may echo a bot's text before its result."""
    if len(found) < players:
        raise ValueError(f"its output has {len(found)} {what}, and each of the {players} seats needs one")
    try:
        return [float(text) for text in found[-players:]]
    except ValueError:
        raise ValueError(f"the scores {found[-players:]!r:.200} are not all numbers") from None


def _read_json(output: str) -> list[_Printed]:
    text, problem = output.strip(), "its last line is not a JSON object"
    if _NUMBER.fullmatch(text.rpartition("\n")[2]):
        raise ValueError(
            'its last line is a number, not JSON. If it prints a score on each line, set result = "scores"'
        )
    for candidate in (text.rpartition("\n")[2], text):  # psyleague allows an object over several lines.
        try:
            if printed := convert(json.loads(candidate), _Printed | list[_Printed], strict=False):
                return printed if isinstance(printed, list) else [printed]
        except ValidationError as error:
            problem = f"its JSON does not fit: {error}"
        except (ValueError, RecursionError):
            pass
    raise ValueError(problem)


def _result(game: type[CommandGame], printed: _Printed, players: int) -> Result:
    referee = game.referee
    for name, values in (("scores", printed.scores), ("ranks", printed.ranks), ("errors", printed.errors)):
        if values and len(values) != players:
            raise ValueError(f'its "{name}" has {len(values)} entries, and there are {players} seats')
    if not all(map(isfinite, [*(printed.scores or ()), *(printed.ranks or ())])):
        raise ValueError("a score or a rank is not a finite number")
    errors = [_error_text(error) for error in printed.errors or [None] * players]
    if printed.scores:
        scores = [0.0 - score if referee.minimize else score for score in printed.scores]
        invalid = [f"gave it the error score, {s:g}" if s == referee.error_score else "" for s in printed.scores]
        errors = [error or text for error, text in zip(errors, invalid, strict=True)]
    elif printed.ranks and players > 1:  # A score is then the number of opponents beaten, with half for a draw.
        scores = [sum((rank < other) + (rank == other) / 2 for other in printed.ranks) - 0.5 for rank in printed.ranks]
    else:
        raise ValueError('its JSON has no "scores"' + ' and no "ranks"' * (players > 1))
    merits = [-rank for rank in printed.ranks] if printed.ranks else scores
    return Result(scores, merits, errors, _stats(printed))


def _error_text(error: object) -> str:
    if not error or error == "0":
        return ""
    return f"says: {error:.500}" if isinstance(error, str) else "reports an error"


def _stats(printed: _Printed) -> dict[str, Any]:
    """Return the first few figures about the whole game that are numbers or text."""
    of_game = (one for one in printed.attributes or () if one.get("player") is None and one.get("turn") is None)
    stats = {str(one.get("name")): one.get("value") for one in of_game} | (printed.test_data or {})
    stats |= printed.stats or {}
    kept = {_short(key): _short(value) for key, value in stats.items() if _is_plain(value)}
    return dict(list(kept.items())[:_MOST_STATS])


def _is_plain(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 2**63)


def _short(value: Any) -> Any:
    return value[:_LONGEST_TEXT].encode(errors="replace").decode() if isinstance(value, str) else value
