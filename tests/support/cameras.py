"""Stand-ins for cameras. Run as a module, this is `rpicam-vid`, or facerun with a made-up `cv2.VideoCapture`."""

import argparse
import os
import re
import sys
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from facerun.core.arrays import Pixels
from faces import scene, with_noise

Condition = Literal["working", "unplugged", "frozen", "silent"]
SENSORS = {
    "imx219": """Available cameras
-----------------
0 : imx219 [3280x2464 10-bit RGGB] (/base/soc/i2c0mux/i2c@1/imx219@10)
    Modes: 'SRGGB10_CSI2P' : 640x480 [206.65 fps - (1000, 752)/1280x960 crop]
                             1640x1232 [41.85 fps - (0, 0)/3280x2464 crop]
                             1920x1080 [47.57 fps - (680, 692)/1920x1080 crop]
                             3280x2464 [21.19 fps - (0, 0)/3280x2464 crop]
           'SRGGB8' : 640x480 [206.65 fps - (1000, 752)/1280x960 crop]
                      1640x1232 [83.70 fps - (0, 0)/3280x2464 crop]""",
    "imx708": """Available cameras
-----------------
0 : imx708 [4608x2592 10-bit RGGB] (/base/soc/i2c0mux/i2c@1/imx708@1a)
    Modes: 'SRGGB10_CSI2P' : 1536x864 [120.13 fps - (768, 432)/3072x1728 crop]
                             2304x1296 [56.03 fps - (0, 0)/4608x2592 crop]
                             4608x2592 [14.35 fps - (0, 0)/4608x2592 crop]""",
}


class Stage:
    """What the stand-in cameras see and how they fare, kept in a folder so that another process can change it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def build(cls, folder: Path) -> "Stage":
        folder.mkdir()
        program = folder / "rpicam-vid"
        program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m support.cameras csi "{folder}" "$@"\n')
        program.chmod(0o755)
        stage = cls(folder)
        stage.show()
        stage.set("working")
        return stage

    @property
    def csi_env(self) -> dict[str, str]:
        return {"PATH": f"{self.folder}{os.pathsep}{os.environ['PATH']}"}

    @property
    def usb_program(self) -> tuple[object, ...]:
        return (sys.executable, "-m", "support.cameras", "usb", self.folder)

    @property
    def condition(self) -> str:
        return (self.folder / "condition").read_text()

    def show(self, *photos: Path) -> None:
        """Put these people side by side in the room. They sway a little, as portraits do not."""
        placed = [(photo, 640 * place / (len(photos) + 1), 240, 200) for place, photo in enumerate(photos, 1)]
        shifts = (0, 3, 6, 3, 0, -3, -6, -3) if photos else (0,)
        scenes = [scene([(photo, x + shift, y, height) for photo, x, y, height in placed]) for shift in shifts]
        self._replace("scene.bmp", cv2.imencode(".bmp", np.vstack(scenes))[1].tobytes())

    def set(self, condition: Condition) -> None:
        self._replace("condition", condition.encode())

    def frames(self, fps: float) -> Iterator[Pixels]:
        """Yield frames in real time until the camera is unplugged."""
        path, shown, due_s = self.folder / "scene.bmp", None, time.monotonic()
        while (condition := self.condition) != "unplugged":
            if condition != "silent":
                if shown != (mark := path.stat().st_mtime_ns):
                    shown, scenes = mark, np.asarray(cv2.imread(str(path))).reshape(-1, 480, 640, 3)
                    noisy = iter(with_noise(cycle(scenes)))
                yield scenes[0] if condition == "frozen" else next(noisy)
            due_s = max(due_s + 1 / fps, time.monotonic())
            time.sleep(max(0, due_s - time.monotonic()))

    def _replace(self, name: str, data: bytes) -> None:
        (self.folder / "next").write_bytes(data)
        (self.folder / "next").replace(self.folder / name)


def _seen(frame: Pixels, mode: str | None, width: int, height: int) -> Pixels:
    """Crop as rpicam-vid does: to the mode nearest in size unless one is named, then to the picture's shape."""
    listing = re.findall(r"(\d+)x(\d+) \[[\d.]+ fps .*/(\d+)x(\d+)", SENSORS[os.environ.get("SENSOR", "imx219")])
    modes = np.array(listing, int)
    wanted = [int(side) for side in mode.split(":")[:2]] if mode else (width, height)
    crop = modes[np.abs(modes[:, :2] - wanted).sum(axis=1).argmin(), 2:]
    shares = min(crop / (width, height)) * np.array((width, height)) / modes[:, 2:].max(axis=0)
    left, top = ((1 - shares) / 2 * frame.shape[1::-1]).round().astype(int)
    return frame[top : len(frame) - top, left : frame.shape[1] - left]


def _rpicam_vid(stage: Stage, argv: list[str]) -> int:
    """Write full-range planar YUV 4:2:0 with rows padded as a Pi 5 pads them."""
    parser = argparse.ArgumentParser()
    for flag in ("-n", "--flush", "--list-cameras"):
        parser.add_argument(flag, action="store_true")
    for flag in ("-t", "-o", "--codec", "--camera", "--mode"):
        parser.add_argument(flag)
    for flag in ("--width", "--height", "--framerate"):
        parser.add_argument(flag, type=int)
    args = parser.parse_args(argv)
    if args.list_cameras:
        print(SENSORS[os.environ.get("SENSOR", "imx219")])
        return 0
    if (args.t, args.o, args.codec, args.flush) != ("0", "-", "yuv420", True):
        parser.error("these options give no endless raw stream")
    for number, frame in enumerate(stage.frames(args.framerate)):
        sized = cv2.resize(_seen(frame, args.mode, args.width, args.height), (args.width, args.height))
        padded = cv2.copyMakeBorder(sized, 0, 0, 0, -args.width % 128, cv2.BORDER_CONSTANT)
        luma, red, blue = cv2.split(cv2.cvtColor(padded, cv2.COLOR_BGR2YCrCb))
        sys.stdout.buffer.write(luma.tobytes() + blue[::2, ::2].tobytes() + red[::2, ::2].tobytes())
        sys.stdout.buffer.flush()
        print(f"#{number} ({args.framerate:.2f} fps) exp 33251.00 ag 8.00 dg 1.00", file=sys.stderr)
    print("ERROR: *** no cameras available ***", file=sys.stderr)
    return 255


def _facerun_with_usb(stage: Stage, argv: list[str]) -> int:
    from facerun.cli import main

    class Capture:
        def __init__(self) -> None:
            self._frames = stage.frames(15)

        def isOpened(self) -> bool:
            return True  # as a Pi's bare CSI receiver also claims

        def read(self) -> tuple[bool, Pixels | None]:
            frame = next(self._frames, None)
            return frame is not None, frame

        def set(self, *_: object) -> bool:
            return False

        def release(self) -> None:
            pass

    cv2.utils.logging.setLogLevel(0)  # OpenCV was loaded before facerun could tell it so.
    real = cv2.VideoCapture
    vars(cv2)["VideoCapture"] = lambda which, *more: Capture() if isinstance(which, int) else real(which, *more)
    sys.argv[1:] = argv
    return main()


if __name__ == "__main__":
    cv2.setNumThreads(1)
    sys.exit({"csi": _rpicam_vid, "usb": _facerun_with_usb}[sys.argv[1]](Stage(Path(sys.argv[2])), sys.argv[3:]))
