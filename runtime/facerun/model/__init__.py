"""The model folder, and what turns a chip into a name."""
