import subprocess
import sys
from pathlib import Path

import facerun
from support.clips import complaint, needs
from support.running import finished


def test_the_shipped_and_the_fitted_unit_pass_systemds_own_check(tmp_path):
    needs("systemd-analyze")
    config = tmp_path / "front door 100%.toml"
    config.write_text('camera = "csi"')
    lines = finished("service", "--config", config).lines
    start = f'ExecStart={sys.executable} -m facerun --config "{tmp_path}/front door 100%%.toml"'
    assert f"{start} --model {tmp_path}/default-model" in lines and {"WatchdogSec=30", "StandardError=journal"} <= set(
        lines
    )
    assert not any(line.startswith("Environment") for line in lines)  # facerun reads the secrets itself.
    (tmp_path / "facerun.service").write_text("\n".join(lines))
    for folder in (tmp_path, Path(facerun.__file__).parent / "cli/commands"):
        verdict = subprocess.run(["systemd-analyze", "verify", folder / "facerun.service"], capture_output=True)
        assert verdict.returncode == 0 and b"facerun" not in verdict.stderr


def test_a_service_needs_settings():
    assert "--config" in complaint(finished("service"), 2)
