"""`facerun bench`."""

from typing import Any

from facerun.app.bench import bench
from facerun.app.settings import Settings
from facerun.cli.console import emit


def run(settings: Settings) -> int:
    report = bench(settings)
    emit(report, _table(report), as_json=settings.json)
    return 0


def _table(report: dict[str, Any]) -> str:
    facts: dict[str, Any] = report | {
        "versions": ", ".join(f"{name} {number}" for name, number in report["versions"].items() if number),
        "frame_size": "{}x{}".format(*report["frame_size"]),
        "throttling": None if report["throttling"] is None else ", ".join(report["throttling"]) or "none",
    }
    cases = facts.pop("milliseconds")
    lines = [f"{name.replace('_', ' '):22}{'not reported' if fact is None else fact}" for name, fact in facts.items()]
    for case, stages in cases.items():
        lines += [
            "",
            f"{case.replace('_', ' ') + ', ms':22}" + "".join(f"{heading:>9}" for heading in stages["detect"]),
        ]
        lines += [
            f"  {stage.replace('_', ' '):20}" + "".join(f"{ms:9.3f}" for ms in figures.values())
            for stage, figures in stages.items()
        ]
    return "\n".join(lines)
