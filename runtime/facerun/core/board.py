"""What the device says about itself. Whatever it does not report is None."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

# The bits of the firmware's get_throttled: the low ones now, the same ones 16 higher since boot.
_THROTTLING = ("under-voltage", "frequency capped", "throttled", "soft temperature limit")


def _found(path: str, pattern: str) -> str | None:
    try:
        match = re.search(pattern, Path(path).read_text(errors="replace"), re.MULTILINE)
    except OSError:
        return None
    return match[1] if match else None


def board_name() -> str:
    return _found("/proc/device-tree/model", r"([^\0]+)") or f"{platform.system()} {platform.machine()}"


def cpu_name() -> str:
    part = _found("/proc/cpuinfo", r"^CPU part\s*: (.+)") or ""
    arm = {"0xc07": "Cortex-A7", "0xd03": "Cortex-A53", "0xd08": "Cortex-A72", "0xd0b": "Cortex-A76"}.get(part)
    return f"{arm or _found('/proc/cpuinfo', r'^model name.*?: (.+)') or platform.machine()}, {os.cpu_count()} cores"


def memory_mb(*, peak: bool = False) -> float | None:
    kilobytes = _found("/proc/self/status", rf"^Vm{'HWM' if peak else 'RSS'}:\s*(\d+)")
    return round(int(kilobytes) / 1024, 1) if kilobytes else None


def temperature_c() -> float | None:
    thousandths = _found("/sys/class/thermal/thermal_zone0/temp", r"(-?\d+)")
    return round(int(thousandths) / 1000, 1) if thousandths else None


def throttling() -> list[str] | None:
    """Return what has slowed a Raspberry Pi down, which is empty if nothing has."""
    if not shutil.which("vcgencmd"):
        return None
    answer = re.search(
        r"=(0x\w+)", subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, text=True).stdout
    )
    if not answer:
        return None
    bits = int(answer[1], 16)
    return [
        cause + ("" if bits >> bit & 1 else " earlier")
        for bit, cause in enumerate(_THROTTLING)
        if bits >> bit & 0x10001
    ]
