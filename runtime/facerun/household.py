"""Listing and forgetting people from a program."""

from facerun.people.household import forget, people

__all__ = ["forget", "people"]
