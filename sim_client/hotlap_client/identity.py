"""The key by which a server knows the window's driver, from one run to the next."""

import contextlib
import hmac
import os
import secrets
import urllib.parse

from hotlap.system.data_folder import data_folder

OWN_MACHINE = ("localhost", "127.0.0.1", "::1")  # whose servers share their results
SECRET_BYTES = 32


def own_key(server: str | None, name: str) -> str:
    """Each name is a driver of its own, and no server learns the key for another."""
    host = urllib.parse.urlsplit(server).hostname if server else None
    scope = "" if host is None or host in OWN_MACHINE else host
    return hmac.digest(_secret(), f"{scope} {name}".encode(), "sha256")[:16].hex()


def _secret() -> bytes:
    """Where nothing can be stored, the driver lasts for this run."""
    path, fresh = data_folder() / "driver.key", secrets.token_bytes(SECRET_BYTES)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "ab+", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            # Two windows may both append to a new file. Both then read the first one's secret.
            if file.tell() < SECRET_BYTES:
                file.write(fresh)
            file.seek(0)
            return file.read(SECRET_BYTES)
    return fresh
