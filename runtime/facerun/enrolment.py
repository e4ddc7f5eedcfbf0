"""Enrolling people from a program."""

from facerun.people.enrolment import Enrolment, enroll_frames, enroll_photos

__all__ = ["Enrolment", "enroll_frames", "enroll_photos"]
