"""The secret that the page and the API ask for."""

import os
import re
import secrets

from facerun.core.errors import UsageError
from facerun.core.files import data_folder, write_atomically


def web_token() -> str:
    """Return $FACERUN_WEB_TOKEN, or else this user's own, which is made at the first call."""
    source, token = "FACERUN_WEB_TOKEN", os.environ.get("FACERUN_WEB_TOKEN", "").strip()
    if not token:
        if not (path := data_folder() / "token").exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(path, f"{secrets.token_hex(16)}\n".encode())
        source, token = str(path), path.read_text(errors="replace").strip()
    return checked_token(token, source)


def checked_token(token: str, source: str) -> str:
    if not re.fullmatch(r"[!-~]{12,}", token):
        raise UsageError(
            f"The token in {source} needs 12 or more ASCII characters. Remove it, and one is made for you."
        )
    return token
