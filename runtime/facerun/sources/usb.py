"""USB cameras, through OpenCV."""

import os
import sys
import time
from pathlib import Path

import cv2

from facerun.core.errors import FacerunError
from facerun.sources.frames import Framing, Pace
from facerun.sources.live import OFFLINE_AFTER_S, READ_TIMEOUT_S, Pictures

os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", str(int(READ_TIMEOUT_S)))


class UsbCamera:
    def __init__(self, camera: str, framing: Framing) -> None:
        self._which = int(camera) if camera.isdecimal() else camera
        self._path = Path(f"/dev/video{self._which}" if camera.isdecimal() else camera)
        self._framing = framing
        self._frozen_sample, self.has_worked = b"", False

    def has_usb_driver(self) -> bool:
        return Path("/sys/class/video4linux", self._path.name, "device/driver").resolve().name == "uvcvideo"

    def pictures(self) -> Pictures:
        capture = cv2.VideoCapture(self._which, cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY)
        try:
            if capture.isOpened():
                yield from self._read(capture)
        finally:
            capture.release()
        raise FacerunError(self._diagnosis())

    def _read(self, capture: cv2.VideoCapture) -> Pictures:
        if size_wh := self._framing.size_wh:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, size_wh[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size_wh[1])
        if self._framing.fps:
            capture.set(cv2.CAP_PROP_FPS, self._framing.fps)
        pace, last_sample, changed_s = Pace(self._framing.fps), self._frozen_sample, time.monotonic()
        while True:
            found, pixels = capture.read()
            if not found:
                return
            self.has_worked = True
            # A sensor's noise changes every frame, unless the picture is all black or all white.
            now_s, grid = time.monotonic(), pixels[::13, ::13]
            sample = grid.tobytes()
            if sample != last_sample or grid.std() < 4:
                last_sample, changed_s, self._frozen_sample = sample, now_s, b""
            elif now_s - changed_s > OFFLINE_AFTER_S:
                self._frozen_sample = sample
                raise FacerunError(f"Camera {self._which} repeats one picture. Check its cable and power.")
            yield (pixels, None) if not self._frozen_sample and pace.admits(now_s) else None

    def _diagnosis(self) -> str:
        """OpenCV gives no reason for a failure."""
        if not self._path.exists():
            return f"No camera at {self._path}. Plug it in, or choose another with --camera N or --camera csi."
        if not self._path.is_char_device():
            return f"{self._path} is not a camera. To read a file, use --video."
        if not os.access(self._path, os.R_OK | os.W_OK):
            return f"No permission to use {self._path}. Run 'sudo usermod -aG video $USER' and log in again."
        return (
            f"{self._path} is busy or gives no frames. Stop the program that uses it, such as a facerun service; "
            "for a Pi camera module, use --camera csi."
        )
