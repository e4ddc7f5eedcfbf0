"""Trains the two networks of the shipped detector. Needs the `detector` extra."""
