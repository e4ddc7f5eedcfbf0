import json

import cv2
import pytest

from facerun.vision.align import resize_to_chip
from facetrain.cli import main
from facetrain.data.photos import PhotoSet


@pytest.fixture(scope="session")
def orl_photos(orl):
    """Return a function from ORL's people and photo numbers to (name, path) pairs."""

    def listed(people, numbers):
        paths = [orl / f"s{person}" / f"{number}.pgm" for person in people for number in numbers]
        return [(path.parent.name, path) for path in paths if path.exists()]

    return listed


@pytest.fixture(scope="session")
def photo_set(orl_photos):
    """Return a function that cuts ORL photos for a pipeline, with no screening."""

    def cut(pipeline, people, numbers):
        photos = PhotoSet(pipeline.geometry)
        for name, path in orl_photos(people, numbers):
            photos.add(name, path, resize_to_chip(cv2.imread(str(path)), pipeline.geometry))
        return photos

    return cut


@pytest.fixture
def album(orl_photos, tmp_path):
    """Return a function that copies ORL photos into a new folder, one subfolder a person."""

    def copy(people, numbers, folder="photos"):
        for name, path in orl_photos(people, numbers):
            (tmp_path / folder / name).mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / name / path.name).write_bytes(path.read_bytes())
        return tmp_path / folder

    return copy


@pytest.fixture
def facetrain(capsys):
    """Return a function that runs the command and gives its exit code, JSON records and standard error."""

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return code, [json.loads(line) for line in captured.out.splitlines()], captured.err

    return run
