"""Tests of what each grant allows and still forbids. They use only files, processes and servers that they set up."""

import socket
import subprocess
import sys

import psutil
import pytest

from arena.sandbox import landlock
from arena.sandbox.bot_process import Redactor
from tests.support.marks import needs_whole_sandbox

pytestmark = needs_whole_sandbox

PROCESSES = {"processes": True}
SECRET = "sk-0123456789abcdefghij"


@pytest.fixture(scope="module", autouse=True)
def variables():
    """Set the environment variables before the module's worker starts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEST_KEY", SECRET)
        patch.setenv("OTHER_KEY", "hunter2")
        yield


@pytest.fixture
def attempts(tmp_path_factory):
    """Yield named pieces of code, grouped by the grant that should allow them."""
    folder = tmp_path_factory.mktemp("s")
    (folder / "secret").write_text("seed")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(socket.AF_UNIX) as named,
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other,
    ):
        named.bind(str(folder / "socket"))
        named.listen()
        yield {
            "processes": {
                "run a program": "subprocess.run(['true'], check=True)",
                "end its child": "child = subprocess.Popen(['sleep', '99']); child.kill(); child.wait()",
                "a pool": "import multiprocessing\nwith multiprocessing.Pool(2) as pool: pool.map(abs, [1, 2])",
                "share memory": "mmap.mmap(-1, 4096)",
            },
            "network": {
                "connect": f"socket.create_connection({tcp.getsockname()}).close()",
                "the names of hosts": "open('/etc/hosts').read()",
            },
            "variables": {"its variable": "int('TEST_KEY' in os.environ or 'no')"},
            None: {
                "another variable": "int('OTHER_KEY' in os.environ or 'no')",
                "a file": f"open({str(folder / 'secret')!r}).read()",
                "a file, by a child": f"if subprocess.run(['cat', {str(folder / 'secret')!r}], stdout=-3, stderr=-3)"
                ".returncode: raise ValueError",
                "write": f"open({str(folder / 'new')!r}, 'w').close()",
                "list shared memory": "os.listdir('/dev/shm')",
                "a unix socket": f"socket.socket(socket.AF_UNIX).connect({str(folder / 'socket')!r})",
                "another's environment": f"open('/proc/{other.pid}/environ').read()",
                "another's command": f"open('/proc/{other.pid}/cmdline').read()",
                **({"signal another": f"os.kill({other.pid}, 0)"} if landlock.abi() >= landlock.SIGNALS_ABI else {}),
            },
        }
        other.communicate(b"\n")


@pytest.mark.parametrize("allow", [{}, PROCESSES, {"network": True}, {"variables": ("TEST_KEY",)}], ids=str)
def test_a_grant_opens_its_own_and_nothing_else(allow, attempts, tries):
    assert tries(all_of(attempts), allow=allow) == {name for grant in allow for name in attempts[grant]}


def test_it_is_the_sandbox_that_keeps_the_rest_shut(attempts, tries):
    assert attempts[None].keys() - tries(attempts[None], sandbox=False) == {"another variable"}


def all_of(attempts):
    return {name: code for group in attempts.values() for name, code in group.items()}


def kinds(played):
    return [fault.kind for record in played.records for fault in record.faults]


BURN = """
import os, signal, time
def burn(seconds):
    if not (child := os.fork()):
        while time.process_time() < seconds:
            pass
        os._exit(0)
    return child
