"""One face, followed from frame to frame by the cheapest check that will do."""

from dataclasses import replace

import cv2
import numpy as np

from facerun.arrays import Floats, Pixels
from facerun.video.change import Thumbnail
from facerun.vision.detect import HELD, Detection, Detector
from facerun.vision.pose import Pose, cut

STILL_S = 0.3  # A face that seems not to move is measured this often,
GLIDE_S = 0.12  # and one that moves as predicted this often.
GLIDING_LOOK = 0.87  # the correlation with its last look that shows a face to be where it was predicted
SAME_LOOK = 0.8  # Two people at one camera reach this about once in a thousand pairs; under it, check who it is.
LOOK_SIDE, LOOK_SPAN = 28, 0.8


class Track:
    def __init__(self, face: Detection, thumbnail: Thumbnail, now_s: float) -> None:
        self.face = self._measured = face
        self.look = _look_of(face.window, face.in_window)
        self.steadiness = 1.0  # correlation of this frame's look with the one before
        self.seen_s = self._measured_s = now_s
        self._thumbnail = thumbnail  # of the frame that the face was last placed in
        self._velocity = 0j  # pixels a second, as x + iy

    @property
    def jumped(self) -> bool:
        return self.steadiness < SAME_LOOK

    def follow(self, frame: Pixels, thumbnail: Thumbnail, now_s: float, detector: Detector) -> bool:
        """Find the face in a new frame, near where it was. Return whether it is there."""
        since_s, pose = now_s - self._measured_s, self.face.pose
        if since_s < STILL_S and not thumbnail.differs_at(self._thumbnail, pose):
            self.seen_s, self.steadiness = now_s, 1.0
            return True
        if since_s < GLIDE_S and self._glides(frame, self._velocity * since_s):
            self.seen_s, self.steadiness, self._thumbnail = now_s, 1.0, thumbnail
            return True
        face = detector.refine(frame, pose)
        if face.logit >= HELD:
            face = detector.settle(frame, pose, face)
        if face.logit < HELD or not (0 < face.pose.x < frame.shape[1] and 0 < face.pose.y < frame.shape[0]):
            return False
        self.move_to(face, thumbnail, now_s)
        return True

    def move_to(self, face: Detection, thumbnail: Thumbnail, now_s: float) -> None:
        look, before = _look_of(face.window, face.in_window), self._measured.pose
        self.steadiness, self.look = float(look @ self.look), look
        self._velocity = complex(face.pose.x - before.x, face.pose.y - before.y) / max(now_s - self._measured_s, 1e-3)
        self.face = self._measured = face
        self.seen_s = self._measured_s = now_s
        self._thumbnail = thumbnail

    def _glides(self, frame: Pixels, shift: complex) -> bool:
        """If the same face is `shift` from where it was measured, move it there without running the network."""
        face = self._measured
        pose = Pose(face.pose.x + shift.real, face.pose.y + shift.imag, face.pose.size, face.pose.roll)
        if _look_of(frame, pose) @ self.look < GLIDING_LOOK:
            return False
        self.face = replace(face, pose=pose, landmarks_xy=face.landmarks_xy + np.array((shift.real, shift.imag), "f"))
        return True


def _look_of(image: Pixels, pose: Pose) -> Floats:
    """Return a unit vector of a face's mid-scale detail: far cheaper than an embedding, and enough to see a swap."""
    patch = cut(image, pose.scaled(LOOK_SPAN), LOOK_SIDE).astype(np.float32, copy=False)
    detail = cv2.blur(patch, (2, 2)) - cv2.blur(patch, (4, 4))
    return detail.ravel() / (cv2.norm(detail) + 1e-3)
