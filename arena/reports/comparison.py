"""A comparison's outcome in plain words."""

from arena.text import counted, escape_controls, escape_controls_in_lines, indented
from arena.tournament.verdict import Comparison, difference

_ENDINGS = {
    "deals": " The test reached its --deals.",
    "duration": " The test reached its --for.",
    "faults": " Both keep failing.",
    "verdict": "",
    None: " The test was interrupted.",
}


def format_comparison(result: Comparison, margin: float, alpha: float) -> str:
    a, b = escape_controls(result.a), escape_controls(result.b)
    verdicts = {
        "stronger": f"{a} is stronger than {b}.",
        "weaker": f"{b} is stronger than {a}.",
        "equal": f"No difference between {a} and {b} beyond the margin of {margin:g} Elo.",
        "undecided": f"Undecided between {a} and {b}.{_ENDINGS[result.ended_by]}",
    }
    lines = ["  Too few games were finished to say anything."]
    if result.deals:
        lines = [
            f"  Difference  {difference(result)} ({a} less {b}; a {100 - 100 * alpha:.10g}% interval)",
            f"  Error rate  at most {100 * alpha:.10g}%, wherever the test stops",
            f"  Evidence    {counted(result.deals, 'deal')}, {counted(result.games, 'game')}",
            *_fault_lines(result),
        ]
    return escape_controls_in_lines("\n".join([verdicts[result.verdict], *lines]))


def _fault_lines(result: Comparison) -> list[str]:
    if not result.faults:
        return ["  Faults      none"]
    lines = []
    for one in result.faults:
        how_often = f"{one.times:,} of {counted(one.games, 'game')}"
        lines += ["", f"{escape_controls(one.bot)} had a fault in {how_often}: {one.kind}. The first:"]
        lines += indented(one.message)
    return [*lines, "", "A fault ranks a bot last in its game. `arena check` says how to mend it."]
