"""`facerun token`."""

from facerun.app.settings import Settings
from facerun.cli.console import emit
from facerun.core.token import web_token


def run(settings: Settings) -> int:
    if settings.json:
        emit({"token": web_token()}, "", as_json=True)
    else:
        print(web_token())  # Bare in a pipe too, for $(facerun token).
    return 0
