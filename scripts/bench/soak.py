"""A benchmark that looks for leaks of memory and file descriptors during a long run."""

import sys
import time
from contextlib import suppress
from statistics import median

import click
import psutil

from scripts.bench.running import random_bots, start, temporary_directory
from scripts.bench.scale import count_stored_games
from scripts.local_server import ARENA

_SAMPLING_WINDOW_SHARE_OF_GAMES = (
    0.02  # Each figure is the median over this share of the games, just before the point that is measured.
)


@click.command()
@click.option("--games", default=1_000_000, show_default=True)
def soak(games: int) -> None:
    """Play a million games, and compare the memory and open descriptors at the end with those after a tenth of them."""
    samples: list[tuple[float, dict[str, float]]] = []
    with temporary_directory() as folder:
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
                    samples.append((count_stored_games(folder / "league") / games, sample))
                time.sleep(0.5)
        print(f"{count_stored_games(folder / 'league'):,} games in {time.perf_counter() - began:.0f} s")
    grown = bool(run.returncode)
    for name in samples[0][1]:
        early, late = (
            median(one[name] for done, one in samples if end - _SAMPLING_WINDOW_SHARE_OF_GAMES <= done < end)
            for end in (0.1, 1)
        )
        print(f"{name}: {early:.0f} at a tenth, {late:.0f} at the end ({late / early - 1:+.1%})")
        grown |= late > 1.1 * early
    sys.exit(grown)
