"""Run as: .venv/bin/python -m scripts.bench NAME. They need Linux, and a machine that is otherwise idle."""

import click

from scripts.bench import (
    audit,
    continuous,
    features,
    load,
    night,
    outside,
    scale,
    season,
    soak,
    speed,
    targets,
    tools,
    visitors,
)

_NIGHTS = night.night, night.straggler, night.keep
_OTHERS = targets.targets, features.features, speed.speed, scale.scale, season.season, season.rate, load.load, soak.soak
_CONTESTS = continuous.ladder, continuous.churn, audit.audit, visitors.visitors
_TOOLS = tools.review, tools.tune, tools.tune_nothing, tools.tactician
click.Group("bench", [*_NIGHTS, *_OTHERS, *_CONTESTS, *_TOOLS, outside.connectx, outside.psyleague], help=__doc__)()
