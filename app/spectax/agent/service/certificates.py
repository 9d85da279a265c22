"""Checks a server's certificate, so that no password goes to a stranger."""

import ssl
from pathlib import Path

from spectax.agent.errors import WorkloadError
from spectax.model.errors import InputError


def trusting(place: str, ca_file: Path | None) -> ssl.SSLContext:
    """A context that checks the server's name, and trusts `ca_file` or else the system's CAs."""
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise InputError(place, f"{ca_file} gives no certificate: {error.strerror}") from None


def untrusted(address: str, error: ssl.SSLCertVerificationError) -> WorkloadError:
    return WorkloadError(
        f"the certificate of {address} is not trusted, so nothing was sent: "
        f"{error.verify_message.rstrip('.')}; name a private CA with --ca-file"
    )
