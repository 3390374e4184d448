"""Parsing the address of a Dask scheduler or worker, and deciding whether a connection to it is protected."""

import re
from ipaddress import ip_address
from typing import NamedTuple

from arena.errors import BadInputError

_ADDRESS_PATTERN = re.compile(r"(?:(tcp|tls|wss?)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})", re.ASCII)


class Address(NamedTuple):
    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}:{self.port}"

    @property
    def is_encrypted(self) -> bool:
        return self.scheme in ("tls", "wss")

    @property
    def is_loopback(self) -> bool:
        """True if the host is this machine. No name is looked up, so `localhost` is the only name that counts."""
        try:
            return ip_address(self.host.strip("[]")).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"


def parse_address(text: str, expected: str) -> Address:
    """Parse HOST:PORT, with an optional scheme that defaults to TLS. `expected` begins the error message."""
    match = _ADDRESS_PATTERN.fullmatch(text)
    if not match or int(match[3]) > 65535:
        raise BadInputError(f'{expected} an address such as HOST:8786, not "{text}".')
    return Address(match[1] or "tls", match[2], int(match[3]))


def is_exposed(reported: str) -> bool:
    """Return True if an address that Dask reports is on the network without TLS, or has an unknown scheme."""
    if reported.startswith("inproc://"):
        return False
    try:
        address = parse_address(reported, "")
    except BadInputError:
        return not reported.startswith("tls://")
    return not (address.is_encrypted or address.is_loopback)
