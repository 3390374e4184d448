"""A comparison's outcome, in plain words or as JSON."""

import json
from dataclasses import asdict
from math import isinf

from arena.reports.tables import without_negative_zero
from arena.text import counted, escape_controls, escape_controls_in_lines, indented
from arena.tournament.verdict import Comparison, difference, elo_difference

_ENDINGS = {
    "deals": " The test reached its --deals.",
    "duration": " The test reached its --for.",
    "faults": " Both keep failing.",
    "repeats": " They only repeat the same few games. If Arena steps the game, vary them with --openings.",
    "verdict": "",
    "requirement": " The test stopped once what was required was shown.",
    None: " The test was interrupted.",
}
_REPEATS = ". Those that were repeated move for move count once"


def format_comparison(result: Comparison, alpha: float) -> str:
    a, b = escape_controls(result.a), escape_controls(result.b)
    verdicts = {
        "stronger": f"{a} is stronger than {b}.",
        "weaker": f"{b} is stronger than {a}.",
        "equal": f"No difference between {a} and {b} beyond the margin of {_margin(result)}.",
        "undecided": f"Undecided between {a} and {b}.{_ENDINGS[result.ended_by]}",
    }
    lines = ["  Too few games were finished to say anything."]
    by_score = result.rank_by == "score"
    if result.deals:
        lines = [
            f"  Difference  {difference(result)} ({a} less {b}; a {100 - 100 * alpha:.10g}% interval)",
            *[f"  By place    {elo_difference(result)}, which does not decide in this game"] * by_score,
            f"  Error rate  at most {100 * alpha:.10g}%, wherever the test stops"
            + ", if no score lies beyond those seen" * by_score,
            f"  Evidence    {counted(result.deals, 'deal')}, {counted(result.games, 'game')}"
            + _REPEATS * result.repeats,
            *_fault_lines(result),
        ]
    return escape_controls_in_lines("\n".join([verdicts[result.verdict], *lines]))


def _margin(result: Comparison) -> str:
    return f"{result.margin:g} {'Elo' if result.rank_by == 'place' else 'points'}"


def comparison_json(result: Comparison) -> str:
    """JSON has no infinity, so an end that the deals do not bound is null."""
    fields = {key: None if isinstance(one, float) and isinf(one) else one for key, one in asdict(result).items()}
    return json.dumps(without_negative_zero(fields), indent=2)


def requirement_line(result: Comparison, requirement: str) -> str:
    claim = "stronger than {}" if requirement == "stronger" else f"not weaker than {{}} by {_margin(result)} or more"
    if result.failing:
        line = f"Failed: {' and '.join(result.failing)} kept failing, so this shows nothing about strength."
    else:
        line = f"{'Passed: it is' if result.passed else 'Failed: it is not'} shown that {result.a} is "
        line += f"{claim.format(result.b)}."
    return escape_controls(line)


def _fault_lines(result: Comparison) -> list[str]:
    if not result.faults:
        return ["  Faults      none"]
    lines = []
    for one in result.faults:
        how_often = f"{one.times:,} of {counted(one.games, 'game')}"
        lines += ["", f"{escape_controls(one.bot)} had a fault in {how_often}: {one.kind}. The first:"]
        lines += indented(one.message)
    cost = (
        "ranks a bot last in its game" if result.rank_by == "place" else "gets the lowest score, leaving out outliers"
    )
    return [*lines, "", f"A fault {cost}. `arena check` says how to mend it."]
