"""The sandbox, which starts a bot's process, confines it, measures what it uses and ends it.

Read `bot_process.py` first. A `BotProcess` is one running bot, with its pipes, its log and a private scratch directory
inside a `Workdir` (`workdir.py`). `runtime.py` and `toolchains.py` choose its command line, its environment and the
files that it may read. `process.py` ends it, with every process that it started.

`confinement.py` prepares the restrictions in the parent: Landlock for files (`landlock.py`), seccomp for system calls
(`policy.py`, `seccomp.py`) and resource limits. The child applies them with `kernel.py`. `clock.py` measures the time
that a bot is charged, and `limits.py` checks its memory, threads and files. `machine.py` detects problems of the
machine, which never count as a bot's fault. `supervisor.py` is used only for builds.

Python bots are forks of one interpreter that has already started: see `fork_server.py` and `fork_client.py`. Every
Python bot inherits what the fork server imports. So this file must import nothing, and `fork_server.py`, `kernel.py`
and `python_start.py` as little as possible.
"""
