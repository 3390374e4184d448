"""Run one reader's cases, with limits on time and memory."""

import resource
import signal
import tempfile
import time
from contextlib import chdir

from scripts.fuzz import READERS
from scripts.fuzz.cases import mutants

_MAX_CPU_SECONDS_PER_CASE = 5
_MAX_RESIDENT_MEGABYTES = 500
_MAX_REPORTED_FAILURES = 3
_LARGE_CASE_BYTES = 1_000_000


def _abort_slow_case(*_: object) -> None:
    raise SystemExit(f"over {_MAX_CPU_SECONDS_PER_CASE} s")  # No reader catches `SystemExit`.


def fuzz_reader(name: str, cases: int, seed: int) -> tuple[str, list[str]]:
    """Fuzz one reader in a temporary directory. Return its line of the report, and a description of each failure."""
    reader, refused, slowest, failures = READERS[name], 0, 0.0, []
    cases //= reader.cost
    signal.signal(signal.SIGPROF, _abort_slow_case)
    with tempfile.TemporaryDirectory() as directory, chdir(directory), reader.opened() as is_refused:
        assert not is_refused(reader.sample), f"{name} refuses its own sample"
        for case, data in enumerate(mutants(reader.sample, cases, seed, _LARGE_CASE_BYTES)):
            began = time.process_time()
            signal.setitimer(signal.ITIMER_PROF, _MAX_CPU_SECONDS_PER_CASE)
            try:
                refused += is_refused(data)
            except (Exception, SystemExit) as error:
                failures.append(f"{name}, case {case}: {error!r:.600} from {data[:300]!r}, {len(data):,} bytes")
            signal.setitimer(signal.ITIMER_PROF, 0)
            slowest = max(slowest, time.process_time() - began)
            if len(failures) == _MAX_REPORTED_FAILURES:
                break
    if (peak := resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024) > _MAX_RESIDENT_MEGABYTES:
        failures.append(f"{name}: {peak} MB")
    return f"{name:36} {refused:6,} of {cases:6,} refused, slowest {slowest:5.2f} s, peak {peak:4} MB", failures
