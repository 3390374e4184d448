"""Run as: .venv/bin/python -m scripts.bench NAME. They need Linux, and a machine that is otherwise idle."""

import click

from scripts.bench import cluster, load, scale, soak, speed

click.Group("bench", [speed.speed, scale.scale, scale.field, cluster.cluster, load.load, soak.soak], help=__doc__)()
