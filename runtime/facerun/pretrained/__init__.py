"""Pipelines that need no trainer: the shipped ones, and other makers' networks, which need the `weights` extra."""
