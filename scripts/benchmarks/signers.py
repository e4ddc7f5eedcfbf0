"""The signing clips of the Intel IoT DevKit sample videos (CC BY 4.0): five people before one camera."""

import cv2

from facerun.core.arrays import Pixels
from faces import DATA

# Who is in which clip is model-labelled, from a contact sheet.
CLIPS = {
    "signer 1": ("brother", "again", "help", "no", "student", "yes"),
    "signer 2": ("milk", "bird", "please", "sorry", "thanks"),
    "signer 3": ("book", "learn", "school", "walk"),
    "signer 4": ("eat", "night", "sister"),
    "signer 5": ("hungry", "want"),
}
WITH_ONLOOKER = "bird"


def frames_of(clip: str) -> list[Pixels]:
    capture, frames = cv2.VideoCapture(str(DATA / "videos/asl_gestures" / f"{clip}.mkv")), []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame)
    return frames
