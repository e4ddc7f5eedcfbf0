"""Who gets named: the protocols behind docs/accuracy.md."""
