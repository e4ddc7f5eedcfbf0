"""Opening the video source that the options name."""

import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from facerun.errors import FacerunError
from facerun.sources.ffmpeg import VideoFile, is_recording, open_stream
from facerun.sources.frames import Frame, Framing, Gap, Source
from facerun.sources.live import LiveCamera
from facerun.sources.usb import UsbCamera


def open_source(args: Namespace) -> Source:
    """Open `args.video` or `args.camera`, and raise FacerunError unless it gives a frame."""
    framing = Framing(args.size, args.fps, args.rotate)
    location: str = args.video or args.camera
    if "://" in location:
        location = re.sub(r"^\w+", lambda scheme: scheme[0].lower(), location)
        if args.video and is_recording(location):
            return VideoFile(location, framing, args.threads)
        return open_stream(location, framing, args.threads)
    if args.video and not location.startswith(("/dev/video", "/dev/v4l/")):
        return VideoFile(location, framing, args.threads)
    return _attached_camera(location, framing)


def _attached_camera(camera: str, framing: Framing) -> LiveCamera:
    from facerun.sources.csi import csi_pictures, has_csi_camera  # Files need no subprocess module.

    if not camera.lower().startswith("csi"):
        usb = UsbCamera(camera, framing)
        try:
            return LiveCamera(f"camera {camera}", usb.pictures, framing)
        except FacerunError:
            # With a camera module, /dev/video0 is its bare receiver, which opens and gives nothing.
            if camera != "0" or usb.has_usb_driver() or not has_csi_camera():
                raise
    return LiveCamera("CSI camera", partial(csi_pictures, int(camera[4:] or 0), framing), framing)


@contextmanager
def open_frames(args: Namespace, *, camera_seconds: float = float("inf")) -> Iterator[Iterator[Frame]]:
    """Give all of a file's frames, or a camera's for a while. For short jobs: a lost camera raises FacerunError."""
    with closing(open_source(args)) as source:
        yield _frames(source, camera_seconds if source.live else float("inf"))


def _frames(source: Source, seconds: float) -> Iterator[Frame]:
    first_s = None
    for item in source:
        if isinstance(item, Gap):
            if item.problem:
                raise FacerunError(item.problem)
            continue
        first_s = item.time_s if first_s is None else first_s
        if item.time_s - first_s > seconds:
            return
        yield item
