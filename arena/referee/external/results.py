"""Reading a game's result from what a referee command printed."""

import json
import re
from collections.abc import Sequence
from math import isfinite
from statistics import fmean
from typing import Any, NamedTuple

from msgspec import Struct, ValidationError, convert

from arena.games.outside.command import CommandGame

_MAX_STATS_PER_GAME, _MAX_STAT_CHARACTERS = 100, 200
_NUMBER_PATTERN = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.I)


class Result(NamedTuple):
    """The scores, errors and statistics that a referee command printed for one game.

    The lists are by seat. `merits` decide the ranks. Higher scores and merits are better.
    """

    scores: list[float]
    merits: list[float]
    errors: list[str]  # Empty for a seat with none.
    stats: dict[str, Any]


class _PrintedResult(Struct):
    """The JSON result that a referee prints, with Arena's own keys and those of psyleague's and cgarena's scripts."""

    scores: list[float] | None = None
    ranks: list[float] | None = None
    errors: list[Any] | None = None
    stats: dict[str, Any] | None = None
    test_data: dict[str, Any] | None = None
    attributes: list[dict[str, Any]] | None = None


def read_result(game: type[CommandGame], output: str, players: int) -> Result:
    """Parse a game's result from a referee command's output. Raise `ValueError`, with the reason, if there is none."""
    if game.pattern:
        found = [match["score"] or "" for match in game.pattern.finditer(output)]
        printed = [_PrintedResult(_parse_last_scores(found, players, "matches of `result`"))]
    elif game.referee.result.lower() == "scores":
        found = [line for line in map(str.strip, output.splitlines()) if _NUMBER_PATTERN.fullmatch(line)]
        printed = [_PrintedResult(_parse_last_scores(found, players, "lines with only a score"))]
    else:
        printed = _parse_json_results(output)
    results = [_validate_printed_result(game, entry, players) for entry in printed]
    if len(results) == 1:
        return results[0]
    # A psyleague script may play several games. They share one seating, so they are combined into one result.
    scores, merits, errors, _ = zip(*results, strict=True)
    return Result(
        _column_means(scores), _column_means(merits), [max(own) for own in zip(*errors, strict=True)], results[0].stats
    )


def _column_means(rows: Sequence[list[float]]) -> list[float]:
    return [fmean(column) for column in zip(*rows, strict=True)]


def _parse_last_scores(found: list[str], players: int, what: str) -> list[float]:
    """Parse the last matches as one score for each seat.

    Only the last matches count, because a referee may echo a bot's text before it prints the result.
    """
    if len(found) < players:
        raise ValueError(
            f"its output has {len(found)} {what}, and each of the {players} seats needs one. If the referee prints no"
            " scores after a forfeit, pipe its output through a script that prints them"
        )
    try:
        return [float(text) for text in found[-players:]]
    except ValueError:
        raise ValueError(f"the scores {found[-players:]!r:.200} are not all numbers") from None


def _parse_json_results(output: str) -> list[_PrintedResult]:
    text, problem = output.strip(), "its last line is not a JSON object"
    if _NUMBER_PATTERN.fullmatch(text.rpartition("\n")[2]):
        raise ValueError(
            'its last line is a number, not JSON. If it prints a score on each line, set result = "scores"'
        )
    for candidate in (text.rpartition("\n")[2], text):  # psyleague allows an object over several lines.
        try:
            if printed := convert(json.loads(candidate), _PrintedResult | list[_PrintedResult], strict=False):
                return printed if isinstance(printed, list) else [printed]
        except ValidationError as error:
            problem = f"its JSON is not a valid result: {error}"
        except (ValueError, RecursionError):
            pass
    raise ValueError(problem)


def _validate_printed_result(game: type[CommandGame], printed: _PrintedResult, players: int) -> Result:
    referee = game.referee
    for name, values in (("scores", printed.scores), ("ranks", printed.ranks), ("errors", printed.errors)):
        if values and len(values) != players:
            raise ValueError(f'its "{name}" has {len(values)} entries, and there are {players} seats')
    if not all(map(isfinite, [*(printed.scores or ()), *(printed.ranks or ())])):
        raise ValueError("a score or a rank is not a finite number")
    errors = [_describe_reported_error(error) for error in printed.errors or [None] * players]
    if printed.scores:
        scores = [0.0 - score if referee.minimize else score for score in printed.scores]
        invalid = [f"gave it the error score of {s:g}" if s == referee.error_score else "" for s in printed.scores]
        errors = [error or text for error, text in zip(errors, invalid, strict=True)]
    elif printed.ranks and players > 1:  # A score is then the number of opponents beaten, with half for a draw.
        scores = [sum((rank < other) + (rank == other) / 2 for other in printed.ranks) - 0.5 for rank in printed.ranks]
    else:
        raise ValueError('its JSON has no "scores"' + ' and no "ranks"' * (players > 1))
    merits = [-rank for rank in printed.ranks] if printed.ranks else scores
    return Result(scores, merits, errors, _extract_game_stats(printed))


def _describe_reported_error(error: object) -> str:
    if not error or error == "0":
        return ""
    return f"says: {error:.500}" if isinstance(error, str) else "reports an error"


def _extract_game_stats(printed: _PrintedResult) -> dict[str, Any]:
    """Return the first few statistics about the whole game whose values are numbers or text."""
    of_game = (item for item in printed.attributes or () if item.get("player") is None and item.get("turn") is None)
    stats = {str(item.get("name")): item.get("value") for item in of_game} | (printed.test_data or {})
    stats |= printed.stats or {}
    kept = {
        _truncate_if_text(key): _truncate_if_text(value)
        for key, value in stats.items()
        if _is_text_or_storable_number(value)
    }
    return dict(list(kept.items())[:_MAX_STATS_PER_GAME])


def _is_text_or_storable_number(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 2**63)


def _truncate_if_text(value: Any) -> Any:
    return value[:_MAX_STAT_CHARACTERS].encode(errors="replace").decode() if isinstance(value, str) else value
