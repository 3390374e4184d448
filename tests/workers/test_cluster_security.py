"""Tests of who can reach a cluster, and which clusters Arena refuses. None connects to or looks up another host."""

import asyncio
import json
import re
import shlex
import signal
import socket
import ssl
import stat
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import msgpack
import psutil
import pytest

from arena.workers import dask_client
from arena.workers.addresses import is_exposed
from tests.support.cluster import read_until

PAGE = (Path(__file__).parents[2] / "docs/reference/cluster.md").read_text()
PAIR = "run", "random", "greedy", "--players", "2", "--deals", "2"
ONLY_LOOPBACK = """
import os, sys
def stop_before_any_other_host(event, arguments):
    if event in ("socket.connect", "socket.bind") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        host = arguments[0] if event in ("socket.getaddrinfo", "socket.gethostbyname") else "127.0.0.1"
    if host != "127.0.0.1":
        print("It tried", event, host, file=sys.stderr, flush=True)
        os._exit(99)
sys.addaudithook(stop_before_any_other_host)
from arena.cli import main
main()
"""


@pytest.fixture(autouse=True)
def key(arena, tmp_path, monkeypatch):
    """Give the commands their own key path and Dask configuration, and restrict them to loopback."""
    path = tmp_path / "keys/cluster.pem"
    monkeypatch.setenv("ARENA_CLUSTER_KEY", str(path))
    arena.environment |= {"ARENA_CLUSTER_KEY": str(path), "DASK_CONFIG": str(tmp_path / "dask.yaml")}
    (temporary := tmp_path / "tmp").mkdir()  # A killed scheduler or worker leaves its directory behind.
    arena.environment["TMPDIR"] = str(temporary)
    arena.command[-2:] = "-c", ONLY_LOOPBACK
    return path


def ports_of(process):
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    return [one.laddr for member in family for one in member.net_connections("all") if one.status == "LISTEN"]


def start_cluster(arena):
    scheduler = arena.start("cluster", "scheduler", "127.0.0.1:0")
    address = read_until(scheduler, "listening").split()[-1]
    worker = arena.start("cluster", "worker", address, "--jobs", "1")
    read_until(worker, "Joined")
    return scheduler, worker, address


def documented_tls(key):
    """Return the Dask configuration from the manual, with this file as every certificate and key."""
    return re.sub(r"/etc/arena/\w+\.pem", str(key), re.search(r"(?s)```yaml\n(.*?)```", PAGE)[1])


HOSTILE = """
scheduler-address: tcp://127.0.0.1:1
temporary-directory: /proc/nowhere
distributed:
  comm: {require-encryption: true, default-scheme: ws, compression: nonsense}
  scheduler: {preload: ["raise SystemExit"], blocked-handlers: [gather], idle-timeout: 1ms}
  worker: {preload: ["raise SystemExit"], lifetime: {duration: 1ms}}
  client: {preload: ["raise SystemExit"], security-loader: no.such.loader}
  logging-file-config: /no/such/file
"""


@pytest.mark.slow
@pytest.mark.parametrize("config", ["", documented_tls("/no/such.pem"), HOSTILE], ids=["none", "tls.yaml", "hostile"])
def test_a_local_cluster_has_no_port_whatever_dasks_configuration_says(arena, tmp_path, config):
    (tmp_path / "dask.yaml").write_text(config)
    gate, waiting = arena.gate()
    me = arena.bot("me.py", f"{waiting}\nreturn turn.legal[0]")
    run = arena.start("run", me, *PAIR[2:], "--move-time", "1h", "--jobs", "1", "--cluster", "local")
    read_until(run, "Tournament 1")
    arena.wait_until(lambda: len(psutil.Process(run.pid).children(recursive=True)) == 4)
    assert ports_of(run) == [] and psutil.Process(run.pid).net_connections("inet") == []
    gate.unlink()
    assert run.wait() == 0 and len(arena.games()) == 4


@pytest.mark.slow
def test_a_local_cluster_gives_the_callers_configuration_back(arena):
    import dask

    with dask.config.set({"distributed.comm.require-encryption": True}):
        assert arena.run("random", "greedy", players=2, deals=1, cluster="local").games == 2
        assert dask.config.get("distributed.comm.require-encryption") is True
        assert dask.config.get("temporary-directory") is None


def test_the_key_is_private_and_never_overwritten(arena, key):
    assert json.loads(arena("cluster", "key", "--format", "json").stdout) == {"path": str(key)}
    first = key.read_bytes()
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert "exists already" in arena.refuses("cluster", "key") and key.read_bytes() == first


