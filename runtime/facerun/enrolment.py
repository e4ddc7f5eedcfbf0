"""Enrolling people from a program."""

from facerun.people.enrolment import Enrolment, RefusedError, enroll_frames, enroll_photos

__all__ = ["Enrolment", "RefusedError", "enroll_frames", "enroll_photos"]
