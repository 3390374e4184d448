"""Importing Dask, and choosing the configuration under which it runs."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any

from arena.errors import BadInputError
from arena.hints import missing_extra
from arena.sandbox.machine import temporary_folder

# These feed Dask's dashboard, which is not served, and they interrupt the bots a hundred times a second.
_NO_MONITORING = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "1s"}


def import_dask() -> Any:
    """Import Dask, which reads the user's configuration files."""
    if not (find_spec("dask") and find_spec("distributed")):
        raise missing_extra("a cluster", "cluster")
    try:
        import dask
    except ValueError as error:
        raise BadInputError(f"correct or remove this file of Dask's. {' '.join(str(error).split())}") from None
    return dask


@contextmanager
def quiet_logs() -> Iterator[None]:
    """Silence Dask's logs, since Arena reports each failure once itself."""
    import_dask()
    import distributed  # noqa: F401  The import sets the levels, so it has to come first.

    with ExitStack() as stack:
        for name in ("distributed", "distributed.client", "tornado"):
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield


@contextmanager
def own_configuration() -> Iterator[None]:
    """Replace the user's Dask configuration with Dask's defaults and a private temporary directory.

    The user's settings could open ports, load code or stop workers. Dask's usual directory is shared by all users of
    the machine, and Dask imports modules from it.
    """
    config = import_dask().config
    users = deepcopy(config.config)
    try:
        config.refresh(paths=[], env={})
        with TemporaryDirectory(prefix="arena-", dir=temporary_folder()) as folder, quiet_logs():
            config.set({"temporary-directory": folder, **_NO_MONITORING})
            yield
    finally:
        config.refresh(paths=[], env={})
        config.update(config.config, users)
