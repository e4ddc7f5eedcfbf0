"""Servers, stand-in cameras and watched processes, for the tests and for scripts/soak."""
