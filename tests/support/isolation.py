"""Running a test in a network of its own, with loopback alone."""

import functools
import inspect
import os
import subprocess
import sys

import pytest

from faces import ROOT

_INSIDE = "FACERUN_TEST_IS_ISOLATED"
UNSHARE = ("unshare", "--net", "--mount", *(() if os.geteuid() == 0 else ("--map-root-user",)))


def isolated(test):
    """Outside, the test takes no fixture, and only runs itself again inside."""
    if _INSIDE in os.environ:
        return test

    @functools.wraps(test)
    def outside(request):
        if subprocess.run(" ".join((*UNSHARE, "ip link set lo up")), shell=True, capture_output=True).returncode:
            pytest.skip("needs unshare and ip, and the right to make a network namespace")
        command = [*UNSHARE, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, "-m", "pytest", "-qs"]
        kept = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
        run = subprocess.run(
            [*command, request.node.nodeid], env=kept | {_INSIDE: "1"}, cwd=ROOT, capture_output=True, text=True
        )
        print(run.stdout[-9000:], run.stderr[-2000:])
        assert run.returncode == 0
        if "1 skipped" in run.stdout:
            pytest.skip(next(line for line in run.stdout.splitlines() if line.startswith("SKIPPED")))

    outside.__signature__ = inspect.signature(lambda request: None)
    return outside
