"""A script that runs pip so that it fetches only from its index, and never runs a package's code.

`--only-binary` does not stop pip from fetching and building a dependency that a wheel names by URL, and no other option
does. So this script exits as soon as pip meets such a requirement. That check uses a private class of pip, which may
change. As a fallback, the script also exits if pip starts another Python, which is how pip runs a package's build code.
"""

import os
import runpy
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

URL_REQUIREMENT_EXIT_STATUS = 77


def _exit_if_pip_starts_a_build(event: str, details: tuple[Any, ...]) -> None:
    if event == "subprocess.Popen" and details[0] == sys.executable:
        os._exit(URL_REQUIREMENT_EXIT_STATUS)


def _patch_pip_to_exit_on_url_requirement() -> None:
    requirement = import_module("pip._internal.req.req_install").InstallRequirement
    original = requirement.__init__

    def checked(self: Any, *arguments: Any, **keywords: Any) -> None:
        original(self, *arguments, **keywords)
        if self.req and self.req.url:
            os._exit(URL_REQUIREMENT_EXIT_STATUS)  # Raising would not work, because pip catches every exception.

    requirement.__init__ = checked


if __name__ == "__main__":
    sys.addaudithook(_exit_if_pip_starts_a_build)
    with suppress(ImportError, AttributeError):
        _patch_pip_to_exit_on_url_requirement()
    runpy.run_module("pip", run_name="__main__", alter_sys=True)
