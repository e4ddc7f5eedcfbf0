"""Rebuilds what is in exported/. The networks need the `networks` extra."""
