"""Measure the shipped detector on photos and people that it was not trained on."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from facerun.arrays import Pixels
from facerun.sources.photos import list_photos, read_photo
from facerun.vision.detect import Detection, Detector
from facerun.vision.finder import same_place
from faces import SHARED_DATA, with_noise
from facetrain.detector.photos import Label, Photo, load_photos

DETECTOR = Detector()


def match(faces: list[Detection], label: Label) -> Detection | None:
    return next((face for face in faces if same_place(face.pose, label.pose)), None)


def subject(photo: Photo) -> Label:
    return min(photo.labels, key=lambda label: math.hypot(label.pose.x - 125, label.pose.y - 125))


def report(what: str, outcomes: Iterable[float]) -> None:
    values = list(outcomes)
    print(f"{what}: {100 * np.mean(values):.1f} per 100 (n = {len(values)})", flush=True)


def turned(grey: Pixels) -> Pixels:
    return cv2.warpAffine(grey, cv2.getRotationMatrix2D((125, 125), 20, 1), (250, 250))


def main() -> None:
    cv2.setNumThreads(1)
    report(
        "Caltech found",
        (bool(DETECTOR.detect(read_photo(path).pixels)) for path in list_photos([SHARED_DATA / "caltech"])),
    )
    lfw = [photo for photo in load_photos(SHARED_DATA, "lfw", held_out=True) if photo.labels]
    for what, images in {
        "LFW": (photo.grey for photo in lfw),
        "LFW turned 20 degrees": (turned(photo.grey) for photo in lfw),
        "LFW dark and noisy": with_noise(photo.grey // 6 for photo in lfw),
    }.items():
        pairs = [
            (match(DETECTOR.detect(image), subject(photo)), subject(photo))
            for image, photo in zip(images, lfw, strict=True)
        ]
        report(f"{what} found", (face is not None for face, _ in pairs))
        if what == "LFW":
            errors = (
                np.linalg.norm(face.landmarks_xy - label.landmarks_xy, axis=1).mean()
                / math.dist(*label.landmarks_xy[:2])
                for face, label in pairs
                if face
            )
            report("LFW landmark error, of eye distance", errors)
    actions = [
        (photo, DETECTOR.detect(photo.grey)) for photo in load_photos(SHARED_DATA, "scenes/stanford40", held_out=True)
    ]
    wanted = [
        (faces, label) for photo, faces in actions for label in photo.labels if label.sure and label.pose.size >= 22
    ]
    report("Any pose found", (match(faces, label) is not None for faces, label in wanted))
    report(
        "False faces in rooms",
        (len(DETECTOR.detect(photo.grey)) for photo in load_photos(SHARED_DATA, "scenes/houses", held_out=True)),
    )
    things = list_photos([SHARED_DATA / "scenes/imagenet"])
    report("False faces among animals and objects", (len(DETECTOR.detect(read_photo(path).pixels)) for path in things))


if __name__ == "__main__":
    main()
