"""Short videos and small helpers for the tests of the command line."""

import pytest

from faces import scene, with_noise, write_video
from support.servers import find_program


def needs(*programs):
    missing = [name for name in programs if not find_program(name)]
    if missing:
        pytest.skip(f"needs {' and '.join(missing)}; .ci/install-servers installs what is missing")


def visit_frames(photo, seen=20, empty=0):
    """Someone drifts through the room, which then stays empty."""
    walk = [scene([(photo, 280 + 2 * step, 240, 200)]) for step in range(seen)]
    return list(with_noise(walk + [scene([])] * empty))


def visit_clip(path, photo, seen=20, empty=0):
    return write_video(path, visit_frames(photo, seen, empty), 10)


def complaint(run, code=1):
    """Return the one line with which a run failed."""
    assert (run.wait(), len(run.messages)) == (code, 1), run.messages
    return run.messages[0]


def photos_of(orl, person, *numbers):
    return [orl / person / f"{number}.pgm" for number in numbers]


def contents(folder):
    """Return the bytes of every file under a folder."""
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
