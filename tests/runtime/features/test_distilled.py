import cv2
import numpy as np

from facerun.classifiers.metrics import unit
from facerun.core import network
from facerun.model.embedder import Embedder
from facerun.model.folder import read_model
from facerun.vision.detect import Detector
from facerun.vision.view import view_of_crop


def test_it_is_small_and_opencv_runs_it_as_onnxruntime_does(orl, monkeypatch):
    folder, detector = network.shipped("distilled"), Detector()
    assert sum(path.stat().st_size for path in folder.iterdir()) < 6e6
    usual = Embedder(read_model(folder))
    monkeypatch.setattr(network, "has_onnxruntime", lambda: False)
    fallback = Embedder(read_model(folder))
    for person in ("s1", "s2", "s3"):
        chip = view_of_crop(cv2.imread(str(orl / person / "1.pgm")), usual.geometry, detector).chip
        assert np.vecdot(unit(usual(chip)), unit(fallback(chip))) > 0.995
