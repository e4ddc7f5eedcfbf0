"""Run the trials and print one line a finding. Exit with 1 if a target is missed."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from endurance import history, house, kills, neighbours, outputs, overload, recordings, streams
from endurance.trial import Setting
from facerun.people.enrolment import enroll_photos
from faces import fetch_orl
from support.servers import find_program

TRIALS = {
    "restarts": streams.restarts,
    "slow-reader": streams.slow_reader,
    "idle": streams.idle,
    "broker": outputs.broker_restarts,
    "home-assistant": outputs.late_home_assistant,
    "overload": overload.overload,
    "recordings": recordings.kills,
    "long-run": outputs.long_run,
    "viewers": outputs.viewers,
    "kills": kills.kills,
    "history": history.faults,
    "many-visits": history.many_visits,
    "cameras": house.cameras,
    "portrait": house.portrait,
    "api": neighbours.api_load,
    "sync": neighbours.sync,
}
# A few seconds on a busy machine prove nothing about speed, so the short forms of these only report it.
BENCHMARKS = ("slow-reader", "overload", "idle", "viewers", "many-visits", "cameras", "api")


def main() -> int:
    parser = argparse.ArgumentParser("scripts/soak", description="Try facerun against faults, load and time.")
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"any of {', '.join(TRIALS)} (default: all)")
    parser.add_argument("--short", action="store_true", help="run the short forms, for CI")
    args = parser.parse_args()
    if unknown := set(args.trials) - TRIALS.keys():
        parser.error(f"no trial is called {', '.join(unknown)}")
    if missing := [name for name in ("mosquitto", "mediamtx", "ffmpeg") if not find_program(name)]:
        sys.exit(f"Missing: {', '.join(missing)}. On Debian, .ci/install-servers installs them.")
    orl, met = fetch_orl(), True
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_DATA_HOME"] = scratch  # The trials' visits must not reach the user's own history.
        household = Path(scratch, "household")
        for name in ("s1", "s2", "s3"):
            enroll_photos(household, name, sorted((orl / name).glob("[1-5].pgm")), cropped=True)
        for name in args.trials or TRIALS:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            for found in TRIALS[name](Setting(folder, shutil.copytree(household, folder / "model"), orl, args.short)):
                print(f"{'ok  ' if found.met else 'MISS'} {found.what}: {found.measured} [{found.target}]", flush=True)
                met &= found.met or (args.short and name in BENCHMARKS)
    return int(not met)


sys.exit(main())
