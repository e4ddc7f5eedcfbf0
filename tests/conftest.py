import os
import shutil

import pytest
from hypothesis import settings

import faces

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def research_data():
    if not (faces.DATA / "faces.csv").exists():
        pytest.skip("needs the research data sets; set FACERUN_DATA to their folder")
    return faces.DATA


@pytest.fixture(scope="session")
def orl():
    return faces.find_orl() or pytest.skip("needs the ORL faces, which scripts/test fetches")


@pytest.fixture(scope="session")
def household_template(orl, tmp_path_factory):
    from facerun.enrolment import enroll_photos

    folder = tmp_path_factory.mktemp("household") / "model"
    for name in ("s1", "s2", "s3"):
        enroll_photos(folder, name, [orl / name / f"{number}.pgm" for number in range(1, 6)], cropped=True)
    return folder


@pytest.fixture
def household(household_template, tmp_path):
    """A default-pipeline model of ORL's s1, s2 and s3 from their photos 1 to 5, for the test to change."""
    return shutil.copytree(household_template, tmp_path / "household")


@pytest.fixture(autouse=True)
def _keep_off_the_users_model(monkeypatch, tmp_path):
    monkeypatch.setenv("FACERUN_MODEL", str(tmp_path / "default-model"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user-data"))
