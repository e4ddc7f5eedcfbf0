"""Real servers, stand-in cameras and the trials of `scripts/soak`. The tests use the same parts."""
