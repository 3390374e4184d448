"""A benchmark of how often the audit finds a cheating pair, and how often it accuses honest bots, in real games."""

import random
from collections import Counter

import click

from arena import League
from scripts.bench.running import temporary_directory
from scripts.styled_bots import HONEST, write_styled_bots


def _play_and_audit_league(styles: list[str]) -> list[list[str]]:
    """Play and audit a round-robin of about 1,000 games for each bot, and return the bots named in each finding."""
    with temporary_directory() as folder:
        league = League(folder / "league")
        league.run(write_styled_bots(folder / "bots", styles))
        return [finding.bots for finding in league.audit().findings]


@click.command()
@click.option("--cheating", default=5, show_default=True, help="Leagues for each kind of cheat and size of field.")
@click.option("--honest", default=100, show_default=True, help="Leagues of 5 to 12 bots.")
@click.option("--seed", default=1, show_default=True, help="The seed for choosing the bots. The deals are always new.")
def audit(cheating: int, honest: int, seed: int) -> None:
    """Audit leagues of bots with very different styles, with and without a cheating pair."""
    rng = random.Random(seed)
    for partner in "feeder", "quitter":
        for size in 6, 12:
            fields = (["favourite", partner, *rng.sample([*HONEST], size - 2)] for _ in range(cheating))
            found = sum(["favourite", partner] in _play_and_audit_league(field) for field in fields)
            print(f"The {partner} in a field of {size}: found in {found} of {cheating} leagues", flush=True)
    accused: Counter[int] = Counter()
    for _ in range(honest):
        field = rng.sample([*HONEST], rng.choice([5, 6, 6, 6, 7, 8, 12]))
        if findings := _play_and_audit_league(field):
            accused[len(field)] += 1
            print(f"Accused {findings} in {field}", flush=True)
    print(f"Honest leagues with a finding: {accused.total()} of {honest}")
