"""Visits on disk, in SQLite."""
