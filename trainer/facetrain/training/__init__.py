"""From chips to a calibrated model."""
