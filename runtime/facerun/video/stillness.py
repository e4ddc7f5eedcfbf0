"""Telling visitors from portraits and posters: a face counts once it has been seen to move.

Movement is measured by sliding an earlier picture of the place over the present one. A change of light or someone
passing in front makes the two less alike, but leaves their best fit where it was.
"""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.video.motion import Thumbnail
from facerun.vision.detect import SURE, Detection
from facerun.vision.geometry import RotatedBox, cut

SIDE, MARGIN = 48, 9  # pixels of a patch across the face, and around that to slide in
SLIGHT, PLAIN, FAR = 0.02, 0.08, 0.3  # moves, in face heights
MIN_PIXELS = 1.5
SAME_PATCH = 0.8
# A face that has been still for the first is a fixture, and after the second only a plain move wakes it, since a
# door that slams shakes the camera. After the third even a visitor is taken for a picture that was carried in.
FIXED_S, HUNG_S, CARRIED_IN_S = 1.0, 30.0, 1800.0
RETURN_S = 30.0  # A visitor who is hidden for less than this, and has not moved, is still one.
RECENT_S, CHECK_S, MAX_FIXTURES = 1.2, 10.0, 64


@dataclass(slots=True, eq=False)
class Place:
    """Where a face has stayed, and since when."""

    rbox: RotatedBox
    patch: Floats
    since_s: float
    checked_s: float
    is_visitor: bool = False

    @classmethod
    def of(cls, frame: Pixels, face: Detection, now_s: float, *, is_visitor: bool = False) -> "Place":
        return cls(face.rbox, _patch(frame, face.rbox), now_s, now_s, is_visitor)

    def offset(self, rbox: RotatedBox) -> complex:
        return complex(rbox.x - self.rbox.x, rbox.y - self.rbox.y) / self.rbox.size

    def holds(self, rbox: RotatedBox) -> bool:
        return _is_at(self.rbox, rbox)

    def fit(self, patch: Floats) -> tuple[complex, float, float]:
        """Return the shift at which the old patch fits best, the correlation there, and that with no shift."""
        scores = cv2.matchTemplate(patch, self.patch[MARGIN:-MARGIN, MARGIN:-MARGIN], cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        return complex(x - MARGIN, y - MARGIN) / SIDE, best, float(scores[MARGIN, MARGIN])


class Stillness:
    def __init__(self) -> None:
        self._fixtures: deque[Place] = deque(maxlen=MAX_FIXTURES)
        self._hidden: deque[tuple[RotatedBox, float]] = deque(maxlen=MAX_FIXTURES)  # visitors, and when they were lost
        self._recent: deque[tuple[float, Thumbnail]] = deque()

    def note(self, thumbnail: Thumbnail, now_s: float) -> None:
        self._recent.append((now_s, thumbnail))
        while len(self._recent) > 3 and now_s - self._recent[1][0] > RECENT_S:
            self._recent.popleft()

    def lost(self, place: Place, rbox: RotatedBox, now_s: float) -> None:
        if place.is_visitor:
            self._hidden.append((rbox, now_s))

    def found(self, frame: Pixels, face: Detection, now_s: float) -> Place:
        place = Place.of(frame, face, now_s)
        if known := next((fixture for fixture in self._fixtures if fixture.holds(face.rbox)), None):
            self._fixtures.remove(known)
            place.since_s = known.since_s
        else:
            is_back = any(now_s - lost_s < RETURN_S and _is_at(rbox, face.rbox) for rbox, lost_s in self._hidden)
            place.is_visitor = is_back or self._came_at_once(face.rbox)
        if not place.is_visitor:
            self._fixtures.append(place)
        return place

    def followed(self, place: Place, frame: Pixels, face: Detection, now_s: float) -> Place:
        """Return where the face is now held to be."""
        if not place.is_visitor:
            return self._woken(place, frame, face, now_s)
        for fixture in self._fixtures:  # The track of someone who passes a portrait may stay on it.
            if fixture.holds(face.rbox) and fixture.fit(_patch(frame, fixture.rbox))[2] > SAME_PATCH:
                return fixture
        if now_s - place.checked_s < CHECK_S:
            return place
        place.checked_s = now_s
        if not place.holds(face.rbox) or _moved(place, _patch(frame, place.rbox), face, SLIGHT):
            return Place.of(frame, face, now_s, is_visitor=True)
        if now_s - place.since_s > CARRIED_IN_S:
            place.is_visitor = False
            self._fixtures.append(place)
        return place

    def _woken(self, place: Place, frame: Pixels, face: Detection, now_s: float) -> Place:
        still_s, offset = now_s - place.since_s, abs(place.offset(face.rbox))
        is_far = (offset > FAR or not 0.75 < face.rbox.size / place.rbox.size < 1.33) and face.logit > SURE
        has_moved = _moved(place, patch := _patch(frame, place.rbox), face, PLAIN if still_s > HUNG_S else SLIGHT)
        if not (has_moved or is_far):
            if offset < SLIGHT and place.fit(patch)[1] < SAME_PATCH:  # The light or the expression is another.
                place.patch = patch
            return place
        # A leap may be the track's, onto someone who passes, so the portrait is remembered.
        if (has_moved or still_s < FIXED_S) and place in self._fixtures:
            self._fixtures.remove(place)
        return Place.of(frame, face, now_s, is_visitor=True)

    def _came_at_once(self, rbox: RotatedBox) -> bool:
        """Whether the place was at rest, and in the light, until one frame brought the face: a slow camera's visitor.

        A portrait is uncovered bit by bit, or shows when the whole picture brightens.
        """
        pairs = pairwise(thumbnail for _, thumbnail in self._recent)
        changes = [(before, after) for before, after in pairs if after.has_changed_around(before, rbox)]
        return len(changes) == 1 and not changes[0][1].is_relit(changes[0][0], rbox)


def _is_at(place: RotatedBox, rbox: RotatedBox) -> bool:
    return abs(complex(rbox.x - place.x, rbox.y - place.y)) < 0.12 * place.size and 0.85 < rbox.size / place.size < 1.18


def _moved(place: Place, patch: Floats, face: Detection, least: float) -> bool:
    """The detector must agree, or the edge of whatever passes in front would pass for the face."""
    least, offset = max(least, MIN_PIXELS / place.rbox.size), place.offset(face.rbox)
    shift, best, unshifted = place.fit(patch)
    fits = best > SAME_PATCH and best > unshifted + 0.02
    return fits and abs(shift) >= least and abs(offset - shift) < max(0.6 * abs(shift), SLIGHT)


def _patch(frame: Pixels, rbox: RotatedBox) -> Floats:
    """Fine detail on a log scale, which the level of light does not change."""
    square = RotatedBox(rbox.x, rbox.y, rbox.size * (SIDE + 2 * MARGIN) / SIDE)
    levels = cv2.log(cut(frame, square, SIDE + 2 * MARGIN).astype(np.float32) + 12)
    return np.clip(cv2.blur(levels, (3, 3)) - cv2.blur(levels, (7, 7)), -0.1, 0.1)
