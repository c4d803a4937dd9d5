"""The secrets that hold a seat, or make someone the operator."""

import secrets


def new_token() -> str:
    return secrets.token_urlsafe(16)


def same_token(ours: str, theirs: str) -> bool:
    return secrets.compare_digest(ours.encode(), theirs.encode(errors="replace"))
