"""The result of `arena compare`, as text."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from arena.reports.tables import TextTable, document
from arena.text import counted, escape_controls, escape_controls_in_lines, indented
from arena.tournament.verdict import Comparison, PartedDeal, difference, elo_difference, lead_text

_SENTENCE_BY_STOP_REASON = {
    "deals": " The deals ran out. To play more, raise --deals.",
    "duration": " The time ran out. To play longer, raise --for.",
    "faults": " Both keep failing.",
    "repeats": " They only repeat the same few games. If Arena steps the game, vary them with --openings.",
    "verdict": "",
    "requirement": " The test stopped once what was required was shown.",
    None: " The test was interrupted.",
}
_RESUMABLE_STOP_REASONS = "deals", "duration", None
_MAX_DIFFERING_DEALS_SHOWN = 4
_REPEATED_GAMES_REMARK = ". Those that were repeated move for move count once"


def format_comparison(result: Comparison, alpha: float) -> str:
    """Format the verdict of a comparison of two bots, with its evidence. `alpha` is the test's error rate."""
    a, b = escape_controls(result.a), escape_controls(result.b)
    verdicts = {
        "stronger": f"{a} is stronger than {b}.",
        "weaker": f"{b} is stronger than {a}.",
        "equal": f"No difference between {a} and {b} beyond the margin of {_format_margin(result)}.",
        "undecided": f"Undecided between {a} and {b}.{_SENTENCE_BY_STOP_REASON[result.ended_by]}",
    }
    lines = ["  Too few games were finished to say anything."]
    by_score = result.rank_by == "score"
    if result.deals:
        lines = [
            f"  Difference  {difference(result)} ({a} minus {b}; a {100 - 100 * alpha:.10g}% interval)",
            *[f"  By place    {elo_difference(result)}, which does not decide in this game"] * by_score,
            f"  Error rate  at most {100 * alpha:.10g}%, whenever the test stops"
            + ", if no score lies beyond those seen" * by_score,
            f"  Evidence    {counted(result.deals, 'deal')}, {counted(result.games, 'game')}"
            + _REPEATED_GAMES_REMARK * result.repeats,
            *_format_fault_lines(result),
        ]
    return escape_controls_in_lines("\n".join([verdicts[result.verdict], *lines, *_format_recorded_comparison(result)]))


def _format_recorded_comparison(result: Comparison) -> list[str]:
    """Return the lines on each opponent and on the deals that differed, which only a recorded comparison has."""
    if result.tournament is None:
        return []
    parts: list[str | TextTable] = []
    if result.by_opponent:
        rows = [
            [one.opponent, f"{one.deals:,}", lead_text(result.rank_by, one.lead, one.low, one.high)]
            for one in result.by_opponent
        ]
        parts.append(TextTable(["Opponent", ">Deals", f"Lead of {result.a} over {result.b}"], rows))
    if result.parted:
        share = f"{result.parted_deals:,} of {counted(result.deals, 'deal')}"
        rows = [
            row
            for deal in result.parted[:_MAX_DIFFERING_DEALS_SHOWN]
            for row in _format_differing_deal_rows(deal, (result.a, result.b))
        ]
        parts += [
            f"The two games differed in {share}. In these deals the results differed most:",
            TextTable(["Bot", ">Game", ">Rank", ">Score", ">Turn", "First move that differed"], rows),
        ]
        if (first := result.parted[0]).turn:
            parts.append(f"To see one: arena replay {first.games[0]} --turn {first.turn}")
    parts.append(f"The games are kept, and are not rated. To list them: arena games --tournament {result.tournament}")
    if result.verdict == "undecided" and result.ended_by in _RESUMABLE_STOP_REASONS:
        parts.append("The same command continues the test.")
    return ["", document(parts, "table").rstrip("\n")]


def _format_differing_deal_rows(deal: PartedDeal, names: Sequence[str]) -> Iterator[list[str]]:
    """Yield a row for each of the two bots, showing its result in a deal and the first move in which they differed."""
    for name, game, rank, score, action in zip_longest(names, deal.games, deal.ranks, deal.scores, deal.actions):
        move = f"seat {deal.seat}: {action}" if action else ""
        yield [name, str(game), str(rank), f"{score:z,.12g}", str(deal.turn or ""), move]


def _format_margin(result: Comparison) -> str:
    return f"{result.margin:g} {'Elo' if result.rank_by == 'place' else 'points'}"


def requirement_line(result: Comparison, requirement: str) -> str:
    """Return the line that says whether a comparison passed its requirement, such as that the first bot is stronger."""
    claim = (
        "stronger than {}" if requirement == "stronger" else f"not weaker than {{}} by {_format_margin(result)} or more"
    )
    if result.failing:
        line = f"Failed: {' and '.join(result.failing)} kept failing, so this shows nothing about strength."
    else:
        line = f"{'Passed: it is' if result.passed else 'Failed: it is not'} shown that {result.a} is "
        line += f"{claim.format(result.b)}."
    return escape_controls(line)


def _format_fault_lines(result: Comparison) -> list[str]:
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
    return [*lines, "", f"A fault {cost}. `arena check` says how to fix it."]
