"""A comparison's outcome in plain words."""

from collections.abc import Sequence

from arena.ratings import Comparison
from arena.text import counted
from arena.tournament.comparison import Faults
from arena.workbench.story import indented


def difference(result: Comparison) -> str:
    """`+31 Elo, from +4 to +58`."""
    return f"{_elo(result.elo)} Elo, from {_elo(result.low)} to {_elo(result.high)}"


def verdict_lines(result: Comparison, a: str, b: str, margin: float, alpha: float) -> list[str]:
    verdicts = {
        "A": f"{a} is stronger than {b}.",
        "B": f"{b} is stronger than {a}.",
        "none": f"No difference between {a} and {b} beyond the margin of {margin:g} Elo.",
        None: f"Undecided between {a} and {b}.",
    }
    if not result.deals:
        return [verdicts[None], "  Too few games were finished to say anything."]
    return [
        verdicts[result.verdict],
        f"  Difference  {difference(result)} ({a} less {b}; a {100 - 100 * alpha:.10g}% interval)",
        f"  Error rate  at most {100 * alpha:.10g}%, wherever the test stops",
        f"  Evidence    {counted(result.deals, 'deal')}, {counted(2 * result.deals, 'game')}",
    ]


def faults_lines(names: Sequence[str], faults: Sequence[Faults]) -> list[str]:
    lines = []
    for name, its in zip(names, faults, strict=True):
        for kind, times in its.kinds.most_common():
            lines += [
                "",
                f"{name} had a fault in {times:,} of {counted(its.tallies.games, 'game')}: {kind}. The first:",
            ]
            lines += indented(its.first_messages[kind])
    if not lines:
        return ["  Faults      none"]
    return [*lines, "", "A fault ranks a bot last in its game. `arena check` says how to mend it."]


def _elo(elo: float) -> str:
    """Near zero a decimal shows on which side an end lies."""
    return f"{elo + 0.0:+,.{1 if abs(elo) < 99.95 else 0}f}".replace("inf", "infinity")
