"""The secrets that make someone a driver, or the operator."""

import hashlib
import secrets


def new_token() -> str:
    return secrets.token_urlsafe(16)


def same_token(ours: str, theirs: str) -> bool:
    return secrets.compare_digest(ours.encode(), theirs.encode(errors="replace"))


def driver_id(key: str) -> str:
    """All that the server keeps of a driver's key. Keys are random, so a plain hash will do."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]
