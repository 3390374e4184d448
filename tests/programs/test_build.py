"""The permissions of a build in the sandbox."""

import os
import subprocess
import sys

from arena.sandbox.supervisor import Supervisor
from tests.support.marks import needs_whole_sandbox

pytestmark = needs_whole_sandbox


def built(arena, steps, code=0):
    arena.bot("me/bot.py")
    arena.write("me/build.sh", f"set -e\n{steps}\n")
    arena.write("me/bot.toml", 'build = "sh build.sh"\ncommand = "python bot.py"')
    return arena("check", "./me", "--players", 2, code=code).stdout


def test_it_runs_what_it_made_and_changes_no_other_mode(arena):
    (outside := arena.folder / "outside").touch(0o600)
    steps = f"""
    echo 'exit 0' > tool && chmod +x tool && ./tool
    ln -s '{outside}' link && chmod +x link '{outside}'
    """
    built(arena, steps)
    assert outside.stat().st_mode & 0o777 == 0o600


def test_a_call_that_comes_before_the_exec_is_answered(tmp_path):
    """Imitate a Python that lists /proc/self/fd to close its files, while its parent waits in `Popen`."""

    def before_exec():
        supervisor.take_over()
        os.close(os.open("/proc/self/fd", os.O_RDONLY))

    with Supervisor([str(tmp_path)], proc=True) as supervisor:
        assert subprocess.run(["true"], preexec_fn=before_exec).returncode == 0


def test_each_process_of_a_dotnet_build_can_read_its_own_proc_files_and_no_others(arena):
    arena.write("me/bot.csproj", "")
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        reader = f"""
        import os
        for path in "/proc/self/maps", f"/proc/{{os.getpid()}}/stat", "/proc/{other.pid}/cmdline", "{__file__}":
            try:
                print(bool(open(path).read()), end=" ")
            except PermissionError:
                print("refused", end=" ")
        """
        arena.write("me/reader.txt", reader)
        report = built(arena, f"{os.path.realpath(sys.executable)} reader.txt; exit 1", code=1)
        other.communicate(b"\n")
    assert "True True refused refused" in report
