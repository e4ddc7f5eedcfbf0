"""Photos as the trainer takes them in, and splits of them."""