def test_the_key_is_in_the_home_folder_by_default(arena, tmp_path, monkeypatch):
    monkeypatch.delenv("ARENA_CLUSTER_KEY")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert arena("cluster", "key").stdout == f"Wrote {tmp_path}/.config/arena/cluster.pem.\n"


@pytest.mark.parametrize("command", ["cluster scheduler", "cluster worker", "run random greedy --cluster"])
def test_a_missing_damaged_or_public_key_gets_one_message(arena, key, command):
    command = *command.split(), "127.0.0.1:0"
    assert f"there is no {key}" in arena.refuses(*command)
    arena("cluster", "key")
    key.chmod(0o644)
    assert f"chmod 600 {key}" in arena.refuses(*command)
    key.chmod(0o600)
    key.write_bytes(key.read_bytes()[:300])
    assert f"cannot load the key {key}" in arena.refuses(*command)


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("scheduler tcp://127.0.0.1:1", "always uses TLS"),
        ("worker ws://127.0.0.1:1", "always uses TLS"),
        ("worker 127.0.0.1:1 --listen tcp://127.0.0.1:0", "always uses TLS"),
        ("scheduler 0.0.0.0:8786", "names no machine"),
        ("scheduler 8786", "such as HOST:8786"),
    ],
)
def test_a_scheduler_or_worker_refuses_a_bad_address(arena, command, told):
    assert told in arena.refuses("cluster", *command.split())


def answer_to(port, certificate):
    """Connect with TLS, trusting any server. Return the first byte that the server sends, if it sends one."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if certificate:
        context.load_cert_chain(certificate)
    try:
        with context.wrap_socket(socket.create_connection(port)) as connection:
            return connection.recv(1)
    except (ssl.SSLError, ConnectionError):
        return b""


@pytest.mark.slow
def test_the_documented_commands_play_and_admit_nobody_without_the_key(arena, key, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    block = re.search(r"(?s)```sh\n(.*?)```", PAGE)[1].replace("10.0.0.1:8786", address)
    make_key, schedule, work, run = (shlex.split(line, comments=True)[1:] for line in block.splitlines())
    arena.write("cup.toml", 'bots = ["random", "greedy"]\nplayers = 2\ndeals = 2')
    arena.process(*make_key)
    worker, scheduler = arena.start(*work), arena.start(*schedule)  # The worker may come first.
    read_until(worker, "Joined")
    arena.process(*run)
    assert len(arena.games()) == 4
    assert "Address already in use" in arena.process(*schedule, code=3).stderr

    other = arena.environment["ARENA_CLUSTER_KEY"] = str(tmp_path / "other.pem")
    arena.process(*make_key)
    for outsider in (work, run):
        assert f"does not use the key {other}" in arena.process(*outsider, code=2).stderr.splitlines()[-1]
    assert "leave out tcp://" in arena.process(*PAIR, "--cluster", f"tcp://{address}", code=2).stderr
    for process in (worker, scheduler):
        (port,) = ports_of(process)
        assert [bool(answer_to(port, certificate)) for certificate in (key, other, None)] == [True, False, False]
        with socket.create_connection(port) as plain, suppress(ConnectionResetError):
            plain.sendall(b"GET /health HTTP/1.0\r\n\r\n")
            assert not plain.recv(100).startswith(b"HTTP")

    arena.environment["ARENA_CLUSTER_KEY"] = str(key)
    scheduler.send_signal(signal.SIGINT)
    assert scheduler.wait() == 130
    arena.start(*schedule)
    read_until(worker, "was lost", "Joined")
    worker.terminate()
    assert (worker.wait(), worker.stderr.read()) == (130, "arena: interrupted.\n")


def spy_on(arena, key):
    """Make the key's directory readable by bots. Return a bot that crashes unless the key alone is hidden there."""
    (key.parent / "neighbour").write_text("readable")
    # Bots can read the directory of the msgpack that Arena imports.
    (key.parent / "msgpack").symlink_to(Path(msgpack.__file__).parent)
    arena.environment["PYTHONPATH"] = str(key.parent)
    check = f"""
    assert open({str(key.parent / "neighbour")!r}).read() == "readable"
    try:
        open({str(key)!r})
    except PermissionError:
        return turn.legal[0]
    """
    return arena.bot("spy.py", check)


@pytest.mark.slow
def test_no_bot_can_read_the_key_here_or_on_a_worker(arena, key):
    arena("cluster", "key")
    command = "run", spy_on(arena, key), *PAIR[2:]
    arena.process(*command)
    *_, address = start_cluster(arena)
    arena.environment["ARENA_CLUSTER_KEY"] = str(
        copy := arena.folder / "copy.pem"
    )  # Only the worker knows the original's path.
    copy.touch(0o600)
    copy.write_bytes(key.read_bytes())
    arena.process(*command, "--cluster", address)
    assert [game["faults"] for game in arena.games()] == [[]] * 8


