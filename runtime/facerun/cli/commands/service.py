"""`facerun service`: the shipped systemd unit, fitted to this installation."""

import getpass
import re
import sys
from pathlib import Path

from facerun.app.config import read_config
from facerun.app.settings import Settings
from facerun.core.errors import UsageError


def run(settings: Settings) -> int:
    if not settings.config or not (settings.cameras or settings.web or settings.frigate):
        raise UsageError('The service needs --config FILE, a settings file that names the camera: camera = "csi"')
    config = settings.config.absolute()
    command = [sys.executable, "-m", "facerun", "--config", config]
    if settings.model != read_config(config).get("model"):  # It may come from variables that the service lacks.
        command += ["--model", settings.model.absolute()]
    lines = {
        "User": getpass.getuser(),
        "ExecStart": " ".join(_quoted(str(word)) for word in command),
    }
    unit = Path(__file__).with_name("facerun.service").read_text()
    for key, value in lines.items():
        unit = unit.replace(re.findall(f"(?m)^{key}=.*", unit)[0], f"{key}={value.replace('%', '%%')}")
    print(unit, end="")
    return 0


def _quoted(word: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", word).replace("$", "$$")
    return word if re.fullmatch(r"[\w./-]+", word) else f'"{escaped}"'
