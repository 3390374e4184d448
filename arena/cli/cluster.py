"""The `arena cluster` commands, which create a cluster's key and run its scheduler and workers."""

import json

import click

from arena.api import League
from arena.cli.flags import format_flag, ignored_league_flag
from arena.cli.progress import say
from arena.text import escape_controls


@click.group("cluster", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Set up a cluster: several machines that play a tournament together.

    One machine runs the scheduler, which hands out games, and each machine that plays runs a worker. The machines share
    a secret key, and accept connections only from each other. The key is the file that $ARENA_CLUSTER_KEY names, or
    else ~/.config/arena/cluster.pem.

    \b
    Example:
      arena cluster key                      # once; copy the file to every machine
      arena cluster scheduler 10.0.0.1:8786  # on the machine with that address
      arena cluster worker 10.0.0.1:8786     # on each machine that plays
      arena run --cluster 10.0.0.1:8786
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@command.command("key")
@format_flag(("table", "json"))
@ignored_league_flag
def key(form: str) -> None:
    """Create the secret key that a cluster's machines share.

    The key is written to the file that $ARENA_CLUSTER_KEY names, or else to ~/.config/arena/cluster.pem. Copy it to the
    same place on every machine. An existing key is never replaced.

    \b
    Example:
      arena cluster key
    """
    path = League().create_cluster_key()
    click.echo(json.dumps({"path": str(path)}) if form == "json" else escape_controls(f"Wrote {path}."))
    say("Copy it to the same place on every machine. Keep it secret: whoever has it can run code on the cluster.")


@command.command("scheduler")
@click.argument("address", metavar="HOST:PORT")
@ignored_league_flag
def scheduler(address: str) -> None:
    """Run the scheduler, which hands out games to the workers.

    HOST:PORT is an address of this machine, at which the scheduler listens. It runs until you press Ctrl-C.

    \b
    Example:
      arena cluster scheduler 10.0.0.1:8786
    """
    League().run_scheduler(address, progress=lambda note: say(note.text))


@command.command("worker")
@click.argument("address", metavar="HOST:PORT")
@click.option(
    "--jobs",
    type=click.IntRange(1, 4096),
    metavar="N",
    help="The number of worker processes that play games on this machine. Default: one for each CPU core.",
)
@click.option(
    "--listen",
    metavar="HOST:PORT",
    help="The address at which this worker accepts the scheduler's connection, such as 10.0.0.2:9000. Default: a free"
    " port, at the address from which this machine reaches the scheduler.",
)
@ignored_league_flag
def worker(address: str, jobs: int | None, listen: str | None) -> None:
    """Run a worker, which plays games on this machine.

    HOST:PORT is the address of the scheduler. The worker runs until you press Ctrl-C.

    \b
    Example:
      arena cluster worker 10.0.0.1:8786 --jobs 8
    """
    League().run_worker(address, jobs=jobs, listen=listen, progress=lambda note: say(note.text))