@pytest.mark.slow
@pytest.mark.parametrize("started_by", ["dask", "arena"])
def test_certificates_in_dasks_configuration_work_and_are_hidden_from_bots(arena, key, idle_cluster, started_by):
    arena("cluster", "key")
    own = key.rename(key.with_name("own.pem"))
    spy = spy_on(arena, own)
    Path(arena.environment["DASK_CONFIG"]).write_text(documented_tls(own))
    if started_by == "dask":
        idle_cluster.start_scheduler(**arena.environment)
        address = arena.wait_until(idle_cluster.address)
        idle_cluster.worker("only", **arena.environment)
        assert address.startswith("tls://")
    else:
        *_, address = start_cluster(arena)
    arena.process("run", spy, *PAIR[2:], "--cluster", address)
    assert [game["faults"] for game in arena.games()] == [[]] * 4


class FakeClient:
    """A replacement for Dask's client that connects to nothing. It records each call to a worker, and fails it."""

    def __init__(self):
        self.connected_to, self.called = [], []
        self.info = {"address": "tcp://127.0.0.1:8786", "workers": {}}
        self.scheduler = SimpleNamespace(identity=lambda: self.info)

    def connect(self, address, security):
        self.connected_to.append((address, bool(security and security.require_encryption)))
        return self

    def list_worker(self, address):
        self.info["workers"] = {address: {"name": "far", "nthreads": 1, "last_seen": 0}}

    def sync(self, function):
        return function()

    def run(self, function, *arguments, workers, **options):
        assert function is asyncio.to_thread
        self.called += workers
        return dict.fromkeys(workers, RuntimeError("a fake"))

    def close(self, timeout):
        pass


@pytest.fixture
def client(monkeypatch):
    client = FakeClient()
    client.list_worker("tcp://127.0.0.1:1")
    monkeypatch.setattr(dask_client, "_create_dask_client", client.connect)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("it looked up a name"))
    return client


@pytest.mark.parametrize(
    "address", ["tcp://192.0.2.1:8786", "ws://head.invalid:8786", "tcp://127.0.0.1.invalid:1", "tcp://[2001:db8::1]:1"]
)
def test_a_plain_address_on_the_network_needs_the_flag_on_that_command(arena, client, address):
    assert "--unsafe-cluster" in arena.refuses(*PAIR, "--cluster", address)
    arena.write("night.toml", f'cluster = "{address}"\nunsafe-cluster = true')
    assert "without TLS" in arena.refuses(*PAIR, "night.toml")
    arena("contest", "night.toml", code=None)
    arena("contest", "--cluster", address)
    assert "without TLS" in arena.refuses(*PAIR)
    assert client.connected_to == []
    arena(*PAIR, "--unsafe-cluster", code=3)
    assert client.connected_to == [(address, False)]


def test_an_address_without_a_scheme_means_tls(arena, client):
    assert "key is missing" in arena.refuses(*PAIR, "--cluster", "192.0.2.1:8786")
    assert client.connected_to == []
    arena("cluster", "key")
    arena(*PAIR, "--cluster", "192.0.2.1:8786", code=3)
    assert client.connected_to == [("tls://192.0.2.1:8786", True)]


def test_a_plain_scheduler_or_worker_on_the_network_is_refused_behind_loopback(arena, client):
    command = *PAIR, "--cluster", "tcp://localhost:8786"
    client.list_worker("tcp://192.0.2.2:1")
    assert "Worker far (tcp://192.0.2.2:1) is refused: it is on the network" in arena(*command, code=3).stderr
    client.list_worker("tls://192.0.2.2:1")
    client.info["address"] = "tcp://192.0.2.1:8786"
    assert "the scheduler at tcp://192.0.2.1:8786 is on the network without TLS" in arena.refuses(*command)
    assert client.called == []
    client.list_worker("tcp://192.0.2.2:1")
    arena(*command, "--unsafe-cluster", code=3)
    assert client.called == ["tcp://192.0.2.2:1"]


def test_which_addresses_are_exposed():
    safe = "tls://192.0.2.1:1 wss://head:1 tcp://127.0.0.2:1 ws://[::1]:1 tcp://LOCALHOST:1 inproc://192.0.2.1/1/1"
    exposed = "tcp://0.0.0.0:1 tcp://[::]:1 tcp://localhost.invalid:1 ucx://192.0.2.1:1 tcp://[fe80::1%eth0]:1"
    assert list(filter(is_exposed, [*safe.split(), *exposed.split()])) == exposed.split()
