import numpy as np
import pytest

from facerun.network import load_network
from facerun.vision.pose import Pose

pytest.importorskip("torch", reason="needs the detector extra")


@pytest.mark.filterwarnings("ignore")
def test_a_few_steps_give_networks_that_the_runtime_can_run(shared_data, tmp_path):
    from facetrain.detector.finder import train_finder
    from facetrain.detector.photos import TrainingSet
    from facetrain.detector.refiner import train_refiner

    photos = TrainingSet(shared_data)
    train_finder(photos, 3, tmp_path / "finder.onnx")
    train_refiner(photos, 3, tmp_path / "refiner.onnx", [(photo, Pose(99, 99, 50)) for photo in photos.houses])
    assert load_network((tmp_path / "finder.onnx").read_bytes())(np.zeros((1, 1, 48, 80), np.float32)).shape == (
        1,
        5,
        6,
        10,
    )
    assert load_network((tmp_path / "refiner.onnx").read_bytes())(np.zeros((1, 1, 48, 48), np.float32)).shape == (1, 15)
