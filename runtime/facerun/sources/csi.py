"""The Raspberry Pi's camera module, as raw frames from `rpicam-vid`."""

import os
import re
import select
import shutil
import subprocess
import time
from functools import partial
from typing import IO, cast

import cv2
import numpy as np

from facerun.core.arrays import Pixels
from facerun.core.errors import FacerunError
from facerun.sources.frames import Framing
from facerun.sources.live import OPEN_TIMEOUT_S, READ_TIMEOUT_S, LiveCamera, Pictures


def _program() -> str | None:
    return shutil.which("rpicam-vid") or shutil.which("libcamera-vid")


def has_csi_camera() -> bool:
    if not (program := _program()):
        return False
    try:
        listing = subprocess.run([program, "--list-cameras"], capture_output=True, timeout=OPEN_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        return False
    return re.search(rb"^\d+ : ", listing.stdout + listing.stderr, re.MULTILINE) is not None


def yuv420_to_bgr(planes: Pixels) -> Pixels:
    """Convert (height * 3 / 2, width) full-range planes. COLOR_YUV2BGR_I420 assumes video range and would clip."""
    height, width = planes.shape[0] * 2 // 3, planes.shape[1]
    blue, red = (cv2.resize(plane, (width, height)) for plane in planes[height:].reshape(2, height // 2, width // 2))
    return cv2.cvtColor(cv2.merge((planes[:height], red, blue)), cv2.COLOR_YCrCb2BGR)


def open_csi(camera: str, framing: Framing, threads: int) -> LiveCamera:
    return LiveCamera("CSI camera", partial(_pictures, int(camera[4:] or 0), framing), framing)


def _pictures(number: int, framing: Framing) -> Pictures:
    if not (program := _program()):
        raise FacerunError("The CSI camera needs rpicam-vid. Run 'sudo apt install rpicam-apps-lite'.")
    # Only widths that divide by 128 come without row padding on every Pi; the framing shrinks the excess away.
    wanted_width, wanted_height = framing.size_wh or (640, 480)
    width = -(-wanted_width // 128) * 128
    height = round(wanted_height * width / wanted_width / 2) * 2
    command = [program, "-t", "0", "-n", "--codec", "yuv420", "--width", str(width), "--height", str(height)]
    command += ["--framerate", f"{framing.fps or 15:g}", "--flush", "-o", "-"]
    command += ["--camera", str(number)] if number else []
    # Its own session, so that Ctrl-C reaches only facerun, which then does not report a lost camera.
    with subprocess.Popen(
        command, bufsize=0, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            yield from _read(
                cast(IO[bytes], process.stdout).fileno(), cast(IO[bytes], process.stderr).fileno(), width, height
            )
        finally:
            process.kill()


def _read(video: int, messages: int, width: int, height: int) -> Pictures:
    planes, filled, said = np.empty((height * 3 // 2, width), np.uint8), 0, b""
    pipes = [video, messages]
    # After a sensor time-out the program retries for ever, so the deadline is ours.
    deadline_s = time.monotonic() + OPEN_TIMEOUT_S
    while pipes and time.monotonic() < deadline_s:
        ready = select.select(pipes, [], [], 0.25)[0]
        if messages in ready:
            text = os.read(messages, 65536)
            said = (said + text)[-2000:]
            if not text:
                pipes.remove(messages)
        if video in ready:
            count = os.readv(video, [planes.data.cast("B")[filled:]])
            filled += count
            if not count:
                pipes.remove(video)
        if filled < planes.size:
            yield None
        else:
            yield planes[:height], partial(yuv420_to_bgr, planes)
            planes, filled, deadline_s = np.empty_like(planes), 0, time.monotonic() + READ_TIMEOUT_S
    errors = re.findall(r"ERROR:?[ *]*(.*[^ *\n])", said.decode(errors="replace"))
    raise FacerunError(
        f"The CSI camera gives no frames{f' ({errors[-1]})' if errors else ''}. "
        "Check its ribbon cable, and that no other program uses it."
    )
