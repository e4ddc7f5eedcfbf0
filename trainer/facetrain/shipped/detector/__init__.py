"""Trains the two networks of the shipped detector."""
