"""Run as: .venv/bin/python -m scripts.bench NAME. They need Linux, and a machine that is otherwise idle."""

import click

from scripts.bench import cluster, load, night, outside, scale, season, soak, speed

_NIGHTS = night.night, night.straggler, night.keep
_OTHERS = speed.speed, scale.scale, scale.field, season.season, season.rate, cluster.cluster, load.load, soak.soak
click.Group("bench", [*_NIGHTS, *_OTHERS, outside.connectx, outside.psyleague], help=__doc__)()
