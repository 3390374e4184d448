"""Fuzz each reader in its own process. Exit with 1 if a case fails, or exceeds the limit on time or on memory."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from scripts.fuzz import READERS
from scripts.fuzz.runner import fuzz_reader

parser = argparse.ArgumentParser("python -m scripts.fuzz", description=__doc__)
parser.add_argument("readers", nargs="*", help="Run only the readers whose names begin with one of these.")
parser.add_argument("--cases", type=int, default=5000, help="The number of cases for each reader. Slow ones get fewer.")
parser.add_argument("--seed", type=int, default=0)
arguments, has_failed = parser.parse_args(), False
names = [name for name in READERS if name.startswith(tuple(arguments.readers or [""]))]
if not names:
    parser.error(f"no reader begins with that. The readers are: {'; '.join(READERS)}")
with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
    for line, failures in pool.map(partial(fuzz_reader, cases=arguments.cases, seed=arguments.seed), names):
        print(line, *failures, sep="\n  ", flush=True)
        has_failed |= bool(failures)
raise SystemExit(has_failed)
