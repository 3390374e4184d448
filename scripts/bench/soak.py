"""Memory and descriptors over a long run."""

import sys
import time
from contextlib import suppress
from statistics import median

import click
import psutil

from scripts.bench.running import ARENA, random_bots, start, workplace
from scripts.bench.scale import recorded

_WINDOW = 0.02  # Of the games. Each figure is the median over the stretch that leads up to its point.


@click.command()
@click.option("--games", default=1_000_000, show_default=True)
def soak(games: int) -> None:
    """Play a million games, and compare memory and open descriptors at the end with those at a tenth of the way."""
    samples: list[tuple[float, dict[str, float]]] = []
    with workplace() as folder:
        bots = random_bots(folder, 4, "games=64, view=False, events=False")
        began = time.perf_counter()
        with start([*ARENA, "run", *bots, "--deals", games // 4, "--league", folder / "league"]) as run:
            arena = psutil.Process(run.pid)
            while run.poll() is None:
                with suppress(psutil.Error, ValueError):
                    workers = arena.children()
                    sample = {
                        "arena, MB": arena.memory_info().rss / 2**20,
                        "arena, descriptors": arena.num_fds(),
                        "worker, MB": max(worker.memory_info().rss for worker in workers) / 2**20,
                        "worker, descriptors": max(worker.num_fds() for worker in workers),
                    }
                    samples.append((recorded(folder / "league") / games, sample))
                time.sleep(0.5)
        print(f"{recorded(folder / 'league'):,} games in {time.perf_counter() - began:.0f} s")
    grown = bool(run.returncode)
    for name in samples[0][1]:
        early, late = (median(one[name] for done, one in samples if end - _WINDOW <= done < end) for end in (0.1, 1))
        print(f"{name}: {early:.0f} at a tenth, {late:.0f} at the end ({late / early - 1:+.1%})")
        grown |= late > 1.1 * early
    sys.exit(grown)
