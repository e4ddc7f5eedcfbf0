"""Distils the network of the default pipeline."""
