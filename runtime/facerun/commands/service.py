"""`facerun service`: the shipped systemd unit, fitted to this installation."""

import getpass
import os
import re
import sys
from argparse import Namespace
from pathlib import Path

from facerun.errors import UsageError
from facerun.settings import read_settings


def run(args: Namespace) -> int:
    if not args.config or not (args.camera or args.video):
        raise UsageError('The service needs --config FILE, a settings file that names the camera: camera = "csi"')
    config = args.config.absolute()
    command = [sys.executable, "-m", "facerun", "--config", config]
    if args.model != read_settings(args.config).get("model"):  # It may come from variables that the service lacks.
        command += ["--model", args.model.absolute()]
    lines = {
        "User": getpass.getuser(),
        "ExecStart": " ".join(_quoted(os.fspath(word)) for word in command),
        "EnvironmentFile": f"-{config.with_suffix('.env')}",
    }
    unit = (Path(__file__).parents[1] / "facerun.service").read_text()
    for key, value in lines.items():
        unit = unit.replace(re.findall(f"(?m)^{key}=.*", unit)[0], f"{key}={value.replace('%', '%%')}")
    print(unit, end="")
    return 0


def _quoted(word: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", word).replace("$", "$$")
    return word if re.fullmatch(r"[\w./-]+", word) else f'"{escaped}"'
