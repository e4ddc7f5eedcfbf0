"""Comparing pipelines on seeded splits of a set of photos."""
