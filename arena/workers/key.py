"""The cluster's key: one file with a private key and its self-signed certificate.

Every machine of a cluster has a copy. Both ends of a TLS connection present this certificate, and trust no other.
"""

import os
import ssl
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from arena.errors import BadInputError
from arena.hints import argument, missing_extra
from arena.sandbox.workdir import cluster_key_path

ROLES = ("client", "scheduler", "worker")
_COPY_KEY_ADVICE = "Copy the key there from another machine of the cluster. For a new cluster, run `arena cluster key`."


class Credentials(NamedTuple):
    """The TLS settings with which to connect to a cluster, and a description of where they came from."""

    security: Any  # A `distributed.Security`.
    source: str  # A description for error messages.


def create_key() -> Path:
    """Write a new key that only this user can read, and return its path. Never replace an existing key."""
    path, content = cluster_key_path(), _generate_key_and_certificate()
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
    except OSError as error:
        if isinstance(error, FileExistsError) and os.path.lexists(path):
            raise BadInputError(
                f"{path} exists already, and was left as it is. To replace the cluster's key, delete that file first."
            ) from None
        raise BadInputError(
            f"cannot write the key to {path} ({error.strerror}). Set ARENA_CLUSTER_KEY to another path."
        ) from None
    return path


def _generate_key_and_certificate() -> bytes:
    try:
        from cryptography import x509
        from cryptography.hazmat.primitives.asymmetric import ec
        from cryptography.hazmat.primitives.hashes import SHA256
        from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
    except ImportError:
        raise missing_extra("a cluster's key", "cluster") from None

    key, serial = ec.generate_private_key(ec.SECP256R1()), x509.random_serial_number()
    name = x509.Name.from_rfc4514_string(f"CN=Arena cluster {serial:x}")
    # The certificate is always valid, so that neither a wrong clock nor an expiry date can stop a tournament.
    start, end = datetime(2000, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, tzinfo=UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), serial, start, end).sign(key, SHA256())
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return private + certificate.public_bytes(Encoding.PEM)


def load_credentials(role: str) -> Credentials:
    """Load the cluster's key for one of `ROLES`. If there is no key, use the TLS files in Dask's own configuration."""
    import dask
    from distributed import Security

    path = cluster_key_path()
    if os.path.exists(path):
        if path.is_file() and path.stat().st_mode & 0o077:
            raise BadInputError(f"other users have access to the cluster's key. Run: chmod 600 {argument(path)}")
        files = {f"tls_{name}_{part}": str(path) for name in ROLES for part in ("cert", "key")}
        options = {"tls_ca_file": str(path), "tls_min_version": ssl.TLSVersion.TLSv1_3, **files}
        options |= {"tls_max_version": None, "tls_ciphers": None}  # Dask's configuration would otherwise set these.
        source, advice = f"the key {path}", _COPY_KEY_ADVICE
    elif all(dask.config.get(f"distributed.comm.tls.{part}", None) for part in ("ca-file", f"{role}.cert")):
        options = {}
        source, advice = "the TLS files in Dask's configuration", "Check the paths under distributed.comm.tls."
    else:
        raise BadInputError(f"the cluster's key is missing: there is no {path}. {_COPY_KEY_ADVICE}")
    try:
        security = Security(require_encryption=True, **options)
        security.get_connection_args(role)
    except (OSError, ValueError) as error:
        cause = "it is not a valid key and certificate" if isinstance(error, ssl.SSLError) else error
        raise BadInputError(f"cannot load {source} ({cause}). {advice}") from None
    return Credentials(security, source)
