"""Typed settings, and the service that joins a source, recognition and outputs."""