"""


@pytest.mark.parametrize(
    "work",
    [
        "os.waitpid(burn(0.3), 0)",
        "[os.waitpid(burn(0.03), 0) for _ in range(10)]",
        "os.waitpid(os.fork() or burn(0.3) and os._exit(0), 0); os.wait()",
    ],
    ids=["a child", "brief children", "an orphan"],
)
def test_the_work_of_its_children_is_charged(work, play, script):
    body = f"if not turn.memory:\n    turn.memory['done'] = True\n    {work}\nreturn turn.legal[0]"
    (record,), _ = play(script(body, top=BURN), allow=PROCESSES)
    assert not record.faults and record.seconds[0] >= 0.28


@pytest.mark.parametrize(
    ("child", "count", "words"),
    [("held = b'x' * 50 * 2**20", 3, "ran out of memory"), ("pass", 140, "128 threads or processes")],
)
def test_the_limits_hold_for_the_tree_as_one(child, count, words, play, script):
    top = f"import os, time\nfor _ in range({count}):\n    if not os.fork():\n        {child}\n        time.sleep(99)"
    (record,), _ = play(script("time.sleep(99)", top), move_time=60, allow=PROCESSES)
    assert [(fault.kind, words in fault.message) for fault in record.faults] == [("memory", True)]


def test_memory_that_forks_share_counts_once(play, script):
    top = "import os, time\nheld = b'x' * 70 * 2**20\nfor _ in range(3):\n    os.fork() or time.sleep(99)"
    assert kinds(play(script(top=top), allow=PROCESSES)) == []


def test_a_daemon_ends_with_its_bot(arena, play, script):
    top = """
    import os, signal, time
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if not (child := os.fork()):
        os.setsid()
        if daemon := os.fork():
            print(daemon, flush=True)
            os._exit(0)
        time.sleep(999)
    os.waitpid(child, 0)
    """
    daemon = int(play(script(top=top), allow=PROCESSES).report.seats[0].log)

    def has_ended():
        try:
            return psutil.Process(daemon).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    arena.wait_until(has_ended)


def test_a_grant_is_for_one_bot_and_is_named_under_the_standings(arena):
    for name in ("trusted.py", "other.py"):
        arena.bot(name, top="import subprocess\nsubprocess.run(['true'])")
    standings = arena.run("trusted.py", "other.py", players=2, deals=1, allow={"TRUSTED": "processes"})
    assert {row.bot: row.faults for row in standings.rows} == {"trusted": 0, "other": 2}
    assert "trusted was trusted with: processes." in arena("standings", "--details").stdout


def test_a_variables_value_is_never_stored_or_shown(arena):
    top = f"import os\nkey = os.environ['TEST_KEY']\nassert len(key) == {len(SECRET)}\nprint('at the start', key)"
    body = "print('in a turn', key)\nif turn.seat:\n    raise ValueError(key)\nreturn key"
    allow = ("--allow", "leaky=env:TEST_KEY")
    said = [
        arena("check", arena.bot("leaky.py", body, top), *allow, code=1),
        arena("run", "leaky.py", "random", "--players", 2, "--deals", 1, "--jobs", 1, *allow),
        *(arena(*command) for command in (["logs", "leaky"], ["replay", 1], ["replay", 2], ["games", "--turns"])),
    ]
    assert all("[TEST_KEY]" in done.stdout + done.stderr for done in said)
    assert not any(SECRET[5:15] in done.stdout + done.stderr for done in said)
    assert not any(SECRET[5:15].encode() in path.read_bytes() for path in arena.league.rglob("*") if path.is_file())


def test_a_value_is_hidden_even_where_a_log_was_cut():
    redact = Redactor({"KEY": SECRET, "PIN": "4711", "EMPTY": ""})
    assert redact(f"a {SECRET} b {SECRET[:9]}[...]{SECRET[-9:]} 4711") == "a [KEY] b [KEY][...][KEY] [PIN]"
    assert Redactor({"DEBUG": "1"})("1: turn 12 of 101") == "[DEBUG]: turn 12 of 101"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("top", "advice"),
    [
        ("import subprocess; subprocess.run(['true'])", "--allow me=processes"),
        ("import multiprocessing.pool; multiprocessing.pool.ThreadPool(1)", "--allow me=processes"),
        ("import socket; socket.socket()", "--allow me=network"),
        ("import os\nkey = os.environ['MODEL_PASSWORD']", "--allow me=env:MODEL_PASSWORD"),
        ("raise SystemExit('Set the MODEL_API_KEY environment variable')", "--allow me=env:MODEL_API_KEY"),
        ("HAND_KEY = 'hand'\n{}[HAND_KEY]", "check the key"),
        ("import socket\ntry: socket.socket()\nexcept OSError as error: raise SystemExit(error)", "me=network"),
        ("open(__file__ + '.log', 'w')", "blocked access to the file"),
    ],
)
def test_the_check_says_what_was_refused_and_how_to_mend_it(top, advice, arena):
    assert advice in arena("check", arena.bot("me.py", top=top), code=1).stdout.partition("To fix it:")[2]
