"""A Dask cluster against local workers."""

from functools import partial

import click

from scripts.bench.running import CORES, alternating, decision_rate


@click.command()
@click.option("--seconds", default=60.0, show_default=True)
@click.option("--repeats", default=3, show_default=True)
def cluster(seconds: float, repeats: int) -> None:
    """The rate on a Dask cluster, with its start, against that of local workers on the same cores."""
    local = partial(decision_rate, 4, "games=64", seconds, CORES)
    rates = alternating({"local": local, "cluster": partial(local, "--cluster", "local")}, repeats)
    print(f"The cluster against local workers: {rates['cluster'] / rates['local']:.2f}")
