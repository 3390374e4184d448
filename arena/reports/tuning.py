"""The result of `arena tune`, as text."""

from dataclasses import replace

from arena.reports.comparison import format_comparison
from arena.reports.tables import TextTable, document
from arena.text import counted, escape_controls
from arena.tuning.tune import ALPHA, Tuning


def format_tuning(result: Tuning) -> str:
    """Format the best params that a search found, their test on new deals, and the next step."""
    rows = [[key, str(value)] for key, value in result.params.items()]
    heading = f"The values found for {result.bot}, from a search of {counted(result.games, 'game')}:"
    comparison = result.comparison
    if comparison.ended_by == "deals":  # The user's --deals limited the search, so do not report it as ending the test.
        comparison = replace(comparison, ended_by="verdict")
    lines = [document([heading, TextTable(["Param", ">Value"], rows)], "table"), "On new deals:"]
    return "\n".join(
        [*lines, format_comparison(comparison, ALPHA), "", *map(escape_controls, _suggest_next_steps(result))]
    )


def _suggest_next_steps(result: Tuning) -> list[str]:
    verdict = result.comparison.verdict
    if not (result.games and result.comparison.deals):
        return ["The time was too short. The same command continues, and a longer --for gets further."]
    if result.comparison.elo == 0 and not result.comparison.score:
        return ["These values made no difference. Check their spelling, and that the bot reads them from turn.params."]
    if verdict == "weaker":
        return ["Keep your present values. To search near them, give narrower ranges."]
    lines = {
        "stronger": [],
        "equal": ["These values are no better than your present ones."],
        "undecided": ["No gain is shown yet. To search further, run the command again with a higher --deals or --for."],
    }[verdict]
    if result.command:
        lines += [f"To submit these values{' all the same' * bool(lines)}:", f"  {result.command}"]
    return lines or ["To use these values, put them in a copy of the bot, or give them with --param."]
