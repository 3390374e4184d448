"""Run a benchmark: .venv/bin/python -m scripts.bench NAME. Benchmarks need Linux, and an otherwise idle machine."""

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

_SLOW_BOT_BENCHMARKS = night.night, night.straggler, night.keep
_SPEED_AND_SCALE_BENCHMARKS = (
    targets.targets,
    features.features,
    speed.speed,
    scale.scale,
    season.season,
    season.rate,
    load.load,
    soak.soak,
)
_CONTEST_BENCHMARKS = continuous.ladder, continuous.churn, audit.audit, visitors.visitors
_REVIEW_AND_TUNING_BENCHMARKS = tools.review, tools.tune, tools.tune_nothing, tools.tactician
click.Group(
    "bench",
    [
        *_SLOW_BOT_BENCHMARKS,
        *_SPEED_AND_SCALE_BENCHMARKS,
        *_CONTEST_BENCHMARKS,
        *_REVIEW_AND_TUNING_BENCHMARKS,
        outside.connectx,
        outside.psyleague,
    ],
    help=__doc__,
)()
