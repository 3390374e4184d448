"""The audit of fair play, as text."""

import json
from dataclasses import asdict

from arena.hints import argument
from arena.standings.audit import Audit, Finding
from arena.text import counted, escape_controls, listed

_HEADING_BY_FINDING_KIND = {"collusion": "Collusion", "identical": "Identical files"}


def format_audit(audit: Audit, form: str) -> str:
    """Format an audit's findings, with the commands that rule on them, as text or as JSON."""
    if form == "json":
        return json.dumps(asdict(audit), indent=2) + "\n"
    count = counted(len(audit.findings), "open finding") if audit.findings else "no open finding"
    blocks = [
        [f"The audit of {counted(audit.games, 'rated game')} has {count}."],
        *map(_format_finding, audit.findings),
    ]
    if audit.findings:
        first, second = map(argument, audit.findings[0].bots)
        blocks.append(
            [
                "A finding is evidence, not proof. A final cannot start until you rule on each finding about its bots:",
                f"  arena league disqualify {second}  # for a copy or a cheat: its deals do not count",
                f"  arena league dismiss {first} {second}  # if nothing is wrong",
                f"  arena league separate {first} {second}  # for collusion: their shared deals do not count",
            ]
        )
    for label, pairs in ("Dismissed", [one.bots for one in audit.dismissed]), ("Separated", audit.separated):
        blocks += [[f"{label}: {listed([' and '.join(pair) for pair in pairs], '; ', most=50)}."]] * bool(pairs)
    return "\n\n".join("\n".join(map(escape_controls, lines)) for lines in blocks) + "\n"


def _format_finding(finding: Finding) -> list[str]:
    owned = zip(finding.bots, finding.competitors, strict=True)
    bots = " and ".join(f"{bot} (by {owner})" if owner else bot for bot, owner in owned)
    watch = [f"  To watch: {'; '.join(f'arena replay {game}' for game in finding.games)}"] * bool(finding.games)
    return [f"{_HEADING_BY_FINDING_KIND[finding.kind]}: {bots}", f"  {finding.summary}", *watch]
