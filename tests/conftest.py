"""Configuration of pytest. The fixtures are in support/."""

import gc
import os
import signal

import pytest

pytest_plugins = [f"tests.support.{name}" for name in ("contest", "heats", "browser", "cluster", "packages")]
SLOWEST_TEST_FILES = {
    "test_class",
    "test_pairings",
    "test_interruptions",
    "test_exits",
    "test_server",
    "test_submit_page",
    "test_live_pages",
    "test_accessibility",
    "test_submission",
    "test_zoo",
    "test_cluster",
    "test_cluster_security",
    "test_tutorial",
}


def pytest_configure():
    """Remove Arena's environment variables, and restore the default handling of SIGINT and SIGHUP.

    A shell's background job ignores Ctrl-C, and `nohup` ignores a hang-up. The commands under test would inherit that.
    """
    for name in ("ARENA_LEAGUE", "ARENA_TOKEN", "ARENA_CLUSTER_KEY"):
        os.environ.pop(name, None)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Return two test workers for each core, and at most 8.

    Many tests wait for a clock or a kill, so one worker for each core would leave a third of the machine idle.
    """
    return min(2 * (os.cpu_count() or 1), 8)


def pytest_collection_modifyitems(items):
    """Run the slowest test files first, so that none is left running alone at the end."""
    items.sort(key=lambda item: item.path.stem not in SLOWEST_TEST_FILES)


def pytest_collection_finish():
    """Make garbage collection cheaper. It would otherwise keep scanning the objects of SciPy, Dask and pandas."""
    gc.freeze()
    gc.set_threshold(20_000)
