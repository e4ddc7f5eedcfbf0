"""The measurements behind the docs; scripts/measure runs each."""
