"""The `cluster` fixture: Dask's own scheduler and workers, without TLS, on loopback."""

import json
import os
import subprocess
import sys

import pytest


class Cluster:
    """A local Dask cluster for a test, with the processes that it has started."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []

    def start_scheduler(self, **environment):
        """Start a scheduler that never drops a silent worker by itself."""
        environment["DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL"] = "None"
        return self.dask("scheduler", "--port", "0", "--scheduler-file", "scheduler.json", **environment)

    def dask(self, *arguments, start=("-m", "dask"), **environment):
        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        process = subprocess.Popen(
            [sys.executable, *start, *arguments, *local],
            cwd=self.folder,
            env=os.environ | environment,
            stderr=subprocess.DEVNULL,
        )
        self.processes.append(process)
        return process

    def address(self):
        try:
            return json.loads((self.folder / "scheduler.json").read_text())["address"]
        except (OSError, ValueError):
            return None

    def worker(self, name, *arguments, **how):
        own = "--name", name, "--local-directory", name
        return self.dask("worker", self.address(), "--nthreads", "1", "--no-nanny", *own, *arguments, **how)

    def wait_for_workers(self, count):
        from distributed import Client

        with Client(self.address()) as client:
            client.wait_for_workers(count)


@pytest.fixture
def idle_cluster(tmp_path):
    """A cluster whose scheduler has not been started."""
    cluster = Cluster(tmp_path)
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(arena, idle_cluster):
    idle_cluster.start_scheduler()
    arena.wait_until(idle_cluster.address)
    return idle_cluster


def read_until(run, *wanted):
    """Read a process's stderr until it contains all the `wanted` strings, and return the text read."""
    said = ""
    while not all(words in said for words in wanted):
        line = run.stderr.readline()
        assert line, said
        said += line
    return said


def essence(games):
    """Return the deal, bots, scores and faults of each game, sorted, for comparing two runs."""
    return sorted((game["deal"], game["bots"], game["scores"], game["faults"]) for game in games)
